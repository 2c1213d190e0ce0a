"""Several networks as the one step function that search needs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_t2t.decoding.branching import shares_sources
from fairseq_t2t.networks.base import Stepper


class Ensemble:
    def __init__(self, members: Sequence[Stepper]) -> None:
        self.members, self.shares_sources = members, all(map(shares_sources, members))

    def step(self, previous: Tensor) -> Tensor:
        return mean_probability([member.step(previous) for member in self.members])

    def keep_hypotheses(self, parents: Tensor) -> None:
        for member in self.members:
            member.keep_hypotheses(parents)

    def keep_sources(self, rows: Tensor) -> None:
        for member in self.members:
            member.keep_sources(rows)


def mean_probability(log_probs: Sequence[Tensor]) -> Tensor:
    """The log of the models' mean probability."""
    if len(log_probs) == 1:
        return log_probs[0]
    return torch.stack(list(log_probs)).logsumexp(0) - math.log(len(log_probs))
