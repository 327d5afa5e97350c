"""The kernels that read HTML, against the parser's own tree and plain Python."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from data_platform.clean.markup import attributes, scanning, tags
from data_platform.clean.markup.marks import LOWERED_END, LOWERED_START, RAISED_END, RAISED_START, SEAM
from data_platform.clean.markup.outline import outline
from data_platform.clean.markup.skim import skim

WORDS = st.sampled_from(["one", " two ", "深度", "a &amp; b", "&lt;", "x&nbsp;y", "1 < 2", "\n-", "é", '"'])
HIDDEN = st.sampled_from(
    [
        "<script>if (a</b) '<p>no</p>'</SCRIPT >",
        "<style>p > a {}</style>",
        "<!-- <p>no</p> -> -->",
        "<!-->",
        "<svg><text>no</text><path/></svg>",
        "<svg/>",
        "<select><option>no</select>",
    ]
)
ATTRIBUTES = st.sampled_from(["", ' class="a>b"', " id=x", " title='<p>' href=\"/\"", ' data-x = "\'"'])


def wrapped(names, inner):
    return st.builds(
        lambda name, attribute, children: f"<{name}{attribute}>{''.join(children)}</{name}>",
        st.sampled_from(names),
        ATTRIBUTES,
        st.lists(inner, max_size=4),
    )


INLINE = st.recursive(WORDS | HIDDEN, lambda inner: wrapped(["span", "B", "em", "my-tag"], inner), max_leaves=6)
PAGES = st.recursive(INLINE, lambda inner: wrapped(["div", "SECTION", "blockquote"], inner), max_leaves=10)
TAGS = [*tags.NAMES, "font", "o:p", "xmp", "plaintext", "object"]
PIECES = [
    "<",
    ">",
    "</",
    "/>",
    "<!--",
    "-->",
    "=",
    '"',
    "'",
    " class=",
    " hidden",
    " start=9",
    "&",
    "\0",
    "\n",
    " ",
    "价",
]
SOUP = st.lists(
    st.sampled_from([*(form.format(tag) for tag in TAGS for form in ("<{}>", "</{}>", "<{} "))])
    | st.sampled_from(PIECES)
    | WORDS,
    max_size=60,
).map("".join)


def texts(html):
    page = outline(skim(html))
    return [
        re.sub(f"[{RAISED_START}{RAISED_END}{LOWERED_START}{LOWERED_END}{SEAM}]", "", page.text_of(n))
        for n in range(len(page.blocks))
    ]


def plain_text(node):
    if node.is_text_node:
        return node.text_content
    if node.tag in ("script", "style", "svg", "select", "-comment"):
        return ""
    inner = "".join(map(plain_text, node.iter(include_text=True)))
    return f"\0{inner}\0" if node.tag in ("div", "section", "blockquote") else inner


def depth(node):
    return 1 + max(map(depth, node.iter()), default=0)


@given(st.lists(PAGES, max_size=4).map("".join))
def test_blocks_are_those_of_the_whole_pages_tree(html):
    blocks = plain_text(LexborHTMLParser("<body>" + html).body).split("\0")
    assert texts(html) == [" ".join(block.split()) for block in blocks if block.strip()]


@given(SOUP)
def test_the_outline_of_any_soup_is_the_parsers_tree(html):
    page = skim(html)
    body, found = LexborHTMLParser(page.html).body, outline(page)
    nodes = [node for node in body.traverse() if node.is_element_node]
    assert len(found.elements) == len(nodes) + 1
    assert found.elements["depth"].max() == depth(body)
    assert found.blocks["size"].sum() <= len("".join(body.text().split()).encode())


@pytest.mark.parametrize(
    "unit",
    [
        "<p>a",
        "<p><font size=1>a",
        "<p><b>a</p>",
        "<a href=/>a",
        "<ul><li>a<li><div>b</ul>",
        "<table><tr><td><div>a<td>b<tr><th><span>c</table>",
        "<div><form><span>a</div></form>",
        "<h1>a</h2>",
        "<dl><dt>a<dd>b</dl>",
    ],
)
def test_tags_that_a_browser_closes_do_not_pile_up(unit):
    assert outline(skim(unit * 7000)).elements["depth"].max() < 12


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("a<br>b<br> <br>c", ["a\nb", "c"]),
        ("a<div></div>b", ["a", "b"]),
        ("a<span></span> b <span> </span>c", ["a b c"]),
        ('a<span style="color: red; DISPLAY: none">b</span>c', ["ac"]),
        ("机器 \r\n  学习，\n好 的\nAI\n한\n글", ["机器学习，好 的 AI 한 글"]),
        ("<p><ruby>汉<rp>(<rt>han<rp>)</ruby>字<p>二<ruby>段<rp>(</rp><rt>duan</rt></ruby>完", ["汉字", "二段完"]),
        ("<ruby>汉<rt><b>han</b><rb>字<rt>zi<p>完", ["汉字", "完"]),
        ("a<svg>b", ["ab"]),
        ("a<script>b", ["a"]),
        ('a<p class="b', ["a"]),
        ("<<!-- -->script>a", ["<script>a"]),
        ("<pre><div>a</div><div> b</div><button>Copy</button></pre>", ["a\n b\n"]),
        ("<div><code>if a:\n  b</code></div>", ["if a:\n  b"]),
    ],
)
def test_blocks(html, expected):
    assert texts(html) == expected


def test_a_block_is_held_by_the_deepest_element_around_all_its_text():
    page = outline(skim("<p><a href=/>a</a></p><li><a href=/>b</a><b>c</b></li><div>d<b>e</b></div>"))
    assert [tags.NAMES[tag] for tag in page.elements["tag"][page.blocks["holder"]]] == ["a", "li", "div"]
    assert page.blocks[["size", "link_size", "bold_size"]].tolist() == [(1, 1, 0), (2, 1, 1), (2, 0, 1)]


@given(st.text("abAB-_ 1é", max_size=30))
def test_class_words(value):
    page = skim(f'<p class="{value}">')
    words = [word for word in re.findall("[AB]*[ab]+|[AB]+", value) if len(word) > 1]
    found = page.words[: page.attributes["end_word"][1]].tolist()
    assert found == [scanning.name_hash(word) for word in words[: attributes.MAX_WORDS]]


@given(st.binary(max_size=40), st.integers(0, 45), st.integers(0, 255))
def test_find_byte(data, start, byte):
    found = data.find(byte, start)
    assert scanning.find_byte(np.frombuffer(data, np.uint8), start, byte) == (found if found >= 0 else len(data))
