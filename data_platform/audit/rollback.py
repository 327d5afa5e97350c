"""Returns a project to an earlier version's data and recipe. Nothing is computed, and history only grows."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from data_platform.project import Project
from data_platform.store.checkout import check_out, check_room
from data_platform.store.files import write_whole
from data_platform.store.publish import publish
from data_platform.store.version import RECIPE_PATH, Version


@dataclass(frozen=True)
class RolledBack:
    version: Version
    saved_recipe: Path | None  # where edits that no version holds were put


def _save_unpublished(project: Project, *published: bytes | None) -> Path | None:
    edited = (project.root / RECIPE_PATH).read_bytes()
    if edited in published:
        return None
    places = (project.root / f"recipe.before-rollback{f'-{number}' * (number > 1)}.yaml" for number in count(1))
    place = next(path for path in places if not path.exists() or path.read_bytes() == edited)
    write_whole(place, edited)
    return place


def roll_back(project: Project, target: Version) -> RolledBack:
    """The caller holds the project's lock."""
    target.require_objects(every=True)
    current, recipe = project.version(), target.recipe or b""
    check_room(current)
    saved = _save_unpublished(project, current.recipe, recipe)
    # The recipe goes first. After a crash between the two, the data is merely stale, as after any edit.
    write_whole(project.root / RECIPE_PATH, recipe)
    if target.manifest == current.manifest:
        check_out(current)
        return RolledBack(current, saved)
    return RolledBack(publish(current, target.manifest, recipe, f"Roll back to {target.id}"), saved)
