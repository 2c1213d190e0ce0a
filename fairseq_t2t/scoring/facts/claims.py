"""Words that speak of a field whichever value it has: `priced`, `reviews`, the `for adults` of a fare."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

from fairseq_t2t.scoring.facts.outline import Outline, is_label
from fairseq_t2t.scoring.facts.words import MARKS, Phrase, PhraseFinder, is_symbol, split_words

_FEWEST = 4  # uses
_REACH = 3  # words between a claim and its field's value


@dataclass(frozen=True)
class Claim:
    fields: tuple[str, ...]
    """It speaks of one of these."""
    strays: float
    """How often writers use it without them, against other words. It is 0 for a claim that is sure."""


@dataclass(frozen=True)
class Claims:
    phrases: dict[str, Claim] = field(default_factory=dict)

    @classmethod
    def learn(cls, outlines: Sequence[Outline], regular: Collection[str], freedom: int) -> "Claims":
        """A claim stands by its field's value, and is absent from the texts of rows that lack the field."""
        usage, claims = _Usage(outlines, regular, freedom), dict[Phrase, Claim]()
        for phrase in sorted(usage.near, key=lambda phrase: (len(phrase), phrase)):
            is_known = any((word,) in claims and not claims[word,].strays for word in phrase)
            if not is_known and (claim := usage.claim(phrase)):
                claims[phrase] = claim
        return cls({" ".join(phrase): claim for phrase, claim in claims.items()})

    def extended(self, new: "Claims", used: Collection[str]) -> "Claims":
        """With the new claims that hold a word outside those `used` before, of which more was known."""
        fresh = {phrase: claim for phrase, claim in new.phrases.items() if not set(phrase.split()) <= set(used)}
        return Claims(fresh | self.phrases)

    @cached_property
    def _finder(self) -> PhraseFinder[Claim]:
        return PhraseFinder({tuple(phrase.split()): claim for phrase, claim in self.phrases.items()})

    def is_about(self, word: str, field: str, other: str) -> bool:
        """Whether the word surely speaks of the one field and not of the other."""
        claim = self.phrases.get(word)
        return bool(claim and claim.strays <= 0.02 and field in claim.fields and other not in claim.fields)

    def find(self, outline: Outline, fields: Collection[str]) -> Iterator[tuple[int, int, Claim]]:
        """The claims about fields other than these."""
        held = set(fields)
        for start, end, claim in self._finder.find(outline.shape):
            if held.isdisjoint(claim.fields) and outline.covered.isdisjoint(range(start, end)):
                yield start, end, claim


class _Usage:
    """Which texts use each word and pair of words, and by which fields' values."""

    def __init__(self, outlines: Sequence[Outline], regular: Collection[str], freedom: int) -> None:
        import numpy as np  # Only learning needs it.

        self.freedom, self.vague = freedom, outlines[0].language.light_words
        self.users: dict[Phrase, list[int]] = defaultdict(list)
        self.near: dict[Phrase, Counter[str]] = defaultdict(Counter)
        self.beside: dict[Phrase, Counter[str]] = defaultdict(Counter)
        self.filled = {name: np.zeros(len(outlines), bool) for name in regular}
        for row, outline in enumerate(outlines):
            for name in self.filled.keys() & dict(outline.pair.fields):
                self.filled[name][row] = True
            for phrase, distances in _distances(outline, regular).items():
                self.users[phrase].append(row)
                for name, distance in distances.items():
                    self.near[phrase][name] += 1
                    self.beside[phrase][name] += distance <= 0

    def claim(self, phrase: Phrase) -> Claim | None:
        from fairseq_t2t.scoring.facts.evidence import MIN_GAIN, gain

        rows, near, filled = self.users[phrase], self.near[phrase], self.filled
        for name, count in near.items():  # However few its uses, a column's own name speaks of that column.
            if count == len(rows) and phrase == split_words(name) and not self.vague.issuperset(phrase):
                return Claim((name,), 0.0)
        if len(rows) < _FEWEST:
            return None
        ranked = [name for name, count in near.most_common(3) if count >= 0.15 * len(rows)]
        # Of two fields that it always stands between, it belongs to the one that is more often blank.
        ranked.sort(key=lambda f: (-round(near[f] / len(rows), 1), not filled[f][rows].all(), filled[f].mean()))
        # People put the same words to other uses in the next text.
        caution = 1 if is_symbol(phrase[0]) else min(4, 1 + self.freedom)
        is_telling, unsure = not self.vague.issuperset(phrase), None
        for size in range(1, len(ranked) + 1):
            fields = tuple(sorted(ranked[:size]))
            held = reduce(or_, map(filled.__getitem__, fields))
            hits, closeness = int(held[rows].sum()), sum(map(near.__getitem__, fields)) / len(rows)
            strays = (1 - hits / len(rows)) / max(1e-6, 1 - float(held.mean()))
            evidence = gain(hits, len(rows), held.mean())
            is_carrier = not strays and self.beside[phrase][ranked[0]] >= max(0.97 * len(rows), _FEWEST * caution**2)
            is_exact = strays <= (0.08 if len(phrase) == 1 else 0.02) and evidence >= 2 * MIN_GAIN * caution
            if is_carrier or (is_exact and is_telling and closeness >= (0.75 if self.freedom else 0.5)):
                return Claim(fields, 0.0)
            if is_telling and strays <= 0.4 and evidence >= MIN_GAIN and closeness >= 0.6:
                unsure = unsure or Claim(fields, max(0.01, round(strays, 2)))
        return unsure


def _distances(outline: Outline, fields: Collection[str]) -> dict[Phrase, dict[str, int]]:
    """For each word and pair of words, how far it is from each field that its clause mentions nearby."""
    found: dict[Phrase, dict[str, int]] = {}
    clauses = outline.clauses
    mentions: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
    for start, end, fact, _ in outline.mentions:
        if fact[0] in fields:
            mentions[clauses[start]].append((start, end, fact[0]))
    free = [word not in MARKS and not is_label(word) for word in outline.shape] + [False]
    for start in filter(free.__getitem__, range(len(outline.shape))):
        for end in (start + 1, start + 2) if free[start + 1] else (start + 1,):
            distances = found.setdefault(outline.words[start:end], {})
            for first, last, name in mentions.get(clauses[start], ()):
                if (distance := max(first - end, start - last)) <= distances.get(name, _REACH):
                    distances[name] = distance
    return found
