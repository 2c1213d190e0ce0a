"""Corpus BLEU (Papineni et al. 2002).

The formula is sacrebleu's. The counting is here because sacrebleu's public interface gives counts per item only by
preparing the references again for every output file.
"""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from fairseq_t2t.scoring.metrics.base import Segment, Statistics
from fairseq_t2t.scoring.metrics.ngrams import Texts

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

    return Statistics(_counts(segments), formula)


def bleu_of_part(whole: Statistics, chosen: Sequence[bool], name: str) -> Statistics:
    """BLEU of the chosen items alone. It sums counts, so the others need only have none."""
    return Statistics(
        whole.counts * np.array(chosen)[:, None, None], lambda means: {name: whole.formula(means)["bleu"]}
    )


def _counts(segments: Sequence[Segment]) -> np.ndarray:
    texts = Texts(segments)
    matches = np.zeros((ORDER, *texts.hypotheses.shape))
    for order, counted in texts.counted(ORDER):
        matches[order] += texts.summed(counted, counted.clipped())[texts.hypotheses]
    closest = [[_closest(len(text), segment) for text in segment.hypotheses] for segment in segments]
    return np.stack([texts.lengths[texts.hypotheses], closest, *matches, *texts.totals(ORDER)], -1, dtype=float)


def _closest(length: int, segment: Segment) -> int:
    """Of two references whose lengths are equally close, the shorter counts."""
    return min((abs(len(reference) - length), len(reference)) for reference in segment.references)[1]
