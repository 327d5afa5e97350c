"""What a check is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from data_platform.checks.expectations import Expect
from data_platform.recipe.settings import Recipe
from data_platform.store.objects import Store
from data_platform.store.partition import Partition


@dataclass(frozen=True)
class Staged:
    store: Store
    recipe: Recipe
    partition: Partition
    served: Partition | None = None  # the build of this partition that readers get now
    glossary: tuple[str, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """`explanation` is shown only if an expectation fails."""

    expected: list[Expect]
    explanation: str = ""


Gather: TypeAlias = Callable[[Staged], Evidence]
