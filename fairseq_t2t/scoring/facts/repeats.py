"""Facts that a text states more often than writers do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fairseq_t2t.records.groups import is_grouped
from fairseq_t2t.records.tokens import is_unspaced
from fairseq_t2t.scoring.facts.lexicon import Mention
from fairseq_t2t.scoring.facts.outline import Outline
from fairseq_t2t.scoring.facts.pairs import Fact

_RARE = (0.005, 0.005, 0.015)  # Repeating in a way that at most this share of a field's texts do is a fault.
_ONCE = (1, 1, 1)


@dataclass(frozen=True)
class Repeats:
    limits: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """For the fields that writers do repeat, how often, in each of the ways of `_alike`."""

    @classmethod
    def learn(cls, outlines: Sequence[Outline]) -> "Repeats":
        counts: dict[str, list[Sequence[int]]] = defaultdict(list)
        for outline in outlines:
            for fact, mentions in _by_fact(outline).items():
                counts[fact[0]].append(list(map(len, _alike(outline, mentions))) if len(mentions) > 1 else _ONCE)
        limits = {
            name: tuple(sorted(row[way] for row in rows)[-1 - int(rare * len(rows))] for way, rare in enumerate(_RARE))
            for name, rows in sorted(counts.items())
        }
        return cls({name: own for name, own in limits.items() if own != _ONCE})

    def extended(self, new: "Repeats") -> "Repeats":
        both = self.limits | new.limits
        return Repeats({name: tuple(map(max, own, self.limits.get(name, own))) for name, own in both.items()})

    def find(self, outline: Outline) -> Iterator[Mention]:
        """For each fact, the first mention too many."""
        is_any_twice = len({mention.fact for mention in outline.mentions}) < len(outline.mentions)
        for fact, mentions in _by_fact(outline).items() if is_any_twice else ():
            if len(mentions) > 1:
                holders = outline.pair.facts.count(fact) if is_grouped(outline.pair.fields) else 1
                limits = [limit * holders for limit in self.limits.get(fact[0], _ONCE)]
                ways = zip(_alike(outline, mentions), limits, strict=True)
                yield from [alike[limit] for alike, limit in ways if len(alike) > limit][:1]
        yield from _stutters(outline)


def _stutters(outline: Outline) -> Iterator[Mention]:
    """Values that follow themselves directly, which no writer means: `low low ratings`."""
    words = outline.words
    for start, end, fact, spelled in outline.mentions:
        if words.count(fact[1][0]) < 2:
            continue
        value, size = fact[1], len(fact[1])
        for i in range(max(0, start - size), end):
            if words[i] == value[0] and words[i : i + 2 * size] == value + value and not is_unspaced(value[0]):
                others = (m for m in outline.mentions if m.fact != fact and m.start < i + 2 * size and m.end > i)
                if not any(other.spelled for other in others):
                    yield Mention(i + size, i + 2 * size, fact, spelled)


def _by_fact(outline: Outline) -> dict[Fact, list[Mention]]:
    mentions: dict[Fact, list[Mention]] = {}
    # Each object of a list that holds a value has its own mention of the same words.
    for mention in dict.fromkeys(outline.mentions) if is_grouped(outline.pair.fields) else outline.mentions:
        mentions.setdefault(mention.fact, []).append(mention)
    return mentions


def _alike(outline: Outline, mentions: list[Mention]) -> list[list[Mention]]:
    """The largest groups of mentions in different sentences, in the same words, and in the same longer phrase."""
    words = (".", ".", *outline.words, ".", ".")

    def largest(before: int, after: int) -> list[Mention]:
        groups = defaultdict(list)
        for mention in mentions:
            groups[words[mention.start + 2 - before : mention.end + 2 + after]].append(mention)
        return max(groups.values(), key=len)

    apart = list({outline.sentences[mention.start]: mention for mention in mentions}.values())
    return [apart, largest(0, 0), max(largest(2, 1), largest(1, 2), key=len)]
