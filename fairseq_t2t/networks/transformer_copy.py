"""`transformer_copy`: fairseq's transformer layers between our embedder and our copy head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.models import register_model
from fairseq.models.transformer import TransformerConfig
from fairseq.models.transformer.transformer_config import DecoderConfig, EncDecBaseConfig
from fairseq.modules.fairseq_dropout import FairseqDropout
from fairseq.modules.transformer_layer import TransformerDecoderLayerBase
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import PAD, Vocabulary
from fairseq_t2t.codecs.words import Source
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.fast import Dropout, Linear, lowered
from fairseq_t2t.networks.head import Decoded
from fairseq_t2t.networks.model import CopyModel, CopyModelConfig
from fairseq_t2t.networks.network import CopyNetwork, Decoder, Memory, State
from fairseq_t2t.networks.pointer import Pointer
from fairseq_t2t.options import option, same_option
from fairseq_t2t.tasks.examples import Feature


@dataclass
class TransformerCopyConfig(CopyModelConfig):
    dropout: float = same_option(CopyModelConfig, "dropout", 0.1)
    model_dim: int = option(128, "the size of every layer's input and output", least=2)
    ffn_dim: int = option(512, "the size inside each feed-forward block", least=1)
    attention_heads: int = option(4, "number of attention heads", least=1)
    encoder_layers: int = option(2, "number of encoder layers", least=1)
    decoder_layers: int = option(2, "number of decoder layers", least=1)


def _layers(cfg: TransformerCopyConfig, count: int, cross_attention: bool) -> nn.ModuleList:
    """The encoder has decoder layers too, unmasked. fairseq's encoder layer is the same but for a second, unused copy
    of its weights."""
    sizes = {"embed_dim": cfg.model_dim, "ffn_embed_dim": cfg.ffn_dim, "attention_heads": cfg.attention_heads}
    config = TransformerConfig(
        encoder=EncDecBaseConfig(**sizes), decoder=DecoderConfig(**sizes, normalize_before=True), dropout=cfg.dropout
    )
    layers: Any = nn.ModuleList(TransformerDecoderLayerBase(config, not cross_attention) for _ in range(count))
    for name, module in list(layers.named_modules()):
        if isinstance(module, FairseqDropout):
            layers.set_submodule(name, Dropout(module.p))
        elif isinstance(module, nn.Linear):
            module.__class__ = Linear
    return layers


def _positions(steps: Tensor, dim: int) -> Tensor:
    """Sinusoids [..., dim], which need no limit on length."""
    angles = steps.unsqueeze(-1) * 10_000 ** -torch.linspace(0, 1, dim // 2, device=steps.device)
    return torch.cat([angles.sin(), angles.cos()], -1)


class TransformerEncoder(nn.Module):
    def __init__(self, cfg: TransformerCopyConfig, input_dim: int) -> None:
        super().__init__()
        self.dim = cfg.model_dim
        self.input, self.dropout = Linear(input_dim, self.dim), Dropout(cfg.dropout)
        self.layers, self.norm = _layers(cfg, cfg.encoder_layers, cross_attention=False), nn.LayerNorm(self.dim)

    def forward(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(embedded.size(1), device=lengths.device)
        x = self.dropout(4 * self.input(embedded) + _positions(steps, self.dim)).transpose(0, 1).contiguous()
        for layer in self.layers:
            # With an incremental state, fairseq's attention calls its layers, which are on the fast path.
            x = layer(x, incremental_state={}, self_attn_padding_mask=steps >= lengths[:, None])[0]
        return lowered(self.norm(x.to(self.norm.weight))).transpose(0, 1).contiguous()


class TransformerDecoder(Decoder):
    """Its state is each layer's keys and values for the words so far, so a step computes one position."""

    def __init__(self, cfg: TransformerCopyConfig, words: Embedding) -> None:
        super().__init__()
        self.words, self.dim, self.heads = words, cfg.model_dim, cfg.attention_heads
        self.input, self.dropout = Linear(words.embedding_dim, self.dim), Dropout(cfg.dropout)
        self.layers: Any = _layers(cfg, cfg.decoder_layers, cross_attention=True)
        self.norm, self.pointer = nn.LayerNorm(self.dim), Pointer(self.dim, self.dim)

    def start(self, states: Tensor, source: Source) -> tuple[Memory, State]:
        memory, state = self.pointer.start(states, source) | {"padding": source["src_tokens"] == PAD}, {}
        for i, layer in enumerate(self.layers):
            for name, project in (("key", layer.encoder_attn.k_proj), ("value", layer.encoder_attn.v_proj)):
                memory[f"{name}{i}"] = project(states).unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()
                state[f"{name}{i}"] = states.new_empty(len(states), 1, self.heads, 0, self.dim // self.heads)
        return memory, state

    def forward(self, words: Tensor, matches: Tensor, memory: Memory, state: State) -> tuple[Decoded, State]:
        past = state["key0"].size(3)
        steps = torch.arange(past + len(words), device=words.device)
        x = self.dropout(4 * self.input(self.words(words.flatten(1))) + _positions(steps[past:, None], self.dim))
        future = lowered(torch.where(steps > steps[past:, None], -torch.inf, 0.0))
        following = {}
        for i, layer in enumerate(self.layers):
            names, cache = (f"key{i}", f"value{i}"), {}  # type: ignore[var-annotated]
            x = layer(
                x,
                memory["states"].transpose(0, 1),
                incremental_state=cache,
                prev_self_attn_state=[state[name].flatten(0, 1) for name in names] if past else None,
                prev_attn_state=[*(memory[name] for name in names), memory["padding"]],
                self_attn_mask=future,
            )[0]
            kept = layer.self_attn._get_input_buffer(cache)
            for name, tensor in zip(names, (kept["prev_key"], kept["prev_value"]), strict=True):
                following[name] = tensor.unflatten(0, words.shape[1:])
        hidden = self.norm(x.to(self.norm.weight)).unflatten(1, words.shape[1:])
        return self.pointer(hidden, matches, memory), following


@register_model("transformer_copy", dataclass=TransformerCopyConfig)
class TransformerCopyModel(CopyModel):
    default_warmup_updates = 500

    @classmethod
    def build_network(
        cls, cfg: TransformerCopyConfig, vocabulary: Vocabulary, features: Sequence[Feature]
    ) -> CopyNetwork:
        if cfg.model_dim % (2 * cfg.attention_heads):
            raise InputError("--model-dim must be a multiple of twice --attention-heads")
        embedder = SourceEmbedder(vocabulary, cfg.encoder_embed_dim, features)
        decoder = TransformerDecoder(cfg, Embedding(vocabulary.words, cfg.decoder_embed_dim))
        return CopyNetwork(vocabulary, embedder, TransformerEncoder(cfg, embedder.dim), decoder)
