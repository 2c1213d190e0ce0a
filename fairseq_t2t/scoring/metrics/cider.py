"""CIDEr-D (Vedantam et al. 2015), as the COCO caption scorer computes it."""

from collections.abc import Sequence

import numpy as np

from fairseq_t2t.scoring.metrics.base import Segment, Statistics, averaged
from fairseq_t2t.scoring.metrics.ngrams import Texts

ORDER = 4
SIGMA = 6.0


def cider(segments: Sequence[Segment]) -> Statistics:
    texts = Texts(segments)
    rivals = texts.hypotheses[texts.item].T  # [output files, texts] the hypothesis of each text's item
    dots, squares = np.zeros((ORDER, *rivals.shape)), np.zeros((ORDER, 1, len(texts.item)))
    for order, counted in texts.counted(ORDER):
        ngrams = np.empty_like(counted.most)  # of each group
        ngrams[counted.group] = counted.ngram
        idf = np.log(len(segments) / np.bincount(ngrams, counted.most > 0).clip(1))
        weights = counted.count * idf[counted.ngram] ** 2
        squares[order] += texts.summed(counted, counted.count * weights)
        for own, rival in zip(dots[order], rivals, strict=True):
            written = np.bincount(counted.group, counted.count * (rival[counted.text] == counted.text))
            own += texts.summed(counted, np.minimum(written[counted.group], counted.count) * weights)
    cosines = (dots / np.sqrt(np.where(dots, squares * squares[:, 0, rivals], 1))).sum(0)
    bigrams = np.maximum(0, texts.lengths - 1).astype(float)
    similarities = cosines / ORDER * np.exp(-((bigrams - bigrams[rivals]) ** 2) / (2 * SIGMA**2)) * texts.is_reference
    scores = [10 * np.bincount(texts.item, own) / np.bincount(texts.item, texts.is_reference) for own in similarities]
    return averaged(np.stack(scores, 1)[..., None], "cider")
