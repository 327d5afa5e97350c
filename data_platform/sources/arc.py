"""Reads ARC files, the Internet Archive's forerunner of WARC, in versions 1 and 2."""

import re
from functools import partial

from data_platform.sources import archives
from data_platform.sources.frames import Dialect

_HEADER = re.compile(
    rb"^(?P<url>[a-z]{2,10}:[^\n]{1,3000}?) \S{1,45} (?P<date>\d{14}) (?P<type>\S{1,100}) (?:[^\n]{1,500} )?"
    rb"(?P<length>\d{1,18})\r?\n",
    re.MULTILINE,
)


def _parse(data: bytes) -> tuple[dict[str, str], int] | None:
    match = _HEADER.match(data)
    if match is None:
        return None
    url, date, content_type, length = (part.decode(errors="replace") for part in match.groups())
    fields = {
        "warc-type": "warcinfo" if url.startswith("filedesc:") else "response",
        "warc-target-uri": url,
        "warc-date": f"{date[:4]}-{date[4:6]}-{date[6:8]}T{date[8:10]}:{date[10:12]}:{date[12:]}Z",
        "content-type": content_type,
        "content-length": length,
    }
    return fields, match.end()


_ARC = Dialect("ARC", _HEADER, b"\n", _parse)

cut = partial(archives.cut, _ARC)
read = partial(archives.read, _ARC)
