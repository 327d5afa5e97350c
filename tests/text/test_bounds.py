"""No kernel reads or writes outside its arrays, even on bytes that are not UTF-8.

numba reads its bounds-checking switch once and leaves it out of its cache keys, so the kernels run in a process of
their own, with a cache of their own.
"""

import os
import random
import subprocess
import sys

import numpy as np
import platformdirs
import pyarrow as pa
import pytest

FRAGMENTS = [
    *(bytes([byte]) for byte in b"a1.,'!#- \n\x00\x80\xbf\xc0\xc3\xe4\xf0\xf7\xff"),
    *(text.encode() for text in ("好", "\u3000", "．", "\u00ad", "😀", "...", "a b ")),
    *(b"\xc0\x8a", b"\xc0\xa0", b"\xc1\xa1", b"\xe3\x80", b"\xf7\xbf\xbf\xbf"),
]


def fuzz():
    from data_platform.text.characters import KINDS
    from data_platform.text.counts import count
    from data_platform.text.sketch import sorted_shingles
    from data_platform.text.utf8 import buffers
    from data_platform.text.words import WORD, tokenize

    with pytest.raises(IndexError):  # or the checks are off, and the rest proves nothing
        tokenize(buffers(pa.array(["a b"]))[0], np.empty(2, WORD)[:1], np.empty(KINDS, np.int64))
    draw = random.Random(0)
    rows = [b"".join(draw.choices(FRAGMENTS, k=draw.randrange(20))) for _ in range(30_000)]
    rows += [draw.randbytes(draw.randrange(40)) for _ in range(10_000)]
    # Alone, a row gets buffers that are no larger than it needs.
    for batch in (rows, *([row] for row in [*rows[:300], b"", b"a", b"a b c d e"])):
        texts = pa.array(batch, pa.large_binary()).view(pa.large_string())
        assert len(count(texts)) == len(sorted_shingles(texts)[1]) - 1 == len(batch)


def test_arbitrary_bytes_stay_within_bounds():
    cache = platformdirs.user_cache_path("data-platform") / "bounds-checked"
    settings = {"NUMBA_BOUNDSCHECK": "1", "XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    done = subprocess.run([sys.executable, __file__], env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    fuzz()
