"""A text as the check sees it: its words, which of them state which facts, and its clauses."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, filterfalse
from typing import NamedTuple

from fairseq_t2t.records.fields import field_key
from fairseq_t2t.scoring.facts.languages import Language
from fairseq_t2t.scoring.facts.lexicon import Mention
from fairseq_t2t.scoring.facts.pairs import Pair
from fairseq_t2t.scoring.facts.words import MARKS, STOPS, Span, word_spans

LABEL_MARK = "["


class Slot(NamedTuple):
    """Where a field's value is spelled out. The elements of a list share a slot."""

    start: int
    end: int
    field: str


@lru_cache(maxsize=1 << 12)
def label(field: str) -> str:
    """What stands for a field's value in a shape. No word looks like it."""
    return f"{LABEL_MARK}{field_key(field)}]"


def is_label(word: str) -> bool:
    return word[0] == LABEL_MARK


class Outline:
    """Positions count words, as `split_words` gives them."""

    def __init__(self, pair: Pair, mentions: Sequence[Mention], language: Language) -> None:
        self.pair, self.words, self.language = pair, pair.words, language
        self.mentions = sorted(mentions)
        self.shape = list(pair.words)
        """The words, with a field's label in place of each that spells its value."""
        self.covered: set[int] = set()
        """The positions inside mentions."""
        self.slots: list[Slot] = []
        for start, end, fact, spelled in self.mentions:
            self.covered.update(range(start, end))
            if spelled:
                if (
                    self.slots
                    and self.slots[-1].field == fact[0]
                    and self._continues(self.slots[-1], start, pair.words[start:end])
                ):
                    start = self.slots.pop().start
                    self.covered.update(range(start, end))
                self.slots.append(Slot(start, end, fact[0]))
                self.shape[start:end] = [label(fact[0])] * (end - start)

    def _continues(self, slot: Slot, start: int, element: tuple[str, ...]) -> bool:
        if start - slot.end > 2 or self.words[slot.end - len(element) : slot.end] == element:
            return False
        gap = tuple(word for word in self.words[slot.end : start] if word not in ",;")
        return not gap or self.language.conjunctions.find(gap) == [(0, len(gap), None)]

    @cached_property
    def spans(self) -> list[Span]:
        """Each word's characters."""
        return word_spans(self.pair.text)

    def characters(self, start: int, end: int) -> Span:
        return self.spans[start][0], self.spans[end - 1][1]

    @cached_property
    def sentences(self) -> list[int]:
        """For each word, the number of its sentence."""
        ends = (word in STOPS and i not in self.covered for i, word in enumerate(self.words))
        return list(accumulate(ends, initial=0))

    @cached_property
    def breaks(self) -> set[int]:
        """The positions of the marks and conjunctions between clauses."""
        joints = (i for start, end, _ in self.language.conjunctions.find(self.words) for i in range(start, end))
        inside = (
            range(start, end) if spelled else range(start + 1, end - 1) for start, end, _, spelled in self.mentions
        )
        marks = {i for i, word in enumerate(self.words) if word in MARKS}
        return marks.union(joints).difference(*inside, *(range(start, end) for start, end, _ in self.slots))

    @cached_property
    def clauses(self) -> list[int]:
        """For each word, a number that it shares with the others of its clause."""
        return list(accumulate([i in self.breaks for i in range(len(self.words))]))

    def units(self) -> list[int]:
        """The positions of the shape, but for those inside a slot after its first."""
        inside = {i for start, end, _ in self.slots for i in range(start + 1, end)}
        return list(filterfalse(inside.__contains__, range(len(self.shape))))
