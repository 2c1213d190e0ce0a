"""NIST (Doddington 2002), as mteval-v13a computes it for the E2E challenge."""

import math
from collections.abc import Sequence

import numpy as np

from fairseq_t2t.scoring.metrics.base import Segment, Statistics
from fairseq_t2t.scoring.metrics.ngrams import Texts

ORDER = 5


def nist(segments: Sequence[Segment]) -> Statistics:
    texts = Texts(segments)
    lengths, information = texts.lengths[texts.is_reference], np.zeros((ORDER, *texts.hypotheses.shape))
    frequencies = {-1: np.array([max(1, lengths.sum())])}  # of each n-gram in the references, by order
    for order, counted in texts.counted(ORDER):
        frequencies[order] = np.bincount(counted.ngram, counted.count * texts.is_reference[counted.text]).clip(1)
        worth = np.log2(frequencies[order - 1][counted.prefix] / frequencies[order])
        information[order] += texts.summed(counted, counted.clipped() * worth[counted.ngram])[texts.hypotheses]
    reference_length = float(lengths.mean())  # The mean over all references, not the mean of each item's mean.

    def formula(means: list[float]) -> dict[str, float]:
        bits, totals = means[:ORDER], means[ORDER:]
        if not totals[0] or not reference_length:
            return {"nist": 0.0}
        ratio = min(1.0, totals[0] / reference_length)
        brevity = 0.5 ** ((math.log(ratio) / math.log(1.5)) ** 2)
        return {"nist": brevity * sum(gained / total for gained, total in zip(bits, totals, strict=True) if total)}

    return Statistics(np.stack([*information, *texts.totals(ORDER)], -1, dtype=float), formula)
