"""The layers of T5 (Raffel et al. 2020) and BART (Lewis et al. 2020), over packed tokens [N, dim]."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_t2t.networks.backbone.design import Design
from fairseq_t2t.networks.fast import Linear, Multiplier, lowered, remembered

Attend = Callable[[Tensor], Tensor]
"""From a block's projections to its mixed values [N, heads * head_dim]."""


class Dense(Linear):
    """With a rank, the weight is `weight + lora_b @ lora_a` (LoRA; Hu et al. 2022)."""

    def __init__(self, inputs: int, outputs: int, bias: bool, rank: int) -> None:
        super().__init__(inputs, outputs, bias)
        self.rank = rank
        if rank:
            self.lora_a = nn.Parameter(torch.empty(rank, inputs).uniform_(-(inputs**-0.5), inputs**-0.5))
            self.lora_b = nn.Parameter(torch.zeros(outputs, rank))

    def reset_parameters(self) -> None:
        """They come from a file."""

    def forward(self, x: Tensor) -> Tensor:
        if product := remembered(self, self._merged):
            return product(x)
        # Only float32 gains enough from packing a weight to pay for it at each update.
        y = super().forward(x) if x.dtype == torch.float32 else F.linear(x, lowered(self.weight), self._bias())
        return y.addmm_(F.linear(x, lowered(self.lora_a)), lowered(self.lora_b).t()) if self.rank else y

    def _bias(self) -> Tensor | None:
        return None if self.bias is None else lowered(self.bias)

    def _merged(self) -> Multiplier:
        weight = lowered(self.weight.detach())
        if self.rank:
            weight = torch.addmm(weight, lowered(self.lora_b), lowered(self.lora_a))
        product = Multiplier(weight, self._bias())
        product.weight = weight if product.packed is None else product.packed  # No gradient will need the plain one.
        return product


class Norm(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(design.dim))
        self.bias = None if design.is_t5 else nn.Parameter(torch.empty(design.dim))

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = lowered(self.weight), self.bias
        if bias is not None:
            return F.layer_norm(x, weight.shape, weight, lowered(bias))
        # On a CPU `rms_norm` is six kernels. Weight normalisation is one, and the same but for an epsilon of 1e-6.
        return torch._weight_norm(x, _root_of_dim(*x.shape, x.dtype, x.device), 0) * weight


@lru_cache(16)
@torch.inference_mode(False)
def _root_of_dim(rows: int, dim: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    return torch.full((rows, 1), dim**0.5, dtype=dtype, device=device)


def kept(like: Tensor, rate: float) -> Tensor:
    """A dropout mask, cut from a long one at a random place. Drawing it afresh would cost a fifth of training."""
    size = like.numel()
    masks = _masks(max(1 << 22, 2 << size.bit_length()), rate, like.dtype, like.device)
    start = int(torch.randint(len(masks) - size, ()))
    return masks[start : start + size].view(like.shape)


@lru_cache(4)
def _masks(size: int, rate: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return (draws >= rate).to(device, dtype).div_(1 - rate)


class _Dropping(nn.Module):
    def __init__(self, design: Design, dropout: float) -> None:
        super().__init__()
        self.design, self.dropout, self.norm = design, dropout, Norm(design)

    def dropped(self, x: Tensor) -> Tensor:
        return x * kept(x, self.dropout) if self.training and self.dropout else x

    def before(self, x: Tensor) -> Tensor:
        return self.norm.forward(x) if self.design.is_t5 else x

    def after(self, x: Tensor, change: Tensor) -> Tensor:
        x = self.dropped(change).add_(x)
        return x if self.design.is_t5 else self.norm.forward(x)


class SelfAttention(_Dropping):
    def __init__(self, design: Design, dropout: float, rank: int) -> None:
        super().__init__(design, dropout)
        inner, bias = design.heads * design.head_dim, not design.is_t5
        self.qkv, self.out = Dense(design.dim, 3 * inner, bias, rank), Dense(inner, design.dim, bias, rank)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.after(x, self.out.forward(attend(self.qkv.forward(self.before(x)))))


class SourceAttention(_Dropping):
    def __init__(self, design: Design, dropout: float, rank: int) -> None:
        super().__init__(design, dropout)
        inner, bias = design.heads * design.head_dim, not design.is_t5
        self.q, self.kv = (Dense(design.dim, parts * inner, bias, rank) for parts in (1, 2))
        self.out = Dense(inner, design.dim, bias, rank)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.after(x, self.out.forward(attend(self.q.forward(self.before(x)))))


def _gelu_new(x: Tensor) -> Tensor:
    """It approximates GELU more finely than bfloat16 can tell, and GELU itself is five times as quick."""
    return F.gelu(x, approximate="tanh" if x.dtype == torch.float32 else "none")


_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu_new": _gelu_new,
}


class FeedForward(_Dropping):
    def __init__(self, design: Design, dropout: float, rank: int) -> None:
        super().__init__(design, dropout)
        for name in ("gate", "gated") if design.gated else ("up",):
            self.add_module(name, Dense(design.dim, design.ffn_dim, not design.is_t5, rank))
        self.down = Dense(design.ffn_dim, design.dim, not design.is_t5, rank)

    def forward(self, x: Tensor) -> Tensor:
        normed, activation = self.before(x), _ACTIVATIONS[self.design.activation]
        if self.design.gated:
            hidden = activation(self.gate.forward(normed)) * self.gated.forward(normed)  # type: ignore[union-attr]
        else:
            hidden = activation(self.up.forward(normed))  # type: ignore[union-attr]
        return self.after(x, self.down.forward(self.dropped(hidden)))


class Layer(nn.Module):
    def __init__(self, design: Design, decodes: bool, dropout: float, rank: int) -> None:
        super().__init__()
        self.own, self.feed = SelfAttention(design, dropout, rank), FeedForward(design, dropout, rank)
        if decodes:
            self.source = SourceAttention(design, dropout, rank)


class Stack(_Dropping):
    """An encoder or a decoder. Its callers say what each attention sees."""

    def __init__(self, design: Design, decodes: bool, dropout: float, rank: int) -> None:
        super().__init__(design, dropout)
        self.decodes = decodes
        self.positions = nn.Parameter(torch.empty(design.positions, design.heads if design.is_t5 else design.dim))
        self.layers: Sequence[Layer] = nn.ModuleList(  # type: ignore[assignment]
            Layer(design, decodes, dropout, rank) for _ in range(design.layers)
        )

    def forward(self, words: Tensor, places: Tensor, own: Sequence[Attend], source: Sequence[Attend] = ()) -> Tensor:
        design = self.design
        if design.is_t5:
            x = self.dropped(lowered(words))
        else:
            positions = F.embedding((places + 2).clamp_(max=design.positions - 1), self.positions)
            x = self.dropped(self.norm(lowered(torch.add(positions, words, alpha=design.scale))))
        for i, layer in enumerate(self.layers):
            x = layer.own.forward(x, own[i])
            if source:
                x = layer.source.forward(x, source[i])
            x = layer.feed.forward(x)
        return self.dropped(self.norm(x)) * design.scale if design.is_t5 else x

    def attention(self, queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
        """Weights [B * H, T, S], from queries [B * H, T, D] and keys [B * H, S, D]."""
        scale = 1.0 if self.design.is_t5 else self.design.head_dim**-0.5
        return self.dropped(torch.add(bias, torch.bmm(queries, keys.mT), alpha=scale).softmax(-1))

    def position_bias(self, distances: Tensor) -> Tensor:
        """[H, *distances.shape], for keys that lie so many places after their queries. BART's is zero."""
        design = self.design
        if not design.is_t5:
            return lowered(self.positions.new_zeros(())).expand(design.heads, *distances.shape)
        buckets, far = design.positions // (1 if self.decodes else 2), distances.abs()
        exact = buckets // 2  # Beyond it, buckets widen logarithmically.
        wide = (far.clamp(min=1) / exact).log() / math.log(design.farthest / exact) * (buckets - exact)
        found = far.where(far < exact, (exact + wide.long()).clamp_(max=buckets - 1))
        found = found if self.decodes else found + buckets * (distances > 0)
        return lowered(F.embedding(found, self.positions)).movedim(-1, 0)


def hiding(seen: Tensor, like: Tensor) -> Tensor:
    """What to add to attention's scores."""
    return like.new_zeros(seen.shape).masked_fill_(~seen, -torch.inf)
