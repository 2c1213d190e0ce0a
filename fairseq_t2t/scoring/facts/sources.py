"""Numbers, symbols and names that a text holds and its record does not."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.tokens import is_unspaced
from fairseq_t2t.scoring.facts.pairs import Pair
from fairseq_t2t.scoring.facts.words import (
    MARKS,
    STOPS,
    Phrase,
    Span,
    is_number,
    is_symbol,
    split_value,
    split_words,
    word_spans,
)

MAX_WORDS = 10_000
_STEM = 5  # Letters that `egyptian` must share with `egypt`.
_OWN_SHARE = 0.1  # An ordinary word has no source in at least this share of its uses.
_HABIT = 0.01  # A number or name is part of the wording if this share of all texts use it with no source.


def source_words(fields: Fields) -> frozenset[str]:
    phrases = [phrase for field, value in fields for phrase in (*split_value(field), *split_value(value))]
    return MARKS.union(*phrases)


@dataclass(frozen=True)
class Wording:
    """The words that writers bring themselves, as opposed to those that they take from the record."""

    ordinary: frozenset[str]
    cased: bool
    """Whether capitals mark names. If not, any word that is not ordinary may be one."""

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "Wording":
        used: Counter[str] = Counter()
        own: Counter[str] = Counter()
        spellings: Counter[str] = Counter()
        for pair in pairs:
            words = set(pair.words)
            used.update(words)
            own.update(words.difference(MARKS, *(value for _, value in pair.facts)))
            spellings.update(pair.text.split())
        cased = sum(pair.text != pair.text.lower() for pair in pairs) > len(pairs) / 2
        uncapitalised: Counter[str] = Counter()
        for spelling, count in spellings.items():
            if spelling == spelling.lower():
                uncapitalised.update(dict.fromkeys(split_words(spelling), count))

        def is_ordinary(word: str, count: int) -> bool:
            if is_symbol(word):
                return count >= max(2, _HABIT * len(pairs) / 4)
            if is_number(word) or uncapitalised[word] < 0.2 * count:
                return count >= max(5, _HABIT * len(pairs), 0.5 * used[word])
            return count >= _OWN_SHARE * used[word]

        ranked = sorted((-count, word) for word, count in own.items() if is_ordinary(word, count))
        return cls(frozenset(word for _, word in ranked[:MAX_WORDS]), cased)

    def extended(self, new: "Wording") -> "Wording":
        return Wording(self.ordinary | new.ordinary, self.cased)

    def hiding(self, shown: Collection[str]) -> "Wording":
        return Wording(frozenset(word if word in shown else hidden(word) for word in self.ordinary), self.cased)

    def find_unsourced(
        self, text: str, words: Phrase, source: frozenset[str], explained: Collection[int]
    ) -> list[Span]:
        """Each number, symbol and run of name words that has no source, but for the `explained` positions."""
        suspects = {word for word in set(words) - source - self.ordinary if hidden(word) not in self.ordinary}
        if not suspects:
            return []
        loose = [i for i, word in enumerate(words) if word not in source and i not in explained]
        figures = [i for i in loose if is_number(words[i]) or is_symbol(words[i])]
        runs = [(i, i + 1) for i in figures if words[i] in suspects and not _is_range_end(words[i], source)]
        if self.cased:
            spans = word_spans(text)
            names = [i for i in loose if text[spans[i][0]].isupper() and (words[i] in suspects or not _opens(words, i))]
        else:  # One character of a script without spaces is no name.
            names = [i for i in loose if words[i] in suspects and i not in figures and not is_unspaced(words[i])]
        source_stems = {word[:_STEM] for word in source} if names else set()
        for _, group in groupby(enumerate(names), lambda at: at[1] - at[0]):
            run = [i for _, i in group]
            if self.cased and len(run) == 1 and _opens(words, run[0]):
                continue
            stems = {words[i][:_STEM] for i in run if words[i] in suspects}
            if stems and not stems <= source_stems:
                runs.append((run[0], run[-1] + 1))
        return sorted(runs)


def _opens(words: Phrase, position: int) -> bool:
    """Whether the word opens a sentence, where a capital says nothing."""
    return position == 0 or words[position - 1] in STOPS


def _is_range_end(number: str, source: frozenset[str]) -> bool:
    """Whether this is the `-1995` of `1990 -1995`, which only looks negative."""
    return number[0] == "-" and len(number) == 5 and number[1:] in source
