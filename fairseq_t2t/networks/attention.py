"""Additive attention with coverage. Shapes: B sources of S tokens, K hypotheses for each."""

import torch
from torch import Tensor, nn

from fairseq_t2t.networks.fast import Linear, lowered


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
