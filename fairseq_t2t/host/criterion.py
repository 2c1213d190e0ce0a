"""What `--criterion cross_entropy`, fairseq's default, means for our tasks."""

import math
from typing import Any

from fairseq import metrics, utils
from fairseq.criterions import FairseqCriterion
from fairseq.tasks import FairseqTask
from torch import Tensor, nn

from fairseq_t2t.codecs.base import Batch
from fairseq_t2t.training.loss import DIVERGED, losses


class CrossEntropy(FairseqCriterion):
    def __init__(self, task: FairseqTask, sentence_avg: bool, coverage_weight: float) -> None:
        super().__init__(task)
        self.sentence_avg, self.coverage_weight = sentence_avg, coverage_weight

    def forward(self, model: nn.Module, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, dict[str, Any]]:
        loss, nll = losses(model, sample, self.coverage_weight)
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
