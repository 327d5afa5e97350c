"""Gets and puts immutable objects by hash, in DVC's cache layout, and remembers which step made each."""

import hashlib
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import orjson

from data_platform.errors import PlatformError
from data_platform.store.files import flush_to_disk, write_whole


@dataclass(frozen=True, slots=True)
class Blob:
    """A stored object. `key` is the fingerprint of the step that made it, where that step is worth remembering."""

    md5: str
    size: int
    key: str | None = None


@dataclass(frozen=True)
class Store:
    objects: Path
    work: Path  # memos, caches and scratch files: deleting it costs time, never results

    def _location(self, md5: str) -> Path:
        return self.objects / md5[:2] / md5[2:]

    def has(self, blob: Blob) -> bool:
        return self._location(blob.md5).exists()

    def path(self, blob: Blob) -> Path:
        """A local file with the object's content, for reading only."""
        location = self._location(blob.md5)
        if not location.exists():
            raise PlatformError(
                f"Object {blob.md5} is not in {self.objects}. Fetch it with `dvc pull`, or `run` again."
            )
        return location

    def get(self, blob: Blob) -> bytes:
        return self.path(blob).read_bytes()

    @property
    def scratch(self) -> Path:
        return self.work / "scratch"

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write a future object to. Whatever `put_file` has not taken by the end is deleted."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        path = self.scratch / uuid.uuid4().hex
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        self.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Path(folder)

    def put_file(self, draft: Path, key: str | None = None, suffix: str = "") -> Blob:
        with draft.open("rb") as stream:
            md5 = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        blob = Blob(md5 + suffix, draft.stat().st_size, key)
        if not self.has(blob):
            flush_to_disk(draft)
            draft.chmod(0o444)  # as DVC does: `data/` holds hard links to these files
            location = self._location(blob.md5)
            location.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(location)
        self.remember(blob)
        return blob

    def put(self, content: bytes, key: str | None = None, suffix: str = "") -> Blob:
        with self.draft() as draft:
            draft.write_bytes(content)
            return self.put_file(draft, key, suffix)

    def _memo(self, key: str) -> Path:
        return self.work / "memos" / key[:2] / key[2:]

    def remember(self, blob: Blob) -> None:
        if blob.key is not None and self.recall(blob.key) != blob:
            write_whole(self._memo(blob.key), orjson.dumps(blob))

    def recall(self, key: str) -> Blob | None:
        """The result of the step with this fingerprint, if it has run before and its result is still here."""
        try:
            blob = Blob(**orjson.loads(self._memo(key).read_bytes()))
        except (FileNotFoundError, orjson.JSONDecodeError):  # a power cut can leave a memo empty
            return None
        return blob if self.has(blob) else None

    def cache_file(self, key: str) -> Path:
        """Where a step may keep partial results that depend on earlier runs, and so are never published."""
        return self.work / "caches" / key[:2] / key[2:]
