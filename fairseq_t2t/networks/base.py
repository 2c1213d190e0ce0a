"""What the loss, search and the report need of a network. Shapes: B sources of S ids, T steps, K hypotheses."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from fairseq_t2t.codecs.base import Batch, Source


class Stepper(Protocol):
    def step(self, previous: Tensor) -> Tensor:
        """Log-probabilities [B, K, width] of the next id, given each hypothesis's last [B, K]. K is 1 at first."""

    def keep_hypotheses(self, parents: Tensor) -> None:
        """Let each new hypothesis [B, K] continue the one of its source that has this number."""

    def keep_sources(self, rows: Tensor) -> None: ...


def flat_parents(parents: Tensor, before: int) -> Tensor:
    """Parents [B, K] as numbers among all the hypotheses, of which each source had `before`."""
    return (parents + before * torch.arange(len(parents), device=parents.device)[:, None]).flatten()


@dataclass(frozen=True)
class Traced:
    """What a network does when made to write a batch's targets."""

    log_probs: Tensor  # [B, T]
    attention: Tensor  # [B, T, S]
    copying: Tensor | None = None  # [B, T, S] the probability of copying each source id, if the network can


class Network(nn.Module):
    def log_likelihood(self, batch: Batch) -> Tensor:
        """Of each target id [B, T], and zero for padding."""
        return self.trace(batch).log_probs

    def trace(self, batch: Batch) -> Traced:
        raise NotImplementedError

    def stepper(self, source: Source, width: int) -> Stepper:
        """`width` is at least the codec's choices, and the ids past those are impossible."""
        raise NotImplementedError
