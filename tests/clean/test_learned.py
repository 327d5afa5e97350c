"""The learned extractor's kernels against plain references, and the steps that train it."""

import re
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_markup import PAGES, SOUP

from data_platform.clean.extraction import extract
from data_platform.clean.learned import choice
from data_platform.clean.learned.context import add_context
from data_platform.clean.learned.features import PAGE_COLUMNS, WORD_COLUMNS, describe
from data_platform.clean.learned.measures import WORD_SLOTS
from data_platform.clean.learned.model import BUNDLED, bundled_model
from data_platform.clean.learned.word_scores import MARKUP, TEXT, add_word_scores
from data_platform.clean.reading import read_page
from training import forests, word_models
from training.block_labels import label_blocks
from training.examples import Example
from training.gold_pages import GoldPage

WEIGHTS = np.random.default_rng(0).normal(size=(4, WORD_SLOTS)).astype(np.float32)
WITH_TEXT = st.lists(PAGES | SOUP, max_size=4).map(lambda parts: "<p>Some text</p>" + "".join(parts))
GOLD = GoldPage("set", "https://a.example/", "", "article", "", [], [])


def described(html):
    reading = read_page(html)
    return describe(reading.outline, reading.declared)


def ancestry(elements, index):
    return [index, *ancestry(elements, elements["parent"][index])] if index else [0]


@given(WITH_TEXT)
def test_totals_sum_the_blocks_under_each_element(html):
    page = described(html)
    elements, blocks = page.outline.elements, page.outline.blocks
    paths = [ancestry(elements, holder) for holder in blocks["holder"]]
    for index, total in enumerate(page.totals):
        inside = [block for block, path in enumerate(paths) if index in path]
        assert (total["size"], total["blocks"]) == (blocks["size"][inside].sum(), len(inside))
        assert list(range(total["first"], total["last"] + 1)) == inside
        larger = [each for each in ancestry(elements, index) if page.totals["blocks"][each] > len(inside)]
        assert total["above"] == next(iter(larger), 0)


@given(st.text("aZé1深度 ,.", min_size=1, max_size=40))
def test_words_are_counted(text):
    assert described(f"<p>x {text}").word_counts[0] == 1 + len(re.findall("[深度]|[aZé1]+", text))


@given(WITH_TEXT)
def test_every_column_is_filled_and_word_scores_are_those_trained(html):
    page = described(html)
    page.rows[:, PAGE_COLUMNS:] = np.nan
    add_word_scores(page, WEIGHTS)
    add_context(page, np.linspace(0, 1, len(page.rows), dtype=np.float32))
    assert np.isfinite(page.rows).all()
    example = Example(GOLD, None, page, np.arange(len(page.rows)), None, None)
    assert page.rows[:, PAGE_COLUMNS] == pytest.approx(word_models.markup_words(example) @ WEIGHTS[MARKUP], abs=1e-3)
    assert page.rows[:, PAGE_COLUMNS + 7] == pytest.approx(word_models.text_words(example) @ WEIGHTS[TEXT], abs=1e-3)


def test_context_gives_the_mean_chance_of_the_neighbours():
    page = described("".join(f"<p>{'a' * size}" for size in (10, 200, 30, 40, 500)))
    chances, sizes = np.array([0.1, 0.9, 0.5, 0.2, 0.7], np.float32), page.outline.blocks["size"]
    add_context(page, chances)
    before, after = page.rows[2, PAGE_COLUMNS + WORD_COLUMNS + 12 :][:2]
    expected = [np.average(chances[side], weights=sizes[side]) for side in (slice(2), slice(3, 5))]
    assert [before, after] == pytest.approx(expected, abs=0.01)


def test_stored_trees_give_lightgbms_chances():
    rows = np.random.default_rng(1).normal(size=(1000, 5)).astype(np.float32)
    labels, weights = (rows[:, 0] * rows[:, 1] > rows[:, 2]).astype(np.float32), np.ones(1000, np.float32)
    booster = lightgbm.train(forests.settings(4, 0.3), lightgbm.Dataset(rows, labels, weight=weights), 10)
    forest = forests.fit_forest(rows, labels, weights, forests.Size(10, 4, 0.3))
    assert forest.chances(rows) == pytest.approx(booster.predict(rows), abs=1e-5)


@given(st.lists(st.tuples(st.integers(6, 100), st.integers(1, 300)), min_size=1, max_size=12))
def test_the_choice_has_the_highest_expected_f1(blocks):
    chances, sizes = np.array(blocks, np.float32).T.copy()
    chances /= 100

    def expected_f1(chosen):
        return 2 * (chances * sizes)[chosen].sum() / (sizes[chosen].sum() + chances @ sizes)

    best = max(expected_f1(chances >= cut_off) for cut_off in chances)
    assert expected_f1(choice.likeliest(chances, sizes)) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(("best", "doubtful", "kept"), [(0.5, 30, 130), (0.5, 10, 100), (0.9, 30, 100)])
def test_much_prose_is_not_dropped_by_an_unsure_model(best, doubtful, kept):
    page = described(f"<p>{'word ' * 100}" * (100 + doubtful) + "<p><a href=/>Home</a>")
    chances = np.array([best] * 100 + [0.1] * doubtful + [0.01], np.float32)
    assert choice.choose(page, chances).sum() == kept


def test_navigation_advertising_and_footers_go_and_the_article_stays():
    menu = "".join(f'<li><a href="/{number}">栏目{number}</a></li>' for number in range(10))
    paragraphs = [
        f"第{number}天，河水整夜上涨，到了早晨，低处的田地又一次被淹没了，村民只好把牲口赶到山上。"
        for number in range(6)
    ]
    html = (
        f'<title>洪水来了_新闻网</title><ul class="menu">{menu}</ul><div class="content"><h1>洪水来了</h1>'
        f'<p>{"<p>".join(paragraphs)}</div><div class="ad"><a href="/buy">立即购买，限时优惠</a></div>'
        '<div class="footer">版权所有 © 2024 新闻网 <a href="/contact">联系我们</a></div>'
    )
    assert extract(html, "learned").text == "\n\n".join(["# 洪水来了", *paragraphs])


def test_the_bundled_model_is_small_and_reads_no_column_that_is_not_there():
    model, columns = bundled_model(), described("<p>a").rows.shape[1]
    assert BUNDLED.stat().st_size < 2_000_000
    assert model.word_weights.shape == WEIGHTS.shape
    assert model.first.columns.max() < PAGE_COLUMNS + WORD_COLUMNS
    assert model.second.columns.max() < columns


def test_of_two_copies_of_a_passage_the_one_in_its_place_is_labelled():
    texts = ["Home", "the river rose again", "Flood", "the river rose again", "and the fields went under", "Contact"]
    labels, _ = label_blocks(replace(GOLD, text="Flood\nThe river rose again, and the fields went under."), texts)
    assert labels.tolist() == [0, 0, 1, 1, 1, 0]
