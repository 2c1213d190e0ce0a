"""The copy head: one distribution over the extended vocabulary, for every architecture, in log space.

P(w) = p_gen P_vocab(w) + (1 - p_gen) * (attention on the source positions that hold w)
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import PAD
from fairseq_t2t.networks.fast import Linear, picked_log_softmax

NEVER = -1e9
"""The log of an impossible event. It is finite, since infinities make gradients NaN."""
_ROWS = 64  # The output layer takes a multiple of this many rows, since each new shape costs a new kernel.


@dataclass(frozen=True)
class Decoded:
    """What a decoder yields for T steps of K hypotheses for B sources of S tokens."""

    hidden: Tensor  # [T, B, K, dim]
    attention: Tensor  # [T, B, K, S] log-probabilities, float32
    gate: Tensor  # [T, B, K] the logit of p_gen, float32


class OutputLayer(Linear):
    """Logits for the words that can be generated. Like an embedding, it knows what its rows stand for."""

    def __init__(self, dim: int, rows: Sequence[str]) -> None:
        super().__init__(dim, len(rows))
        self.rows = rows


class CopyHead(nn.Module):
    def __init__(self, dim: int, outputs: Sequence[str]) -> None:
        super().__init__()
        self.output = OutputLayer(dim, outputs)
        self.outputs = len(outputs)

    def gold_log_probs(self, decoded: Decoded, copy_ids: Tensor, gold: Tensor, copy_from: Tensor) -> Tensor:
        """Log P(gold word) [T, B, K], without the extended matrix. A word may be tied to a source position."""
        free = copy_from < 0
        generated = self._generated(decoded.hidden, gold, free & (gold < self.outputs) & (gold != PAD))
        positions = torch.arange(copy_ids.size(1), device=gold.device)
        holds_gold = (copy_ids[:, None] == gold[..., None]) & (free[..., None] | (positions == copy_from[..., None]))
        copied = decoded.attention.where(holds_gold, NEVER).logsumexp(-1)
        # In log space, since a saturated gate underflows to zero.
        return torch.logaddexp(F.logsigmoid(decoded.gate) + generated, F.logsigmoid(-decoded.gate) + copied)

    def _generated(self, hidden: Tensor, gold: Tensor, wanted: Tensor) -> Tensor:
        """Log P_vocab(gold word) where it is wanted. The output layer skips padding and words that must be copied."""
        count = math.ceil(max(1, int(wanted.sum())) / _ROWS) * _ROWS
        rows = wanted.flatten().byte().argsort(descending=True, stable=True)[:count]
        logits = self.output(hidden.flatten(0, -2).index_select(0, rows))
        picked = picked_log_softmax(logits, gold.flatten()[rows].clamp(max=self.outputs - 1))
        return picked.new_zeros(gold.numel()).index_copy(0, rows, picked).view(gold.shape).where(wanted, NEVER)

    def log_probs(self, decoded: Decoded, copy_ids: Tensor, width: int) -> Tensor:
        """The last step's distribution [B, K, width], where `width` is at least `outputs + S`."""
        gate, attention = decoded.gate[-1].unsqueeze(-1), decoded.attention[-1].exp()
        ids = copy_ids.unsqueeze(1).expand_as(attention)
        return self.mixture(self.output(decoded.hidden[-1]), attention, gate, ids, width)

    def mixture(self, logits: Tensor, attention: Tensor, gate: Tensor, ids: Tensor, width: int) -> Tensor:
        """Log P [..., width], from the probabilities and ids of the source's words [..., S] and the gate [..., 1]."""
        table = attention.new_empty(*ids.shape[:-1], width)
        # The table first serves to add up the attention on each repeated word.
        copied = table.scatter_(-1, ids, 0.0).scatter_add_(-1, ids, attention).gather(-1, ids).log_()
        words, extension = table.split_with_sizes([self.outputs, width - self.outputs], -1)
        words.copy_(logits)
        extension.fill_(-math.inf)
        torch.log_softmax(table, -1, out=table)
        # (1 - p_gen) / p_gen = exp(-gate)
        return table.scatter_(-1, ids, torch.logaddexp(table.gather(-1, ids), copied.sub_(gate))).add_(
            F.logsigmoid(gate)
        )
