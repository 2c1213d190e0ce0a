"""Finished text out of `fairseq-generate` and `fairseq-interactive`, which print only what a dictionary spells."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer
from torch import Tensor

from fairseq_t2t.bundle.vocabulary import EOS, SPECIALS
from fairseq_t2t.records.tokens import one_line
from fairseq_t2t.training.validation import bleu_counts, bleu_score

SCORER = "t2t_bleu"


class Reference(str):
    """An item's first reference, which is printed, carrying them all to the scorer."""

    every: list[str]


class PrintingDictionary(Dictionary):
    """Holds the lines of the batch that is about to be printed, and nothing older."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[str] = []

    def clear(self) -> None:
        self._lines.clear()

    def hold(self, line: str, tokens: int = 0) -> Tensor:
        """Ids that `string` turns into the line. There are as many as it has tokens, since fairseq counts them."""
        self._lines.append(line if isinstance(line, Reference) else one_line(line))
        return torch.tensor([len(SPECIALS) + len(self._lines) - 1] + [EOS] * tokens)

    def hold_references(self, every: list[str]) -> Tensor:
        line = Reference(one_line(every[0]) if every else "")
        line.every = every
        return self.hold(line)

    def string(self, tensor: Tensor, *_: Any, **__: Any) -> str:
        return self._lines[int(tensor[0]) - len(SPECIALS)]


@dataclass
class AllReferencesBleuConfig(FairseqDataclass):
    pass


@register_scorer(SCORER, dataclass=AllReferencesBleuConfig)
class AllReferencesBleu(BaseScorer):
    """The figure that validation logs: sacrebleu, lower-cased, against all of an item's references."""

    def __init__(self, cfg: AllReferencesBleuConfig) -> None:
        super().__init__(cfg)
        self.counts: Counter[str] = Counter()

    def add_string(self, ref: Reference, pred: str) -> None:
        if ref.every:
            super().add_string(ref.every, pred)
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
