"""A text's language is that of most of its words, and no stored text makes the detector raise."""

import sys

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_platform.clean.repair import repair
from data_platform.signals.language import measure
from data_platform.store.schemas import SCHEMAS

ENGLISH = "The harbour was quiet that morning, and the boats were waiting for the tide to turn. "
GERMAN = "Der Hafen war an diesem Morgen ruhig, und die Boote warteten darauf, dass die Flut kommt. "
CHINESE = "那天早上港口很安静，渔船都在等待涨潮。"


def detected(texts):
    table = measure(pa.table({"text": repair(texts).texts}))
    assert table.schema == SCHEMAS["language"]
    return [(row["language"], row["language_score"]) for row in table.to_pylist()]


CASES = [
    (ENGLISH, "en"),
    (GERMAN, "de"),
    (CHINESE, "zh"),
    ("那天早上港口很安靜，漁船都在等待漲潮。", "zh"),
    ("退款", "zh"),
    ("好", "zh"),
    ("2024 年 1 月 2 日 10:30:15", "zh"),
    ("我们用 Kubernetes 和 PostgreSQL 部署 microservices，再用 Prometheus 监控。", "zh"),
    (ENGLISH * 2 + "They call it 涨潮 in 青岛.", "en"),
    (CHINESE * 2 + "船名叫さくら。", "zh"),
    ("その朝、港は静かで、漁船は潮が変わるのを待っていた。", "ja"),
    ("ありがとう", "ja"),
    ("그날 아침 항구는 조용했고 배들은 물때를 기다리고 있었다.", "ko"),
    ("הנמל היה שקט באותו בוקר והסירות חיכו לגאות", "he"),
    (GERMAN * 4 + ENGLISH * 40, "en"),
    ("", "und"),
    ("12 34.5 😀 !!", "und"),
]


@pytest.mark.parametrize(("text", "language"), CASES, ids=range(len(CASES)))
def test_language_of(text, language):
    [(found, score)] = detected([text])
    assert found == language
    assert score == 0 if language == "und" else score > 0.6


def test_a_batch_gives_what_its_rows_give_alone():
    texts = [text for text, _ in CASES]
    assert detected(texts) == [detected([text])[0] for text in texts]
    assert detected([]) == []


def test_the_score_of_mixed_text_is_its_main_language_s_share_of_words():
    mostly_chinese, mostly_english = detected([CHINESE * 3 + ENGLISH, ENGLISH * 3 + CHINESE])
    assert mostly_chinese == ("zh", round(51 / (51 + 16), 4))
    assert mostly_english == ("en", pytest.approx(48 / (48 + 17), abs=0.02))


@pytest.mark.parametrize(
    "code",
    [
        "def add(a, b):\n    return a + b\n",
        "for (int i = 0; i < n; ++i) { x[i] = y[i] * 2; }",
        "SELECT id, name FROM users WHERE age > 30;",
        '{"id": 7, "tags": ["a", "b"]}',
    ],
)
def test_code_is_in_no_foreign_language(code):
    assert detected([code])[0][0] in {"en", "und"}


def test_no_character_makes_the_detector_raise():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    texts = [everything[start : start + 200] + " a" * 201 for start in range(0, len(everything), 200)]
    assert all(0 <= score <= 1 for _, score in detected(texts))


@given(st.lists(st.text(st.characters()) | st.binary().map(lambda data: data.decode("latin-1")), max_size=5))
def test_any_repaired_text_gets_a_code_and_a_score(texts):
    for language, score in detected(texts):
        assert language.isalpha()
        assert 0 <= score <= 1
