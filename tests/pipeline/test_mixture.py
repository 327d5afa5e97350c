from collections import Counter

import pytest
from workshop import english

from data_platform.reading import shuffled
from data_platform.refresh import ChecksFailedError

SOURCES = {"short": {"path": "short.jsonl", "shard_mb": 0.03}, "long": {"path": "long.jsonl", "category": "books"}}


@pytest.fixture
def shop(shop):
    shop.texts("short.jsonl", [english(seed, 60) for seed in range(300)])
    return shop.texts("long.jsonl", [english(-seed - 1000, 300 + 10 * seed) for seed in range(60)])


def mix(shop, **mixture):
    refresh = shop.recipe(sources=SOURCES, mixture=mixture).run()
    records, tokens = shop.records("mixture", dropped=False), Counter()
    for record in records:
        tokens[record["category"]] += record["tokens"]
    return records, tokens, refresh


def test_weights_are_shares_of_tokens_not_of_records(shop):
    _, tokens, _ = mix(shop, tokens=30_000, weights={"short": 50, "books": 50})
    assert 14_700 <= tokens["books"] <= 15_000
    assert 14_930 <= tokens["short"] <= 15_000


def test_without_a_budget_the_scarcest_category_is_used_up(shop):
    _, tokens, _ = mix(shop, weights={"short": 0.7, "books": 0.3})
    assert tokens["short"] == sum(r["words"] for r in shop.records("quality_scored", False) if r["source"] == "short")
    assert tokens["short"] / tokens.total() == pytest.approx(0.7, abs=0.01)


def test_without_weights_everything_kept_goes_in_and_a_category_without_one_stays_out(shop):
    records, _, _ = mix(shop)
    assert {record["id"] for record in records} == {record["id"] for record in shop.records("quality_scored", False)}
    assert set(mix(shop, weights={"books": 1})[1]) == {"books"}
    assert "not_drawn" in shop.reasons("mixture")


def test_a_shortfall_is_reported_and_never_filled_by_repeats(shop):
    records, tokens, refresh = mix(shop, tokens=50_000, weights={"short": 0.9, "books": 0.1})
    assert len({record["id"] for record in records}) == len(records)
    assert refresh.built["mixture", ""].summary["categories"]["short"]["shortfall_tokens"] == 45_000 - tokens["short"]
    assert any("short has" in warning for warning in refresh.reporter.warnings)


def test_the_seed_decides_an_order_in_which_categories_are_evenly_spread(shop):
    orders = [mix(shop, seed=seed, tokens=36_000, weights={"short": 1, "books": 8})[0] for seed in (1, 2, 1)]
    assert orders[0] == orders[2] != orders[1]
    places = [place / len(orders[0]) for place, record in enumerate(orders[0]) if record["category"] == "short"]
    assert 0.4 < sum(places) / len(places) < 0.6


def test_reading_through_temporary_files_gives_the_same_order(shop, monkeypatch):
    in_memory, _, _ = mix(shop)
    monkeypatch.setattr(shuffled, "RUN_BYTES", 20_000)
    assert shop.records("mixture", dropped=False) == in_memory


def test_an_empty_mixture_is_not_published(shop):
    with pytest.raises(ChecksFailedError, match="no kept record fits the budget"):
        mix(shop, tokens=5)
