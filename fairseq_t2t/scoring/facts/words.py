"""Words as the fact check compares them, and the search for phrases among them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Phrase = tuple[str, ...]

STOPS = frozenset(".!?")
MARKS = STOPS | {",", ";"}

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Han: each character is a word.
_TOKEN = re.compile(rf"[^\W\d_{_UNSPACED}]+|(?:(?<!\S)[-−])?\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|[.!?,;{_UNSPACED}]")
_ACCENT = re.compile("[ \u0300-\u036f]")  # A few letters decompose into a space and an accent.
_LIST_SEPARATOR = re.compile(r"[,;]\s")


def tokenise(text: str) -> list[str]:
    """Runs of letters, numbers and the marks that end a clause, spelled as in the text."""
    return _TOKEN.findall(unicodedata.normalize("NFC", text))


def is_number(word: str) -> bool:
    return word[-1].isdecimal()


@lru_cache(maxsize=1 << 15)
def fold(token: str) -> str:
    """One spelling for `Café` and `cafe`, and one for `1,200.50` and `1200.5`."""
    if not is_number(token):
        return _ACCENT.sub("", unicodedata.normalize("NFKD", token)).casefold() or token
    number = token.replace(",", "").replace("−", "-")
    return (number.rstrip("0").rstrip(".") if "." in number else number.lstrip("0")) or "0"


def split_words(text: str) -> Phrase:
    return tuple(map(fold, tokenise(text)))


@lru_cache(maxsize=1 << 11)
def split_value(value: str) -> tuple[Phrase, ...]:
    """The distinct elements of a list, or the value alone; nothing for an empty value."""
    elements = (split_words(part.strip(" .!?,;")) for part in _LIST_SEPARATOR.split(value))
    return tuple(dict.fromkeys(filter(None, elements)))


class PhraseFinder(Generic[T]):
    """A trie of phrases, each with something to hand back when it is found."""

    def __init__(self, phrases: Mapping[Phrase, T]) -> None:
        self._root: dict[str | None, Any] = {}
        for phrase, payload in phrases.items():
            node = self._root
            for word in phrase:
                node = node.setdefault(word, {})
            node[None] = payload

    def find(self, words: Sequence[str]) -> list[tuple[int, int, T]]:
        """(start, end, payload) of each phrase, from left to right, but for those inside a longer one."""
        found = []
        reached, size = 0, len(words)
        for start, node in enumerate(map(self._root.get, words)):
            if node is None:
                continue
            end, longest = start + 1, None
            while node is not None:
                if None in node:
                    longest = (start, end, node[None])
                node = node.get(words[end]) if end < size else None
                end += 1
            if longest and longest[1] > reached:
                found.append(longest)
                reached = longest[1]
        return found


def find_phrase(phrase: Phrase, words: Phrase) -> list[tuple[int, int]]:
    """(start, end) of each occurrence of one phrase, without overlaps."""
    if phrase[0] not in words:
        return []
    # As strings, whose search takes linear time however the words repeat. Each word has a space of its own either side.
    spans, end = [], 0
    for before in f" {'  '.join(words)} ".split(f" {'  '.join(phrase)} ")[:-1]:
        start = end + before.count(" ") // 2
        end = start + len(phrase)
        spans.append((start, end))
    return spans
