import gzip
import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from w3lib.encoding import html_to_unicode
from warcio import ArchiveIterator

from data_platform.clean import extraction
from data_platform.clean.extraction import extract

PROSE = "The river rose through the night, and by morning the lower fields were under water again. " * 3 + "It fell."
MENU = "".join(f'<li><a href="/{number}">Section {number}</a></li>' for number in range(12))


def page(body, title=""):
    return (
        f"<!DOCTYPE html><html><head><title>{title}</title><style>p {{color: red}}</style></head><body>"
        f"<nav><ul>{MENU}</ul></nav><article>{body}</article><footer>All rights reserved</footer></body></html>"
    )


MARKUP = [
    ("<p>深度<b>学习</b>模型</p>", "深度学习模型"),
    ('<p>这里介绍深度<a href="/x">学习</a>模型的<span>训练</span>方法</p>', "这里介绍深度学习模型的训练方法"),
    ("<p>a*b_c [d] &lt;e&gt; <i>#f</i></p>", "a*b_c [d] <e> #f"),
    ("<p>Call <code>f</code> now.</p>", "Call f now."),
    ("<p>It opened on <time>Monday</time> at noon.</p>", "It opened on Monday at noon."),
    ("<p>one\n   two<br>three</p>", "one two\nthree"),
    ("<p>a\x00b\x0cc&#1;d\ud800</p>", "ab c d?"),
    ("<h2>Part</h2><p>Text.</p>", "## Part\n\nText."),
    ("<ul><li>a<ul><li>b</li></ul></li><li><p>c</p></li></ul>", "- a\n  - b\n- c"),
    (
        "<table><tr><th>名称</th><td><p><b>价格</b></p></td></tr><tr><td></td><td>3</td></tr></table>",
        "| 名称 | 价格 |\n|  | 3 |",
    ),
    ("<table><tr><td><p>Only</p><p>arranged.</p></td></tr></table>", "Only\n\narranged."),
    ("<pre>\n  if a:\n\n      b()\n</pre>", "```\n  if a:\n\n      b()\n```"),
    ("<pre><code><span>if</span> a:<br>\t<b>b</b>()</code></pre>", "```\nif a:\n\tb()\n```"),
    ("<pre>```\nx\n```</pre>", "````\n```\nx\n```\n````"),
]


@pytest.mark.parametrize(("markup", "text"), MARKUP)
def test_markup_in_a_fragment(markup, text):
    assert extract(markup).text == text


@pytest.mark.parametrize(("markup", "text"), MARKUP)
def test_markup_in_an_article(markup, text):
    html = page(f"<p>First. {PROSE}</p>{markup}<p>Last. {PROSE}</p>")
    assert extract(html).text == f"First. {PROSE}\n\n{text}\n\nLast. {PROSE}"


def test_a_page_without_containers_keeps_its_structure():
    html = f"<html><body><h1>Flood</h1><p>{PROSE}</p><h2>Losses</h2><ul><li>hay</li><li>oats</li></ul></body></html>"
    assert extract(html).text == f"# Flood\n\n{PROSE}\n\n## Losses\n\n- hay\n- oats"


@pytest.mark.parametrize(
    "html",
    [
        f"<?xml version='1.0' encoding='gbk'?><html><head><meta charset='gbk'></head><body><p>价 {PROSE}</p>",
        f"<html><head><meta name='a'><main><p>价 {PROSE}</p></main>",
        f"<html><body></body></html><p>价 {PROSE}</p>",
        f'<script type="application/ld+json">{{"@type": "Article", "articleBody": "价 {PROSE}"}}</script>',
    ],
    ids=["declared encoding", "unclosed head", "text after the end", "text in JSON"],
)
def test_text_is_found_in_odd_places(html):
    assert extract(html).text == f"价 {PROSE}"


@pytest.mark.parametrize(
    ("title", "opening", "expected"),
    [
        ("Flood", "", "Flood"),
        ("Flood", "<p>Flood</p>", "Flood"),
        ("", "<h1>Flood</h1>", "Flood"),
        ("Flood | The Valley Times", "<h1>Flood</h1>", "Flood"),
        ("Times: The great flood", "<h1>The great flood</h1>", "The great flood"),
        ("洪水来了_新闻网", "<h1>洪水来了</h1>", "洪水来了"),
        ("Flood - a history", "", "Flood - a history"),
    ],
)
def test_the_title_opens_the_text_once(title, opening, expected):
    result = extract(page(f"{opening}<p>{PROSE}</p>", title))
    assert (result.text, result.meta) == (f"# {expected}\n\n{PROSE}", {"title": expected})


def test_a_site_name_in_h1_is_not_the_title():
    assert extract(page(f"<h1>Times</h1><p>{PROSE}</p>", "The flood | Times")).meta == {"title": "The flood | Times"}


def test_a_page_gives_the_same_text_each_time():
    assert {extract(page(f"<p>{PROSE}</p>")).text for _ in range(6)} == {PROSE}


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        pytest.param("", "no_text", id="empty"),
        pytest.param(page("", "A title"), "no_text", id="furniture"),
        pytest.param("<script>secret()</script>", "no_text", id="script"),
        pytest.param("<div>" * 50_000 + "secret", "page_too_deep", id="deep"),
        pytest.param("<div>" * 300 + "<p>secret</p>" * 20_000, "page_too_deep", id="deep and wide"),
        pytest.param("<p>secret</p>" * 100_000, "page_too_large", id="elements"),
        pytest.param("<div></div>\n" * 25_001, "page_too_large", id="children"),
        pytest.param("<p>" + "<b>secret</b> " * 10_001, "page_too_large", id="pieces"),
        pytest.param("<table>" + "<tr><td colspan=99 rowspan=99>secret" * 40, "page_too_large", id="spans"),
        pytest.param("<p " + " ".join(f"secret{n}=1" for n in range(10_001)) + ">", "page_too_large", id="attributes"),
    ],
)
def test_faults(html, fault):
    result = extract(html)
    assert (result.text, result.fault) == ("", fault)
    assert "secret" not in result.detail


def test_a_page_too_long_is_not_parsed():
    assert extract("a" * 20_000_001).detail == "more than 20,000,000 characters"


def test_text_below_libxml2s_own_depth_limit_is_kept():
    assert extract("<div>" * 390 + PROSE).text == PROSE


def test_an_exception_costs_one_page_and_quotes_nothing(monkeypatch):
    monkeypatch.setattr(extraction, "main_text", lambda tree: int(tree.text_content()))
    result = extract("<p>secret</p>")
    assert (result.fault, result.detail) == ("extraction_failed", "the extractor raised ValueError")


TAGS = ["html", "head", "title", "article", "div", "p", "h1", "ul", "li", "table", "tr", "td", "pre", "code", "a", "br"]
SOUP = st.sampled_from([*(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), "<o:p>", "&#11;", PROSE])


@given(st.lists(SOUP | st.text(max_size=4), max_size=30).map("".join))
def test_tag_soup_gives_text_or_no_text(html):
    result = extract(html)
    assert result.fault == (None if result.text else "no_text")


def f1(text, gold):
    found, wanted = (Counter(re.findall(r"[一-鿿]|[^\W一-鿿]+", each.lower())) for each in (text, gold))
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


@pytest.mark.parametrize(("name", "trafilatura_f1"), [("articles", 0.967), ("chinese", 0.797)])
def test_public_pages_score_as_with_trafilaturas_defaults(shared_data, name, trafilatura_f1):
    with gzip.open(shared_data / "pages" / f"{name}.gold.jsonl.gz") as lines:
        gold = {row["url"]: row["text"] for row in map(json.loads, lines)}
    scores = []
    with (shared_data / "pages" / f"{name}.warc.gz").open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type == "response":
                _, html = html_to_unicode("text/html; charset=utf-8", record.content_stream().read())
                scores.append(f1(extract(html).text, gold[record.rec_headers["WARC-Target-URI"]]))
    assert sum(scores) / len(gold) > trafilatura_f1 - 0.01
