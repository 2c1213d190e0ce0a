"""A model as fairseq's registry and commands take it."""

from collections.abc import Mapping
from typing import TypeVar

from fairseq.models import BaseFairseqModel
from fairseq.tasks import FairseqTask

from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import as_dataclass

Options = TypeVar("Options")


class HostedModel(Model[Options], BaseFairseqModel):
    @classmethod
    def configured(cls, values: Mapping[str, object]) -> Options:
        return as_dataclass(getattr(cls, "__dataclass"), values)

    @classmethod
    def build_model(cls, cfg: object, task: FairseqTask) -> Model:
        """Our tasks build their models themselves, so only another task calls this."""
        raise InputError("this architecture needs one of fairseq_t2t's tasks; give --task, such as --task e2e_nlg")
