"""Our architectures, registered with fairseq."""

from dataclasses import dataclass, make_dataclass
from pathlib import Path
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from fairseq_t2t.decoding.loading import ARCHITECTURES
from fairseq_t2t.host import hub
from fairseq_t2t.host.model import HostedModel
from fairseq_t2t.networks.copy_model import CopyArchitecture, CopyOptions
from fairseq_t2t.networks.lstm_copy import LstmCopy, LstmOptions


class _Registered(HostedModel):
    @classmethod
    def from_pretrained(
        cls, model_name_or_path: str, checkpoint_file: str = "checkpoint_best.pt", *_: object, **options: Any
    ) -> hub.HubModel:
        return hub.from_pretrained(Path(model_name_or_path), checkpoint_file, **options)


@dataclass
class CopyModelConfig(CopyOptions, FairseqDataclass):
    pass


class CopyModel(_Registered, CopyArchitecture):
    """Subclass this and write `build_network` to register an architecture."""


@dataclass
class LstmCopyConfig(LstmOptions, CopyModelConfig):
    pass


@register_model("lstm_copy", dataclass=LstmCopyConfig)
class LstmCopyModel(CopyModel, LstmCopy):
    pass


for _name, _kind in ARCHITECTURES.items():
    if _kind is not LstmCopy:
        _config = make_dataclass(f"{_name}_config", [], bases=(_kind.options, FairseqDataclass))
        register_model(_name, dataclass=_config)(type(_name, (_Registered, _kind), {}))
