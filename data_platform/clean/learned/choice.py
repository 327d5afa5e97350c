"""Chooses a page's main blocks, given their chances."""

from data_platform.clean.learned.features import Described
from data_platform.clean.markup import tags
from data_platform.clean.markup.elements import IN_FOOTER, IN_HIDDEN, IN_NAV
from data_platform.text.arrays import Flags, Floats, Table
from data_platform.text.kernel import kernel

LEAST_CHANCE = 0.05
_MOST_STEPS = 6
# A table whose blocks average more bytes than this arranges the page.
_LONGEST_VALUE = 60
# A block of prose has more bytes than this, and at most this share of them in links.
_SHORTEST_PROSE, _MOST_LINKED = 80, 0.3
# On long manuals, a kind of page that the model has hardly seen, the chosen blocks' mean chance is 0.3 to 0.5.
_MUCH_PROSE, _UNSURE = 10_000, 0.6


def choose(page: Described, chances: Floats) -> Flags:
    elements, blocks = page.outline.elements, page.outline.blocks
    within = elements["within"][blocks["holder"]]
    is_shown = within & (IN_NAV | IN_FOOTER | IN_HIDDEN) == 0
    if not page.totals["link_size"][0]:
        # With no link at all, this is a fragment or a plain document, of which the model has seen next to none.
        # If it has prose and shows nothing, a script was to reveal it or a `nav` was left open.
        is_veiled = not is_shown.any() and _is_prose(blocks).any()
        return within & IN_FOOTER == 0 if is_veiled else is_shown  # type: ignore[no-any-return]
    chosen = likeliest(chances, page.word_counts)
    if _drops_prose_in_doubt(blocks, chances, chosen, is_shown):
        chosen |= is_shown & (chances >= LEAST_CHANCE)
    _complete_tables(elements, blocks, page.totals, chosen)
    # The best of a page's blocks are always chosen, and on a page without content those are its menu or footer.
    is_menu = (within & IN_NAV != 0) & (blocks["link_size"] == blocks["size"])
    if (within[chosen] & (IN_NAV | IN_FOOTER)).all() and not _is_prose(blocks)[chosen].any():
        chosen[:] = False
    return chosen & ~is_menu  # type: ignore[no-any-return]


def _is_prose(blocks: Table) -> Flags:
    sizes = blocks["size"]
    return (sizes > _SHORTEST_PROSE) & (blocks["link_size"] < _MOST_LINKED * sizes)  # type: ignore[no-any-return]


def _drops_prose_in_doubt(blocks: Table, chances: Floats, chosen: Flags, is_shown: Flags) -> bool:
    """Whether much prose is left out though the model is unsure of the rest, which leaves holes all through a text."""
    sizes = blocks["size"]
    if chances[chosen] @ sizes[chosen] >= _UNSURE * sizes[chosen].sum():
        return False
    return bool(sizes[_is_prose(blocks) & is_shown & ~chosen].sum() >= _MUCH_PROSE)


@kernel
def likeliest(chances: Floats, word_counts: Floats) -> Flags:
    """The likeliest blocks, as many as give the highest expected F1 over words.

    A block raises the expected F1 exactly when its chance is above half of it, so the cut-off rises until it is that.
    """
    expected = 1e-9
    for block in range(len(chances)):
        expected += chances[block] * word_counts[block]
    cut_off = LEAST_CHANCE
    for _ in range(_MOST_STEPS):
        right = words = 0.0
        for block in range(len(chances)):
            if chances[block] >= cut_off:
                right += chances[block] * word_counts[block]
                words += word_counts[block]
        cut_off = max(cut_off, right / (words + expected))
    return chances >= cut_off


@kernel
def _complete_tables(elements: Table, blocks: Table, totals: Table, chosen: Flags) -> None:
    """A table of values with a few cells missing would mislead, so one that is mostly chosen is chosen whole."""
    for index in range(len(elements)):
        table = totals[index]
        if elements[index]["tag"] == tags.TABLE and 0 < table["size"] <= _LONGEST_VALUE * table["blocks"]:
            chosen_size = 0
            for block in range(table["first"], table["last"] + 1):
                chosen_size += blocks[block]["size"] * chosen[block]
            if 2 * chosen_size > table["size"]:
                chosen[table["first"] : table["last"] + 1] = True
