"""The unit, currency or sign that goes with a field's numbers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from fairseq_t2t.scoring.facts.outline import Outline, Slot, is_label
from fairseq_t2t.scoring.facts.words import is_currency, is_number, is_symbol


@dataclass(frozen=True)
class Units:
    symbols: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each field, the symbols that writers put beside its value."""
    words: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each field whose numbers always have one of a few words after them, those words."""

    @classmethod
    def learn(cls, outlines: Sequence[Outline]) -> "Units":
        slots: Counter[str] = Counter()
        symbols: dict[str, Counter[str]] = defaultdict(Counter)
        words: dict[str, Counter[str]] = defaultdict(Counter)
        for outline in outlines:
            for slot in outline.slots:
                slots[slot.field] += 1
                symbols[slot.field].update(outline.words[i] for i in _symbols(outline, slot))
                words[slot.field].update(outline.words[i] for i in _word(outline, slot))
        return cls(
            {name: frozenset(s for s, n in symbols[name].items() if n >= 0.01 * size) for name, size in slots.items()},
            {
                name: frozenset(words[name])
                for name, size in slots.items()
                if size >= 5 and sum(count for _, count in words[name].most_common(3)) >= 0.9 * size
            },
        )

    def extended(self, new: "Units") -> "Units":
        symbols = {name: own | self.symbols.get(name, own) for name, own in (self.symbols | new.symbols).items()}
        words = {name: own | new.words.get(name, own) for name, own in self.words.items()}
        return Units(symbols, {name: own for name, own in new.words.items() if name not in self.symbols} | words)

    def find(self, outline: Outline, ordinary: Collection[str]) -> Iterator[Slot]:
        """Each value that has the wrong symbol or unit, with it."""
        has_symbols = any(map(is_symbol, outline.words))
        for slot in outline.slots if has_symbols or self.words else ():
            if slot.field not in self.symbols:
                continue
            odd = _symbols(outline, slot, self.symbols[slot.field]) if has_symbols else []
            if slot.field in self.words:
                for i in _word(outline, slot):
                    word = outline.words[i]
                    is_unit = word not in ordinary or any(word in own for own in self.words.values())
                    odd += [i] * (is_unit and word not in self.words[slot.field])
            if odd:
                yield Slot(min(slot.start, *odd), max(slot.end, max(odd) + 1), slot.field)


def _symbols(outline: Outline, slot: Slot, usual: Collection[str] = ()) -> list[int]:
    """The positions of the symbols beside a value, but for the usual ones and those that belong to another."""
    words, found = outline.words, []
    for step, i in ((-1, slot.start - 1), (1, slot.end)):
        while 0 <= i < len(words) and is_symbol(words[i]) and i not in outline.covered:
            found.append(i)
            i += step
    if not (odd := [i for i in found if words[i] not in usual]):
        return odd
    first, last = min(slot.start, *found), max(slot.end - 1, *found)
    spans, numeric = outline.spans, is_number(words[slot.start]) or is_number(words[slot.end - 1])

    def is_own(i: int) -> bool:
        inner, outer = (i + 1, first - 1) if i < slot.start else (i - 1, last + 1)
        touches = spans[min(i, inner)][1] == spans[max(i, inner)][0]
        return touches or (numeric and not (0 <= outer < len(words) and is_number(words[outer])))

    return list(filter(is_own, odd))


def _word(outline: Outline, slot: Slot) -> list[int]:
    """The position of the word after a number, if that may be its unit."""
    words = outline.words
    if not is_number(words[slot.end - 1]) or (slot.start and is_currency(words[slot.start - 1])):
        return []
    i = slot.end + (words[slot.end : slot.end + 1] == ("°",))
    if i >= len(words) or i in outline.covered or is_label(outline.shape[i]) or not words[i][0].isalpha():
        return []
    return [] if words[i] in outline.language.function_words and i == slot.end else [i]
