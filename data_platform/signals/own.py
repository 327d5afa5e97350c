"""Runs a user's own signal."""

import contextlib
import math
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from data_platform.errors import PlatformError
from data_platform.signals.own_code import OwnCode

_SIGNIFICANT_DIGITS = 6  # a model's last digits vary with what else is in its batch
_loaded: dict[str, Callable[..., Any]] = {}


@dataclass(frozen=True)
class OwnFunction:
    name: str
    identity: str
    code: OwnCode
    options: dict[str, Any]
    batch_size: int | None

    def __call__(self, batch: pa.Table) -> NDArray[np.float64]:
        texts, ids, values = batch["text"].to_pylist(), batch["id"].to_pylist(), []
        with contextlib.chdir(self.code.root), contextlib.redirect_stdout(sys.stderr):
            with self._blamed("could not be loaded"):
                function = self._load()
            for start in range(0, len(texts), self.batch_size or 1):
                with self._blamed(f"failed on {'the batch from ' * bool(self.batch_size)}record {ids[start]}"):
                    if self.batch_size is None:
                        values.append(_number(function(texts[start], **self.options)))
                        continue
                    own = texts[start : start + self.batch_size]
                    if len(results := list(function(own, **self.options))) != len(own):
                        raise ValueError(f"it returned {len(results)} values for {len(own)} texts")
                    values += map(_number, results)
        return np.array(values, np.float64).reshape(-1, 1)

    def _load(self) -> Callable[..., Any]:
        """Once for each process, so that a model loaded at the top of the file, or behind a cache, is loaded once."""
        key = f"{self.code.root}:{self.identity}"
        if key not in _loaded:
            files = {str(self.code.root / path): source for path, source in self.code.sources.items()}
            for name, module in list(sys.modules.items()):
                if module and vars(module).get("__file__") in files:
                    del sys.modules[name]
            file = self.code.root / next(iter(self.code.sources))
            if any((self.code.root / path).read_bytes() != source for path, source in self.code.sources.items()):
                raise RuntimeError("its code was edited during the run")
            # Python trusts cached bytecode if the source has the same size and second, which a quick edit can have.
            sys.dont_write_bytecode = True
            sys.path += {str(self.code.root), str(file.parent)} - set(sys.path)
            sys.modules[f"own_signal_{self.name}"] = module = ModuleType(f"own_signal_{self.name}")
            module.__file__ = str(file)
            module.__package__ = ".".join(file.parent.relative_to(self.code.root).parts)  # for relative imports
            exec(compile(files[str(file)], file, "exec"), vars(module))
            _loaded[key] = getattr(module, self.code.function)
        return _loaded[key]

    @contextlib.contextmanager
    def _blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(f"{self.code.root}/")
            ]
            place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
            raise PlatformError(
                f"The signal `{self.name}` {what}: {type(error).__name__}: {error}{place}. Nothing was published."
            ) from error


def _number(value: Any) -> float:
    if value is None:
        return math.nan
    if isinstance(value, str | bytes) or not hasattr(value, "__float__"):
        raise TypeError(f"it should return a number or None, and returned {type(value).__name__}")
    if math.isinf(number := float(value)):
        raise ValueError("it returned infinity")
    return number if number.is_integer() else float(f"{number:.{_SIGNIFICANT_DIGITS}g}")
