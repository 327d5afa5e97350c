"""Swaps in a new version with one move of git's HEAD, then brings the files under `data/` into line with it."""

import contextlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import orjson

from data_platform.errors import PlatformError
from data_platform.store.files import write_whole
from data_platform.store.manifest import Entry, Manifest
from data_platform.store.objects import Blob, Store
from data_platform.store.version import DATA, RECIPE_PATH, Version, open_version, served_folders, tracked_files


def _changes(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, bytes | None]:
    return {path: new.get(path) for path in old.keys() | new.keys() if old.get(path) != new.get(path)}


def publish(base: Version, manifest: Manifest, recipe: bytes, message: str) -> Version:
    """Commits `manifest`, whose objects must be in the store. The caller holds the project's lock."""
    git = base.git
    head = open_version(git, base.store, git.resolve())  # the user may have committed other files during the run
    if head.manifest != base.manifest:
        raise PlatformError("The project's version changed during the run, so nothing was published. Run again.")
    old = tracked_files(head.manifest) if head.manifest.assets else {}
    commit = git.commit(head.commit, _changes(old, tracked_files(manifest)) | {RECIPE_PATH: recipe}, message)
    version = Version(commit, manifest, git, base.store)
    git.stage({RECIPE_PATH: recipe})
    check_out(version)
    git.run("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
    return version


def check_out(version: Version) -> None:
    """Safe to repeat, so each run starts with it: a crash just after a commit leaves `data/` behind."""
    if not version.manifest.assets:
        return
    git = version.git
    ledger = version.store.work / "checkout.json"
    linked: dict[str, str] = orjson.loads(ledger.read_bytes()) if ledger.exists() else {}
    folders = served_folders(version.manifest)
    outdated = {name: entry for name, entry in folders.items() if not _is_linked(git.root, name, entry, linked)}
    gone = linked.keys() - folders.keys()

    files: dict[str, bytes | None] = {f"{name}.dvc": None for name in gone}
    files |= {path: text for path, text in tracked_files(version.manifest).items() if _read(git.root / path) != text}
    if not (outdated or files):
        return
    # Git's index goes first: a file that is already right on disk would not be looked at again after a crash.
    git.stage(files)
    for path, content in files.items():
        if content is None:
            (git.root / path).unlink(missing_ok=True)
        else:
            write_whole(git.root / path, content)
    for name in gone:
        _remove(git.root, name)
    for name, entry in outdated.items():
        with contextlib.suppress(PlatformError):  # a clone that has not pulled: the objects are not here to link
            _link_folder(version.store, entry.folder, git.root / name)
    write_whole(ledger, orjson.dumps({name: entry.folder.md5 for name, entry in folders.items()}))


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _is_linked(root: Path, name: str, entry: Entry, linked: Mapping[str, str]) -> bool:
    return linked.get(name) == entry.folder.md5 and (root / name).is_dir()


def _remove(root: Path, name: str) -> None:
    shutil.rmtree(root / name, ignore_errors=True)
    parent = (root / name).parent
    if parent != root / DATA and parent.exists() and not any(parent.iterdir()):
        parent.rmdir()


def _link_folder(store: Store, listing: Blob, folder: Path) -> None:
    with store.scratch_folder() as scratch:
        for item in orjson.loads(store.get(listing)):
            target = scratch / "new" / item["relpath"]
            target.parent.mkdir(parents=True, exist_ok=True)
            _link(store.path(Blob(item["md5"], 0)), target)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(scratch / "new", folder)


def _link(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # a file system without hard links, or a file that has too many
        shutil.copyfile(source, target)
