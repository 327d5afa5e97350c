"""Sums each element's blocks, and relates it to its ancestors and to the elements styled like it."""

import numpy as np

from data_platform.clean.markup import tags
from data_platform.clean.markup.attributes import Row
from data_platform.clean.markup.elements import IN_PAGE_LINK
from data_platform.text.arrays import Table
from data_platform.text.kernel import kernel

TOTALS = np.dtype(
    [(name, np.float64) for name in "size link_size prose blocks images inputs teasers own_prose best_prose".split()]
    + [(name, np.int64) for name in ("first", "last", "above", "kind")]
)
# Sums over the elements of a kind, which is a hash of an element's tag and class and its parent's.
KINDS = np.dtype([(name, np.float64) for name in "elements blocks size link_size".split()])
KIND_SLOTS = 1 << 11
# Text outside links counts as prose past this many bytes in a block.
_LABEL_SIZE = 40


@kernel
def sum_elements(elements: Table, blocks: Table, totals: Table, kinds: Table) -> None:
    """`first` and `last` bound an element's blocks, and `above` is its nearest ancestor that has more of them."""
    for index in range(len(totals)):
        totals[index]["first"] = len(blocks)
    for index in range(len(blocks)):
        block = blocks[index]
        total = totals[block["holder"]]
        total["size"] += block["size"]
        total["link_size"] += block["link_size"]
        total["prose"] += prose_of(block["size"], block["link_size"])
        total["blocks"] += 1
        total["teasers"] += is_teaser(block, elements[block["holder"]])
        total["first"], total["last"] = min(total["first"], index), index
    _sum_upwards(elements, totals)
    _relate_downwards(elements, totals, kinds)
    _credit_containers(elements, blocks, totals, kinds)


@kernel
def prose_of(size: int, link_size: int) -> float:
    return max(size - link_size - _LABEL_SIZE, 0) + 0.05 * (size - link_size)


@kernel
def is_teaser(block: Row, holder: Row) -> bool:
    """Whether a block looks like the headline of another page."""
    is_link = block["link_size"] > 0.8 * block["size"] and not holder["within"] & IN_PAGE_LINK
    return is_link and (holder["heading"] > 0 or block["size"] > _LABEL_SIZE)


@kernel
def container_of(holder: int, totals: Table) -> int:
    """The nearest element, from a block's holder up, that holds another block too."""
    return holder if totals[holder]["blocks"] > 1 else totals[holder]["above"]


@kernel
def _sum_upwards(elements: Table, totals: Table) -> None:
    for index in range(len(elements) - 1, 0, -1):
        tag, total, parent = elements[index]["tag"], totals[index], totals[elements[index]["parent"]]
        parent["size"] += total["size"]
        parent["link_size"] += total["link_size"]
        parent["prose"] += total["prose"]
        parent["blocks"] += total["blocks"]
        parent["images"] += total["images"] + (tag == tags.IMG)
        parent["inputs"] += total["inputs"] + (tag == tags.INPUT or tag == tags.BUTTON)
        parent["teasers"] += total["teasers"]
        parent["first"], parent["last"] = min(parent["first"], total["first"]), max(parent["last"], total["last"])


@kernel
def _relate_downwards(elements: Table, totals: Table, kinds: Table) -> None:
    for index in range(1, len(elements)):
        element, total = elements[index], totals[index]
        parent = element["parent"]
        total["above"] = parent if totals[parent]["blocks"] > total["blocks"] else totals[parent]["above"]
        kind = (element["style"] * 131 + element["tag"]) * 8191 + elements[parent]["style"] * 131
        total["kind"] = ((kind + elements[parent]["tag"] + element["depth"] * 524287) * 0x2545F4914F6CDD1D >> 32) % (
            KIND_SLOTS
        )
        kinds[total["kind"]]["elements"] += total["blocks"] > 0


@kernel
def _credit_containers(elements: Table, blocks: Table, totals: Table, kinds: Table) -> None:
    """As Readability does, credits a block's prose to its container, and half of it to the one above."""
    for index in range(len(blocks)):
        block = blocks[index]
        container = totals[container_of(block["holder"], totals)]
        container["own_prose"] += prose_of(block["size"], block["link_size"])
        totals[container["above"]]["own_prose"] += prose_of(block["size"], block["link_size"]) / 2
        kind = kinds[totals[block["holder"]]["kind"]]
        kind["blocks"] += 1
        kind["size"] += block["size"]
        kind["link_size"] += block["link_size"]
    for index in range(1, len(elements)):
        totals[index]["best_prose"] = max(totals[index]["own_prose"], totals[elements[index]["parent"]]["best_prose"])
