"""Gives kernels the UTF-8 bytes of an Arrow string column, without a copy."""

import numpy as np
import pyarrow as pa

from data_platform.text.arrays import Bytes, Integers
from data_platform.text.kernel import inline, kernel

REPLACEMENT = 0xFFFD


def buffers(strings: pa.Array | pa.ChunkedArray) -> tuple[Bytes, Integers]:
    """Row `i` is `data[offsets[i]:offsets[i + 1]]`. A null row is empty."""
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.chunk(0) if strings.num_chunks == 1 else strings.combine_chunks()
    strings = strings.cast(pa.large_string())
    if strings.null_count:
        strings = strings.fill_null("")
    _, offset_buffer, data_buffer = strings.buffers()
    data = np.frombuffer(data_buffer or b"", np.uint8)
    offsets = np.frombuffer(offset_buffer or bytes(8), np.int64)[strings.offset : strings.offset + len(strings) + 1]
    # Writable and read-only arrays are different types to numba, and each would be compiled separately.
    data.flags.writeable = offsets.flags.writeable = False
    return data, offsets


@inline
def decode(data: Bytes, index: int, end: int) -> tuple[int, int]:
    """The code point at `index` and the index after it. Never reads at or past `end`, whatever the bytes are."""
    lead = np.int64(data[index])
    if lead < 0x80:
        point, size = lead, 1
    elif lead < 0xE0 and index + 1 < end:
        point, size = (lead & 0x1F) << 6 | data[index + 1] & 0x3F, 2
    elif lead < 0xF0 and index + 2 < end:
        point, size = (lead & 0x0F) << 12 | (data[index + 1] & 0x3F) << 6 | data[index + 2] & 0x3F, 3
    elif index + 3 < end:
        high = (lead & 0x07) << 18 | (data[index + 1] & 0x3F) << 12
        point, size = high | (data[index + 2] & 0x3F) << 6 | data[index + 3] & 0x3F, 4
    else:
        point, size = np.int64(REPLACEMENT), 1
    return point, index + size  # type: ignore[return-value]


@inline
def starts_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


@kernel
def longest_row(offsets: Integers) -> int:
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    return longest
