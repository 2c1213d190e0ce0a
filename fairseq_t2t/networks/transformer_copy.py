"""`transformer_copy`: pre-norm transformer layers between our embedder and our copy head.

Shapes: T steps, B sources of S tokens, K hypotheses for each, H heads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import PAD, Vocabulary
from fairseq_t2t.codecs.words import WordSource
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.copy_model import CopyArchitecture, CopyOptions
from fairseq_t2t.networks.copying import CopyNetwork, Decoder, Memory, State
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.fast import Dropout, Linear, lowered
from fairseq_t2t.networks.head import Decoded
from fairseq_t2t.networks.pointer import Pointer
from fairseq_t2t.options import option, same_option
from fairseq_t2t.tasks.examples import Feature

_SPARE_STEPS = 5


@dataclass
class TransformerOptions(CopyOptions):
    dropout: float = same_option(CopyOptions, "dropout", 0.1)
    model_dim: int = option(128, "the size of every layer's input and output", least=2)
    ffn_dim: int = option(512, "the size inside each feed-forward block", least=1)
    attention_heads: int = option(4, "number of attention heads", least=1)
    encoder_layers: int = option(2, "number of encoder layers", least=1)
    decoder_layers: int = option(2, "number of decoder layers", least=1)


class _Attention(nn.Module):
    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.k_proj, self.v_proj, self.q_proj, self.out_proj = (Linear(dim, dim) for _ in range(4))
        for layer in (self.k_proj, self.v_proj, self.q_proj):
            nn.init.xavier_uniform_(layer.weight, gain=0.5**0.5)
        nn.init.xavier_uniform_(self.out_proj.weight)
        nn.init.zeros_(self.out_proj.bias)

    def keys_and_values(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self._by_head(self.k_proj(x)), self._by_head(self.v_proj(x))

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, seen: Tensor | None) -> Tensor:
        """Rows of queries [N, length, dim] over keys and values [N, H, keys, dim / H]."""
        mixed = F.scaled_dot_product_attention(self._by_head(self.q_proj(x)), keys, values, seen)
        return self.out_proj(mixed.transpose(1, 2).flatten(2))

    def _by_head(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)


class _Layer(nn.Module):
    """Its parts have the names of fairseq's layer, under which checkpoints hold them."""

    def __init__(self, cfg: TransformerOptions, reads_source: bool) -> None:
        super().__init__()
        dim = cfg.model_dim
        self.self_attn, self.self_attn_layer_norm = _Attention(dim, cfg.attention_heads), nn.LayerNorm(dim)
        if reads_source:
            self.encoder_attn, self.encoder_attn_layer_norm = _Attention(dim, cfg.attention_heads), nn.LayerNorm(dim)
        self.fc1, self.fc2 = Linear(dim, cfg.ffn_dim), Linear(cfg.ffn_dim, dim)
        self.final_layer_norm, self.dropout = nn.LayerNorm(dim), Dropout(cfg.dropout)

    def forward(
        self, x: Tensor, seen: Tensor | None, past: Sequence[Tensor] = (), done: int = 0, source: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """The output for x [B * K, T, dim], and the keys and values so far. `source` has its own, and its mask."""
        normed = _normed(self.self_attn_layer_norm, x)
        kept: Sequence[Tensor] = self.self_attn.keys_and_values(normed)
        if past:
            kept = [_appended(buffer, done, new) for buffer, new in zip(past, kept, strict=True)]
        x = x + self.dropout(self.self_attn(normed, *(own[:, :, : done + x.size(1)] for own in kept), seen))
        if source:  # A source's hypotheses are one row of queries, so they share its keys.
            queries = _normed(self.encoder_attn_layer_norm, x).reshape(len(source[0]), -1, x.size(-1))
            x = x + self.dropout(self.encoder_attn(queries, *source).view(x.shape))
        return x + self.dropout(self.fc2(self.fc1(_normed(self.final_layer_norm, x)).relu_())), kept


def _appended(buffer: Tensor, done: int, new: Tensor) -> Tensor:
    """It grows a few steps at a time, since memory of a new size is slow to get."""
    if (end := done + new.size(2)) > buffer.size(2):
        buffer = F.pad(buffer, (0, 0, 0, end + _SPARE_STEPS - buffer.size(2)))
    buffer[:, :, done:end] = new
    return buffer


def _normed(norm: nn.LayerNorm, x: Tensor) -> Tensor:
    return lowered(norm(x.to(norm.weight.dtype)))


def _positions(steps: Tensor, dim: int) -> Tensor:
    """Sinusoids [..., dim], which need no limit on length."""
    angles = steps.unsqueeze(-1) * 10_000 ** -torch.linspace(0, 1, dim // 2, device=steps.device)
    return torch.cat([angles.sin(), angles.cos()], -1)


class TransformerEncoder(nn.Module):
    def __init__(self, cfg: TransformerOptions, input_dim: int) -> None:
        super().__init__()
        self.dim = cfg.model_dim
        self.input, self.dropout = Linear(input_dim, self.dim), Dropout(cfg.dropout)
        self.layers = nn.ModuleList(_Layer(cfg, reads_source=False) for _ in range(cfg.encoder_layers))
        self.norm = nn.LayerNorm(self.dim)

    def forward(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(embedded.size(1), device=lengths.device)
        x = self.dropout(4 * self.input(embedded) + _positions(steps, self.dim))
        for layer in self.layers:
            x, _ = layer(x, steps < lengths[:, None, None, None])
        return _normed(self.norm, x)


class TransformerDecoder(Decoder):
    """Its state is each layer's keys and values for the words so far, so a step computes one position."""

    def __init__(self, cfg: TransformerOptions, words: Embedding) -> None:
        super().__init__()
        self.words, self.dim = words, cfg.model_dim
        self.input, self.dropout = Linear(words.embedding_dim, self.dim), Dropout(cfg.dropout)
        self.layers = nn.ModuleList(_Layer(cfg, reads_source=True) for _ in range(cfg.decoder_layers))
        self.norm, self.pointer = nn.LayerNorm(self.dim), Pointer(self.dim, self.dim)

    def start(self, states: Tensor, source: WordSource) -> tuple[Memory, State]:
        memory = self.pointer.start(states, source) | {"real": source["src_tokens"][:, None, None] != PAD}
        for i, layer in enumerate(self.layers):
            memory[f"key{i}"], memory[f"value{i}"] = cast(_Layer, layer).encoder_attn.keys_and_values(states)
        return memory, {}

    def forward(self, words: Tensor, matches: Tensor, memory: Memory, state: State) -> tuple[Decoded, State]:
        done = state["done"].size(2) if state else 0
        steps = torch.arange(done + len(words), device=words.device)
        x = self.dropout(4 * self.input(self.words(words.flatten(1).t())) + _positions(steps[done:], self.dim))
        seen = steps <= steps[done:, None] if len(words) > 1 else None
        following = {"done": words.new_empty(*words.shape[1:], len(steps), 0)}  # Its size counts the steps.
        for i, layer in enumerate(self.layers):
            names = f"key{i}", f"value{i}"
            past = [state[name].flatten(0, 1) for name in names if state]
            x, kept = layer(x, seen, past, done, [*(memory[name] for name in names), memory["real"]])
            following |= {name: tensor.unflatten(0, words.shape[1:]) for name, tensor in zip(names, kept, strict=True)}
        hidden = _normed(self.norm, x).transpose(0, 1).unflatten(1, words.shape[1:])
        return self.pointer(hidden, matches, memory), following


class TransformerCopy(CopyArchitecture[TransformerOptions]):
    options = TransformerOptions
    default_warmup_updates = 500

    @classmethod
    def build_network(cls, cfg: TransformerOptions, vocabulary: Vocabulary, features: Sequence[Feature]) -> CopyNetwork:
        if cfg.model_dim % (2 * cfg.attention_heads):
            raise InputError("--model-dim must be a multiple of twice --attention-heads")
        embedder = SourceEmbedder(vocabulary, cfg.encoder_embed_dim, features)
        decoder = TransformerDecoder(cfg, Embedding(vocabulary.words, cfg.decoder_embed_dim))
        return CopyNetwork(vocabulary, embedder, TransformerEncoder(cfg, embedder.dim), decoder)
