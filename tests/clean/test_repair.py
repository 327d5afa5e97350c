import gzip
import json
import re
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_platform.clean.repair import remove_controls, repair, repair_line
from data_platform.clean.screen import ANYTHING


def repaired(text):
    result = repair([text])
    return result.texts[0].as_py(), result.controls_removed[0], result.garbled_characters[0]


def rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    ("broken", "text"),
    [
        ("cafÃ©", "café"),
        ("cafÃƒÂ©", "café"),
        ("ï»¿“cafÃ©” &amp; Ａ，ﬁ。", "“café” &amp; Ａ，ﬁ。"),
        ("你好，世界".encode().decode("latin-1"), "你好，世界"),
        ("浣犲ソ涓栫晫", "你好世界"),
        ("浣犲ソ", "你好"),
        ("第一行。\n浣犲ソ涓栫晫\r\n第三行。", "第一行。\n你好世界\n第三行。"),
        ("他说：浣犲ソ涓栫晫，然后学习", "他说：你好世界，然后学习"),
        ("I don鈥檛 know", "I don’t know"),
        ("ÄãºÃÊÀ½ç", "你好世界"),
        ("标题：ÄãºÃÊÀ½ç", "标题：你好世界"),
        ("it\x92s", "it’s"),
    ],
)
def test_misread_text_is_repaired(broken, text):
    result, _, garbled = repaired(broken)
    assert (result, garbled) == (text, 0)


@pytest.mark.parametrize(
    "text",
    [
        *["", "联通", "学习", "学习联通", "閱烘焙", "鈥激光碎石", "夥伴，浣熊。", "小心烫，屯门", "鎌倉のソース"],
        *[
            "ÀÁÂÃÄÅÆÇÈÉ",
            "»»»»»»»»",
            "°º¤ø,¸¸,ø¤º°",
            "přinášíš",
            "« déjà » l’été",
            "NÃO É",
            "В её доме",
            "a\tb\u00a0c\u200d",
        ],
    ],
)
def test_look_alikes_are_left_alone(text):
    assert repaired(text) == (text, 0, 0)


@pytest.mark.parametrize(
    ("text", "expected", "removed"),
    [
        ("\ufeffa\x00b\x1b\x7f\x81", "ab", 5),
        ("中\x9f文", "中文", 1),
        ("a\r\nb\rc\x0bd\x0ce\x85f\tg\n", "a\nb\nc\nd\ne\nf\tg\n", 0),
    ],
)
def test_controls(text, expected, removed):
    assert repaired(text) == (expected, removed, 0)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("a\ufffd\ufffdb", 2),
        ("锟斤拷锟斤拷", 6),
        ("值：烫烫烫烫，屯屯屯", 7),
        ("aï¿½b", 1),
        ("浣犲ソ锛?", 5),
        ("好的一行\n浣犲ソ涓栫晫锛?\n又一行", 8),
        ("he said 鈥?", 2),
        ("ä½?å¥?", 2),
        ("ä½?å¥ä¸", 7),
        ("ÄãºÃÊÀ½çÄ", 9),
        ("世界上最著å??", 3),
    ],
)
def test_irreparable_text_is_counted(text, count):
    assert repaired(text)[2] == count


def test_a_lone_surrogate_counts_as_garbled_and_a_pair_is_joined():
    assert repaired("a\ud800b\ud83d\ude00") == ("a\ufffdb😀", 0, 1)


def test_results_are_aligned_with_rows():
    result = repair(["浣犲", "ソ", "", "\x00\ufffd", "cafÃ", "©"])
    assert result.texts.equals(pa.array(["浣犲", "ソ", "", "\ufffd", "cafÃ", "©"], pa.large_string()))
    assert result.controls_removed.tolist() == result.garbled_characters.tolist() == [0, 0, 0, 1, 0, 0]
    assert result.controls_removed.dtype == result.garbled_characters.dtype == np.int32
    assert len(repair([]).texts) == 0


@pytest.mark.parametrize(("text", "encoding"), [("été — ", "cp1252"), ("你好世界", "latin-1"), ("你好世界", "gbk")])
def test_a_long_line_is_repaired_throughout(text, encoding):
    assert repaired((text * 2000).encode().decode(encoding))[0] == text * 2000


def test_clean_text_does_not_import_ftfy():
    script = "import sys, data_platform.clean.repair as r; r.repair(['café，你好']); print('ftfy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


ENCODINGS = "latin-1 cp1250 cp1251 cp1252 cp1253 cp1254 cp1257 iso-8859-2 macroman cp437 gbk gb18030"


@st.composite
def misread(draw):
    text = draw(st.text("ab ?àéÅĀ’“—€†\u00a0РяΠ你好世界一中，。ソ한😀\ufffd", max_size=6))
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8", "gbk"])), "ignore")
    text = data.decode(draw(st.sampled_from(ENCODINGS.split())), draw(st.sampled_from(["replace", "ignore"])))
    return text.replace(*draw(st.sampled_from([("", ""), ("\u00a0", " "), ("\ufffd", "?")])))


NOISE = st.text("aB ?\r\n\x00\x1a\x85\ufeff锟斤拷烫屯鈥ÃÂâ€", max_size=4) | st.text(max_size=2)


@settings(max_examples=600)
@given(st.lists(misread() | NOISE, max_size=4).map("".join))
def test_the_screen_hides_nothing(text):
    lines = [repair_line(line, ANYTHING) for line in re.split("([\r\n])", text)]
    expected = remove_controls("".join(line for line, _ in lines))
    assert repaired(text) == (*expected, sum(count for _, count in lines))


def test_ftfys_own_cases(shared_data):
    cases = [case for case in rows(shared_data / "encoding" / "ftfy_cases.jsonl") if case["expect"] == "pass"]
    expected = [remove_controls(case.get("fixed-encoding") or case["fixed"])[0] for case in cases]
    assert repair([case["original"] for case in cases]).texts.to_pylist() == expected


@pytest.mark.parametrize("pattern", ["reference/*", "web/hplt_*", "web/[cd]*_zh.jsonl*"])
def test_good_text_is_not_changed_and_not_counted(shared_data, pattern):
    texts = [row.get("text", row.get("raw_content")) for path in shared_data.glob(pattern) for row in rows(path)]
    result = repair(texts)
    assert texts
    assert result.texts.to_pylist() == [remove_controls(text)[0] for text in texts]
    assert result.garbled_characters.tolist() == [text.count("\ufffd") for text in texts]


def test_no_language_is_taken_for_garbage(shared_data):
    result = repair([row["text"] for path in shared_data.glob("langid/*") for row in rows(path)])
    assert result.garbled_characters.tolist() == [text.count("\ufffd") for text in result.texts.to_pylist()]


@pytest.mark.parametrize("encoding", ["gbk", "gb18030", "cp1252"])
def test_misread_chinese_is_restored_or_counted(shared_data, encoding):
    texts = [row["text"][:200] for row in rows(shared_data / "reference" / "wikipedia_zh_hans.jsonl")[:100]]
    result = repair([text.encode().decode(encoding, "replace").replace("\ufffd", "?") for text in texts])
    for text, output, garbled in zip(texts, result.texts.to_pylist(), result.garbled_characters, strict=True):
        assert output == text or garbled > 0.02 * len(output)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("모든 인간은 태어날 때부터 자유로우며 그 존엄과 권리에 있어 동등하다", "euc-kr"),
        ("すべての人間は生まれながらに自由である", "euc-jp"),
    ],
)
def test_other_double_byte_text_is_not_taken_for_chinese(text, encoding):
    assert not re.search("[一-鿿]", repaired(text.encode(encoding).decode("latin-1"))[0])
