"""English words with their parts of speech, by the Hanover Tagger (Wartena 2019)."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_WORD = re.compile(
    r"(?:[A-Za-z]\.){2,}|\w+(?=n['’]t\b)|n['’]t\b|['’]s\b|\w+(?:(?:[-–./^]|,(?=\d{3})|:(?=\d)|['’](?!s\b))\w+)*|\S"
)
_CLASSES = {
    "AT": "d", "DPS": "p", "DTQ": "w", "PNQ": "w", "AVQ": "w", "DT": "t", "PN": "r", "EX": "r", "AJ": "j", "ORD": "j",
    "NP": "M", "N": "N", "ZZ": "N", "UNC": "N", "CRD": "9", "POS": "s", "PRF": "o", "PRP": "i", "TO": "2", "CJC": "&",
    "CJ": "c", "AV": "a", "XX": "x", "VB": "b", "VVG": "g", "VVN": "n", "V": "v",
}  # fmt: skip


@dataclass(frozen=True)
class Tagged:
    """A sentence. `classes` has a character for each word, so that phrases are regular expressions.

    N noun, M name, 9 number, j adjective, a adverb, x not, d article, p possessive, t other determiner, r pronoun,
    w wh-word, b be, g -ing form, n participle, v other verb, o of, i other preposition, 2 to, & and or,
    c other conjunction, s 's. A sign stands for itself, but any currency's is $.
    """

    text: str
    words: tuple[str, ...]
    """In lower case."""
    spans: tuple[tuple[int, int], ...]
    classes: str

    def span(self, first: int, end: int) -> tuple[int, int]:
        return self.spans[first][0], self.spans[end - 1][1]

    def stems(self, classes: str = "NMj9gnv", first: int = 0, end: int | None = None) -> list[str]:
        """Of its words of these classes: enough of each to match its other forms."""
        pairs = zip(self.words[first:end], self.classes[first:end], strict=True)
        return [stem(word) for word, own in pairs if own in classes]


@lru_cache(maxsize=1024)
def tagged(sentence: str) -> Tagged:
    found = list(_WORD.finditer(sentence))
    words = [word[0].replace("’", "'") for word in found]
    tags = _tagger().tag_sent([word[:40] for word in words], taglevel=0) if words else []
    opening = [not i or words[i - 1] in '"“‘:' for i in range(len(words))]
    classes = "".join(map(_class, words, tags, opening))
    classes = re.sub(r"(?<![\w,])[Nj](?=M)", "M", classes) if sentence[:1].isupper() else classes
    return Tagged(sentence, tuple(map(str.lower, words)), tuple(word.span() for word in found), classes)


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    return _tagger().analyze(word[:40])[0].lower().removesuffix("e")[:6]


def _class(word: str, tag: str, opens: bool) -> str:
    if not word[-1].isalnum() and len(word) == 1:
        return "$" if word in "$£€¥" else "s" if tag == "POS" else word.translate(str.maketrans("“”&", '""&'))
    own = next((own for start, own in _CLASSES.items() if tag.startswith(start)), "a")
    if word[0].isdigit() and own != "j":
        return "9"
    if word[0].isupper() and not opens and own in "Njvgna":
        return "M"
    return "N" if own == "M" and word.islower() else own


@cache
def _tagger() -> Any:
    from HanTa.HanoverTagger import HanoverTagger

    # Given a bare name, it would unpickle a file of that name in the current folder.
    return HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))
