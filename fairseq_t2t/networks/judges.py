"""The encoders that the check by meaning runs: RoBERTa (Liu et al. 2019) and DeBERTa-v3 (He et al. 2023).

transformers' own, which the tests compare these with, take seconds to import, and its DeBERTa projects and scores all
512 relative positions for every batch. Here no sequence is padded, so none depends on its neighbours.

Shapes: N ids in all; B sequences of the same L ids; H heads.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_t2t.networks.fast import FastPath, Linear


class Encoder:
    """For inference only. `weights` have the names that transformers gives them."""

    prefix = "roberta"
    projections = ("query", "key", "value")

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor], path: FastPath) -> None:
        self.config, self.path = config, path
        self.weights = {name.removeprefix(f"{self.prefix}."): w.to(path.device) for name, w in weights.items()}
        self.layers = [f"encoder.layer.{i}" for i in range(config["num_hidden_layers"])]
        self._linears: dict[str, Linear] = {}

    @torch.inference_mode()
    def __call__(self, sequences: Sequence[Sequence[int]]) -> list[Tensor]:
        """Each sequence's logits. It is fastest when equal lengths stand together."""
        lengths = list(map(len, sequences))
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        ids = torch.tensor([own for ids in sequences for own in ids], device=self.path.device)
        with self.path.running():
            x = self._norm("embeddings", self._embedded(ids, lengths))  # [N, dim]
            for layer in self.layers:
                attended = self._linear(f"{layer}.attention.output.dense", self._attention(layer, x, runs))
                x = self._norm(f"{layer}.attention.output", x + attended)
                wide = F.gelu(self._linear(f"{layer}.intermediate.dense", x))
                x = self._norm(f"{layer}.output", x + self._linear(f"{layer}.output.dense", wide))
        return self._logits(x.split(lengths))

    def _embedded(self, ids: Tensor, lengths: list[int]) -> Tensor:
        places = torch.cat([torch.arange(length) for length in lengths]) + self.config["pad_token_id"] + 1
        picks = {"word": ids, "position": places, "token_type": 0}
        words, positions, kind = (self.weights[f"embeddings.{n}_embeddings.weight"][at] for n, at in picks.items())
        return words.float() + positions + kind

    def _projected(self, layer: str, x: Tensor) -> list[Tensor]:
        """Queries, keys and values, each [N, H, dim / H]."""
        heads, x = self.config["num_attention_heads"], x.to(self.path.dtype)
        return [self._linear(f"{layer}.attention.self.{own}", x).unflatten(1, (heads, -1)) for own in self.projections]

    def _attention(self, layer: str, x: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        """[N, dim], for runs of (B, L)."""
        sizes, attended = [rows * length for rows, length in runs], []
        for run, *three in zip(runs, *(own.split(sizes) for own in self._projected(layer, x)), strict=True):
            heads = self._attended(layer, *(own.unflatten(0, run).transpose(1, 2) for own in three))
            attended.append(heads.transpose(1, 2).reshape(-1, x.size(1)))
        return torch.cat(attended)

    def _attended(self, layer: str, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """All [B, H, L, dim / H]."""
        return F.scaled_dot_product_attention(query, key, value)

    def _logits(self, states: Sequence[Tensor]) -> list[Tensor]:
        """That the answer starts, and that it ends, at each id: [L, 2]."""
        return [self._exact("qa_outputs", own).cpu() for own in states]

    def _linear(self, name: str, x: Tensor) -> Tensor:
        if name not in self._linears:
            layer = Linear(1, 1, device="meta")
            layer.weight, layer.bias = (torch.nn.Parameter(own, False) for own in self._parameters(name))
            self._linears[name] = layer
        return self._linears[name](x)

    def _exact(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, *(own.float() for own in self._parameters(name)))

    def _norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (own.float() for own in self._parameters(f"{name}.LayerNorm"))
        return F.layer_norm(x, weight.shape, weight, bias, self.config["layer_norm_eps"])

    def _parameters(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


class RelativeEncoder(Encoder):
    """DeBERTa: a word also attends to how far away another is, and that distance to the other word."""

    prefix = "deberta"
    projections = ("query_proj", "key_proj", "value_proj")

    @torch.inference_mode()
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor], path: FastPath) -> None:
        super().__init__(config, weights, path)
        with path.running():
            table = self._norm("encoder", self.weights["encoder.rel_embeddings.weight"].float())
            self._distances = {
                layer: [own.permute(1, 2, 0) for own in self._projected(layer, table)[:2]] for layer in self.layers
            }  # as queries and as keys: [H, dim / H, 2 * buckets]
        buckets, longest = config["position_buckets"], config["max_position_embeddings"]
        places, near = torch.arange(longest, device=path.device), buckets // 2
        apart = places[:, None] - places
        far = ((apart.abs() / near).log() / math.log((longest - 1) / near) * (near - 1)).ceil() + near
        self._buckets = torch.where(apart.abs() <= near, apart, far * apart.sign()).long().add(buckets)
        self._buckets.clamp_(0, 2 * buckets - 1)

    def _embedded(self, ids: Tensor, lengths: list[int]) -> Tensor:
        return self.weights["embeddings.word_embeddings.weight"][ids].float()

    def _attended(self, layer: str, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        buckets = self._buckets[: query.size(2), : query.size(2)]
        first, last = int(buckets[0, -1]), int(buckets[-1, 0])
        as_query, as_key = (own[..., first : last + 1] for own in self._distances[layer])
        picks = (buckets - first).expand(*query.shape[:2], -1, -1)
        bias = (query @ as_key).gather(-1, picks) + (key @ as_query).gather(-1, picks.mT).mT
        scale = (3 * query.size(-1)) ** -0.5
        return F.scaled_dot_product_attention(query, key, value, attn_mask=bias * scale, scale=scale)

    def _logits(self, states: Sequence[Tensor]) -> list[Tensor]:
        """Of each label."""
        pooled = F.gelu(self._exact("pooler.dense", torch.stack([own[0] for own in states])))
        return list(self._exact("classifier", pooled).cpu())
