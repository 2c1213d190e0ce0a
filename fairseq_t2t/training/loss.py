"""Cross-entropy, with an optional coverage loss. Shapes: B sources of S tokens, T steps."""

import torch
from torch import Tensor, nn

from fairseq_t2t.codecs.base import Batch

DIVERGED = (
    "the loss is no longer finite, so training has diverged. The checkpoints saved so far are sound; "
    "go on from them with a lower --lr or --clip-norm"
)


def losses(model: nn.Module, batch: Batch, coverage_weight: float) -> tuple[Tensor, Tensor]:
    """The batch's summed loss, and the part of it that is cross-entropy."""
    if not coverage_weight:
        nll = -model(batch).sum()
        return nll, nll
    traced = model(batch, trace=True)
    nll = -traced.log_probs.sum()
    return nll + coverage_weight * coverage_loss(traced.attention), nll


def coverage_loss(attention: Tensor) -> Tensor:
    """Attention [B, T, S] paid again (See et al. 2017, eq. 12)."""
    return torch.minimum(attention[:, 1:], attention[:, :-1].cumsum(1)).sum()
