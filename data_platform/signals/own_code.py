"""Finds the code of a user's own signal, and all of the project's code that it imports, without running any."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


class CodeError(ValueError):
    """The recipe names a function that is not there."""


@dataclass(frozen=True)
class OwnCode:
    """`sources` holds each file's bytes by its path in the project, the function's own file first."""

    root: Path
    function: str
    sources: dict[str, bytes]

    @cached_property
    def normalised(self) -> dict[str, str]:
        """Without comments and formatting, which must make nothing stale."""
        return {path: ast.unparse(ast.parse(source)) + "\n" for path, source in self.sources.items()}


def _imported_files(root: Path, file: Path, tree: ast.Module) -> Iterator[Path]:
    for node in ast.walk(tree):
        bases = [root, file.parent]
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            bases = list(file.parents[node.level - 1 : node.level]) if node.level else bases
        else:
            continue
        for base in bases:
            for steps in (name.split(".") for name in names):
                for module in (base.joinpath(*steps[:length]) for length in range(1, len(steps) + 1)):
                    yield from (path for path in (Path(f"{module}.py"), module / "__init__.py") if path.is_file())


def _defined_names(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    return names


def find_code(root: Path, reference: str) -> OwnCode:
    """`reference` is `FILE.py:FUNCTION` or `MODULE:FUNCTION`."""
    place, _, function = reference.rpartition(":")
    if not place or not function.isidentifier():
        raise CodeError("should name a file and a function, as in `signals.py:my_score`")
    first = (root / (place if place.endswith(".py") else place.replace(".", "/") + ".py")).absolute()
    if not first.is_file() or ".." in first.parts or not first.is_relative_to(root):
        raise CodeError(f"{first} is not a file in the project")
    sources: dict[str, bytes] = {}
    pending = [first]
    for file in pending:
        if file.is_relative_to(root) and (path := file.relative_to(root).as_posix()) not in sources:
            sources[path] = file.read_bytes()
            try:
                tree = ast.parse(sources[path])
            except SyntaxError as error:
                raise CodeError(f"{path}, line {error.lineno}: {error.msg}") from None
            if file == first and function not in _defined_names(tree):
                raise CodeError(f"{path} does not define `{function}`")
            pending += _imported_files(root, file, tree)
    return OwnCode(root, function, sources)
