"""Corpus BLEU (Papineni et al. 2002).

The formula is sacrebleu's. The counting is here because sacrebleu's public interface gives counts per item only by
preparing the references again for every output file.
"""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from fairseq_t2t.scoring.metrics.base import Segment, Statistics, clip, count_ngrams, ngram_totals

ORDER = 4


def bleu(segments: Sequence[Segment], smoothing: str = "none", lower_orders: bool = False) -> Statistics:
    """BLEU-4 as `bleu`, with `bleu_1` to `bleu_3` before it if `lower_orders` is set."""
    orders = {f"bleu_{order}": order for order in range(1, ORDER) if lower_orders} | {"bleu": ORDER}
    # Sentences in other scripts often have under four words. Texts as long as those get sacrebleu's effective order.
    other_script = any(segment.other_script for segment in segments)

    def formula(means: list[float]) -> dict[str, float]:
        length, closest, *counts = (round(mean * len(segments)) for mean in means)
        matches, totals = counts[:ORDER], counts[ORDER:]
        return {
            name: BLEU.compute_bleu(
                matches[:n], totals[:n], length, closest, smoothing, None, other_script and length >= closest, n
            ).score
            for name, n in orders.items()
        }

    return Statistics(np.array([_counts(segment) for segment in segments], dtype=float), formula)


def bleu_of_part(whole: Statistics, chosen: Sequence[bool], name: str) -> Statistics:
    """BLEU of the chosen items alone. It sums counts, so the others need only have none."""
    return Statistics(
        whole.counts * np.array(chosen)[:, None, None], lambda means: {name: whole.formula(means)["bleu"]}
    )


def _counts(segment: Segment) -> list[list[int]]:
    references = [count_ngrams(reference, ORDER) for reference in segment.references]
    lengths = sorted(map(len, segment.references))  # Of two lengths that are equally close, the shorter counts.
    rows = []
    for hypothesis in segment.hypotheses:
        matches = [0] * ORDER
        for ngram, count in clip(count_ngrams(hypothesis, ORDER), references).items():
            matches[len(ngram) - 1] += count
        gaps = [abs(length - len(hypothesis)) for length in lengths]
        rows.append([len(hypothesis), lengths[gaps.index(min(gaps))], *matches, *ngram_totals(hypothesis, ORDER)])
    return rows
