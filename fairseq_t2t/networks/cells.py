"""One step of a recurrent layer.

A cell maps an input and its state, a tuple that starts with the output, to its next state. `drive` is a share of the
input's projection that was computed ahead of the time loop.
"""

import torch
from torch import Tensor, nn

from fairseq_t2t.networks.fast import Linear

CellState = tuple[Tensor, ...]


class Cell(nn.Module):
    state_parts: int
    drive_dim: int


class LSTMCell(Cell):
    state_parts = 2

    def __init__(self, input_dim: int, hidden: int) -> None:
        super().__init__()
        self.drive_dim = 4 * hidden
        self.gates = Linear(input_dim + hidden, 4 * hidden)
        with torch.no_grad():
            self.gates.bias[hidden : 2 * hidden] = 1  # Start by remembering.

    def forward(self, x: Tensor, state: CellState, drive: Tensor | None = None) -> CellState:
        hidden, cell = state
        gates = self.gates(torch.cat([x, hidden], -1))
        # The candidate is tanh(z / 2) = 2 sigmoid(z) - 1, so that one sigmoid serves all four parts.
        write, keep, show, candidate = (gates if drive is None else gates.add_(drive)).sigmoid_().chunk(4, -1)
        cell = torch.addcmul(keep * cell, write, candidate - 0.5, value=2)
        return show * cell.tanh(), cell


class GRUCell(Cell):
    state_parts = 1

    def __init__(self, input_dim: int, hidden: int) -> None:
        super().__init__()
        self.drive_dim = 3 * hidden
        self.from_input = Linear(input_dim, 3 * hidden)
        self.from_hidden = Linear(hidden, 3 * hidden)

    def forward(self, x: Tensor, state: CellState, drive: Tensor | None = None) -> CellState:
        x = self.from_input(x)
        return (self.step(x if drive is None else x + drive, state[0]),)

    def step(self, projected: Tensor, hidden: Tensor) -> Tensor:
        sizes = [2 * hidden.size(-1), hidden.size(-1)]
        input_gates, input_candidate = projected.split_with_sizes(sizes, -1)
        hidden_gates, hidden_candidate = self.from_hidden(hidden).split_with_sizes(sizes, -1)
        reset, keep = (input_gates + hidden_gates).sigmoid_().chunk(2, -1)
        return torch.lerp(torch.addcmul(input_candidate, reset, hidden_candidate).tanh_(), hidden, keep)
