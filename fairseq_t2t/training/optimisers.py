"""What the papers' recipes need and fairseq lacks."""

import logging
from dataclasses import dataclass
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II

from fairseq_t2t.options import option

logger = logging.getLogger(__name__)


@dataclass
class AccumulatorAdagradConfig(FairseqDataclass):
    initial_accumulator: float = option(0.1, "the value that Adagrad's sums of squared gradients start from")
    lr: List[float] = II("optimization.lr")  # noqa: UP006, RUF009 (omegaconf reads only this spelling)


@register_optimizer("adagrad_accumulator", dataclass=AccumulatorAdagradConfig)
class AccumulatorAdagrad(FairseqOptimizer):
    """Adagrad whose accumulator starts above zero. From zero, the first update moves every weight by the whole rate."""

    def __init__(self, cfg: AccumulatorAdagradConfig, params: Any) -> None:
        super().__init__(cfg)
        params = list(params)
        self._optimizer = torch.optim.Adagrad(params, fused=params[0].is_cpu, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"lr": self.cfg.lr[0], "initial_accumulator_value": self.cfg.initial_accumulator}


@dataclass
class Halving:
    """Chen's rule: halve the rate when validation BLEU has fallen several times in a row.

    It follows validations, not epochs, and is saved with the checkpoint that each one leads to. A fairseq scheduler
    can do neither.
    """

    scale: float = 1.0
    falls: int = 0
    last: float = 0.0

    def observe(self, bleu: float, patience: int) -> None:
        self.falls, self.last = (self.falls + 1 if bleu < self.last else 0), bleu
        if self.falls == patience:
            self.scale, self.falls = self.scale / 2, 0
            logger.info(f"BLEU fell {patience} times in a row; the learning rate is now {self.scale} times --lr")
