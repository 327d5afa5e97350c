"""Reads a page as far as both extractors need: within the limits, with formulas as TeX, and with its metadata."""

from dataclasses import dataclass

from data_platform.clean.formulas import has_formulas, with_tex
from data_platform.clean.markup.outline import Outline, outline
from data_platform.clean.markup.skim import skim
from data_platform.clean.metadata import Declared, read_declared


@dataclass(frozen=True)
class Reading:
    html: str
    declared: Declared
    outline: Outline


def read_page(html: str) -> Reading:
    page = skim(html)
    declared = read_declared(page)
    if has_formulas(page):
        html = with_tex(html)
        page = skim(html)
    return Reading(html, declared, outline(page))
