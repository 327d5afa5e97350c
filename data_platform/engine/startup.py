"""Makes a short-lived process start sooner."""

import gc
import sys


def start_quickly() -> None:
    gc.set_threshold(50_000, 20, 20)  # at the default, collections during imports cost a tenth of a short run
    if "pandas" in sys.modules:
        return
    import pyarrow as pa

    # pyarrow imports pandas, once, just to ask whether its input is a Series. It tries again if pandas is really needed.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        pa.array([])
    finally:
        del sys.modules["pandas"]
