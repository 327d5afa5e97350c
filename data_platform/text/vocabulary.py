"""The words and phrases that the heuristic signals look for."""

from functools import cache
from typing import NamedTuple

import numpy as np

from data_platform.text.arrays import Hashes
from data_platform.text.kernel import kernel
from data_platform.text.words import hash_vocabulary

# One list serves both languages, so mixed text needs no special case. The Chinese part has both scripts, and the
# particles of the classical language.
STOP_WORDS = """
    the be to of and that have with a an in is it for on as was are were by this at from or not but has had
    i you we he she they can will
    的 了 是 在 和 有 也 就 不 都 而 及 或 我 你 他 她 它 之 其 以 者 所 把 被 等 要 可 但 得 很 并 到
    与 與 这 這 为 為 于 於 们 們 个 個 对 對 从 從 着 著 並 会 會
"""
# Pairs of words that mark a line as a site's notice. The English ones follow C4 (Raffel et al. 2020).
NOTICE_PAIRS = [
    "enable javascript", "requires javascript", "privacy policy", "cookie policy", "use cookies", "uses cookies",
    "of cookies", "rights reserved", "icp 备",
]  # fmt: skip


class Vocabulary(NamedTuple):
    """In the `slots` tables, a hash is present when it is stored at the index given by its low bits."""

    stop_slots: Hashes
    notice_slots: Hashes
    placeholder: Hashes


@kernel
def pair_hash(first: np.uint64, second: np.uint64) -> np.uint64:
    return (first >> np.uint64(1)) ^ second


def _slots(hashes: Hashes) -> Hashes:
    hashes, size = np.unique(hashes), 64
    while len(np.unique(hashes % np.uint64(size))) < len(hashes):
        size *= 2
    slots = np.zeros(size, np.uint64)
    slots[hashes % np.uint64(size)] = hashes
    return slots


@cache
def vocabulary() -> Vocabulary:
    notices = np.array([pair_hash(*hash_vocabulary(pair)) for pair in NOTICE_PAIRS], np.uint64)
    return Vocabulary(_slots(hash_vocabulary(STOP_WORDS)), _slots(notices), hash_vocabulary("lorem ipsum"))
