"""One step of a recurrent layer.

A cell maps an input and its state, a tuple that starts with the output, to its next state. `drive` is a share of the
input's projection that was computed ahead of the time loop.
"""

from typing import Any

import torch
from torch import Tensor, nn

from fairseq_t2t.networks.fast import Linear

CellState = tuple[Tensor, ...]

_sigmoid_grad, _tanh_grad = torch.ops.aten.sigmoid_backward.grad_input, torch.ops.aten.tanh_backward.grad_input
_HALF = torch.tensor(0.5)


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
        gates = self.gates(torch.cat([x, state[0]], -1))
        return _LSTMStep.apply(gates, drive, state[1])

    def weights(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The weight and bias for the input, and those for the last output."""
        weight, bias, hidden = self.gates.weight, self.gates.bias, self.drive_dim // 4
        return weight[:, :-hidden], bias, weight[:, -hidden:], torch.zeros_like(bias)

    @staticmethod
    def stepped(from_input: Tensor, from_hidden: Tensor, last: Tensor) -> CellState:
        """The next state, without gradients, from those two products and the last part of the state."""
        return _lstm(from_input.add_(from_hidden), last)[:2]


def _lstm(gates: Tensor, before: Tensor) -> tuple[Tensor, ...]:
    """The candidate is tanh(z / 2) = 2 sigmoid(z) - 1, so that one sigmoid serves all four parts."""
    write, keep, show, candidate = gates.sigmoid_().chunk(4, -1)
    candidate = candidate - _HALF
    cell = (keep * before).addcmul_(write, candidate, value=2)
    squashed = cell.tanh()
    return show * squashed, cell, squashed, candidate


class _LSTMStep(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gates: Tensor, drive: Tensor | None, before: Tensor) -> CellState:
        gates = gates.clone() if drive is None else gates + drive
        hidden, cell, *kept = _lstm(gates, before)
        ctx.save_for_backward(gates, before, *kept)
        return hidden, cell

    @staticmethod
    def backward(ctx: Any, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        """The arguments are the gradients of those outputs."""
        gates, before, squashed, candidate = ctx.saved_tensors
        (write, keep, show, _), grads = gates.chunk(4, -1), torch.empty_like(gates)
        shown = hidden * show
        cell = _tanh_grad(shown, squashed, grad_input=shown).add_(cell)
        twice = cell + cell
        factors = (twice, candidate), (cell, before), (hidden, squashed), (twice, write)
        for part, pair in zip(grads.chunk(4, -1), factors, strict=True):
            torch.mul(*pair, out=part)
        _sigmoid_grad(grads, gates, grad_input=grads)
        return grads, grads if ctx.needs_input_grad[1] else None, cell.mul_(keep)


class GRUCell(Cell):
    state_parts = 1

    def __init__(self, input_dim: int, hidden: int) -> None:
        super().__init__()
        self.drive_dim = 3 * hidden
        self.from_input = Linear(input_dim, 3 * hidden)
        self.from_hidden = Linear(hidden, 3 * hidden)

    def forward(self, x: Tensor, state: CellState, drive: Tensor | None = None) -> CellState:
        x = self.from_input(x)
        return (self.step(x if drive is None else x.add_(drive), state[0]),)

    def step(self, projected: Tensor, hidden: Tensor) -> Tensor:
        return _GRUStep.apply(projected, self.from_hidden(hidden), hidden)

    def weights(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return self.from_input.weight, self.from_input.bias, self.from_hidden.weight, self.from_hidden.bias

    @staticmethod
    def stepped(from_input: Tensor, from_hidden: Tensor, last: Tensor) -> CellState:
        return _gru(from_input, from_hidden, last)[:1]


def _gru(from_input: Tensor, from_hidden: Tensor, before: Tensor) -> tuple[Tensor, ...]:
    sizes = [2 * before.size(-1), before.size(-1)]
    input_gates, input_candidate = from_input.split_with_sizes(sizes, -1)
    hidden_gates, hidden_candidate = from_hidden.split_with_sizes(sizes, -1)
    gates = (input_gates + hidden_gates).sigmoid_()
    reset, keep = gates.chunk(2, -1)
    candidate = torch.addcmul(input_candidate, reset, hidden_candidate).tanh_()
    return torch.lerp(candidate, before, keep), gates, candidate, hidden_candidate


class _GRUStep(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, from_input: Tensor, from_hidden: Tensor, before: Tensor) -> Tensor:
        hidden, *kept = _gru(from_input, from_hidden, before)
        ctx.save_for_backward(before, *kept)
        return hidden

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        before, gates, candidate, hidden_candidate = ctx.saved_tensors
        (reset, keep), size = gates.chunk(2, -1), grad.size(-1)
        kept, grads = grad * keep, grad.new_empty(*grad.shape[:-1], 3 * size)
        by_reset, by_keep, by_candidate = grads.chunk(3, -1)
        _tanh_grad(grad - kept, candidate, grad_input=by_candidate)
        torch.mul(by_candidate, hidden_candidate, out=by_reset)
        torch.mul(grad, before - candidate, out=by_keep)
        by_gates = grads[..., :-size]
        _sigmoid_grad(by_gates, gates, grad_input=by_gates)
        hidden_grads = grads.clone()
        hidden_grads[..., -size:].mul_(reset)
        return grads, hidden_grads, kept
