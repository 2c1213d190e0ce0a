"""A backbone as a network. Shapes: B sources of S ids, T steps, H heads of D numbers, N packed tokens."""

from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor, nn

from fairseq_t2t.bundle.manifest import Backbone
from fairseq_t2t.codecs.base import Batch, Source
from fairseq_t2t.networks.backbone.design import designs, stored_weight
from fairseq_t2t.networks.backbone.layers import Attend, Dense, Stack, hiding
from fairseq_t2t.networks.backbone.packing import Packing, widened
from fairseq_t2t.networks.backbone.stepper import BackboneStepper
from fairseq_t2t.networks.base import Network, Traced
from fairseq_t2t.networks.fast import filled, lowered, picked_log_softmax

_AT_ONCE = 1024  # source ids that search encodes together, so that they stay in the processor's cache


class BackboneNetwork(Network):
    """Its `state_dict` holds each trained weight once, and nothing that is frozen."""

    def __init__(self, backbone: Backbone, lora_rank: int, dropout: float) -> None:
        super().__init__()
        subwords, encoder, decoder = designs(backbone)
        self.name, self.prefix, self.pad = backbone.name, backbone.prefix, backbone.number("pad_token_id", 0)
        self.words = nn.Embedding.from_pretrained(torch.empty(subwords, encoder.dim), freeze=False)
        self.encoder, self.decoder = Stack(encoder, False, dropout, lora_rank), Stack(decoder, True, dropout, lora_rank)
        self.head = Dense(decoder.dim, subwords, not decoder.is_t5, 0)
        if backbone.tied:
            self.head.weight = self.words.weight
        for name, weight in self.named_parameters():
            weight.requires_grad_(".lora_" in name or not lora_rank)
        self.stored = {name for name, weight in self.named_parameters() if weight.requires_grad}
        self.register_state_dict_post_hook(_keep_stored)
        self.register_load_state_dict_pre_hook(_complete)

    @torch.no_grad()
    def load_backbone(self, weights: Mapping[str, Tensor], frozen_dtype: torch.dtype) -> None:
        for name, own in self.named_parameters():
            if ".lora_" not in name:
                found = stored_weight(weights, name, own.shape, self.encoder.design.is_t5)
                own.data = found.to(own.dtype if own.requires_grad else frozen_dtype, copy=True)

    def __repr__(self) -> str:
        return self.name  # In place of a thousand lines in fairseq's log.

    def log_likelihood(self, batch: Batch) -> Tensor:
        return self._forced(batch, [])

    def trace(self, batch: Batch) -> Traced:
        """Attention is the mean over the heads of the upper half of the layers."""
        layers: list[Tensor] = []
        log_probs, gold, lead = self._forced(batch, layers), batch["target"], len(self.prefix) - 1
        attention = torch.stack(layers[len(layers) // 2 :]).unflatten(1, (len(gold), -1)).float().mean((0, 2))
        attention = attention[:, lead : lead + gold.size(1), : batch["net_input"]["src_tokens"].size(1)]
        return Traced(log_probs, attention * (gold != self.pad)[..., None])

    def _forced(self, batch: Batch, attentions: list[Tensor]) -> Tensor:
        gold, lead = batch["target"], len(self.prefix) - 1
        wanted = gold != self.pad
        ids = widened(torch.cat([gold.new_tensor(self.prefix).expand(len(gold), -1), gold[:, :-1]], 1))
        target = _packing(ids, wanted.sum(1) + lead, self.decoder)
        source_ids = widened(batch["net_input"]["src_tokens"])
        source = _packing(source_ids, batch["net_input"]["src_lengths"], self.encoder)
        # One look-up, since each gives the embeddings a gradient of their whole size.
        packed = [source_ids.flatten()[source.places], ids.flatten()[target.places]]
        source_words, words = self.words(torch.cat(packed)).split(list(map(len, packed)))
        with torch.autocast(gold.device.type, enabled=False):  # The layers keep one precision themselves.
            memory, bias = self._memory(source_words, source)

            def attend(keys_and_values: Tensor, queries: Tensor) -> Tensor:
                keys, values = keys_and_values
                attentions.append(self.decoder.attention(target.spread(queries, 1).squeeze(0), keys, bias))
                return target.collect(torch.bmm(attentions[-1], values))

            own = _self_attention(self.decoder, target)
            hidden = self.decoder(words, target.places % target.width, own, [partial(attend, kv) for kv in memory])
            rows = target.numbers.view(len(gold), -1)[:, lead : lead + gold.size(1)][wanted]
            picked = picked_log_softmax(self.head(hidden[filled(rows, 8)]), filled(gold[wanted], 8))
        return picked.new_zeros(gold.shape).masked_scatter(wanted, picked[: len(rows)])

    def _memory(self, words: Tensor, source: Packing) -> tuple[list[Tensor], Tensor]:
        """Each decoder layer's keys and values [2, B * H, S, D], and what hides their padding [B * H, 1, S]."""
        states = self.encoder(words, source.places % source.width, _self_attention(self.encoder, source))
        heads = self.decoder.design.heads
        source = source if heads == source.heads else Packing(source.real, heads)
        memory = [source.spread(layer.source.kv(states), 2) for layer in self.decoder.layers]
        return memory, hiding(source.real, states).repeat_interleave(heads, 0)[:, None]

    def stepper(self, source: Source, width: int) -> BackboneStepper:
        ids, lengths = widened(source["src_tokens"]), source["src_lengths"]
        design, rows = self.decoder.design, max(1, _AT_ONCE // ids.size(1))
        whole = lowered(self.decoder.positions.new_zeros(())).new_zeros(
            design.layers, 2, len(ids), design.heads, ids.size(1), design.head_dim
        )
        with torch.autocast(ids.device.type, enabled=False):
            for some in (slice(start, start + rows) for start in range(0, len(ids), rows)):
                own = widened(ids[some, : int(lengths[some].max())])
                part = _packing(own, lengths[some], self.encoder)
                memory, _ = self._memory(self.words(own.flatten()[part.places]), part)
                for layer, found in zip(whole, memory, strict=True):
                    layer[:, some, :, : part.width] = found.unflatten(1, (-1, design.heads))
        real = torch.arange(ids.size(1), device=ids.device) < lengths[:, None]
        return BackboneStepper(self.words, self.decoder, self.head, whole, real, self.prefix[:-1], width)


def _packing(ids: Tensor, lengths: Tensor, stack: Stack) -> Packing:
    return Packing(torch.arange(ids.size(1), device=ids.device) < lengths[:, None], stack.design.heads)


def _self_attention(stack: Stack, packing: Packing) -> list[Attend]:
    places = torch.arange(packing.width, device=packing.real.device)
    distances = places - places[:, None]
    bias = stack.position_bias(distances)
    seen = (distances <= 0).expand(packing.rows, -1, -1) if stack.decodes else packing.real[:, None]
    bias = (bias.contiguous() + hiding(seen, bias)[:, None]).flatten(0, 1)

    def attend(projected: Tensor) -> Tensor:
        queries, keys, values = packing.spread(projected, 3)
        return packing.collect(torch.bmm(stack.attention(queries, keys, bias), values))

    return [attend] * len(stack.layers)


def _keep_stored(network: BackboneNetwork, weights: dict[str, Tensor], prefix: str, _: object) -> None:
    for name in [name for name in weights if name.startswith(prefix) and name[len(prefix) :] not in network.stored]:
        del weights[name]


def _complete(network: BackboneNetwork, weights: dict[str, Tensor], prefix: str, *_: object) -> None:
    for name, own in network.named_parameters(remove_duplicate=False):
        if name not in network.stored:
            weights[prefix + name] = own  # Copying a tensor onto itself does nothing.
