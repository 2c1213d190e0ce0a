"""transformers' T5 and BART as a network. Shapes: B sources of S ids, T steps, K hypotheses for each."""

import dataclasses
from collections.abc import Mapping

import torch
import torch.nn.functional as F
import transformers
from torch import Tensor, nn
from transformers import DynamicCache, EncoderDecoderCache, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions

from fairseq_t2t.bundle.manifest import Backbone
from fairseq_t2t.codecs.base import Batch, Source
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.base import Network, Traced, flat_parents
from fairseq_t2t.networks.fast import Dropout, Linear, picked_log_softmax

_KINDS = {"t5": ("T5ForConditionalGeneration", "dropout_rate"), "bart": ("BartForConditionalGeneration", "dropout")}


class BackboneNetwork(Network):
    """Its `state_dict` holds each trained weight once, and nothing that is frozen."""

    def __init__(self, backbone: Backbone, lora_rank: int, dropout: float) -> None:
        super().__init__()
        self.prefix, self.model = backbone.prefix, _empty(backbone, dropout)
        config = self.model.config
        self.pad, self.scale = (
            config.pad_token_id,
            config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1,
        )
        if lora_rank:
            from peft import LoraConfig, inject_adapter_in_model  # It takes seconds to import.

            layers = [name for name, layer in self.model.named_modules() if isinstance(layer, Linear)]
            layers.remove("lm_head")
            inject_adapter_in_model(LoraConfig(r=lora_rank, lora_alpha=lora_rank, target_modules=layers), self.model)
        self.stored = {name for name, weight in self.named_parameters() if weight.requires_grad}
        self.stored |= set() if lora_rank else {name for name, _ in self.named_buffers()}
        self.register_state_dict_post_hook(_keep_stored)
        self.register_load_state_dict_pre_hook(_complete)

    @torch.no_grad()
    def load_backbone(self, weights: Mapping[str, Tensor]) -> None:
        """A file may be of the bare model, and holds tied weights under any one of their names."""
        named = {name.removeprefix("model."): weight for name, weight in weights.items()}
        waiting = {id(weight): name for name, weight in self.model.named_parameters() if ".lora_" not in name}
        for name, own in self.model.state_dict(keep_vars=True).items():
            found = named.get(name.removeprefix("model.").replace(".base_layer", ""))
            if found is not None and found.shape == own.shape:
                own.copy_(found)
                waiting.pop(id(own), None)
        if waiting:
            raise InputError(
                f"the backbone's weights lack {min(waiting.values())}, or it has another size; copy them again"
            )

    def merge_adapters(self) -> None:
        for layer in self.model.modules():
            if hasattr(layer, "lora_A"):
                layer.merge()

    def __repr__(self) -> str:
        return type(self.model).__name__  # In place of a thousand lines in fairseq's log.

    def encode(self, source: Source) -> tuple[Tensor, Tensor]:
        """The states [B, S, dim], and which are no padding [B, S]."""
        ids, lengths = source["src_tokens"], source["src_lengths"]
        real = torch.arange(ids.size(1), device=ids.device) < lengths[:, None]
        return self.model.get_encoder()(input_ids=ids, attention_mask=real).last_hidden_state, real

    def decode(
        self, ids: Tensor, states: Tensor, real: Tensor, **options: object
    ) -> BaseModelOutputWithPastAndCrossAttentions:
        return self.model.get_decoder()(
            input_ids=ids, encoder_hidden_states=states, encoder_attention_mask=real, **options
        )

    def logits(self, hidden: Tensor) -> Tensor:
        logits = self.model.lm_head(hidden * self.scale)
        return logits + self.model.final_logits_bias[0] if hasattr(self.model, "final_logits_bias") else logits

    def log_likelihood(self, batch: Batch) -> Tensor:
        return self._forced(batch, output_attentions=False)[0]

    def trace(self, batch: Batch) -> Traced:
        """Attention is the mean over the heads of the upper half of the layers."""
        log_probs, layers = self._forced(batch, output_attentions=True)
        attention = torch.stack(layers[len(layers) // 2 :]).float().mean((0, 2))[:, len(self.prefix) - 1 :]
        return Traced(log_probs, attention * (batch["target"] != self.pad)[..., None])

    def _forced(self, batch: Batch, output_attentions: bool) -> tuple[Tensor, tuple[Tensor, ...]]:
        gold, wanted = batch["target"], batch["target"] != self.pad
        ids = torch.cat([gold.new_tensor(self.prefix).expand(len(gold), -1), gold[:, :-1]], 1)
        decoded = self.decode(
            ids, *self.encode(batch["net_input"]), use_cache=False, output_attentions=output_attentions
        )
        picked = picked_log_softmax(
            self.logits(decoded.last_hidden_state[:, len(self.prefix) - 1 :][wanted]), gold[wanted]
        )
        return picked.new_zeros(gold.shape).masked_scatter(wanted, picked), decoded.cross_attentions

    def stepper(self, source: Source, width: int) -> "BackboneStepper":
        return BackboneStepper(self, source, width)


class BackboneStepper:
    """transformers' cache has a row for each hypothesis."""

    def __init__(self, network: BackboneNetwork, source: Source, width: int) -> None:
        self.network, self.width, self.beam = network, width, 1
        self.states, self.real = network.encode(source)
        self.lead = source["src_tokens"].new_tensor(network.prefix[:-1]).expand(len(self.real), -1)
        self.cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def step(self, previous: Tensor) -> Tensor:
        ids = previous.reshape(-1, 1) if self.cache.get_seq_length() else torch.cat([self.lead, previous], 1)
        decoded = self.network.decode(ids, self.states, self.real, cache=self.cache, use_cache=True)
        log_probs = self.network.logits(decoded.last_hidden_state[:, -1]).log_softmax(-1, dtype=torch.float32)
        if log_probs.size(1) != self.width:
            log_probs = F.pad(log_probs, (0, self.width - log_probs.size(1)), value=-torch.inf)
        return log_probs.unflatten(0, previous.shape)

    def keep_hypotheses(self, parents: Tensor) -> None:
        rows = flat_parents(parents, self.beam)
        if parents.size(1) == self.beam:  # All of a source's hypotheses have the same keys for it.
            self.cache.self_attention_cache.reorder_cache(rows)
        else:
            self._keep(rows)
        self.beam = parents.size(1)

    def keep_sources(self, rows: Tensor) -> None:
        self._keep((rows[:, None] * self.beam + torch.arange(self.beam, device=rows.device)).flatten())

    def _keep(self, rows: Tensor) -> None:
        self.cache.reorder_cache(rows)
        self.states, self.real = self.states[rows], self.real[rows]


def _empty(backbone: Backbone, dropout: float) -> PreTrainedModel:
    """With our layers in place of torch's, and memory for its weights."""
    try:
        name, dropout_option = _KINDS[str(backbone.config.get("model_type"))]
        kind = getattr(transformers, name)
        # A model file holds this configuration, and others of its options can make transformers fetch code.
        known = {declared.name for declared in dataclasses.fields(kind.config_class)} | {"tie_word_embeddings"}
        known -= {declared.name for declared in dataclasses.fields(transformers.PreTrainedConfig)} - {
            "is_encoder_decoder"
        }
        options = {key: value for key, value in backbone.config.items() if key in known} | {dropout_option: dropout}
        config = kind.config_class(**options, attn_implementation="eager")
        if getattr(config, "dense_act_fn", "") == "gelu_new":
            config.dense_act_fn = "gelu_pytorch_tanh"  # The same function, in one kernel.
        with torch.device("meta"):
            model = kind(config)
            for name, layer in list(model.named_modules()):
                if isinstance(layer, nn.Linear):
                    model.set_submodule(name, Linear(layer.in_features, layer.out_features, layer.bias is not None))
                elif isinstance(layer, nn.Dropout):
                    model.set_submodule(name, Dropout(layer.p))
    except Exception as error:  # transformers checks its options with errors of many kinds.
        raise InputError(f"the configuration of the backbone {backbone.name} cannot be used: {error}") from None
    model.to_empty(device="cpu")
    shared = model.get_input_embeddings().weight
    model.get_encoder().embed_tokens.weight = model.get_decoder().embed_tokens.weight = shared
    if backbone.tied:
        model.lm_head.weight = shared
    for buffer in model.buffers():
        buffer.zero_()
    return model


def _keep_stored(network: BackboneNetwork, weights: dict[str, Tensor], prefix: str, _: object) -> None:
    for name in [name for name in weights if name.startswith(prefix) and name[len(prefix) :] not in network.stored]:
        del weights[name]


def _complete(network: BackboneNetwork, weights: dict[str, Tensor], prefix: str, *_: object) -> None:
    for name, own in network.model.state_dict(prefix="model.").items():
        if name not in network.stored:
            weights[prefix + name] = own  # Copying a tensor onto itself does nothing.
