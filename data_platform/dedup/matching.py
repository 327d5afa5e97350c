"""Walks records in rank order, and drops each that matches a record kept before it.

Reading text for one pair at a time would be slow. So where a pair's similarity is not known and the shingles of either
record are not at hand, the walk guesses it from the sketches and notes the pair. The caller reads all the noted records
at once and walks again. A walk that guessed nothing is the answer, and is the same whatever was known at the start.

What a guess earns is its records' shingles, and not just its own similarity: in a chain of similar texts, one wrong
guess changes every pair after it, but hardly changes which records they involve.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_platform.text.arrays import Bytes, Hashes, Integers, Table
from data_platform.text.hashing import SEED, extend
from data_platform.text.kernel import inline, kernel
from data_platform.text.sketch import SKETCH_VALUES, jaccard

MOST_VERIFIED = 16  # candidates for one record, the likeliest first
_STANDARD_DEVIATIONS = 4  # a pair at the threshold falls this far short in its sketches once in 10,000 times

MATCH = np.dtype([("record", np.int64), ("survivor", np.int64), ("similarity", np.float64), ("exact", np.bool_)])
PAIR = np.dtype([("key", np.uint64), ("record", np.int64), ("other", np.int64), ("similarity", np.float64)])
SPAN = np.dtype([("start", np.int64), ("end", np.int64)])


class Known(NamedTuple):
    """Verified similarities, by ascending pair key."""

    keys: Hashes
    similarities: NDArray[np.float64]


class Shingles(NamedTuple):
    """Each record's sorted shingles lie at its `SPAN` of `hashes`. The span of a record not yet read ends at zero."""

    hashes: Hashes
    spans: Table


@kernel
def _similarity(shingles: Shingles, record: int, other: int) -> float:
    """NaN unless both records have been read."""
    left, right = shingles.spans[record], shingles.spans[other]
    if left["end"] == 0 or right["end"] == 0:
        return np.nan
    return jaccard(shingles.hashes[left["start"] : left["end"]], shingles.hashes[right["start"] : right["end"]])


@inline
def _agreement(left: Bytes, right: Bytes) -> int:
    same = 0
    for value in range(SKETCH_VALUES):
        same += left[value] == right[value]
    return same


@inline
def _forget_from(members: Integers, bucket: int, record: int) -> None:
    """Takes out what an earlier walk over the same records put in."""
    while members[bucket] > 0 and members[bucket + members[bucket]] >= record:
        members[bucket] -= 1


@kernel
def _shortlist(records: Table, members: Integers, links: Table, least: float, ranked: Integers) -> int:
    """Fills `ranked` with (agreement, record) for the likeliest kept candidates, and returns how many there are."""
    record, count = links[0]["record"], 0
    for link in links:
        _forget_from(members, link["bucket"], record)
        for slot in range(link["bucket"] + 1, link["bucket"] + 1 + members[link["bucket"]]):
            other = members[slot]
            if count > 0 and other == ranked[0, 1]:  # a true duplicate turns up in most of its buckets
                continue
            agreement = _agreement(records[record]["sketch"], records[other]["sketch"])
            if agreement < least:
                continue
            if agreement == SKETCH_VALUES and records[record]["digest"] == records[other]["digest"]:
                agreement += 1  # an exact copy outranks everything
            place = count
            while place > 0 and (-agreement, other) < (-ranked[place - 1, 0], ranked[place - 1, 1]):
                place -= 1
            if place < MOST_VERIFIED and (place == 0 or ranked[place - 1, 1] != other):
                count = min(count + 1, MOST_VERIFIED)
                for moved in range(count - 1, place, -1):
                    ranked[moved, 0], ranked[moved, 1] = ranked[moved - 1, 0], ranked[moved - 1, 1]
                ranked[place, 0], ranked[place, 1] = agreement, other
    return count


@kernel
def admit(members: Integers, links: Table) -> None:
    """Puts kept records in their buckets. `links` must ascend by record."""
    for link in links:
        bucket = link["bucket"]
        if members[bucket] < link["capacity"]:
            members[bucket] += 1
            members[bucket + members[bucket]] = link["record"]


@kernel
def walk(
    records: Table, members: Integers, links: Table, threshold: float, known: Known, shingles: Shingles
) -> tuple[Table, Table]:
    """The matches among the linked records, and the pairs that were not known, with NaN for those that were guessed.

    `links` must ascend by record.
    """
    spread = np.sqrt(SKETCH_VALUES * threshold * (1 - threshold))
    least = SKETCH_VALUES * threshold - _STANDARD_DEVIATIONS * spread
    matches, pairs = np.empty(len(links), MATCH), np.empty(len(links) * MOST_VERIFIED, PAIR)
    ranked = np.empty((MOST_VERIFIED, 2), np.int64)
    match_count = pair_count = first = 0
    while first < len(links):
        record, after = links[first]["record"], first + 1
        while after < len(links) and links[after]["record"] == record:
            after += 1
        for candidate in range(_shortlist(records, members, links[first:after], least, ranked)):
            agreement, other = ranked[candidate, 0], ranked[candidate, 1]
            similarity = 1.0
            if agreement <= SKETCH_VALUES:
                key = extend(extend(SEED, records[record]["digest"]), records[other]["digest"])
                at = np.searchsorted(known.keys, key)
                if at < len(known.keys) and known.keys[at] == key:
                    similarity = known.similarities[at]
                else:
                    pair, similarity = pairs[pair_count], _similarity(shingles, record, other)
                    pair["key"], pair["record"], pair["other"], pair["similarity"] = key, record, other, similarity
                    pair_count += 1
                    if np.isnan(similarity):  # when in doubt, go on: a text read in vain is cheaper than another walk
                        similarity = 1.0 if agreement >= SKETCH_VALUES * threshold + spread else 0.0
            if similarity >= threshold:
                match = matches[match_count]
                match["record"], match["survivor"], match["similarity"] = record, other, similarity
                match["exact"] = agreement > SKETCH_VALUES
                match_count += 1
                break
        else:
            admit(members, links[first:after])
        first = after
    return matches[:match_count].copy(), pairs[:pair_count].copy()
