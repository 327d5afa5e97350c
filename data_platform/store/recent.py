"""Keeps the columns that this process used last. Objects never change, and a run reads most verdicts several times."""

import threading
from collections import OrderedDict

import pyarrow as pa

_MOST_BYTES = 96 << 20


class RecentColumns:
    def __init__(self) -> None:
        self._columns: OrderedDict[tuple[str, str], tuple[pa.ChunkedArray, int]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, md5: str, name: str) -> pa.ChunkedArray | None:
        with self._lock:
            if (md5, name) not in self._columns:
                return None
            self._columns.move_to_end((md5, name))
            return self._columns[md5, name][0]

    def add(self, md5: str, table: pa.Table) -> None:
        with self._lock:
            for name, column in zip(table.column_names, table.columns, strict=True):
                if (md5, name) not in self._columns:
                    self._columns[md5, name] = column, (size := column.get_total_buffer_size())
                    self._bytes += size
            while self._bytes > _MOST_BYTES:
                self._bytes -= self._columns.popitem(last=False)[1][1]
