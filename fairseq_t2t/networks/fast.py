"""The fast path: ordinary-looking layers that save work inside `with FastPath(...)`.

There, a `Linear` casts and packs its weight once however often it is called, and forms the weight's gradient in one
product over all calls. Outside it, the layer is torch's own. Any other module runs under autocast, as usual.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Without AVX-512, oneDNN's packed products are no faster than torch's own.
_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_active: ContextVar["FastPath | None"] = ContextVar("fast_path", default=None)

_packed_linear: Any = torch.ops.mkldnn._linear_pointwise.default if _ONEDNN else None
Value = TypeVar("Value")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Bfloat16 where the hardware multiplies it natively. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = _ONEDNN and torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class FastPath:
    """Prepared weights, good until the weights change. With gradients on, it serves one forward pass."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        self.prepared: dict[nn.Module, _Prepared] = {}
        self.remembered: dict[nn.Module, Any] = {}

    def prepare(self, layer: nn.Linear) -> "_Prepared":
        self.prepared[layer] = _Prepared(layer, self.dtype)
        return self.prepared[layer]

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _active.set(self)
        try:
            with torch.autocast(self.device.type, self.dtype, enabled=self.dtype in (torch.bfloat16, torch.float16)):
                yield
        finally:
            _active.reset(token)


def lowered(tensor: Tensor) -> Tensor:
    """The tensor in the precision that products are computed in."""
    path = _active.get()
    return tensor if path is None or tensor.dtype == path.dtype else tensor.to(path.dtype)


def rounded(count: int, least: int, sizes: int = 8) -> int:
    """Up to one of so many sizes in each doubling, `least` or more apart: oneDNN is slow to make a kernel for each."""
    step = max(least, (1 << count.bit_length()) // (2 * sizes))
    return -(-count // step) * step


def filled(numbers: Tensor, sizes: int = 4) -> Tensor:
    """With zeros after the numbers, up to a rounded size."""
    spare = rounded(len(numbers), 8, sizes) - len(numbers)
    return torch.constant_pad_nd(numbers, (0, spare)) if spare and len(numbers) > 2 else numbers


def remembered(owner: nn.Module, compute: Callable[[], Value]) -> Value | None:
    """Something derived from the weights, computed once. None where the weights may be about to change."""
    path = _active.get()
    if path is None or torch.is_grad_enabled():
        return None
    if owner not in path.remembered:
        path.remembered[owner] = compute()
    return path.remembered[owner]


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        path = _active.get()
        if path is None:
            return super().forward(x)
        prepared = path.prepared.get(self) or path.prepare(self)
        if x.dtype != path.dtype:
            x = x.to(path.dtype)
        return prepared.product(x) if prepared.link is None else _Product.apply(x, prepared.link, prepared.product)

    def prepared(self) -> Callable[[Tensor], Tensor]:
        """The bare product, for lowered inputs and no gradients."""
        path = _active.get()
        return self if path is None else (path.prepared.get(self) or path.prepare(self)).product


def together(x: Tensor, first: Linear, second: Linear) -> tuple[Tensor, ...]:
    """Both layers' outputs for one input. Generation gets them from one product, since each has a fixed cost."""

    def joined() -> Multiplier:
        weight, bias = (
            lowered(torch.cat([getattr(first, name), getattr(second, name)])) for name in ("weight", "bias")
        )
        return Multiplier(weight, bias)

    product = remembered(second, joined)
    if product is None:
        return first(x), second(x)
    return tuple(product(lowered(x)).split_with_sizes([first.out_features, second.out_features], -1))


class Multiplier:
    """A weight ready to multiply by, and the calls whose share of its gradient is still to be formed."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias = weight, bias
        self.onednn = _ONEDNN and weight.is_cpu and weight.dtype in (torch.float32, fastest_dtype(weight.device))
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, 64) if self.onednn else None
        self.transposed: Multiplier | None = None
        self.inputs: list[Tensor] = []
        self.grads: list[Tensor] = []

    def __call__(self, x: Tensor) -> Tensor:
        if self.onednn:
            return _packed_linear(x, self.packed, self.bias, "none", [], "")
        return F.linear(x, self.weight, self.bias)

    def input_grad(self, grad: Tensor) -> Tensor:
        if len(self.weight) == 1:
            return grad * self.weight[0]
        if not self.onednn or grad.dtype != torch.float32:  # Only float32 gains enough to pay for transposing.
            return (grad.flatten(0, -2) @ self.weight).view(*grad.shape[:-1], -1)
        self.transposed = self.transposed or Multiplier(self.weight.t().contiguous(), None)
        return self.transposed(grad)

    def parameter_grads(self) -> tuple[Tensor, Tensor | None]:
        x, grad = _rows(self.inputs), _rows(self.grads)
        self.inputs, self.grads = [], []
        bias_grad = None if self.bias is None else grad.sum(0)
        if self.onednn and grad.dtype == torch.float32:  # torch's own float32 product has half the rate on AMD.
            return _packed_linear(grad.t().contiguous(), x.t(), None, "none", [], ""), bias_grad
        return grad.t() @ x, bias_grad


class _Prepared:
    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        bias = None if layer.bias is None else layer.bias.detach().to(dtype)
        self.product = Multiplier(layer.weight.detach().to(dtype), bias)
        learning = torch.is_grad_enabled()
        self.link = _ParameterGrads.apply(layer.weight, layer.bias, self.product) if learning else None


class _ParameterGrads(torch.autograd.Function):
    """Every `_Product` of a layer depends on this node's empty output, so autograd reaches it after them all."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, product: Multiplier) -> Tensor:
        ctx.product = product
        ctx.set_materialize_grads(False)
        return weight.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, Tensor | None, None]:
        weight_grad, bias_grad = ctx.product.parameter_grads()
        return weight_grad, bias_grad, None


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, link: Tensor, product: Multiplier) -> Tensor:
        if ctx.needs_input_grad[1]:  # A frozen layer keeps nothing.
            ctx.save_for_backward(x)
        ctx.product = product
        return product(x).detach()  # Not a view, so that callers may change it in place.

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, None, None]:
        if ctx.needs_input_grad[1]:
            ctx.product.inputs.append(ctx.saved_tensors[0])
            ctx.product.grads.append(grad)
        return ctx.product.input_grad(grad) if ctx.needs_input_grad[0] else None, None, None


def _rows(tensors: list[Tensor]) -> Tensor:
    flat = [tensor.flatten(0, -2) for tensor in tensors]
    return flat[0] if len(flat) == 1 else torch.cat(flat)


class Dropout(nn.Dropout):
    """Dropout that cuts four draws from each random number. On a CPU, torch's own costs as much as a layer."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p):
            return x
        if not x.is_cpu:
            return super().forward(x)
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 4 + 1)  # four times torch's rate
        keep = torch.from_numpy(bits.view(np.int16)[: x.numel()]).ge_(round(self.p * 2**16) - 2**15).view(x.shape)
        scale = x.new_full((), 1 / (1 - self.p))
        if x.element_size() == 2:  # One or zero times the scale's bits needs no conversion.
            return x * keep.mul_(scale.view(torch.int16)).view(x.dtype)
        return x * keep.to(x.dtype).mul_(scale)


class _PickedLogSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, picks: Tensor) -> Tensor:
        log_probs = logits.log_softmax(-1)
        ctx.save_for_backward(log_probs, picks)
        return log_probs.gather(-1, picks).float()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        log_probs, picks = ctx.saved_tensors
        picked = -grad * log_probs.gather(-1, picks).float().expm1()
        rows = torch.arange(len(picks), device=picks.device)[:, None]  # `scatter_` would copy a bfloat16 matrix.
        return log_probs.exp_().mul_(-grad.to(log_probs)).index_put_((rows, picks), picked.to(log_probs)), None


def picked_log_softmax(logits: Tensor, picks: Tensor) -> Tensor:
    """`log_softmax(logits)` [N, V] at `picks` [N], in float32. Training makes no float32 matrix of that size."""
    if logits.requires_grad:
        return _PickedLogSoftmax.apply(logits, picks[:, None])[:, 0]
    return logits.log_softmax(-1, dtype=torch.float32).gather(-1, picks[:, None])[:, 0]
