"""Additive attention with coverage. Shapes: B sources of S tokens, K hypotheses for each, N in all."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_t2t.networks.fast import Linear, lowered

Attended = tuple[Tensor, Tensor, Tensor, Tensor]
"""One step's scores, attention and context, and the coverage after it."""


class AdditiveAttention(nn.Module):
    """e_i = v . tanh(W query + U h_i + w_c coverage_i), as in Chen (2018).

    It computes v . sigmoid(...) instead, which is several times quicker. That is the same model: tanh(x) is
    2 sigmoid(2x) - 1, the weights take up the factors, and softmax ignores the constant.
    """

    def __init__(self, query_dim: int, source_dim: int, dim: int, coverage: bool) -> None:
        super().__init__()
        self.query = Linear(query_dim, dim, bias=False)
        self.key = Linear(source_dim, dim)
        self.coverage = nn.Parameter(torch.zeros(dim)) if coverage else None
        self.v = nn.Parameter(torch.randn(dim) * 2 * dim**-0.5)

    def keys(self, states: Tensor) -> Tensor:
        """[B, S, source_dim] -> [B, 1, S, dim], once for all steps and hypotheses."""
        return self.key(states)[:, None]

    def forward(self, query: Tensor, keys: Tensor, coverage: Tensor) -> Tensor:
        """Scores [B, K, S] from a query [B, K, query_dim] and the attention paid so far [B, K, S]."""
        energy = keys + self.query(query).unsqueeze(2)
        if self.coverage is not None:
            energy = energy.addcmul_(lowered(coverage).unsqueeze(-1), lowered(self.coverage))
        return energy.sigmoid_() @ lowered(self.v)

    def attend(self, keys: Tensor, states: Tensor, query: Tensor, coverage: Tensor, bias: Tensor) -> Attended:
        scores = self(query, keys, coverage) + bias
        attention = scores.softmax(-1)
        return scores, attention, torch.bmm(lowered(attention), states), coverage + attention


class Bags:
    """The same attention as weighted sums of table rows, which `embedding_bag` forms several times faster than
    broadcasting and thin products do. A hypothesis finds its source's rows by number, so they are never copied.
    """

    def __init__(self, attention: AdditiveAttention, keys: Tensor, values: Tensor) -> None:
        self.v = attention.v.detach().to(keys)[None]
        self.w = None if attention.coverage is None else attention.coverage.detach().to(keys)[None]
        self.length, self.values = values.size(1), values.detach().flatten(0, 1)
        self._table = torch.cat([keys.detach().flatten(0, -2), *([] if self.w is None else [self.w])])
        self._fixed, self._count = len(self._table), 0  # The queries follow these rows.

    def aim(self, owners: Tensor) -> None:
        """Set each hypothesis's source [N]."""
        count, length, terms = len(owners), self.length, 2 if self.w is None else 3
        if count != self._count:
            if (lacking := self._fixed + count - len(self._table)) > 0:
                self._table = F.pad(self._table, (0, 0, 0, lacking))
            self._count, self._queries = count, self._table[self._fixed : self._fixed + count]
            numbers = torch.arange(count * length, device=owners.device)
            self._steps, self._starts, self._term_starts = numbers[:length], numbers[:count] * length, numbers * terms
            self._terms = numbers.new_full((count, length, terms), self._fixed - 1)  # key, query, coverage's weight
            self._terms[..., 1] = self._fixed + numbers[:count, None]
            self._weights = self._table.new_ones(count * length * terms)
            self._coverage = self._weights.view(count, length, terms)[..., -1]
        self._terms[..., 0] = places = torch.add(self._steps, owners[:, None], alpha=length)
        self._places = places.view(-1)

    def scores(self, queries: Tensor, coverage: Tensor) -> tuple[Tensor, Tensor]:
        """From projected queries [N, dim] and coverage [N, S], the scores [N, S] and the sigmoids [N * S, dim]."""
        self._queries.copy_(queries)
        if self.w is not None:
            self._coverage.copy_(coverage)
        energy = _sums(self._table, self._terms.view(-1), self._term_starts, self._weights).sigmoid_()
        return F.linear(self.v, energy).view_as(coverage), energy

    def mixed(self, weights: Tensor, rows: Tensor) -> Tensor:
        """For each hypothesis, the sum of its source's rows [B * S, dim] with these weights [N, S]."""
        return _sums(rows, self._places, self._starts, weights.to(rows.dtype).view(-1))


def _sums(table: Tensor, rows: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
    return torch.embedding_bag(table, rows, starts, False, 0, False, weights)[0]


class Attending:
    """`AdditiveAttention.attend` by bags for one pass with K = 1, with its gradients written out."""

    def __init__(self, attention: AdditiveAttention, keys: Tensor, states: Tensor) -> None:
        self.query, self.bags = attention.query, Bags(attention, keys, states.to(keys))
        self.bags.aim(torch.arange(len(states), device=states.device))
        self.grads = _Grads(self.bags)
        self.link = _SourceGrads.apply(keys, states, attention.v, attention.coverage, self.grads)

    def __call__(self, query: Tensor, coverage: Tensor, bias: Tensor) -> Attended:
        return _Step.apply(self.query(query), coverage, bias, self.link, self.grads)


class _Grads:
    """The steps' shares of the gradients of what they all read. Those of keys and w_c still lack the factor v."""

    def __init__(self, bags: Bags) -> None:
        self.bags, self.keys = bags, torch.empty(0)
        self.steps: list[list[Tensor]] = []  # attention, and the gradients of the context, v and w_c


class _SourceGrads(torch.autograd.Function):
    """Every `_Step` depends on this node's empty output, so autograd reaches it after them all."""

    @staticmethod
    def forward(ctx: Any, keys: Tensor, states: Tensor, v: Tensor, w: Tensor | None, grads: _Grads) -> Tensor:
        ctx.grads, ctx.shape = grads, keys.shape
        return keys.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor | None, ...]:
        grads, v = ctx.grads, ctx.grads.bags.v[0]
        attention, contexts, by_v, *by_w = (torch.stack(parts, 1) for parts in zip(*grads.steps, strict=True))
        grads.steps = []
        states = torch.bmm(attention.mT, contexts.to(attention))  # In float32 it needs no new kernel for each shape.
        w = by_w[0].sum((0, 1), dtype=torch.float32) * v if by_w else None
        return grads.keys.view(ctx.shape) * v, states, by_v.sum((0, 1), dtype=torch.float32), w, None


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, query: Tensor, coverage: Tensor, bias: Tensor, link: Tensor, grads: _Grads) -> Attended:
        bags, covered = grads.bags, coverage.squeeze(1)
        scores, energy = bags.scores(query.squeeze(1), covered)
        scores = scores.unsqueeze(1) + bias
        attention = scores.softmax(-1)
        ctx.grads = grads
        ctx.save_for_backward(energy, attention, covered)
        ctx.mark_non_differentiable(attention)
        return scores, attention, bags.mixed(attention, bags.values).unsqueeze(1), coverage + attention

    @staticmethod
    def backward(ctx: Any, scores: Tensor, _: Tensor, context: Tensor, coverage: Tensor) -> tuple[Tensor | None, ...]:
        """The arguments are the gradients of those outputs."""
        (energy, attention, covered), grads = ctx.saved_tensors, ctx.grads
        bags = grads.bags
        paid = coverage + torch.bmm(context, bags.values.view(len(context), bags.length, -1).mT)
        scores = torch._softmax_backward_data(paid, attention, -1, attention.dtype).add_(scores)
        weights = scores.to(energy.dtype).view_as(covered)
        slopes = torch.addcmul(energy, energy, energy, value=-1)
        step = [attention.squeeze(1), context.squeeze(1), bags.mixed(weights, energy)]
        if bags.w is not None:
            step.append(bags.mixed(weights * covered, slopes))
            coverage = coverage.addcmul(scores, F.linear(bags.v * bags.w, slopes).view_as(scores))
        column = weights.view(-1, 1)
        grads.keys = grads.keys.addcmul_(slopes, column) if grads.steps else slopes * column
        grads.steps.append(step)
        return bags.mixed(weights, slopes).mul_(bags.v).unsqueeze(1), coverage, scores, None, None
