"""Words that a backbone can write, in place of tokens that it cannot. T5 reads `Zoë` as `Zo`, and so is given `Zoe`."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby
from zlib import crc32

from anyascii import anyascii
from tokenizers import Tokenizer

from fairseq_t2t.records.tokens import JOINER, bare, detokenise, word_numbers
from fairseq_t2t.tasks.examples import occurrences

_LONGEST = 16  # letters that are kept of a token
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class StandIns:
    def __init__(self, tokeniser: Tokenizer) -> None:
        self.tokeniser = tokeniser
        self._writable: dict[str, bool] = {}
        self._plain = {JOINER}

    def can_write(self, token: str) -> bool:
        """Only a placeholder holds a space."""
        return self._plain.issuperset(token) or (" " not in token and all(map(self._can_write, bare(token))))

    def unwritable_share(self, counts: Mapping[str, int]) -> float:
        """Of the letters in these words."""
        letters = {token: n * sum(map(str.isalpha, token)) for token, n in counts.items() if " " not in token}
        return sum(n for token, n in letters.items() if not self.can_write(token)) / max(1, sum(letters.values()))

    def _can_write(self, character: str) -> bool:
        if character not in self._writable:
            text = f"0{character}0"
            self._writable[character] = self.tokeniser.decode(self._ids(text)).strip() == text
            self._plain.update(character * self._writable[character])
        return self._writable[character]

    def _ids(self, text: str) -> list[int]:
        return self.tokeniser.encode(f" {text}", add_special_tokens=False).ids

    def signed_words(self, value: Sequence[str]) -> Iterator[list[str]]:
        """The runs of tokens that spell a word with signs that need stand-ins, such as `<Null>`.

        They get one between them, since a model that is shown three words may write only two.
        """
        if self._plain.issuperset("".join(value)):
            return
        for _, places in groupby(range(len(value)), word_numbers(value).__getitem__):
            own = [i for i in places if bare(value[i]) not in ",;."]
            run = list(value[own[0] : own[-1] + 1]) if own else []
            if len(run) > 1 and any(JOINER in token and not self.can_write(token) for token in run):
                yield run

    def chosen(self, tokens: Iterable[str], *taken: Container[str]) -> dict[str, str]:
        """For each token that needs one, a word that is like it, and that could stand for nothing else.

        `taken` is in lower case, since a model may give a stand-in a capital.
        """
        found: dict[str, str] = {}
        used: set[str] = set()
        for token in dict.fromkeys(tokens):
            if not self.can_write(token):
                word = "".join(c for c in anyascii(bare(token)) if c.isalnum() and self._can_write(c))[:_LONGEST]
                for attempt in count():
                    # One subword is a common word, which the text may need for itself.
                    is_common = attempt < 2 and (word.isdecimal() or len(word) < 3 or len(self._ids(word)) < 2)
                    if not is_common and not any(word.lower() in words for words in (used, *taken)):
                        break
                    word += _SYLLABLES[crc32(ascii((token, attempt)).encode()) % len(_SYLLABLES)]
                found[token] = word
                used.add(word.lower())
        return found


def glued(tokens: list[str], runs: Iterable[list[str]]) -> list[str]:
    """With each run as one token, and empty ones after it so that all the others keep their places."""
    for run in runs:
        whole = JOINER * run[0].startswith(JOINER) + detokenise(run) + JOINER * run[-1].endswith(JOINER)
        while starts := occurrences(run, tokens):
            tokens = [*tokens[: starts[0]], whole, *[""] * (len(run) - 1), *tokens[starts[0] + len(run) :]]
    return tokens
