"""A batch without its padding. Shapes: B rows of S places, of which N are kept; H heads of D numbers."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_t2t.networks.fast import rounded

STEP = 16
"""Attention's lengths are multiples of this. Its sums then run in one order, whatever the batch."""


def widened(ids: Tensor) -> Tensor:
    return F.pad(ids, (0, -ids.size(1) % STEP))


class Packing:
    """Layers work on [N, dim]. Only attention needs the places, and it gets them in the copy that parts its heads."""

    def __init__(self, real: Tensor, heads: int) -> None:
        self.real, self.heads, (self.rows, self.width) = real, heads, real.shape
        order = real.flatten().argsort(descending=True, stable=True)
        self.places = order[: rounded(int(real.sum()), STEP)]  # [N] in B * S. The last few are padding.
        self.numbers = order.new_zeros(len(order)).index_put_((self.places,), self._range(len(self.places)))  # in N
        self._dropped = order[len(self.places) :]
        self._indices: dict[int, tuple[Tensor, Tensor]] = {}
        self._blanks = self._by_head(self._dropped, 1)

    def spread(self, x: Tensor, parts: int) -> Tensor:
        """From [N, parts * H * D] to [parts, B * H, S, D]. Padding holds some other place's numbers."""
        rows = _Gathered.apply(x.view(len(x) * parts * self.heads, -1), *self._index(parts), None)
        return rows.view(parts, self.rows * self.heads, self.width, -1)

    def collect(self, x: Tensor) -> Tensor:
        """From [B * H, S, D] to [N, H * D]."""
        rows = _Gathered.apply(x.flatten(0, 1), *self._index(1)[::-1], self._blanks)
        return rows.view(len(self.places), -1)

    def _index(self, parts: int) -> tuple[Tensor, Tensor]:
        """Where each spread row of D comes from, and where each packed one went."""
        if parts not in self._indices:
            within = self._range(parts * self.heads).view(parts, 1, self.heads, 1)
            sources = self.numbers.view(self.rows, 1, self.width) * within.numel() + within
            self._indices[parts] = sources.flatten(), self._by_head(self.places, parts)
        return self._indices[parts]

    def _by_head(self, places: Tensor, parts: int) -> Tensor:
        heads = self._range(parts)[:, None] * self.rows * self.heads + self._range(self.heads)
        starts = places // self.width * self.heads * self.width + places % self.width
        return (starts[:, None] + heads.flatten() * self.width).flatten()

    def _range(self, size: int) -> Tensor:
        return torch.arange(size, device=self.real.device)


class _Gathered(torch.autograd.Function):
    """`x[index]`. Only rows with no gradient are repeated, so the way back is a plain copy too, and not a sum."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, index: Tensor, inverse: Tensor, unused: Tensor | None) -> Tensor:
        ctx.inverse, ctx.unused = inverse, unused
        return x.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        grad = grad.index_select(0, ctx.inverse)
        return grad if ctx.unused is None else grad.index_fill_(0, ctx.unused, 0), None, None, None
