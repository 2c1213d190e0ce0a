"""Cross-entropy over the extended vocabulary, with an optional coverage loss."""

import math
from typing import Any

import torch
from fairseq import metrics, utils
from fairseq.criterions import FairseqCriterion
from torch import Tensor

from fairseq_t2t.bundle.vocabulary import PAD
from fairseq_t2t.codecs.words import Batch

DIVERGED = (
    "the loss is no longer finite, so training has diverged. The checkpoints saved so far are sound; "
    "go on from them with a lower --lr or --clip-norm"
)


def coverage_loss(attention: Tensor, real: Tensor) -> Tensor:
    """Attention [T, B, S] paid again (See et al. 2017, eq. 12), summed over the steps marked in `real` [T, B]."""
    coverage = torch.cat([torch.zeros_like(attention[:1]), attention[:-1]]).cumsum(0)
    return (torch.minimum(attention, coverage).sum(-1) * real).sum()


class CopyCrossEntropy(FairseqCriterion):
    """What `--criterion cross_entropy`, fairseq's default, means for our tasks."""

    def __init__(self, task: Any, sentence_avg: bool, coverage_weight: float) -> None:
        super().__init__(task)
        self.sentence_avg, self.coverage_weight = sentence_avg, coverage_weight

    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        log_probs, decoded = model(sample)
        loss = nll = -log_probs.sum()
        if self.coverage_weight:
            real = sample["target"].t() != PAD
            loss = nll + self.coverage_weight * coverage_loss(decoded.attention[:, :, 0].exp(), real)
        if self.training and not loss.isfinite():
            raise FloatingPointError(DIVERGED)
        size = sample["nsentences"] if self.sentence_avg else sample["ntokens"]
        counts = {"ntokens": sample["ntokens"], "nsentences": sample["nsentences"], "sample_size": size}
        return loss, size, {"loss": loss.detach(), "nll_loss": nll.detach(), **counts}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        loss, nll, size, tokens = (
            float(sum(log.get(name, 0) for log in logging_outputs))
            for name in ("loss", "nll_loss", "sample_size", "ntokens")
        )
        metrics.log_scalar("loss", loss / size / math.log(2), size, round=4)
        metrics.log_scalar("nll_loss", nll / tokens / math.log(2), tokens, round=4)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
