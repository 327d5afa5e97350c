"""Reads WARC files, and Common Crawl's WET and WAT files, which are framed alike."""

import re
from functools import partial

from data_platform.sources import archives
from data_platform.sources.frames import Dialect, parse_fields

_WARC = Dialect("WARC", re.compile(rb"WARC/\d\.\d{1,2}\r?\n"), b"\r\n\r\n", parse_fields)

cut = partial(archives.cut, _WARC)
read = partial(archives.read, _WARC)
