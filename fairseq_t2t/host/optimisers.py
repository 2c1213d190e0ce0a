"""Repairs to fairseq's optimisers and schedulers, and one that the papers need and it lacks."""

from dataclasses import dataclass
from typing import Any, List, Optional  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import AMPOptimizer, FairseqOptimizer, FP16Optimizer, register_optimizer
from fairseq.optim.adam import Adam
from fairseq.optim.lr_scheduler import register_lr_scheduler
from fairseq.optim.lr_scheduler.reduce_lr_on_plateau import (
    ReduceLROnPlateauLRSchedule,
    ReduceLROnPlateauLRScheduleConfig,
)
from omegaconf import II

from fairseq_t2t.options import option

PLATEAU = "t2t_reduce_lr_on_plateau"


def step(optimizer: FairseqOptimizer, lr_scale: float, clip_value: float) -> None:
    """One update, after fairseq has averaged the gradients and clipped their norm."""
    _fuse_adam(getattr(optimizer, "fp32_optimizer", optimizer))
    if isinstance(optimizer, FP16Optimizer):
        optimizer._unscale_grads()  # It puts both off until its step.
    if clip_value:
        torch.nn.utils.clip_grad_value_(optimizer.params, clip_value)
    rate = optimizer.get_lr()
    optimizer.set_lr(rate * lr_scale)
    if isinstance(optimizer, AMPOptimizer):
        # Its own step hands the scaler another object than the one that it unscaled, which is then unscaled again.
        optimizer.scaler.step(optimizer.optimizer)
        optimizer.scaler.update()
    else:
        optimizer.step()
    optimizer.set_lr(rate)


def _fuse_adam(wrapper: FairseqOptimizer) -> None:
    """Turn fairseq's Adam, which loops in Python, into torch's fused one. Both decouple weight decay.

    It stays the same object, since a scheduler or a gradient scaler may hold it.
    """
    adam = wrapper.optimizer
    if type(adam) is not Adam or wrapper.cfg.use_old_adam:
        return
    kept = ("params", "lr", "betas", "eps", "weight_decay")
    fused = torch.optim.AdamW([{name: group[name] for name in kept} for group in adam.param_groups], fused=True)
    for parameter, state in adam.state.items():
        fused.state[parameter] = state | {"step": torch.tensor(float(state["step"]), device=parameter.device)}
    adam.__class__, adam.__dict__ = type(fused), vars(fused)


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
class ResumablePlateauConfig(ReduceLROnPlateauLRScheduleConfig):
    unseen_score: Optional[float] = option(None, "set on resuming: the score of the epoch that has just ended")  # noqa: UP045


@register_lr_scheduler(PLATEAU, dataclass=ResumablePlateauConfig)
class ResumablePlateau(ReduceLROnPlateauLRSchedule):
    """What `reduce_lr_on_plateau` means for our tasks.

    fairseq's forgets its count of bad epochs, and the score of the last, which it gets only after the checkpoint.
    """

    warmup_end: bool

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"bad": self.lr_scheduler.num_bad_epochs, "warmup_end": self.warmup_end}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.lr_scheduler.num_bad_epochs = state_dict.get("bad", 0)
        self.warmup_end = state_dict.get("warmup_end", self.warmup_end)

    def step(self, epoch: int, val_loss: float | None = None) -> float:
        unseen, self.cfg.unseen_score = self.cfg.unseen_score, None
        return super().step(epoch, unseen if val_loss is None else val_loss)
