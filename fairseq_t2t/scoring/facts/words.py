"""Words as the fact check compares them, and the search for phrases among them."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Generic, TypeVar

import regex

from fairseq_t2t.records.tokens import UNSPACED

T = TypeVar("T")
Phrase = tuple[str, ...]
Span = tuple[int, int]

STOPS = frozenset(".!?")
MARKS = STOPS | {",", ";"}

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{No}}\p{{Nl}}]--[{UNSPACED}]]"
_SYMBOL = r"[\p{Sc}%‰°+#<>≤≥±]"
_TOKEN = regex.compile(
    rf"""{_LETTER}+
      | (?: (?<! {_LETTER} | [\d)\]%-] ) [-−–] )? \d+ (?: [.,．]\d+ )*
      | [{UNSPACED}] \p{{M}}* | [.!?,;。！？，、；।؟،] | {_SYMBOL}
      | (?<=\p{{Lu}}) [-−–] (?![\w-]) | (?<![\w-]) [-−] (?=\p{{Sc}})  # as in A- and -£5""",
    regex.VERBOSE | regex.V1,
)
_SYMBOLS = regex.compile(f"{_SYMBOL}|-")
_SAME = str.maketrans("−–。।؟、،", "--..?,,")
_GROUPED = regex.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL = regex.compile(r"(-?)0*(\d+)(?:[.,](\d*?)0*)?")
_ACCENT = regex.compile("[ \u0300-\u036f]")  # A few letters decompose into a space and an accent.
_LIST_SEPARATOR = regex.compile(r"[,;]\s")


def is_number(word: str) -> bool:
    return word[-1].isdecimal() and not word[0].isalpha()


@lru_cache(maxsize=1 << 12)
def is_symbol(word: str) -> bool:
    """Whether it is a sign, a currency or the like, which changes what a number or a grade means."""
    return bool(_SYMBOLS.fullmatch(word))


def without_symbols(text: str) -> str:
    """Character for character."""
    return _TOKEN.sub(lambda token: " " if is_symbol(_fold(token[0])) else token[0], text)


def is_currency(word: str) -> bool:
    return unicodedata.category(word[0]) == "Sc"


def _fold(token: str) -> str:
    """One spelling for `Café` and `cafe`, and one for `1,200.50` and `1200.5`."""
    if token.isascii() and (token.isalpha() or (token.isdecimal() and token[0] != "0")):  # Nearly every word.
        return token.lower()
    word = _ACCENT.sub("", unicodedata.normalize("NFKD", token)).casefold().translate(_SAME) or token
    if number := _DECIMAL.fullmatch(word.replace(",", "") if _GROUPED.fullmatch(word) else word):
        return number[1] + number[2] + (f".{number[3]}" if number[3] else "")
    return word


@lru_cache(maxsize=1 << 15)
def _chunk_words(chunk: str) -> Phrase:
    is_one = chunk.isascii() and (chunk.isalpha() or chunk.isdecimal())
    return (_fold(chunk),) if is_one else tuple(map(_fold, _TOKEN.findall(chunk)))


def split_words(text: str) -> Phrase:
    """Runs of letters, numbers, symbols and the marks that end a clause. Without spaces, each character is a word."""
    return tuple(chain.from_iterable(map(_chunk_words, text.split())))


def word_spans(text: str) -> list[Span]:
    """Where each of `split_words` stands in the text."""
    return [token.span() for token in _TOKEN.finditer(text)]


@lru_cache(maxsize=1 << 11)
def split_value(value: str) -> tuple[Phrase, ...]:
    """The distinct elements of a list, or the value alone; nothing for an empty value."""
    parts = _LIST_SEPARATOR.split(value) if "," in value or ";" in value else [value]
    elements = [split_words(part.strip(" .!?,;")) for part in parts]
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
        found: list[tuple[int, int, T]] = []
        if self._root.keys().isdisjoint(words):
            return found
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
