"""Finished text out of `fairseq-generate` and `fairseq-interactive`, which print only what a dictionary spells."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer
from torch import Tensor

from fairseq_t2t.bundle.vocabulary import SPECIALS
from fairseq_t2t.records.tokens import one_line
from fairseq_t2t.training.validation import bleu_counts, bleu_score

SCORER = "t2t_bleu"


class _Printed(str):
    """A line that carries what the scorer takes in its place: all of an item's references, or a text's tokens."""

    scored: list[str]


class PrintingDictionary(Dictionary):
    """Holds the lines of the batch that is about to be printed, and nothing older."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[str] = []

    def clear(self) -> None:
        self._lines.clear()

    def hold(self, text: str, scored: Sequence[str] = ()) -> int:
        """The id that `string` turns into the text, whatever follows it."""
        line = _Printed(one_line(text))
        line.scored = list(scored)
        self._lines.append(line)
        return len(SPECIALS) + len(self._lines) - 1

    def string(self, tensor: Tensor, *_: Any, **__: Any) -> str:
        return self._lines[tensor.tolist()[0] - len(SPECIALS)]


@register_scorer(SCORER, dataclass=FairseqDataclass)
class AllReferencesBleu(BaseScorer):
    """The figure that validation logs: sacrebleu, lower-cased, against all of an item's references."""

    def __init__(self, cfg: FairseqDataclass) -> None:
        super().__init__(cfg)
        self.counts: Counter[str] = Counter()

    def add_string(self, ref: _Printed, pred: _Printed) -> None:
        if ref.scored:
            super().add_string(ref.scored, *pred.scored)
        if len(self.pred) == 1000:
            self._count()

    def _count(self) -> Any:
        if self.pred:
            self.counts.update(bleu_counts(self.pred, self.ref))
            self.pred.clear()
            self.ref.clear()
        return bleu_score(self.counts)

    def score(self) -> float:
        return self._count().score

    def result_string(self) -> str:
        return f"{self._count()} (sacrebleu, lower-cased, all references)"
