"""A tokeniser that can be undone exactly, so that a copied word keeps its spelling and spacing.

Punctuation that touches a neighbour carries a joiner on that side. Words never do, so a word is the same token in
the record and in the text. Marks inside a word stay there: `O'Neill`, `20-25`, `3.5` and `AB-007` are one token each.
In a script without spaces, each character is a token with a joiner on both sides, and a space beside one is a token.
A target's line breaks are tokens too. Any other white space comes back as a single space.
"""

from collections.abc import Container, Iterable
from functools import lru_cache

import regex

JOINER = "\x1f"  # White space to `str.split`, so no text can put it inside a token.

_GAP = "\x1e"  # Likewise. It stands for a space that joiners would otherwise remove.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"

_CHARACTER = regex.compile(rf"([{UNSPACED}]\p{{M}}*)")
_PIECE = regex.compile(
    r"""(?P<word> -[lr][rsc]b-                                               # a bracket in tokenised corpora
                | \w+ (?: (?: [-./:&+@] | ['’](?!s\b) | (?<=\d),(?=\d) ) \w+ )* )
        | ['’]s\b | \X""",
    regex.VERBOSE,
)
_PART = regex.compile(rf"\d+(?:[.,]\d+)*|[^\W\d_{UNSPACED}]+|\X")
_JOINS = regex.compile(f"{JOINER} {JOINER}?| {JOINER}|{JOINER}")
_BREAK = regex.compile(r"(\n\s*)")
_MOST_PARTS = 32  # of a source word that is looked for inside a longer one


def tokenise(text: str, whole_runs: bool = False) -> list[str]:
    """With `whole_runs`, a run of characters without spaces is one word, as it is to models of format 1."""
    if whole_runs or text.isascii() or not _CHARACTER.search(text):
        return _words(text)
    tokens: list[str] = []
    parts = _CHARACTER.split(text.strip())
    for i, part in enumerate(parts):
        gap = [JOINER + _GAP + JOINER]
        if i % 2:
            tokens.append(JOINER + part + JOINER)
        elif part:
            tokens += gap if part.isspace() else gap * part[0].isspace() + _words(part) + gap * part[-1].isspace()
    return tokens


def _words(text: str) -> list[str]:
    tokens: list[str] = []
    for chunk in text.split():
        if chunk.isalnum():
            tokens.append(chunk)
        else:
            tokens += _split_chunk(chunk)
    return tokens


def tokenise_target(text: str, source_words: Container[str], whole_runs: bool = False) -> list[str]:
    """Also cut source words out of longer ones, as in `12.5kg` or `Paris-based`, so that they can be copied."""
    tokens: list[str] = []
    if "\n" in text:
        for i, part in enumerate(_BREAK.split(text.strip())):
            breaks = [JOINER + "\n" * part.count("\n") + JOINER]
            tokens += breaks if i % 2 else tokenise_target(part, source_words, whole_runs)
        return tokens
    for token in tokenise(text, whole_runs):
        if token in source_words or (token.isascii() and token.isalpha()) or JOINER in token:
            tokens.append(token)
        else:
            tokens += _cut_around(_PART.findall(token), source_words)
    return tokens


def detokenise(tokens: Iterable[str]) -> str:
    return _JOINS.sub("", " ".join(filter(None, tokens))).replace(_GAP, " ")


def one_line(text: str) -> str:
    """A text for output that has one line for each."""
    return _BREAK.sub(" ", text) if "\n" in text else text


def without_repeats(tokens: list[str]) -> list[str]:
    """Without the runs of one token, then of two, three and four, that directly repeat the run before them."""
    for length in range(1, 5):
        kept: list[str] = []
        for token in tokens:
            kept.append(token)
            if kept[-length:] == kept[-2 * length : -length]:
                del kept[-length:]
        tokens = kept
    return tokens


def is_unspaced(word: str) -> bool:
    """Whether it starts in a script that is written without spaces."""
    return not word.isascii() and bool(_CHARACTER.match(word))


def bare(token: str) -> str:
    """The token's characters, without its joiners."""
    return token.strip(JOINER)


def word_numbers(tokens: Iterable[str]) -> list[int]:
    """For each token, which space-separated word of the detokenised text holds it."""
    numbers, number, joined = [], 0, True
    for token in tokens:
        if token:
            number += not (joined or token.startswith(JOINER))
            joined = token.endswith(JOINER) and _GAP not in token and "\n" not in token
        numbers.append(number)
    return numbers


def spans(text: str, tokens: Iterable[str]) -> list[tuple[int, int]]:
    """The character span of each token in the text that it came from."""
    found, end = [], 0
    for token in map(bare, tokens):
        start = end if token == _GAP else text.index(token, end)
        end = start + len(token)
        found.append((start, end))
    return found


@lru_cache(maxsize=1 << 16)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    matches = list(_PIECE.finditer(chunk))
    pieces = [match[0] for match in matches]
    first_word = next((i for i, match in enumerate(matches) if match["word"]), 0)
    for i in range(1, len(pieces)):
        if i <= first_word or matches[i]["word"]:
            pieces[i - 1] += JOINER
        else:
            pieces[i] = JOINER + pieces[i]
    return tuple(pieces)


def _cut_around(parts: list[str], source_words: Container[str]) -> list[str]:
    tokens: list[str] = []
    rest, start = "", 0  # `rest` gathers the parts between source words; it takes the joiners.
    while start < len(parts):
        ends = range(min(len(parts), start + _MOST_PARTS), start, -1)
        end = next((end for end in ends if "".join(parts[start:end]) in source_words), None)
        if end and parts[start][0].isalnum() and rest != JOINER:
            tokens += [rest + JOINER] * bool(rest) + ["".join(parts[start:end])]
            rest, start = JOINER, end
        else:
            rest, start = rest + parts[start], start + 1
    return tokens + [rest] * (rest != JOINER)
