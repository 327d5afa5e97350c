import pytest
from workshop import english

from data_platform.audit import terms
from data_platform.refresh import ChecksFailedError
from data_platform.stages.context import Sample

SOURCES = {"web": {"path": "web/{snapshot}.jsonl", "shard_mb": 0.05}}
FEW_DIGITS = {"few_digits": {"signal": "digit_ratio", "max": 0.06}}
CHINESE = "我们用{}层卷积神经网络{}，这个办法在第{}次试验里得到了比从前更好的结果。" + "{}"


def chinese(seed):
    filler = "".join(chr(0x4E00 + (seed * 977 + step * 131) % 9000) for step in range(40))
    return CHINESE.format(seed, filler[:10], seed + 10**7, filler[10:])


@pytest.fixture
def shop(shop):
    technical = [f"{english(seed)} The Eigenvalue of matrix {seed} is {str(seed) * 40}." for seed in range(8)]
    shop.texts("web/1.jsonl", [*technical, *map(chinese, range(8)), *map(english, range(100, 300))])
    shop.texts("web/2.jsonl", [english(0) + " The sum of it is two."]).recipe(sources=SOURCES).run()
    return shop


def files(shop):
    paths = (path for path in shop.root.rglob("*") if path.is_file() and path.name != "pins.json")
    return {path: path.read_bytes() for path in paths}


def test_a_plan_writes_nothing_and_shows_the_whole_effect(shop, capsys):
    shop.write("terms.txt", "eigenvalue\r\n神经网络\r\n\r\nit is so\r\nabsent".encode("utf-16"))
    shop.recipe(sources=SOURCES, rules=FEW_DIGITS, glossary="terms.txt")
    before = files(shop)
    plan = shop.main(capsys, "plan", "--json")
    assert files(shop) == before
    assert (plan["exact"], plan["dropped"], plan["restored"], plan["duplicates"]["revived"]) == (True, 16, 1, 1)
    assert plan["stale"][0] == {"asset": "cleaned", "partition": "web/1", "why": ["rule `few_digits` added"]}
    assert {"Eigenvalue", "层卷积神经网络"} <= {term["term"] for term in plan["terms"]["terms"]}
    assert plan["terms"]["glossary"] == [{"term": t, "before": 8, "after": 0} for t in ("eigenvalue", "神经网络")]
    assert plan["terms"]["glossary_share"] == pytest.approx(2 / 3)
    assert all(part in shop.main(capsys, "plan") for part in ("(exact)", "Eigenvalue", "will stop", "few_digits"))


def test_nothing_to_plan(shop, capsys):
    assert "up to date" in shop.main(capsys, "plan")


def test_losing_the_glossary_or_the_records_stops_a_run_until_it_is_accepted(shop):
    shop.recipe(sources=SOURCES, rules=FEW_DIGITS, glossary=["eigenvalue"])
    with pytest.raises(ChecksFailedError, match="glossary's terms lose most of their occurrences, such as eigenvalue"):
        shop.run()
    shop.recipe(sources=SOURCES, rules=FEW_DIGITS, checks={"max_term_loss": 0.01})
    with pytest.raises(ChecksFailedError, match="of its terms lose"):
        shop.run()
    shop.recipe(sources=SOURCES, rules=FEW_DIGITS, checks={"max_loss": 0.05})
    with pytest.raises(ChecksFailedError, match=r"drop 7.4% of the records .*few_digits 16"):
        shop.run()
    shop.run(accept=True)
    assert shop.reasons("cleaned").count("few_digits") == 16


def test_a_loss_is_caught_when_the_input_moves_too(shop):
    (shop.root / "web/1.jsonl").write_bytes(b"\n" + (shop.root / "web/1.jsonl").read_bytes())
    with pytest.raises(ChecksFailedError, match="few_digits 16"):
        shop.recipe(sources=SOURCES, rules=FEW_DIGITS, checks={"max_loss": 0.05}).run()


def test_a_glossary_term_keeps_its_marks(shop):
    shop.texts("web/3.jsonl", [english(7000) + " C++ " + "9" * 90, english(7001) + " Vitamin C."]).run()
    plan = shop.recipe(sources=SOURCES, rules=FEW_DIGITS, glossary=["C++"]).plan()
    assert plan["terms"]["glossary"] == [{"term": "C++", "before": 1, "after": 0}]


def test_only_the_new_files_of_a_partition_are_sampled(shop):
    sources = {"web": {"path": "web", "shard_mb": 0.05}}
    shop.recipe(sources=sources).run()
    plan = shop.texts("web/3.jsonl", [english(7000)]).plan(Sample(input_bytes=10_000))
    assert (plan["exact"], plan["added"], plan["restored"]) == (True, 1, 0)
    shop.texts("web/3.jsonl", map(english, range(7000, 7200)))
    plan = shop.recipe(sources=sources, rules={"long": {"signal": "words", "min": 500}}).plan(
        Sample(input_bytes=10_000)
    )
    assert (plan["exact"], plan["dropped"], plan["removed"]) == (False, 216, 0)
    assert [row["check"] for row in plan["blocked"]] == ["share_kept", "loss_allowed", "has_tokens"]


def test_terms_are_estimated_from_a_sample_and_marked_so(shop, monkeypatch):
    monkeypatch.setattr(terms, "SAMPLE_WORDS", 12_000)
    found = shop.recipe(sources=SOURCES, rules=FEW_DIGITS).plan()["terms"]
    assert not found["exact"]
    assert {"term": "Eigenvalue", "before": 8, "after": 0} in found["terms"]


def test_a_new_signal_is_estimated_and_marked_so(shop):
    shop.write("own.py", "def parity(text): return len(text) % 2")
    shop.recipe(sources=SOURCES, signals={"parity": "own.py:parity"}, rules={"even": {"signal": "parity", "max": 0}})
    estimate, exact = shop.plan(Sample(own_signals=150)), shop.plan(None)
    assert (estimate["exact"], exact["exact"]) == (False, True)
    assert estimate["dropped"] == pytest.approx(exact["dropped"], rel=0.25)
    assert estimate["mixture"]["after"]["tokens"] == pytest.approx(exact["mixture"]["after"]["tokens"], rel=0.25)


@pytest.mark.parametrize("files", [1, 200])
def test_a_large_new_snapshot_is_estimated_and_marked_so(shop, files):
    for file in range(files):
        texts = [
            english(1000 + n, 20 if n % 4 == 0 else 80) for n in range(file * 1600 // files, (file + 1) * 1600 // files)
        ]
        shop.texts(f"new/{file}.jsonl", texts)
    plan = shop.recipe(sources=SOURCES | {"new": {"path": "new"}}).plan(Sample(input_bytes=100_000))
    assert (plan["exact"], plan["dropped"], plan["removed"]) == (False, 0, 0)
    assert plan["added"] == pytest.approx(1200, rel=0.1)


def test_a_shadow_rule_is_recorded_and_drops_nothing(shop):
    before = shop.reasons("mixture")
    shop.recipe(sources=SOURCES, rules={"few_digits": FEW_DIGITS["few_digits"] | {"shadow": True}})
    plan = shop.plan()
    assert (plan["dropped"], plan["shadow"]) == (0, {"few_digits": 16})
    shop.run()
    assert shop.reasons("mixture") == before
    assert [record["shadow"] for record in shop.records("mixture")].count(["few_digits"]) == 16


def test_a_rule_on_chosen_snapshots_leaves_the_others_fresh(shop):
    shop.recipe(sources=SOURCES, rules={"long": {"signal": "words", "min": 500, "snapshots": [2]}})
    assert shop.states("cleaned") == {"web/1": "fresh", "web/2": "stale"}
