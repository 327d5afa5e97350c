"""Which copy survives, across shards, snapshots and sources."""

import pytest
from workshop import english

TEXT = english(0, 200)
NEAR = TEXT + " One more thing."
WEB = {"path": "web/{snapshot}.jsonl", "shard_mb": 0.001}


def survivors(shop):
    records = shop.records("deduped")
    place = {record["id"]: (record["source"], record["snapshot"], record["position"]) for record in records}
    return {place[record["id"]]: place.get(record["duplicate_of"]) for record in records}


@pytest.mark.parametrize("copy", [TEXT, TEXT.upper().replace(" ", "  "), NEAR])
def test_priority_then_snapshot_then_input_order_decides(shop, copy):
    shop.texts("web/01.jsonl", [TEXT, copy]).texts("web/02.jsonl", [copy, english(1)])
    shop.recipe(sources={"web": WEB}).run("deduped")
    first = ("web", "01", 1)
    assert survivors(shop) == {first: None, ("web", "01", 2): first, ("web", "02", 1): first, ("web", "02", 2): None}
    assert shop.reasons("deduped")[1] == ("near_duplicate" if copy == NEAR else "exact_duplicate")

    shop.texts("wiki.jsonl", [copy]).recipe(sources={"web": WEB, "wiki": {"path": "wiki.jsonl", "priority": 1}})
    shop.run("deduped")
    assert list(survivors(shop).values()) == [None, *[("wiki", "all", 1)] * 3, None]


def test_dropping_a_survivor_revives_its_duplicate(shop):
    shop.texts("web/01.jsonl", [TEXT, english(1, 300)]).texts("web/02.jsonl", [NEAR, english(2, 300)])
    shop.recipe(sources={"web": WEB}).run("deduped")
    words = shop.records("deduped")[0]["words"]
    shop.recipe(sources={"web": WEB}, rules={"min_words": {"signal": "words", "min": words + 1}}).run(
        "deduped", accept=True
    )
    assert shop.reasons("deduped") == ["min_words", None, None, None]


def test_a_snapshot_of_duplicates_is_a_warning(shop):
    shop.texts("web/01.jsonl", [TEXT]).texts("web/02.jsonl", [TEXT]).recipe(sources={"web": WEB})
    assert any("deduped/web/02, check `share_kept`" in warning for warning in shop.run().reporter.warnings)
    assert len(shop.records("mixture", dropped=False)) == 1


@pytest.mark.parametrize(
    ("texts", "kept"),
    [
        (["你好", "退款", "退款"], [True, True, False]),
        (["今天的天气非常适合散步", "请把发票寄到公司前台", "这本书讲的是海洋生物"], [True] * 3),
        (
            [
                "Acme Corp first quarter net 1.2 mln dlrs vs 0.9 mln, shr 12 cts vs 9 cts, revs 31 mln vs 28 mln",
                "Acme Corp first quarter net 4.7 mln dlrs vs 3.3 mln, shr 45 cts vs 31 cts, revs 88 mln vs 74 mln",
            ],
            [True, True],
        ),
    ],
)
def test_short_texts_match_only_when_they_are_alike(shop, texts, kept):
    shop.texts("a.jsonl", texts).recipe(sources={"s": {"path": "a.jsonl", "profile": "none"}}).run("deduped")
    assert [record["kept"] for record in shop.records("deduped")] == kept
