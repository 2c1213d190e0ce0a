"""ROUGE (Lin 2004): the COCO caption scorer's ROUGE-L, and ROUGE-4."""

from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace

from rapidfuzz.distance import LCSseq

from fairseq_t2t.scoring.metrics.base import Segment, Statistics, Tokens, averaged
from fairseq_t2t.scoring.scripts import is_word

BETA = 1.2


def rouge_l(segments: Sequence[Segment]) -> Statistics:
    """Precision and recall each take their best reference, which rouge-score cannot do."""
    return averaged([[[_lcs_f(h, segment.references)] for h in segment.hypotheses] for segment in segments], "rouge_l")


def _lcs_f(hypothesis: Tokens, references: Sequence[Tokens]) -> float:
    common = [LCSseq.similarity(hypothesis, reference) for reference in references]
    if not any(common):
        return 0.0
    precision = max(common) / len(hypothesis)
    recall = max(length / len(reference) for length, reference in zip(common, references, strict=True) if length)
    return 100 * (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def rouge_4(segments: Sequence[Segment]) -> Statistics:
    """rouge-score's F1 over stemmed words, against the best reference.

    Its stemmer keeps only A to Z and digits, so words in other scripts stay whole. Their sentences often have under
    four words, and then the order is the length of the shortest reference.
    """
    # Imported here, since NLTK takes longer to load than other protocols take to count.
    from nltk.stem.porter import PorterStemmer
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenize import tokenize

    # Stemming is most of the work, so each distinct word is stemmed once and the scorer is handed the stems.
    stemmer = PorterStemmer()
    stem = cache(lambda token: tokenize(token, stemmer))
    as_given = SimpleNamespace(tokenize=lambda stems: stems)
    scorers = {order: RougeScorer([f"rouge{order}"], tokenizer=as_given) for order in range(1, 5)}

    def stemmed(texts: Sequence[Tokens], other_script: bool) -> list[list[str]]:
        if other_script:
            return [list(filter(is_word, tokens)) for tokens in texts]
        return [[part for token in tokens for part in stem(token)] for tokens in texts]

    scores = []
    for segment in segments:
        references, hypotheses = (stemmed(t, segment.other_script) for t in (segment.references, segment.hypotheses))
        order = max(1, min(4, *map(len, references))) if segment.other_script else 4
        scores.append([[100 * scorers[order].score_multi(references, h)[f"rouge{order}"].fmeasure] for h in hypotheses])
    return averaged(scores, "rouge_4")
