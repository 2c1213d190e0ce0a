"""Choosing among finished texts: first by their facts, then by what the model's own samples agree on."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.scoring.facts import FactReport

Faults = tuple[int, int]
"""A text's fact errors, and then its warnings."""

_ORDERS = range(1, 5)


def by_facts(
    check: Callable[[Text], FactReport], warnings: Callable[[Text, FactReport], int], texts: Sequence[Text], enough: int
) -> list[tuple[Faults, Text]]:
    """Distinct texts, by faults and then by score. Checking stops once `enough` have none."""
    checked: dict[str, tuple[Faults, Text]] = {}
    clean = 0
    for text in sorted(texts, key=lambda text: -text.score):
        if text.text not in checked and clean < enough:
            report = check(text)
            faults = report.errors, warnings(text, report)
            checked[text.text] = faults, replace(text, facts=report)
            clean += not any(faults)
    return sorted(checked.values(), key=lambda pair: pair[0])


def consensus(texts: Sequence[Text], samples: Sequence[Text]) -> Text:
    """The text with the highest expected n-gram precision against the samples: minimum Bayes risk, for BLEU.

    The likeliest text is one exact wording. This is the one whose phrases the most wordings share.
    """
    expected: Counter[tuple[Any, ...]] = Counter()
    for sample in samples:
        for grams in _ngrams(sample.tokens):
            expected.update(grams)

    def gain(text: Text) -> float:
        precisions = [
            (sum(map(expected.__getitem__, grams)) + 1e-3) / max(1, len(grams)) for grams in _ngrams(text.tokens)
        ]
        return sum(map(math.log, precisions))

    return max(texts, key=gain)


def _ngrams(tokens: list[str]) -> list[set[tuple[Any, ...]]]:
    """For each order, the n-grams. A repeat is marked as one, so that it matches only a repeat."""
    words = [token.lower() for token in tokens]
    orders = []
    for order in _ORDERS:
        every = list(zip(*(words[i:] for i in range(order)), strict=False))
        grams: set[tuple[Any, ...]] = set(every)
        if len(grams) < len(every):
            grams.update((*gram, n) for gram, count in Counter(every).items() if count > 1 for n in range(1, count))
        orders.append(grams)
    return orders
