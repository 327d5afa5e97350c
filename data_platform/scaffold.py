"""Makes a new project: an empty one, or the demo."""

import shutil
from pathlib import Path

from data_platform.errors import UsageError
from data_platform.project import Project
from data_platform.store.version import RECIPE_PATH

_SAMPLE = Path(__file__).parent / "sample"
_RECIPE = """\
languages: [en, zh]  # or `any`

sources:
  web:
    path: crawls/{snapshot}  # a file, folder or glob; each {snapshot} is a partition
  # wiki:
  #   path: wiki.jsonl.gz
  #   profile: prose  # the built-in rules: web (default), prose, code or none
  #   priority: 1  # of two duplicates, the higher survives
  #   reference: true  # trusted text, to train the quality models on

# rules:
#   min_words: {signal: words, min: 80}  # the name of a built-in rule replaces it; `off` removes it

# mixture:
#   tokens: 2000000
#   weights: {web: 0.8, wiki: 0.2}
"""


def create_project(folder: Path) -> Project:
    """The folder may already hold other files, and may be a git repository."""
    if (folder / RECIPE_PATH).exists():
        raise UsageError(f"{folder} is already a project: it has a {RECIPE_PATH}.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECIPE_PATH).write_text(_RECIPE, encoding="utf-8")
    project = Project(folder)
    with project.writing(on_wait=print):
        return project


def create_demo(folder: Path) -> Project:
    """A demo that is already there is left as the user has edited it."""
    if not (folder / RECIPE_PATH).exists() or not (folder / "encyclopedia.jsonl").exists():
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Name a new folder for the demo.")
        shutil.copytree(_SAMPLE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return Project(folder)
