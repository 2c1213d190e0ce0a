"""What every metric takes and gives."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Tokens = Sequence[str]
Ngram = tuple[str, ...]


class Unavailable(Exception):
    """A metric cannot be computed, though the others can. The message gives the cause and the cure."""


@dataclass(frozen=True, slots=True)
class Segment:
    """One item, tokenised. It holds every output file's hypothesis, so that references are prepared once."""

    references: Sequence[Tokens]
    hypotheses: Sequence[Tokens]
    values: Sequence[Tokens] = ()
    """The value of each of the record's fields."""
    other_script: bool = False


@dataclass(frozen=True)
class Statistics:
    """A metric's counts, and the formula that turns their mean over items into named scores."""

    counts: np.ndarray
    """[items, output files, counts]"""
    formula: Callable[[list[float]], dict[str, float]]


def averaged(scores: Sequence[Sequence[Sequence[float]]] | np.ndarray, *names: str) -> Statistics:
    """Statistics for scores [items, output files, names] whose corpus figure is their mean over items."""
    return Statistics(np.array(scores, dtype=float), lambda means: dict(zip(names, means, strict=True)))


def count_ngrams(tokens: Tokens, max_order: int) -> Counter[Ngram]:
    shifted = [tokens[start:] for start in range(max_order)]
    found: list[Ngram] = []
    for order in range(1, max_order + 1):
        found += zip(*shifted[:order], strict=False)
    return Counter(found)


def ngram_totals(tokens: Tokens, max_order: int) -> list[int]:
    return [max(0, len(tokens) - order) for order in range(max_order)]
