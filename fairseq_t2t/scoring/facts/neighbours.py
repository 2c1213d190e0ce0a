"""The words beside the objects of each property: `born in _`, `_ metres long`. They show two objects exchanged."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.scoring.facts.things import are_alike
from fairseq_t2t.scoring.facts.words import split_words

_OWN_WORD = 3.0  # The least log-odds of a word of the property's own name.


@dataclass(frozen=True)
class Neighbours:
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each property, how often each word stands by its object. Both are digests."""

    @classmethod
    def learn(cls, seen: Iterable[tuple[str, Sequence[str]]]) -> "Neighbours":
        """From the property and the neighbours of each object that a text names."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for name, words in seen:
            counts[hidden(name)].update(map(hidden, words))
        return cls({name: {word: n for word, n in own.items() if n > 1} for name, own in counts.items()})

    def extended(self, new: "Neighbours") -> "Neighbours":
        both = {name: Counter(self.counts.get(name)) + Counter(own) for name, own in new.counts.items()}
        return Neighbours(self.counts | {name: dict(own) for name, own in both.items()})

    def fit(self, name: str, words: Iterable[str]) -> float:
        """The log-odds that these are the neighbours of this property's object, and not of any object."""
        own, score = self.counts.get(hidden(name), {}), 0.0
        size = self._sizes.get(hidden(name), 0)
        for word in words:
            odds = math.log((own.get(hidden(word), 0) + 0.5) / (size * self._rates.get(hidden(word), 0) + 0.5))
            is_own = len(word) > 3 and any(are_alike(word, part) for part in split_words(name))
            score += max(odds, _OWN_WORD) if is_own else odds
        return score

    @cached_property
    def _sizes(self) -> dict[str, int]:
        return {name: sum(own.values()) for name, own in self.counts.items()}

    @cached_property
    def _rates(self) -> dict[str, float]:
        uses: Counter[str] = Counter()
        for own in self.counts.values():
            uses.update(own)
        total = uses.total()
        return {word: count / total for word, count in uses.items()}
