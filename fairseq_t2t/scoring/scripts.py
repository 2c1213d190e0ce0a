"""Tokens for texts in other scripts. The published tokenisers know English: they find no words in Chinese."""

from collections.abc import Iterable

import regex

from fairseq_t2t.records.tokens import UNSPACED

_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|\d+(?:[.,]\d+)+|[^\W{UNSPACED}]+")
_TOKEN = regex.compile(rf"{_WORD.pattern}|\S")
_OTHER_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")
_RARE = 0.02


def in_other_script(references: Iterable[str]) -> bool:
    """Whether at least half of an item's words are in another script than Latin."""
    text = " ".join(references)
    if text.isascii() or not _OTHER_LETTER.search(text):
        return False
    other = [bool(_OTHER_LETTER.search(word)) for word in _WORD.findall(text) if not word[0].isdigit()]
    return 2 * sum(other) >= len(other)


def items_in_other_scripts(items: Iterable[Iterable[str]]) -> list[bool]:
    """Where they are rare, they are English texts that quote a foreign name, and the corpus keeps its protocol."""
    other = list(map(in_other_script, items))
    return other if sum(other) > _RARE * len(other) else [False] * len(other)


def script_tokens(text: str) -> list[str]:
    """Lower-cased words and marks. In a script without spaces, each character is a word."""
    return _TOKEN.findall(text.casefold())


def script_words(text: str) -> list[str]:
    """The same without the marks."""
    return _WORD.findall(text.casefold())


def is_word(token: str) -> bool:
    return bool(_WORD.match(token))
