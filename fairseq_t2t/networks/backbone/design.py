"""A backbone's sizes, from its `config.json`, and where its file holds each of our weights."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec
import torch
from torch import Tensor

from fairseq_t2t.bundle.manifest import Backbone
from fairseq_t2t.errors import InputError

Size = Annotated[int, msgspec.Meta(ge=1, le=1 << 20)]
Count = Annotated[int, msgspec.Meta(ge=1, le=256)]


@dataclass(frozen=True)
class Design:
    """Of an encoder or a decoder. T5 normalises before each block, by the root mean square, and has no biases."""

    is_t5: bool
    dim: int
    layers: int
    heads: int
    head_dim: int
    ffn_dim: int
    activation: str
    gated: bool
    positions: int
    """T5's buckets of distances, or BART's places."""
    farthest: int = 0
    """The distance that T5's last bucket starts from."""
    scale: float = 1.0
    """Of T5's output, or of BART's embeddings."""


@dataclass
class _T5:
    vocab_size: Size = 32128
    d_model: Size = 512
    d_kv: Size = 64
    d_ff: Size = 2048
    num_layers: Count = 6
    num_decoder_layers: Count | None = None
    num_heads: Count = 8
    relative_attention_num_buckets: Count = 32
    relative_attention_max_distance: Size = 128
    feed_forward_proj: Literal["relu", "gelu", "silu", "gated-gelu", "gated-relu", "gated-silu"] = "relu"
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None

    def design(self, decodes: bool) -> Design:
        gated, _, activation = self.feed_forward_proj.replace("gated-gelu", "gated-gelu_new").rpartition("-")
        scaled = self.tie_word_embeddings if self.scale_decoder_outputs is None else self.scale_decoder_outputs
        layers = (decodes and self.num_decoder_layers) or self.num_layers
        return Design(
            *(True, self.d_model, layers, self.num_heads, self.d_kv, self.d_ff, activation, bool(gated)),
            positions=self.relative_attention_num_buckets,
            farthest=self.relative_attention_max_distance,
            scale=self.d_model**-0.5 if scaled and decodes else 1.0,
        )


@dataclass
class _Bart:
    vocab_size: Size = 50265
    d_model: Size = 1024
    encoder_layers: Count = 12
    decoder_layers: Count = 12
    encoder_attention_heads: Count = 16
    decoder_attention_heads: Count = 16
    encoder_ffn_dim: Size = 4096
    decoder_ffn_dim: Size = 4096
    max_position_embeddings: Size = 1024
    activation_function: Literal["relu", "gelu", "gelu_new", "silu"] = "gelu"
    scale_embedding: bool = False

    def design(self, decodes: bool) -> Design:
        side = "decoder" if decodes else "encoder"
        layers, heads, ffn_dim = (getattr(self, f"{side}_{name}") for name in ("layers", "attention_heads", "ffn_dim"))
        return Design(
            *(False, self.d_model, layers, heads, self.d_model // heads, ffn_dim, self.activation_function, False),
            positions=self.max_position_embeddings + 2,
            scale=self.d_model**0.5 if self.scale_embedding else 1.0,
        )


def designs(backbone: Backbone) -> tuple[int, Design, Design]:
    """The number of subwords, the encoder and the decoder."""
    try:
        config = msgspec.convert(backbone.config, _T5 if backbone.config.get("model_type") == "t5" else _Bart)
    except msgspec.ValidationError as error:
        raise InputError(f"the configuration of the backbone {backbone.name} cannot be used: {error}") from None
    assert isinstance(config, _T5 | _Bart)
    return config.vocab_size, config.design(False), config.design(True)


# A pattern of our names, and theirs. `{a,b}` stands for several matrices that are one here.
_SHARED = {"words.weight": "shared.weight", "head.weight": "lm_head.weight", "head.bias": "final_logits_bias"}
_T5_NAMES = _SHARED | {
    r"(\w+)\.positions": r"\1.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
    r"coder\.norm": "coder.final_layer_norm",
    r"\.layers\.": ".block.",
    r"\.own\.": ".layer.0.SelfAttention.",
    r"\.source\.": ".layer.1.EncDecAttention.",
    r"(encoder.*)\.feed\.": r"\1.layer.1.DenseReluDense.",
    r"\.feed\.": ".layer.2.DenseReluDense.",
    r"(\d)\.\w+\.norm": r"\1.layer_norm",
    r"\.qkv\.": ".{q,k,v}.",
    r"\.kv\.": ".{k,v}.",
    r"\.out\.": ".o.",
    r"\.up\.": ".wi.",
    r"\.gate\.": ".wi_0.",
    r"\.gated\.": ".wi_1.",
    r"\.down\.": ".wo.",
}
_BART_NAMES = _SHARED | {
    r"\.positions": ".embed_positions.weight",
    r"coder\.norm": "coder.layernorm_embedding",
    r"\.own\.": ".self_attn.",
    r"\.source\.": ".encoder_attn.",
    r"_attn\.norm": "_attn_layer_norm",
    r"\.feed\.norm": ".final_layer_norm",
    r"\.qkv\.": ".{q,k,v}_proj.",
    r"\.kv\.": ".{k,v}_proj.",
    r"\.(q|out)\.": r".\1_proj.",
    r"\.feed\.up": ".fc1",
    r"\.feed\.down": ".fc2",
}
_TIED = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def stored_names(name: str, is_t5: bool) -> list[str]:
    for ours, theirs in (_T5_NAMES if is_t5 else _BART_NAMES).items():
        name = re.sub(ours, theirs, name)
    parts = re.fullmatch(r"(.*){(.*)}(.*)", name)
    return [parts[1] + part + parts[3] for part in parts[2].split(",")] if parts else [name]


def stored_weight(weights: Mapping[str, Tensor], name: str, shape: torch.Size, is_t5: bool) -> Tensor:
    """A file may be of the bare model, and holds tied weights under any one of their names."""
    parts = []
    for stored in stored_names(name, is_t5):
        names = (stored, *_TIED * (name == "words.weight"))
        found = next((key for own in names for key in (own, f"model.{own}") if key in weights), None)
        if found is None and name == "head.bias":
            return torch.zeros(shape)
        parts.append(weights[found] if found else torch.empty(0))
    if sum(part.numel() for part in parts) != shape.numel():
        raise InputError(f"the backbone's weights lack {stored}, or it has another size; copy them again")
    return (torch.cat(parts) if len(parts) > 1 else parts[0]).view(shape)
