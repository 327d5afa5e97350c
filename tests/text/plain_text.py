"""Words, counts and shingles as their definitions state them, in plain Python, and texts to try them on."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from hypothesis import strategies as st

from data_platform.text.vocabulary import NOTICE_PAIRS, STOP_WORDS

PIECES = [
    *"the The cat CAT ｃａｔ don't don’t café e\u0301 Привет οδος ΟΔΟΣ 한국어 soft\u00adly x1".split(),
    *"7 3.14 1,000 ３．１４ ２ 的 學 学习 機器學習 𠮷 〇 の カー ไทย น้ำ 😀 ❤\ufe0f 👨\u200d👩".split(),
    *". .. ... … ! ? 。 ！ ． ， , ' ’ \" ” ) 」 # { - • $ \u0301 \u00ad \ufffd \ue000".split(),
    *("lorem ipsum", "Privacy Policy", "ICP备", "a line that is thirty characters"),
    *(" ", " ", " ", "\n", "\n", "\n\n", "\t", "\r\n", "\u3000", "\u00a0", "\u200b"),
]
mixed_texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
_phrases = st.sampled_from(["a ", "bb ", "好", "a bb 好 cccc a 7 ", "\n", "\n\n"])
repetitive_texts = st.lists(_phrases, max_size=50).map("".join)

_ONE_LETTER_WORDS = {
    "h": re.compile("[\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff]"),
    "k": re.compile("[\u3041-\u30ff\u31f0-\u31ff\uff66-\uff9f]"),
    "u": re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"),
}
_SPECIAL = {"\n": "n", "\t": "s", "\r": "s", "\u200b": "s", "\ufffd": "x", "〇": "h", ".": ".", "．": ".", ",": ","}
# In the order of the census: letter, digit, mark, Han, kana, unspaced, invisible, space, newline, punctuation,
# symbol, unprintable.
KIND_CODES = "ldmhkuisnpyx"
_WORD = re.compile(r"[hku][mi]*|(?:di*[.,](?=d)|[ld])(?:di*[.,](?=d)|[ldmi]|'(?=l))*")


def _code(character):
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character in "'‘’＇":
        return "'"
    if "\U00020000" <= character < "\U00040000":
        return "h"
    category = unicodedata.category(character)
    if category[0] == "L":
        return next((code for code, script in _ONE_LETTER_WORDS.items() if script.match(character)), "l")
    if category == "Cf":
        return "i"
    return {"N": "d", "M": "m", "Z": "s", "P": "p", "S": "y"}.get(category[0], "x")


def kinds(text):
    return re.sub("['.,]", "p", "".join(map(_code, text)))


def fold(text):
    narrow = "".join(unicodedata.normalize("NFKC", c) if "！" <= c <= "～" else c for c in text if _code(c) != "i")
    return narrow.lower().translate(str.maketrans("‘’“”ς", "''\"\"σ"))


class Word(NamedTuple):
    text: str
    kind: str
    start: int
    end: int


def find_words(text):
    return [
        Word(fold(text[match.start() : match.end()]), "l" if "l" in match[0] else match[0][0], *match.span())
        for match in _WORD.finditer("".join(map(_code, text)))
    ]


def words(text):
    return [word.text for word in find_words(text)]


def grams(sequence, n):
    return [tuple(sequence[start : start + n]) for start in range(len(sequence) - n + 1)]


def word_counts(text):
    found = find_words(text)
    spaced = [word.text for word in found if word.kind == "l"]
    return {
        "words": len(found),
        "number_words": sum(word.kind == "d" for word in found),
        "spaced_words": len(spaced),
        "spaced_word_characters": sum(map(len, spaced)),
        "stop_words": sum(word.text in STOP_WORDS.split() for word in found),
        "lorem_ipsum": grams(words(text), 2).count(("lorem", "ipsum")),
        "census": [kinds(text).count(code) for code in KIND_CODES],
    }


def mark_counts(text):
    western = r"(?:(?<!\.)\.\.?|!+|\?+)(?=[\s\"')]|[^\x00-\x7f]|\Z)"
    return {
        "sentences": len(re.findall(western + r"|。+|！+|？+|(?<!．)．(?!\d)", text)),
        "ellipses": len(re.findall(r"\.{3,}|…+", text)),
        "hashes": len(re.findall(r"(?<=[^\n#])#+", text)),
        "braces": len(re.findall(r"\{+", text)),
    }


def _repeats(blocks):
    """The number and the total length of the blocks of lines whose words were all seen before."""
    keys = [list(map(words, block)) for block in blocks]
    again = [block for number, block in enumerate(blocks) if keys[number] in keys[:number]]
    return len(again), sum(len(line) for block in again for line in block)


def line_counts(text):
    blanks = "".join(character for character in set(text) if _code(character) in "si")
    paragraphs = [[]]
    for line in text.split("\n"):
        if words(line):
            paragraphs[-1].append(line.strip(blanks))
        else:
            paragraphs.append([])
    paragraphs = [paragraph for paragraph in paragraphs if paragraph]
    lines = [line for paragraph in paragraphs for line in paragraph]
    notices = {tuple(pair.split()) for pair in NOTICE_PAIRS}
    counts = {
        "lines": len(lines),
        "paragraphs": len(paragraphs),
        "bullet_lines": sum(line[0] in "-•" for line in lines),
        "ellipsis_lines": sum(line.endswith(("...", "…")) for line in lines),
        "punctuated_lines": sum(line[-1] in ".!?。！．\"'”’」)" for line in lines),
        "short_lines": sum(len(line) <= 30 for line in lines),
        "fragment_lines": sum(len(words(line)) < 3 for line in lines),
        "notice_lines": sum(not notices.isdisjoint(grams(words(line), 2)) for line in lines),
    }
    counts["repeated_lines"], counts["repeated_line_characters"] = _repeats([[line] for line in lines])
    counts["repeated_paragraphs"], counts["repeated_paragraph_characters"] = _repeats(paragraphs)
    return counts


def gram_counts(text):
    found, top, repeated = words(text), [0, 0], [0, 0]
    for n in range(2, 11):
        runs = grams(found, n)
        times, length = max(((times, len("".join(run))) for run, times in Counter(runs).items()), default=(0, 0))
        top.append(times * length if times > 1 else 0)
        inside = {start + offset for start, run in enumerate(runs) if run in runs[:start] for offset in range(n)}
        repeated.append(sum(len(found[place]) for place in inside))
    return {"top_gram_characters": top, "repeated_gram_characters": repeated}
