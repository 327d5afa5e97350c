"""Finds a source's files, and the snapshot that each belongs to."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from data_platform.sources.records import InputFile

PLACEHOLDER = "{snapshot}"
ONLY_SNAPSHOT = "all"

_WILDCARD = re.compile(r"[*?\[]|\{snapshot\}")
_SNAPSHOT_NAME = re.compile(r"\w[\w+=@()-]*([. ][\w+=@()-]+)*(?<!\.dvc)")  # safe in a path, a pointer and Dagster
_MARKERS = {"_SUCCESS", "_metadata", "_common_metadata", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


class PathError(ValueError):
    """A source's `path` leads to nothing that can be read."""


def _children(folder: Path) -> list[Path]:
    names = sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208
    return [folder / name for name in names if not name.startswith(".") and name not in _MARKERS]


def _descendants(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The path and all below it. Links are followed, but not round a loop."""
    yield path
    if path.is_dir() and (real := path.resolve()) not in above:
        for child in _children(path):
            if not (child.is_symlink() and child.resolve() in above | {real}):
                yield from _descendants(child, above | {real})


def _snapshot_in(name: str, step: str) -> str | None:
    """What `{snapshot}` stands for in this name: the longest stretch that lets the rest of the step match."""
    before, _, after = step.partition(PLACEHOLDER)
    for start in range(len(name)):
        if fnmatchcase(name[:start], before):
            for end in range(len(name), start, -1):
                if fnmatchcase(name[end:], after.replace(PLACEHOLDER, name[start:end])):
                    return name[start:end]
    return None


def _matches(at: Path, steps: tuple[str, ...], snapshot: str | None) -> Iterator[tuple[str | None, Path]]:
    if not steps:
        yield from ((snapshot, path) for path in _descendants(at) if not path.is_dir())
        return
    step, rest = steps[0] if snapshot is None else steps[0].replace(PLACEHOLDER, snapshot), steps[1:]
    if step == "**":
        for folder in filter(Path.is_dir, _descendants(at)):
            yield from _matches(folder, rest, snapshot)
    elif PLACEHOLDER in step:
        # `crawls/{snapshot}` means the folders there, if it has any, and not a README beside them.
        children = _children(at)
        folders = [child for child in children if child.is_dir()] if step == PLACEHOLDER else []
        for child in folders or children:
            if found := _snapshot_in(child.name, step):
                yield from _matches(child, rest, found)
    elif os.path.lexists(at / step):
        yield from _matches(at / step, rest, snapshot)
    else:
        for child in _children(at):
            if fnmatchcase(child.name.lower(), step.lower()):
                yield from _matches(child, rest, snapshot)


def _split(project: Path, pattern: str) -> tuple[Path, tuple[str, ...]]:
    """The folder that the source's paths are relative to, and the steps that are matched below it."""
    steps = PurePosixPath(Path(pattern).expanduser()).parts
    base, fixed = project, 0
    while fixed < len(steps) and ((base / steps[fixed]).exists() or not _WILDCARD.search(steps[fixed])):
        base, fixed = base / steps[fixed], fixed + 1
    return (base.parent, (base.name,)) if fixed == len(steps) and not base.is_dir() else (base, steps[fixed:])


def discover(project: Path, pattern: str) -> dict[str, list[InputFile]]:
    """The files of each snapshot. Snapshots sort by name, and files by path."""
    if "://" in pattern:
        raise PathError("only local files are read. Download or mount these first.")
    base, steps = _split(project, pattern)
    own_output = (project / "data").resolve()
    if not steps and own_output.is_relative_to(base.resolve()):
        raise PathError("this folder holds the project's own output. Name the files, or a folder inside it.")
    found: dict[str, dict[str, InputFile]] = defaultdict(dict)
    try:
        for snapshot, location in _matches(base, steps, None):
            path = os.fsencode(location.relative_to(base)).decode(errors="backslashreplace")
            if snapshot is not None and not _SNAPSHOT_NAME.fullmatch(snapshot):
                raise PathError(f"{snapshot!r} cannot name a snapshot. Use letters, digits, `-`, `_` and `.`.")
            found[snapshot or ONLY_SNAPSHOT][path] = InputFile(path, location, location.stat().st_size)
    except OSError as error:
        raise PathError(f"cannot read {error.filename}: {error.strerror}.") from error
    if not found:
        raise PathError(f"no files match {base.joinpath(*steps)}")
    return {snapshot: [files[path] for path in sorted(files)] for snapshot, files in sorted(found.items())}
