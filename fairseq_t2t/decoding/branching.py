"""Steps for sampling, where a source's distinct texts branch and end at any time. Shapes: N texts, W words."""

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.networks.base import Stepper


def branching(stepper: Stepper) -> Stepper:
    """One with K = 1, whose `keep_sources` takes rising numbers that may repeat."""
    return stepper if shares_sources(stepper) else _Packed(stepper)


def shares_sources(stepper: Stepper) -> bool:
    """Whether it says that it can repeat a source at no cost."""
    return getattr(stepper, "shares_sources", False)


class _Packed:
    """A source's texts are its hypotheses, and K is the most that any source has."""

    def __init__(self, stepper: Stepper) -> None:
        self.stepper, self.shape = stepper, (0, 1)
        self.places: np.ndarray | None = None  # of each text among the B * K hypotheses

    def step(self, previous: Tensor) -> Tensor:
        if self.places is None:
            self.places, self.shape = np.arange(len(previous)), (len(previous), 1)
        if len(previous) == self.shape[0] * self.shape[1]:
            return self.stepper.step(previous.view(self.shape)).view(len(previous), 1, -1)
        places = torch.from_numpy(self.places).to(previous.device)
        table = self.stepper.step(previous.new_zeros(self.shape).put_(places, previous))
        return table.flatten(0, 1).index_select(0, places).unsqueeze(1)

    def keep_hypotheses(self, parents: Tensor) -> None:
        raise NotImplementedError

    def keep_sources(self, rows: Tensor) -> None:
        assert self.places is not None
        owners, before = np.divmod(self.places[rows.numpy(force=True)], self.shape[1])
        kept, first, sources = np.unique(owners, return_index=True, return_inverse=True)
        if len(kept) < self.shape[0]:
            self.stepper.keep_sources(rows.new_tensor(kept))
        slots = np.arange(len(rows)) - first[sources]
        parents = np.zeros((len(kept), slots.max() + 1), np.int64)
        parents[sources, slots] = before
        if parents.shape[1] != self.shape[1] or (slots != before).any():
            self.stepper.keep_hypotheses(rows.new_tensor(parents))
        self.shape, self.places = parents.shape, sources * parents.shape[1] + slots
