"""Describes each block by the first pass's verdicts on the blocks around it, for the second pass."""

import numpy as np
from numpy.typing import NDArray

from data_platform.clean.learned.features import ANCESTORS, PAGE_COLUMNS, WORD_COLUMNS, Described, put
from data_platform.clean.learned.totals import KIND_SLOTS, container_of
from data_platform.clean.markup import tags
from data_platform.clean.markup.scanning import widen
from data_platform.text.arrays import Floats, Table
from data_platform.text.kernel import inline, kernel

# A block's mass is its size times its chance of being main text.
_SURE_MASS = 60


def add_context(page: Described, chances: Floats) -> None:
    _fill(page.outline.elements, page.outline.blocks, page.totals, chances, page.rows)


@kernel
def _fill(elements: Table, blocks: Table, totals: Table, chances: Floats, rows: Floats) -> None:
    count = len(blocks)
    mass_before, size_before = np.zeros(count + 1, np.float64), np.zeros(count + 1, np.float64)
    kind_mass, kind_size = np.zeros(KIND_SLOTS, np.float64), np.zeros(KIND_SLOTS, np.float64)
    for index in range(count):
        size, kind = blocks[index]["size"], totals[blocks[index]["holder"]]["kind"]
        mass_before[index + 1] = mass_before[index] + size * chances[index]
        size_before[index + 1] = size_before[index] + size
        kind_mass[kind] += size * chances[index]
        kind_size[kind] += size
    mass = mass_before[count] + 1
    half, most = _tightest(totals, mass_before, 0.55 * mass), _tightest(totals, mass_before, 0.85 * mass)
    for index in range(count):
        row, holder = rows[index], blocks[index]["holder"]
        kind = totals[holder]["kind"]
        values = (
            np.float64(chances[index]),
            mass,
            mass_before[index] / mass,
            1 - mass_before[index + 1] / mass,
            kind_mass[kind] / kind_size[kind],
            kind_mass[kind] / mass,
            _distance(index, totals, half),
            _distance(index, totals, most),
            (mass_before[totals[half]["last"] + 1] - mass_before[totals[half]["first"]]) / mass,
            mass / size_before[count],
        )
        column = put(row, PAGE_COLUMNS + WORD_COLUMNS, values)
        for reach in (1, 2, 5, 15):
            first, end = max(index - reach, 0), min(index + 1 + reach, count)
            before = (mass_before[index] - mass_before[first]) / (size_before[index] - size_before[first] + 1)
            after = (mass_before[end] - mass_before[index + 1]) / (size_before[end] - size_before[index + 1] + 1)
            column = put(row, column, (before, after))
        ancestor = container_of(holder, totals)
        for _ in range(ANCESTORS + 1):
            total = totals[ancestor]
            inside = mass_before[total["last"] + 1] - mass_before[total["first"]]
            column = put(row, column, (inside / total["size"], inside / mass))
            ancestor = total["above"]
    _put_sweep(elements, blocks, totals, chances, rows, column, widen(1))
    _put_sweep(elements, blocks, totals, chances, rows, column + 4, widen(-1))


@kernel
def _put_sweep(
    elements: Table, blocks: Table, totals: Table, chances: Floats, rows: Floats, column: int, step: int
) -> None:
    """Going one way: the gap since the last sure block, how near their containers are, the last heading's chance."""
    gap = gap_size = 1e6
    heading, sure_container = -1.0, -1
    for place in range(len(blocks)):
        index = place if step > 0 else len(blocks) - 1 - place
        block = blocks[index]
        container = container_of(block["holder"], totals)
        shared = 2.0 if container == sure_container else 1.0 if totals[container]["above"] == sure_container else 0.0
        if tags.H1 <= elements[elements[block["holder"]]["heading"]]["tag"] <= tags.H6:
            heading = float(chances[index])
        put(rows[index], column, (gap, gap_size, shared, heading))
        gap, gap_size = gap + 1, gap_size + block["size"]
        if chances[index] > 0.5 and chances[index] * block["size"] > _SURE_MASS:
            gap, gap_size, sure_container = 0.0, 0.0, container


@kernel
def _tightest(totals: Table, mass_before: NDArray[np.float64], mass: float) -> int:
    """The deepest element that holds this much mass, which is over half of all."""
    for index in range(len(totals) - 1, 0, -1):
        total = totals[index]
        if total["blocks"] and mass_before[total["last"] + 1] - mass_before[total["first"]] >= mass:
            return index
    return 0


@inline
def _distance(block: int, totals: Table, element: int) -> float:
    return float(min(block - totals[element]["first"], 0) + max(block - totals[element]["last"], 0))
