"""`pretrained`: a T5 or a BART, fine-tuned whole or through low-rank adapters (LoRA; Hu et al. 2022)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.codecs.prompts import SIDE_INPUTS
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.backbone.network import BackboneNetwork
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import option
from fairseq_t2t.tasks.examples import Feature

_RATES = {"t5": (5e-4, 3e-3), "bart": (5e-5, 5e-4)}  # for all the weights, and for adapters


@dataclass
class PretrainedOptions:
    lora_rank: int = option(0, "train only adapters of this rank, for small files; 0 trains all", least=0, most=1024)
    dropout: float = option(0.1, "dropout probability", least=0, most=0.99)


class Pretrained(Model[PretrainedOptions]):
    options, has_backbone = PretrainedOptions, True
    network: BackboneNetwork

    @classmethod
    def network_for(cls, cfg: PretrainedOptions, manifest: Manifest, features: Sequence[Feature]) -> BackboneNetwork:
        if unread := [feature.name for feature in features if feature.name not in SIDE_INPUTS]:
            raise InputError(f"--arch pretrained cannot read the task's side input {unread[0]}; use lstm_copy")
        if manifest.backbone is None:
            raise InputError("the model's file names no backbone, so it is damaged; copy it again")
        return BackboneNetwork(manifest.backbone, cfg.lora_rank, cfg.dropout)

    @classmethod
    def rate(cls, cfg: PretrainedOptions, manifest: Manifest) -> float:
        assert manifest.backbone
        return _RATES[str(manifest.backbone.config["model_type"])][bool(cfg.lora_rank)]

    def take_backbone(self, read: Callable[[], Mapping[str, Tensor]], fresh: bool) -> None:
        if fresh or self.cfg.lora_rank:
            self.network.load_backbone(read(), self.dtype)

    def load_state_dict(self, state_dict: Mapping[str, Tensor], strict: bool = True, *_: Any, **__: Any) -> Any:
        if not self.trains:  # Only updates need more precision than the products have.
            for weight in self.network.parameters():
                weight.data = weight.data if weight.dtype == self.dtype else torch.empty_like(weight, dtype=self.dtype)
        return super().load_state_dict(state_dict, strict)

    def half(self) -> "Pretrained":
        raise InputError("a backbone's numbers overflow in --fp16; use --precision bfloat16")
