"""Brings the files under `data/` into line with a version. It never deletes the only copy of anything."""

import os
import shutil
from pathlib import Path

import orjson

from data_platform.errors import PlatformError, UsageError
from data_platform.store.files import write_whole
from data_platform.store.manifest import Entry
from data_platform.store.objects import Blob, Store, md5_of
from data_platform.store.version import DATA, MANIFEST_PATH, OUTPUT_FOLDERS, Version, served_folders, tracked_files


def check_room(version: Version) -> None:
    """Refuses a `data/` folder in which versions would be lost to DVC, or would mix with the user's files."""
    git = version.git
    if (git.root / DATA).is_symlink():
        raise UsageError(f"{git.root / DATA} is a link, and git and DVC see no versions through one. Make it a folder.")
    if rule := git.ignoring_rule([MANIFEST_PATH, *(f"{folder}/all.dvc" for folder in OUTPUT_FOLDERS)]):
        raise UsageError(
            f"Git ignores the pointers in {DATA}/, so `dvc push` would back up nothing. Remove the rule at {rule}; "
            "the data itself is ignored already."
        )
    if not version.manifest.assets:
        for path in (git.root / name for name in (MANIFEST_PATH, *OUTPUT_FOLDERS)):
            if path.exists() and not (path.is_dir() and all(_is_stored(version.store, f) for f in _files(path))):
                raise UsageError(f"{path} is where data-platform puts its output. Move what is there, and run again.")


def _ledger(store: Store) -> Path:
    return store.work / "checkout.json"


def forget_links(store: Store) -> None:
    """Makes the next checkout link every folder again."""
    _ledger(store).unlink(missing_ok=True)


def check_out(version: Version) -> None:
    """Safe to repeat, so each run starts with it: a crash just after a commit leaves `data/` behind."""
    if not version.manifest.assets:
        return
    root, store, ledger = version.git.root, version.store, _ledger(version.store)
    try:
        linked: dict[str, str] = orjson.loads(ledger.read_bytes())
    except (FileNotFoundError, orjson.JSONDecodeError):
        linked = {}
    folders, tracked = served_folders(version.manifest), tracked_files(version.manifest)
    outdated = {name: entry for name, entry in folders.items() if not _is_linked(root / name, entry, linked.get(name))}
    gone = {path for path in set(version.git.indexed(OUTPUT_FOLDERS)) - tracked.keys() if _is_ours(root / path)}
    gone |= {f"{name}.dvc" for name in linked.keys() - folders.keys()}
    files: dict[str, bytes | None] = dict.fromkeys(gone)
    files |= {path: text for path, text in tracked.items() if _read(root / path) != text}
    if not (outdated or files):
        return
    # Git's index goes first: a file that is already right on disk would not be looked at again after a crash.
    version.git.stage(files)
    for path, content in files.items():
        if content is None:
            (root / path).unlink(missing_ok=True)
        else:
            write_whole(root / path, content)
    for name in (path.removesuffix(".dvc") for path in gone):
        _clear(store, root / name, root / DATA, _listed(store, linked.get(name)))
    for name, entry in outdated.items():
        if store.has(entry.folder):  # a clone has no objects until it pulls
            _clear(store, root / name, root / DATA, _listed(store, linked.get(name), entry.folder.md5))
            _link_folder(store, entry.folder, root / name)
    write_whole(ledger, orjson.dumps({name: entry.folder.md5 for name, entry in folders.items()}))


def _is_ours(path: Path) -> bool:
    """Only our pointers quote their path, and only our ignore files hold just that pattern."""
    content = (_read(path) or b"") if path.name.endswith((".dvc", ".gitignore")) else b""
    return b'\n  path: "' in content or content.startswith(b"/?*/")


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _files(folder: Path) -> list[Path]:
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


def _is_linked(folder: Path, entry: Entry, linked: str | None) -> bool:
    return linked == entry.folder.md5 and sum(len(names) for _, _, names in os.walk(folder)) == entry.files


def _is_stored(store: Store, file: Path) -> bool:
    return file.is_file() and store.has(Blob(md5_of(file), file.stat().st_size))


def _listed(store: Store, *listings: str | None) -> set[str]:
    files = (store.location(md5) for md5 in listings if md5)
    return {item["relpath"] for file in files if file.exists() for item in orjson.loads(file.read_bytes())}


def _clear(store: Store, folder: Path, top: Path, ours: set[str]) -> None:
    """Deletes our links, which are read-only, and the stored shards that `dvc checkout` of another version left."""
    for file in _files(folder):
        listed = file.relative_to(folder).as_posix() in ours
        is_link = listed and not file.lstat().st_mode & 0o222
        if is_link or ((listed or file.match("[0-9]*.parquet")) and _is_stored(store, file)):
            file.unlink()
    inside = [Path(parent) for parent, _, _ in os.walk(folder, topdown=False)]
    for empty in (*inside, *(parent for parent in folder.parents if top in parent.parents)):
        if empty.is_dir() and not any(empty.iterdir()):
            empty.rmdir()


def _link_folder(store: Store, listing: Blob, folder: Path) -> None:
    for item in orjson.loads(store.get(listing)):
        source, target = store.location(item["md5"]), folder / item["relpath"]
        if target.exists():
            raise PlatformError(f"{target} has been edited, and a version needs its place. Move it away.")
        if source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source, target)
            except OSError:  # a file system without hard links, or a file that has too many
                shutil.copy(source, target)
