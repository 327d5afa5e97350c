"""The decorators that compile a function to machine code and keep the result on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from data_platform.text.kernel_cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiles `function` at its first call, once for each installation."""
    host_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(function.__module__.split(".")[1]))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = host_setting


def inline(function: Function) -> Function:
    """For a small step of an inner loop, where a call would cost more than the step."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
