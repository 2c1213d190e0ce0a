"""The bidirectional recurrent encoders. Shapes: B sources of S tokens."""

import torch
from torch import Tensor, nn

from fairseq_t2t.networks.cells import GRUCell
from fairseq_t2t.networks.fast import Dropout, lowered, remembered


class LSTMLayer(nn.LSTM):
    """torch's own, which runs as one oneDNN or cuDNN kernel."""

    def forward(self, rows: Tensor, where: Tensor) -> Tensor:  # type: ignore[override]
        x = torch.embedding(rows, where)
        weights = remembered(self, lambda: [lowered(weight) for weight in self.parameters()]) if x.is_cpu else None
        if weights is None:
            return super().forward(x)[0]
        start = x.new_zeros(1, x.size(1), self.hidden_size)
        return torch.lstm(x, (start, start), weights, True, 1, 0.0, False, False, False)[0]


class GRULayer(GRUCell):
    """oneDNN has no kernel for torch's GRU. In a loop of our own, each distinct input is projected once."""

    def forward(self, rows: Tensor, where: Tensor) -> Tensor:  # type: ignore[override]
        projected = torch.embedding(self.from_input(rows), where)
        states = [projected.new_zeros(where.size(1), self.from_hidden.in_features)]
        for x in projected.unbind():
            states.append(self.step(x, states[-1]))
        return torch.stack(states[1:])


class RecurrentEncoder(nn.Module):
    """h_i = [forward state; backward state], at any depth.

    Each direction is a one-way layer over right-padded input, the backward one with every row reversed. Padding then
    never reaches a real token, and no sequence needs packing, which oneDNN does not take. A layer maps distinct input
    rows [N, input_dim], and which of them stands at each place [S, B], to states [S, B, hidden].
    """

    def __init__(self, layer: type[nn.Module], input_dim: int, hidden: int, depth: int, dropout: float) -> None:
        super().__init__()
        sizes = [input_dim] + [2 * hidden] * (depth - 1)
        self.forwards = nn.ModuleList(layer(size, hidden) for size in sizes)
        self.backwards = nn.ModuleList(layer(size, hidden) for size in sizes)
        self.dropout = Dropout(dropout)
        self.dim, self.takes_distinct = 2 * hidden, layer is GRULayer

    def forward(self, embedded: Tensor, lengths: Tensor, where: Tensor | None = None) -> Tensor:
        """States [B, S, dim], for embeddings [B, S, input_dim] or for the pair that `SourceEmbedder.distinct` gives."""
        steps = torch.arange((embedded if where is None else where).size(1), device=lengths.device)[:, None]
        mirror = torch.where(steps < lengths, lengths - 1 - steps, steps)
        places = torch.arange(mirror.numel(), device=lengths.device).view(mirror.shape)
        rows, where = (embedded.transpose(0, 1).flatten(0, 1), places) if where is None else (embedded, where.t())
        for forward, backward in zip(self.forwards, self.backwards, strict=True):
            rows = self.dropout(rows)
            reverse = torch.embedding(backward(rows, where.gather(0, mirror)).flatten(0, 1), places.gather(0, mirror))
            rows, where = lowered(torch.cat([forward(rows, where), reverse], -1)).flatten(0, 1), places
        return torch.embedding(rows, places.t())
