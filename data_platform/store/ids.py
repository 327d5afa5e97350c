"""Record ids: 128 bits, in hexadecimal, that depend only on where the record came from."""

import binascii

import numpy as np
import pyarrow as pa
import xxhash

from data_platform.text.arrays import Hashes

ID_LENGTH = 32


def record_id(source: str, snapshot: str, path: str, position: int) -> str:
    return xxhash.xxh3_128_hexdigest(f"{source}\0{snapshot}\0{path}\0{position}".encode())


def id_numbers(ids: pa.ChunkedArray) -> Hashes:
    """Each id as a row of two numbers. Both are uniform, so either serves as a random draw for its record."""
    fixed = ids.cast(pa.binary(ID_LENGTH)).combine_chunks()
    digits = memoryview(fixed.buffers()[1] or b"")[fixed.offset * ID_LENGTH :][: len(fixed) * ID_LENGTH]
    return np.frombuffer(binascii.unhexlify(digits), ">u8").astype(np.uint64).reshape(-1, 2)


def id_texts(numbers: Hashes) -> pa.Array:
    """The inverse of `id_numbers`."""
    digits = pa.py_buffer(binascii.hexlify(numbers.astype(">u8").tobytes()))
    return pa.Array.from_buffers(pa.binary(ID_LENGTH), len(numbers), [None, digits]).cast(pa.string())
