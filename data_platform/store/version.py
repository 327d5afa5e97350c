"""A version is one git commit that holds the manifest, the recipe and a DVC pointer for each served partition."""

from dataclasses import dataclass
from functools import cached_property

import orjson

from data_platform.store.git import Git
from data_platform.store.manifest import Entry, Manifest, load_partition
from data_platform.store.objects import Store
from data_platform.store.partition import Partition, full_name

DATA = "data"
MANIFEST_PATH = f"{DATA}/version.json"
RECIPE_PATH = "recipe.yaml"
SHORT_ID = 12


@dataclass(frozen=True)
class Version:
    """Pins one commit: whatever is published later, this keeps giving the same records."""

    commit: str | None
    manifest: Manifest
    git: Git
    store: Store

    @cached_property
    def id(self) -> str | None:
        """The newest commit, up to this one, that changed the manifest: the user's own commits are not versions."""
        if self.commit is None:
            return None
        return self.git.text("log", "-1", "--format=%H", self.commit, "--", MANIFEST_PATH)[:SHORT_ID] or None

    def has(self, asset: str) -> bool:
        """Whether the asset is published and its records are here. A clone lacks them until `dvc pull`."""
        entries = self.manifest.of(asset).served.values()
        return bool(entries) and all(self.store.has(entry.record) for entry in entries)

    def served(self, asset: str) -> list[Partition]:
        state = self.manifest.of(asset)
        return [load_partition(self.store, state.served[key]) for key in state.order]


def open_version(git: Git, store: Store, commit: str | None) -> Version:
    content = None if commit is None else git.read(commit, MANIFEST_PATH)
    return Version(commit, Manifest() if content is None else Manifest.from_json(content), git, store)


def served_folders(manifest: Manifest) -> dict[str, Entry]:
    return {
        f"{DATA}/{full_name(asset, key)}": entry
        for asset, state in manifest.assets.items()
        for key, entry in state.served.items()
    }


def pointer(folder: str, entry: Entry) -> bytes:
    """The `.dvc` file for a folder. A JSON string is valid YAML, and keeps the name `2026` from being a number."""
    name = orjson.dumps(folder.rpartition("/")[2]).decode()
    fields = f"md5: {entry.folder.md5}", f"size: {entry.size}", f"nfiles: {entry.files}", "hash: md5", f"path: {name}"
    return ("outs:\n- " + "\n  ".join(fields) + "\n").encode()


def tracked_files(manifest: Manifest) -> dict[str, bytes]:
    """Everything under `data/` that git holds."""
    folders = served_folders(manifest)
    # DVC refuses pointers that git ignores, so the patterns match the folders alone.
    # It lets a bare `*` match an empty name, and would then skip the folder that holds the pointers.
    ignored = sorted({"/" + folder.split("/")[1] + "/?*" * (folder.count("/") - 1) + "/\n" for folder in folders})
    return {f"{folder}.dvc": pointer(folder, entry) for folder, entry in folders.items()} | {
        MANIFEST_PATH: manifest.to_json(),
        f"{DATA}/.gitignore": "".join(ignored).encode(),
    }
