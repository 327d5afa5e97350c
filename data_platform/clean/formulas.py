"""Replaces each formula of MathML, KaTeX or MathJax, with all its renderings, by its TeX source once."""

import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from data_platform.clean.markup import tags
from data_platform.clean.markup.marks import one_line
from data_platform.clean.markup.scanning import name_hash
from data_platform.clean.markup.skim import Skim
from data_platform.clean.parsing import parse

_INLINE_SCRIPT, _DISPLAY_SCRIPT = "math/tex", "math/tex; mode=display"
_SCRIPT_KEYS = frozenset(map(name_hash, (_INLINE_SCRIPT, _DISPLAY_SCRIPT)))
# The classes of the elements in which KaTeX, MathJax and MediaWiki put a formula's renderings side by side.
_WRAPPERS = frozenset({"katex", "katex-display", "MathJax", "MathJax_Display", "mwe-math-element"})
_MOST_RENDERINGS = 2  # MathJax puts a preview and a drawing before the script
_ESCAPE_OR_COMMENT = re.compile(r"(\\.)|%.*")
_WRAPPER_REACH = 4
_MOST_SEPARATORS = 100
_TEMPLATES = {
    "msup": "{0}^{1}",
    "msub": "{0}_{1}",
    "msubsup": "{0}_{1}^{2}",
    "mover": "{0}^{1}",
    "munder": "{0}_{1}",
    "munderover": "{0}_{1}^{2}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}


def has_formulas(page: Skim) -> bool:
    return any(tag == tags.MATH or (tag == tags.SCRIPT and key in _SCRIPT_KEYS) for tag, key, *_ in page.notes)


def with_tex(html: str) -> str:
    """The page with `$...$` for an inline formula and `$$...$$` for a displayed one."""
    tree = parse(html)
    for script in list(tree.iter("script")):
        if script.get("type") in (_INLINE_SCRIPT, _DISPLAY_SCRIPT):
            for rendering in islice(script.itersiblings(preceding=True), _MOST_RENDERINGS):
                if rendering.get("class", "").startswith("MathJax"):
                    rendering.clear(keep_tail=True)
            _replace(script, script.text or "", script.get("type") == _DISPLAY_SCRIPT)
    for math in tree.xpath(".//math[not(ancestor::math)]"):
        source = math.findtext(".//annotation[@encoding='application/x-tex']") or math.get("alttext") or _tex(math)
        _replace(_outermost_wrapper(math), source, math.get("display") == "block")
    return str(etree.tostring(tree, method="html", encoding="unicode"))


def _outermost_wrapper(math: HtmlElement) -> HtmlElement:
    wrapper = math
    for _, ancestor in zip(range(_WRAPPER_REACH), math.iterancestors(), strict=False):
        if _WRAPPERS.intersection(ancestor.get("class", "").split()) and ancestor.tag in ("span", "mjx-container"):
            wrapper = ancestor
    return wrapper


def _replace(element: HtmlElement, source: str, is_displayed: bool) -> None:
    source, sign = _joined(source), "$$" if is_displayed else "$"
    element.clear(keep_tail=True)
    element.tag, element.text = "p" if is_displayed else "span", source and f"{sign}{source}{sign}"


def _joined(source: str) -> str:
    """TeX on one line, without the comments that would then hide the lines after them."""
    *lines, last = source.split("\n")
    return one_line(" ".join([*(_ESCAPE_OR_COMMENT.sub(r"\1", line) for line in lines), last]))


def _tex(math: HtmlElement) -> str:
    """TeX for MathML that comes without its source. Structures that have no template give their symbols in order."""
    done: dict[HtmlElement, str] = {}
    for element in reversed(list(math.iter())):
        parts = [done.pop(child) for child in element]
        template = _TEMPLATES.get(element.tag)
        if element.tag in ("annotation", "annotation-xml"):
            done[element] = ""
        elif template and len(parts) == 2 + ("{2}" in template):
            if not template.startswith("\\"):
                parts[1:] = [part if len(part) == 1 else f"{{{part}}}" for part in parts[1:]]
                parts[0] = f"{{{parts[0]}}}" if len(element[0]) and len(parts[0]) > 1 else parts[0]
            done[element] = template.format(*parts)
        elif element.tag == "mfenced":
            done[element] = _fenced(element, parts)
        elif element.tag == "mtable":
            done[element] = "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
        elif element.tag == "mtr":
            done[element] = " & ".join(parts)
        else:
            text = (element.text or "").strip() + "".join(parts)
            done[element] = f"\\sqrt{{{text}}}" if element.tag == "msqrt" else text
    return done[math]


def _fenced(element: HtmlElement, parts: list[str]) -> str:
    """As MathML defines it: round brackets and commas by default, and the last separator repeats."""
    separators = "".join(element.get("separators", ",").split())[:_MOST_SEPARATORS]
    inner = "".join(separators[:place][-1:] + part for place, part in enumerate(parts))
    opening, closing = (re.sub("[{}]", r"\\\g<0>", element.get(*side)) for side in (("open", "("), ("close", ")")))
    return opening + inner + closing
