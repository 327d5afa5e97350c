"""The decorators that compile a function to machine code and keep the result on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> str:
    # numba notices a change to a kernel's own file, but not to the files of the kernels that it calls. Those all lie
    # in this folder, so its content names the cache.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return str(platformdirs.user_cache_path("data-platform") / "kernels" / hashlib.sha256(sources).hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compiles `function` at its first call, once for each installation."""
    host_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = host_setting


def inline(function: Function) -> Function:
    """For a small step of an inner loop, where a call would cost more than the step."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
