"""Whose value belongs where. A field's carriers are the words around its value: `costs £_`, `_ for adults`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from struct import unpack
from typing import Any

from fairseq_t2t.scoring.facts.lexicon import Mention
from fairseq_t2t.scoring.facts.outline import LABEL_MARK, Outline, Slot
from fairseq_t2t.scoring.facts.regression import Features, Weights, fit
from fairseq_t2t.scoring.facts.words import STOPS, Phrase, Span, is_number

_MOST_FIELDS = 40
_MOST_TEXTS = 4000
_MOST_EXAMPLES = 16_000
_MOST_SLOTS = 200  # in a text
_ZERO, _SCALE = 1 << 31, 100_000
_REMEMBERED = 50_000  # features
_SHAPES = 500
_FEWEST_SLOTS = 4
_WINDOW = 20  # words on each side, of which a value counts as one
_STRENGTHS = tuple(0.6 * 0.75**distance for distance in range(7))
# Log-odds against a value's own field: alone, and for two values that would fit each other's places.
_ALONE = 5.0
_SWAPPED = 4.0
_ODD = 3.5  # enough for search to prefer another text
_LEEWAY = 3  # more, at most, where writers word their texts freely

Feature = tuple[Any, ...]
"""Its kind, its strength and its words."""


class _Scorer:
    """All fields' scores at once. Each has 32 bits of one long integer, so that one addition serves them all."""

    def __init__(self, fields: Sequence[str], weights: Weights) -> None:
        self._shifts, self._weights = {name: 32 * i for i, name in enumerate(fields)}, weights
        self._size, self._layout = 4 * len(fields), f"<{len(fields)}I"
        self._zero = sum(_ZERO << shift for shift in self._shifts.values())
        self._rows: dict[Feature, int] = {}

    def __call__(self, shape: Sequence[str], start: int, end: int) -> tuple[int, ...]:
        """In units of 1 / `_SCALE`, from `_ZERO`."""
        features, rows = _features(shape, start, end), self._rows
        scores = [score if (score := rows.get(own)) is not None else self._row(own) for own in features]
        return unpack(self._layout, sum(scores, self._zero).to_bytes(self._size, "little"))

    def _row(self, feature: Feature) -> int:
        name, strength = _named(feature)
        weights, row = self._weights.get(name), 0
        for field_name, weight in weights.items() if weights else ():
            row += int(1000 * strength) * round(100 * weight) << self._shifts[field_name]
        if len(self._rows) > _REMEMBERED:
            self._rows.clear()
        self._rows[feature] = row
        return row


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
        return {
            name: (score - _ZERO) / _SCALE
            for name, score in zip(self.fields, self._scorer(outline.shape, start, end), strict=True)
        }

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
        key = (*outline.shape, *outline.slots, freedom)
        if (found := self._misplaced.get(key)) is None:
            if len(self._misplaced) > _SHAPES:
                self._misplaced.clear()
            self._misplaced[key] = found = self._find_misplaced(outline, freedom)
        return found

    @cached_property
    def _misplaced(self) -> dict[tuple[object, ...], list[tuple[Slot, str, bool]]]:
        """Texts from templates have few shapes."""
        return {}

    def _find_misplaced(self, outline: Outline, freedom: int) -> list[tuple[Slot, str, bool]]:
        leeway, fields, scorer = min(freedom, _LEEWAY), self.fields, self._scorer
        slots = [slot for slot in _unshared(outline)[:_MOST_SLOTS] if slot.field in fields]
        odds = [(slot, fields.index(slot.field), scorer(outline.shape, slot.start, slot.end)) for slot in slots]
        suspects = [(slot, own, fits) for slot, own, fits in odds if max(fits) > fits[own]]
        found = {}
        for slot, own, fits in suspects:
            if (loss := (max(fits) - fits[own]) / _SCALE) > _ODD:
                found[slot] = fields[fits.index(max(fits))], loss > _ALONE + leeway
        for (first, one, here), (second, other, there) in product(suspects, odds):
            if (here[other] - here[one] + there[one] - there[other]) / _SCALE > _SWAPPED + 0.6 * leeway:
                found |= {first: (second.field, True), second: (first.field, True)}
        return [(slot, *found[slot]) for slot in sorted(found)]


def _unshared(outline: Outline) -> list[Slot]:
    """The slots whose value only one field holds."""
    starts = [slot.start for slot in outline.slots]
    uses = Counter(starts) if len(set(starts)) < len(starts) else None
    return [slot for slot in outline.slots if uses[slot.start] == 1] if uses else outline.slots


def _context(shape: Sequence[str], start: int, end: int) -> Features:
    return list(map(_named, _features(shape, start, end)))


def _named(feature: Feature) -> tuple[str, float]:
    kind, strength, *words = feature
    return " ".join([kind, *words]).rstrip(), strength


def _features(shape: Sequence[str], start: int, end: int) -> list[Feature]:
    """The words around a slot in its sentence. Other slots are alike, so that swapping two changes neither's."""
    features: list[Feature] = []
    nearest = []
    for (any_place, first, first_two), words in (
        (("<", "<1", "<2"), shape[start - 1 : None if start <= _WINDOW else start - 1 - _WINDOW : -1] if start else ()),
        ((">", ">1", ">2"), shape[end : end + _WINDOW]),
    ):
        side: list[str] = []
        last, strength = "", 1.0
        for word in words:
            if word in STOPS or len(side) == len(_STRENGTHS):
                break
            if word[0] != LABEL_MARK:
                features.append((any_place, _STRENGTHS[len(side)] * strength, word))
                side.append(word)
            elif word != last:
                side.append("_")
                strength /= 2
            last = word
        if len(side) < len(_STRENGTHS):
            features.append((any_place, _STRENGTHS[len(side)] * strength, "."))
        side += (".", "")
        features += ((first, 1.0, side[0]), (first_two, 1.0, side[0], side[1]))
        nearest.append(side[0])
    features.append(("<>", 1.0, *nearest))
    return features
