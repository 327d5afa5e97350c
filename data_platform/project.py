"""A project: a folder with a recipe, which is also a git and DVC repository."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from data_platform.errors import UsageError
from data_platform.recipe.load import RecipeFile, parse_recipe
from data_platform.store.files import write_whole
from data_platform.store.git import Git
from data_platform.store.objects import Store
from data_platform.store.version import RECIPE_PATH, Version, open_version

_DVC_FILES = {
    ".dvc/config": b"[core]\n    analytics = false\n    check_update = false\n"
    # Assets share their text, so copies would multiply it.
    b'[cache]\n    type = "reflink,hardlink,copy"\n',
    ".dvc/.gitignore": b"/config.local\n/tmp\n/cache\n",
}


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if not (self.root / RECIPE_PATH).is_file():
            raise UsageError(
                f"{self.root} has no {RECIPE_PATH}. Go to a project's folder, name one with `--project`, "
                "or make one with `data-platform init DIR`."
            )
        self.git = Git(self.root)
        self.store = Store(self.root / ".dvc" / "cache" / "files" / "md5", self.root / ".data-platform")
        self.dagster_home = self.root / ".dagster"

    def recipe(self) -> RecipeFile:
        """Read anew each time, so that an edit needs no restart."""
        return parse_recipe((self.root / RECIPE_PATH).read_bytes())

    def version(self) -> Version:
        """The current version."""
        # Without a repository of its own, git would answer for one that the project merely lies inside.
        return open_version(self.git, self.store, self.git.resolve() if (self.root / ".git").exists() else None)

    def state_folder(self, folder: Path) -> Path:
        """Makes a folder that git ignores, without editing a file of the user's."""
        if not (folder / ".gitignore").exists():
            write_whole(folder / ".gitignore", b"*\n")
        return folder

    @contextmanager
    def writing(self, on_wait: Callable[[str], None]) -> Iterator[None]:
        """Holds the project's one write lock. Readers need none. The system frees it if this process dies."""
        lock = FileLock(self.state_folder(self.store.work) / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait("Waiting for another run in this project to finish.")
            lock.acquire()
        try:
            self._make_repository()
            shutil.rmtree(self.store.scratch, ignore_errors=True)  # what a killed run left
            yield
        finally:
            lock.release()

    def _make_repository(self) -> None:
        if not (self.root / ".git").exists():
            self.git.run("init", "--quiet")
        for path, content in _DVC_FILES.items():
            if not (self.root / path).exists():
                write_whole(self.root / path, content)
        head = self.git.resolve()
        missing = {path: content for path, content in _DVC_FILES.items() if not head or not self.git.read(head, path)}
        # Only our own text is committed: a config that the user has edited may hold a remote's credentials.
        if ours := {path: content for path, content in missing.items() if (self.root / path).read_bytes() == content}:
            self.git.stage(ours)
            self.git.commit(head, ours, "Start a data-platform project")
