"""The default rules and bounds, on real text."""

import random

import pytest
from workshop import Workshop

import data_platform

PROSE = {"profile": "prose", "reference": True, "priority": 1}


@pytest.fixture(scope="module")
def built(shared_data, tmp_path_factory):
    names = {path.name.split(".")[0]: path for path in shared_data.glob("reference/*")}
    sources = {
        name: {"path": str(path), **PROSE}
        for name, path in names.items()
        if name not in ("code_python", "wikitext2_en")
    }
    for name in ("c4_en.jsonl", "dureader_pages_zh.jsonl.gz", "hplt_raw_eng_Latn.jsonl", "hplt_raw_zho_Hans.jsonl.gz"):
        sources[name.split(".")[0]] = {"path": str(shared_data / "web" / name)}
    shop = Workshop(tmp_path_factory.mktemp("public")).recipe(sources=sources, quality={"sample": 1500})
    shop.run("quality_scored")
    return shop, sources


def frame(shop, asset):
    return data_platform.open(shop.root).read(asset, include_dropped=True).to_pandas()


def test_the_defaults_keep_good_text_and_remove_most_word_salad(built):
    shop, sources = built
    cleaned, scored = frame(shop, "cleaned"), frame(shop, "quality_scored")
    for language in ("_en", "_zh"):
        names = [name for name, source in sources.items() if source.get("reference") and language in name]
        assert cleaned[cleaned.source.isin(names)].kept.mean() >= 0.97
    english = cleaned.source == "c4_en"
    chinese = (cleaned.source == "dureader_pages_zh") & (cleaned.characters > 300)
    for pages, least in (english, 0.80), (chinese, 0.75):
        assert cleaned[pages].kept.mean() >= least
        assert scored[pages & cleaned.kept].kept.mean() >= 0.85

    chance = random.Random(0)
    words = sorted(set(" ".join(cleaned[english].text).split()))
    salad = [" ".join(chance.choices(words + ["the", "of."] * 1500, k=200)) for _ in range(50)]
    salad += ["".join(chance.sample(text, len(text))) for text in cleaned[chinese & cleaned.kept].text[:50]]
    shop.texts("salad/b.jsonl", salad).texts("salad/a.jsonl", [])
    shop.recipe(sources=sources | {"salad": {"path": "salad/{snapshot}.jsonl"}}, quality={"sample": 1500})
    shop.run("quality_scored", accept=True)
    judged = frame(shop, "quality_scored").query("source == 'salad'").dropna(subset="quality")
    assert len(judged) > 50
    assert (judged.groupby("language").kept.mean() < 0.4).all()


def test_every_archive_reads(shop, shared_data):
    shop.recipe(sources={"warc": {"path": str(shared_data / "warc"), "profile": "none"}}, languages="any").run()
    records = shop.records("cleaned")
    assert {record["file"] for record in records} == {
        p.name for p in (shared_data / "warc").iterdir() if ".wat" not in p.name
    }
    assert {str(record["reason"]).split(":")[0] for record in records} <= {
        "None",
        "revisit",
        "http_status",
        "not_text",
        "no_text",
    }
