"""Reading and rules, from input files to exported records."""

import gzip
import json

import pyarrow.parquet as pq
import pytest
from workshop import english

from data_platform.errors import PlatformError

SIMPLIFIED = """清晨的菜市场总是最先醒来，摊主们把新鲜的蔬菜摆得整整齐齐。
卖豆腐的老人推着小车，沿着河边慢慢走来。
孩子们背着书包，在桥头买一个热乎乎的烧饼。
太阳升高以后，街上的行人渐渐多了起来。
到了傍晚，家家户户的窗口都飘出饭菜的香味。
这样平常的一天，正是小城最让人怀念的地方。"""
TRADITIONAL = """清晨的菜市場總是最先醒來，攤主們把新鮮的蔬菜擺得整整齊齊。
賣豆腐的老人推著小車，沿著河邊慢慢走來。
孩子們背著書包，在橋頭買一個熱乎乎的燒餅。
太陽升高以後，街上的行人漸漸多了起來。
到了傍晚，家家戶戶的窗口都飄出飯菜的香味。
這樣平常的一天，正是小城最讓人懷念的地方。"""


def cleaned(shop, texts, **source):
    shop.texts("in.jsonl", texts).recipe(sources={"s": {"path": "in.jsonl", **source}}).run("cleaned", accept=True)
    return shop.records("cleaned")


@pytest.mark.parametrize(
    ("profile", "text"),
    [
        ("web", SIMPLIFIED),
        ("web", TRADITIONAL),
        ("web", SIMPLIFIED.replace("\n", "") + "……"),
        ("web", "\n\n\n".join(english(seed, 20) for seed in range(8))),
        ("web", SIMPLIFIED + "\nWe walked to the market early and bought bread by the bridge."),
        ("prose", "山高云自闲，\n水远月初圆。\n客至柴门外，\n风来竹影前。"),
        (
            "prose",
            "The kettle sings at dawn,\nthe cat is by the door,\nthe rain has come and gone\nand troubles us no more.",
        ),
        ("code", "#include <stdio.h>\nint main(void) {\n    return 0;\n}\n"),
    ],
)
def test_good_text_is_kept_unchanged(shop, profile, text):
    (record,) = cleaned(shop, [text], profile=profile)
    assert (record["reason"], record["text"]) == (None, text)


def test_each_kind_of_bad_text_gets_its_reason(shop):
    good = english(0)
    cases = {
        "empty": " \n ",
        "garbled": "锟斤拷锟斤拷",
        "unprintable": good + "\x01" * 100,
        "language": "Der kleine Garten hinter dem Haus braucht im Sommer jeden Abend sehr viel Wasser. " * 3,
        "min_words": "This one is far too short.",
        "max_lorem_ipsum": good + " Lorem ipsum.",
        "min_letter_word_ratio": good + " ".join(map(str, range(40))),
        "min_stop_word_ratio": "".join(map(chr, range(0x9600, 0x9650))),
        "max_hashes_per_word": good.replace(" a", " #a").replace(" t", " #t"),
        "max_bullet_line_ratio": "\n".join(f"- {english(seed, 20)}" for seed in range(5)),
        "max_ellipsis_line_ratio": "\n".join(f"{english(seed, 20)}.." for seed in range(5)),
        "max_repeated_line_ratio": "\n".join([good, *["It is the end."] * 4]),
        "max_repeated_5gram_character_ratio": f"{good} {good}",
    }
    assert [record["reason"] for record in cleaned(shop, [*cases.values(), good])] == [*cases, None]


def test_text_is_repaired_before_it_is_measured(shop):
    records = cleaned(shop, ["浣犲ソ涓栫晫", "cafÃ©", "tab\tand\r\nline, with a long enough rest\x00"], profile="none")
    assert [record["text"] for record in records if record["kept"]] == [
        "你好世界",
        "café",
        "tab\tand\nline, with a long enough rest",
    ]


def test_colour_codes_go_whole_and_a_long_text_is_repaired_like_a_short_one(monkeypatch):
    from data_platform.clean import repair

    texts = ["short", "\x1b[32mgreen\x1b[0m cafÃ©\r\n浣犲ソ涓栫晫\n锟斤拷\x00\n" * 5, "last"]
    whole = repair.repair(texts)
    assert whole.texts[1].as_py() == "green café\n你好世界\n锟斤拷\n" * 5
    monkeypatch.setattr(repair, "LONG", 10)
    in_stretches = repair.repair(texts)
    assert [list(column) for column in vars(in_stretches).values()] == [list(column) for column in vars(whole).values()]


def test_one_bad_byte_costs_one_record_whose_reason_names_the_place(shop):
    lines = [json.dumps({"text": f"line {number}"}).encode() for number in range(1, 1001)]
    lines[499] = b'{"text": "\xff"}'
    shop.write("a.jsonl", b"\n".join(lines)).recipe(sources={"s": {"path": "a.jsonl", "profile": "none"}})
    (warning,) = shop.run("cleaned").reporter.warnings
    reasons = shop.reasons("cleaned")
    assert reasons.count(None) == 999
    assert reasons[499].startswith("unreadable: a.jsonl, line 500: invalid UTF-8")
    assert "a.jsonl, line 500" in warning


def test_rows_of_changing_shape_load_into_one_schema(shop):
    rows = [{"text": english(0), "tag": None}, {"text": english(1), "tag": "x", "late": [1], "id": 7}]
    records = cleaned(shop, rows, shard_mb=0.0001)
    assert [json.loads(record["meta"]) for record in records] == [{"tag": None}, {"tag": "x", "late": [1], "id": 7}]
    first, second = map(pq.read_schema, (shop.root / "data/cleaned/s/all/text").iterdir())
    assert first == second


def test_the_records_do_not_depend_on_the_size_of_a_shard(shop):
    texts = [english(seed % 40) for seed in range(60)]
    shop.write("in/a.jsonl.gz", gzip.compress("".join(json.dumps({"text": text}) + "\n" for text in texts).encode()))
    shop.write("in/b.txt", SIMPLIFIED).write("in/empty.jsonl", "").recipe(sources={"s": {"path": "in"}}).run()
    whole = shop.records("mixture", dropped=False)
    refresh = shop.recipe(sources={"s": {"path": "in", "shard_mb": 0.004}}).run()
    assert len(refresh.built["mixture", ""].shards) > 5
    assert shop.records("mixture", dropped=False) == whole
    assert len(whole) == 41


def test_a_file_that_changes_while_it_is_read_fails_the_run(shop, monkeypatch):
    from data_platform.sources import formats

    shop.texts("a.jsonl", [english(0)]).recipe(sources={"s": {"path": "a.jsonl"}})
    read = formats.read
    monkeypatch.setattr(
        formats, "read", lambda *piece: shop.texts("a.jsonl", [english(1), english(2)]) and read(*piece)
    )
    with pytest.raises(PlatformError, match="changed while it was being read"):
        shop.run()


def test_a_huge_document_costs_only_itself(shop):
    records = cleaned(shop, [english(0), "word " * 10_000_000, english(1)])
    assert [record["kept"] for record in records] == [True, False, True]
    assert records[1]["reason"].startswith("too_large: in.jsonl, line 2")


def test_archive_stores_the_raw_files(shop):
    shop.texts("a.jsonl", [english(0)]).recipe(sources={"s": {"path": "a.jsonl", "archive": True}}).run(
        "crawl_snapshot"
    )
    assert (shop.root / "data/crawl_snapshot/s/all/raw/a.jsonl").read_bytes() == (shop.root / "a.jsonl").read_bytes()
