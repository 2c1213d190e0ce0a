"""Which fields texts are meant to state, judged by how often the training texts do."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_t2t.scoring.facts.lexicon import Lexicon
from fairseq_t2t.scoring.facts.pairs import Fact, Pair

MAX_PAIRS = 5000

# Shares of the texts that state a field.
_EVER = 0.1
_USUALLY = 0.65
_MOSTLY = 0.8
_ALWAYS = 0.93
_FEW_FIELDS = 20


@dataclass(frozen=True)
class Requirements:
    required: frozenset[str]
    """Fields that a text must state."""
    silent: frozenset[Fact]
    """Values of those fields that go without saying, such as `no` where only `yes` is worth a mention."""
    optional: frozenset[str] = frozenset()
    """Fields that only some texts were seen to state. The others may say them in words that were not learned."""
    regular: frozenset[str] = frozenset()
    """Fields whose wording is regular enough to call a text wrong."""

    @classmethod
    def learn(cls, pairs: Sequence[Pair], lexicon: Lexicon) -> "Requirements":
        pairs = pairs[:MAX_PAIRS]
        held: dict[str, Counter[Fact]] = defaultdict(Counter)
        stated: Counter[Fact] = Counter()
        for pair in pairs:
            for fact in pair.facts:
                held[fact[0]][fact] += 1
            stated.update(lexicon.read(pair.facts, pair.words).stated)
        silent = {fact for counts in held.values() for fact in _silent_values(counts, stated)}
        sizes, rates = {}, {}
        for field, counts in held.items():
            sizes[field] = counts.total()
            spoken = counts.keys() - silent
            rates[field] = sum(stated[fact] for fact in spoken) / (sum(counts[fact] for fact in spoken) + 0.5)
        regular = mentioned = frozenset(field for field, rate in rates.items() if rate >= _EVER)
        required = frozenset(field for field, rate in rates.items() if rate >= _USUALLY)
        if sum(map(sizes.__getitem__, required)) < 0.8 * sum(map(sizes.__getitem__, mentioned)):
            # Writers choose among the fields, so only one that nearly every text states is required.
            least = _ALWAYS if len(held) > _FEW_FIELDS else _MOSTLY
            regular = required = frozenset(f for f in required if rates[f] >= least and sizes[f] > len(pairs) / 2)
        optional = mentioned.union(field for field, size in sizes.items() if size < 3) - required
        return cls(required, frozenset(fact for fact in silent if fact[0] in required), optional, regular)

    def extended(self, new: "Requirements") -> "Requirements":
        required = self.required | (new.required - self.optional)
        silent = self.silent.union(fact for fact in new.silent if fact[0] not in self.required)
        return Requirements(required, silent, (self.optional | new.optional) - required, self.regular | new.regular)


def _silent_values(counts: Counter[Fact], stated: Counter[Fact]) -> list[Fact]:
    silent = [fact for fact, count in counts.items() if count >= 10 and stated[fact] < _EVER * count]
    return silent if len(counts) <= 5 and sum(counts[fact] for fact in silent) <= counts.total() - 10 else []
