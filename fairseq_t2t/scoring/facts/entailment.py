"""Whether one text follows from another, by a pretrained model."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from fairseq_t2t.scoring.facts.judges import LONGEST, Judge

Pair = tuple[str, str]
"""A premise and a hypothesis."""

_REMEMBERED = 50_000  # pairs


class Odds(NamedTuple):
    """The model's probabilities. What they leave of 1 is for a hypothesis that the premise does not settle."""

    entailment: float
    contradiction: float


def weigh(judge: Judge, pairs: Iterable[Pair]) -> dict[Pair, Odds]:
    """For each pair that is not too long. A record's texts share sentences, so it remembers."""
    memory = _memory(judge)
    known = {pair: memory.get(pair) for pair in pairs}
    found, new = {pair: odds for pair, odds in known.items() if odds}, [pair for pair in known if not known[pair]]
    ids = {pair: own for pair in new if len(own := judge.tokeniser.encode(*pair).ids) <= LONGEST}
    if ids:
        labels = [judge.network.config["label2id"][name] for name in Odds._fields]
        if len(memory) > _REMEMBERED:
            memory.clear()
        for pair, row in zip(ids, judge.network.probabilities(list(ids.values())), strict=True):
            found[pair] = memory[pair] = Odds(*map(row.__getitem__, labels))
    return found


@cache
def _memory(judge: Judge) -> dict[Pair, Odds]:
    return {}
