"""Whose value belongs where. A field's carriers are the words around its value: `costs £_`, `_ for adults`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from operator import mul

from fairseq_t2t.scoring.facts.lexicon import Mention
from fairseq_t2t.scoring.facts.outline import Outline, Slot, is_label
from fairseq_t2t.scoring.facts.regression import Features, fit
from fairseq_t2t.scoring.facts.words import STOPS, Phrase, Span, is_number

_MOST_FIELDS = 40
_MOST_TEXTS = 4000
_MOST_EXAMPLES = 16_000
_MOST_SLOTS = 200  # in a text
_FEWEST_SLOTS = 4
_WINDOW = 20  # words on each side, of which a value counts as one
_STRENGTHS = tuple(0.6 * 0.75**distance for distance in range(7))
# Log-odds against a value's own field: alone, and for two values that would fit each other's places.
_ALONE = 5.0
_SWAPPED = 4.0
_ODD = 3.5  # enough for search to prefer another text
_LEEWAY = 3  # more, at most, where writers word their texts freely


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
        rows = self._rows
        names, strengths = zip(*_context(outline.shape, start, end), strict=True)
        columns = zip(*[rows.get(name) or rows[""] for name in names], strict=True)
        return {name: sum(map(mul, strengths, column)) for name, column in zip(self.fields, columns, strict=True)}

    @cached_property
    def _rows(self) -> dict[str, list[float]]:
        """Each feature's weights for all fields, which add up far more quickly than the sparse ones."""
        weights: dict[str, dict[str, float]] = self.weights | {"": {}}
        return {name: [own.get(field, 0.0) for field in self.fields] for name, own in weights.items()}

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
    """The words around a slot in its sentence. Other slots are alike, so that swapping two changes neither's."""
    return _features(_side(shape[max(0, start - _WINDOW) : start][::-1]), _side(shape[end : end + _WINDOW]))


@lru_cache(maxsize=1024)  # A record's hypotheses share most of their contexts.
def _features(before: Phrase, after: Phrase) -> Features:
    features = [(f"<> {before[0]} {after[0]}", 1.0)]
    for side, words in (("<", before), (">", after)):
        features += [(f"{side}1 {words[0]}", 1.0), (f"{side}2 {' '.join(words[:2])}", 1.0)]
        strength = 1.0
        for word, nearness in zip(words, _STRENGTHS, strict=False):
            if word == "_":
                strength /= 2
            else:
                features.append((f"{side} {word}", nearness * strength))
    return features


def _side(words: Sequence[str]) -> Phrase:
    side = []
    for word, last in zip(words, ("", *words), strict=False):
        if word in STOPS:
            break
        if not is_label(word):
            side.append(word)
        elif word != last:
            side.append("_")
    return (*side[: len(_STRENGTHS)], ".")
