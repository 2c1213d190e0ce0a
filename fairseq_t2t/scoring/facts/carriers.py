"""Whose value belongs where. A field's carriers are the words around its value: `costs £_`, `_ for adults`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from struct import unpack

from fairseq_t2t.scoring.facts.lexicon import Mention
from fairseq_t2t.scoring.facts.outline import Outline, Slot, is_label
from fairseq_t2t.scoring.facts.regression import Features, Weights, fit
from fairseq_t2t.scoring.facts.words import STOPS, Phrase, Span, is_number

_MOST_FIELDS = 40
_MOST_TEXTS = 4000
_MOST_EXAMPLES = 16_000
_MOST_SLOTS = 200  # in a text
_ZERO = 1 << 31
_REMEMBERED = 4096  # sides. A record's hypotheses share most of theirs.
_FEWEST_SLOTS = 4
_WINDOW = 20  # words on each side, of which a value counts as one
_STRENGTHS = tuple(0.6 * 0.75**distance for distance in range(7))
# Log-odds against a value's own field: alone, and for two values that would fit each other's places.
_ALONE = 5.0
_SWAPPED = 4.0
_ODD = 3.5  # enough for search to prefer another text
_LEEWAY = 3  # more, at most, where writers word their texts freely


class _Scorer:
    """All fields' scores at once. Each has 32 bits of one long integer, so that one addition serves them all."""

    def __init__(self, fields: Sequence[str], weights: Weights) -> None:
        shifts = {name: 32 * i for i, name in enumerate(fields)}
        self._size, self._layout = 4 * len(fields), f"<{len(fields)}I"
        self._zero = sum(_ZERO << shift for shift in shifts.values())
        self._rows = {
            feature: sum(round(100 * weight) << shifts[name] for name, weight in own.items())
            for feature, own in weights.items()
        }
        self._seen: dict[tuple[str, Phrase], int] = {}

    def __call__(self, before: Phrase, after: Phrase) -> list[float]:
        both = 1000 * self._rows.get(_between(before, after), 0)
        total = self._zero + both + self._side("<", before) + self._side(">", after)
        return [(own - _ZERO) / 100_000 for own in unpack(self._layout, total.to_bytes(self._size, "little"))]

    def _side(self, side: str, words: Phrase) -> int:
        if (total := self._seen.get((side, words))) is None:
            rows = self._rows
            total = sum([int(1000 * n) * rows[name] for name, n in _features(side, words) if name in rows])
            if len(self._seen) > _REMEMBERED:
                self._seen.clear()
            self._seen[side, words] = total
        return total


@dataclass(frozen=True)
class Carriers:
    fields: tuple[str, ...] = ()
    weights: dict[str, dict[str, float]] = field(default_factory=dict)

    def learn(self, outlines: Sequence[Outline], regular: Collection[str]) -> "Carriers":
        """These carriers, with what the outlines add."""
        examples = [
            (_context(outline.shape, start, end), name)
            for outline in outlines[:_MOST_TEXTS]
            for start, end, name in _unshared(outline)
            if name in regular
        ][:_MOST_EXAMPLES]
        counts = Counter(name for _, name in examples).most_common(_MOST_FIELDS)
        fields = tuple(sorted({name for name, count in counts if count >= _FEWEST_SLOTS}.union(self.fields)))
        examples = [example for example in examples if example[1] in fields]
        return Carriers(fields, fit(examples, fields, 0.2, self.weights, balanced=True))

    def fits(self, outline: Outline, start: int, end: int) -> dict[str, float]:
        """How well each field's value would stand in the place of these words."""
        return dict(zip(self.fields, self._scorer(*_sides(outline.shape, start, end)), strict=True))

    @cached_property
    def _scorer(self) -> "_Scorer":
        return _Scorer(self.fields, self.weights)

    def assign(self, outline: Outline) -> tuple[list[Mention], list[Mention]]:
        """Where several fields hold one value, give each of its mentions to one. Return those kept and those ruled out.

        A field that is left with no mention, and is not ruled out, is still stated: `high prices and ratings`.
        """
        rivals: dict[Phrase, dict[Span, list[Mention]]] = defaultdict(lambda: defaultdict(list))
        for mention in outline.mentions:
            if mention.spelled:
                rivals[mention.fact[1]][mention.start, mention.end].append(mention)
        kept, ruled_out = set(outline.mentions), []
        for value, places in rivals.items():
            if len(next(iter(places.values()))) == 1:
                continue
            fits = {span: self.fits(outline, *span) for span in places}
            ranked = []
            for span, mentions in places.items():
                own = [fits[span].get(mention.fact[0], -_ALONE) for mention in mentions]
                ranked += [(max(own) - fit, -fit, mention) for fit, mention in zip(own, mentions, strict=True)]
            owners: dict[Span, Mention] = {}
            for only_new in (True, False):
                for loss, _, mention in sorted(ranked):
                    is_new = all(owner.fact != mention.fact for owner in owners.values())
                    if not only_new or (is_new and loss < _SWAPPED / 2):
                        owners.setdefault((mention.start, mention.end), mention)
            kept -= {mention for _, _, mention in ranked} - set(owners.values())
            bar = 1 if any(map(is_number, value)) else _ALONE
            possible = {mention.fact for loss, _, mention in ranked if loss < bar} | {m.fact for m in kept}
            ruled_out += [m for _, _, m in ranked if m.fact not in possible and m.fact[0] in self.fields]
        return list(kept), ruled_out

    def find_misplaced(self, outline: Outline, freedom: int) -> list[tuple[Slot, str, bool]]:
        """Each value in another field's carrier, that field, and whether that is sure. Templates have no `freedom`."""
        leeway, odds = min(freedom, _LEEWAY), []
        for slot in _unshared(outline)[:_MOST_SLOTS]:
            if slot.field in self.fields:
                odds.append((slot, self.fits(outline, slot.start, slot.end)))
        found, suspects = {}, []
        for slot, fits in odds:
            if (loss := max(fits.values()) - fits[slot.field]) > 0:
                suspects.append((slot, fits))
                if loss > _ODD:
                    found[slot] = max(fits, key=fits.__getitem__), loss > _ALONE + leeway
        for (first, here), (second, there) in product(suspects, odds):
            gain = here[second.field] - here[first.field] + there[first.field] - there[second.field]
            if gain > _SWAPPED + 0.6 * leeway:
                found |= {first: (second.field, True), second: (first.field, True)}
        return [(slot, *found[slot]) for slot in sorted(found)]


def _unshared(outline: Outline) -> list[Slot]:
    """The slots whose value only one field holds."""
    starts = [slot.start for slot in outline.slots]
    uses = Counter(starts) if len(set(starts)) < len(starts) else None
    return [slot for slot in outline.slots if uses[slot.start] == 1] if uses else outline.slots


def _context(shape: Sequence[str], start: int, end: int) -> Features:
    before, after = _sides(shape, start, end)
    return [(_between(before, after), 1.0), *_features("<", before), *_features(">", after)]


def _between(before: Phrase, after: Phrase) -> str:
    return f"<> {before[0]} {after[0]}"


def _features(side: str, words: Phrase) -> Features:
    features, strength = [(f"{side}1 {words[0]}", 1.0), (f"{side}2 {' '.join(words[:2])}", 1.0)], 1.0
    for word, nearness in zip(words, _STRENGTHS, strict=False):
        if word == "_":
            strength /= 2
        else:
            features.append((f"{side} {word}", nearness * strength))
    return features


def _sides(shape: Sequence[str], start: int, end: int) -> list[Phrase]:
    """The words before and after a slot in its sentence. Other slots are alike, so swapping two changes neither's."""
    sides = []
    for words in (shape[max(0, start - _WINDOW) : start][::-1], shape[end : end + _WINDOW]):
        side, last = [], ""
        for word in words:
            if word in STOPS:
                break
            if not is_label(word):
                side.append(word)
            elif word != last:
                side.append("_")
            last = word
        sides.append((*side[: len(_STRENGTHS)], "."))
    return sides
