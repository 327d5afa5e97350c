"""Imports a package that only an extra installs."""

import os
from importlib import import_module
from typing import Any

from data_platform.errors import UsageError

_EXTRA_OF = {"huggingface_hub": "languages", "langcodes": "languages", "lingua": "languages", "opencc": "chinese"}


def require(module: str) -> Any:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise UsageError(
            f"The recipe needs `{module}`. Install it with `pip install '.[{_EXTRA_OF[module]}]'` in a checkout of "
            "data-platform."
        ) from None
