"""Makes a short-lived process start sooner."""

import atexit
import gc
import os
import sys


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_quickly() -> None:
    gc.set_threshold(50_000, 20, 20)  # at the default, collections during imports cost a tenth of a short run
    atexit.register(gc.freeze)  # and the last one, at exit, frees what the system is about to take back
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here multiplies matrices, and idle threads spin
    if "pandas" in sys.modules:
        return
    import pyarrow as pa

    # pyarrow loads pandas just to ask whether its input is a Series. Refused once, it stops asking until it needs it.
    sys.meta_path.insert(0, refusal := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(refusal)
