"""The fairseq model that holds a copy network, its averaged weights and its precision."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.codecs.words import Batch
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.fast import FastPath, fastest_dtype
from fairseq_t2t.networks.head import Decoded
from fairseq_t2t.networks.network import CopyNetwork
from fairseq_t2t.options import as_dataclass, option
from fairseq_t2t.tasks.examples import Feature


@dataclass
class CopyModelConfig(FairseqDataclass):
    encoder_embed_dim: int = option(128, "size of source word embeddings", least=1)
    decoder_embed_dim: int = option(128, "size of target word embeddings", least=1)
    feature_embed_dims: str = option(
        "", "sizes of side inputs where they differ from the task's, as in field=50,position=5; 0 leaves one out"
    )
    encoder_embed_path: str = option("", "start source embeddings from this file of vectors, in GloVe's text format")
    decoder_embed_path: str = option("", "start target embeddings from this file of vectors")
    encoder_freeze_embed: bool = option(False, "do not train source word embeddings")
    decoder_freeze_embed: bool = option(False, "do not train target word embeddings")
    xavier_init: bool = option(False, "start every matrix from Xavier's normal distribution, as Chen does")
    dropout: float = option(0.2, "dropout probability", least=0, most=0.99)


class CopyModel(BaseFairseqModel):
    """Subclass this and write `build_network` to register an architecture.

    `average` is a frozen copy of the network that holds the exponential moving average (EMA) of its weights. It runs
    whenever the model is not in training mode, so validation needs no swapping of weights.
    """

    default_lr: ClassVar[float] = 0.002
    """Adam's rate, where no `--lr` is given."""
    default_warmup_updates: ClassVar[int] = 0
    """On large data. With any, the rate then falls as the inverse square root of the updates."""
    leaves_weights_unused: ClassVar[bool] = False
    """Whether an update may give some weights no gradient, which training on several GPUs has to be told."""

    def __init__(self, cfg: Any, network: CopyNetwork) -> None:
        super().__init__()
        self.cfg, self.network = cfg, network
        self.average: CopyNetwork | None = None
        self._statistics: list[str] = []  # the buffers that checkpoints hold, such as a BatchNorm's
        self.loads_average = False  # For inference, the averaged weights are loaded as the only ones.
        self.precision: torch.dtype | None = None  # None chooses the fastest.
        self._inference: FastPath | None = None

    @classmethod
    def build_network(cls, cfg: Any, vocabulary: Vocabulary, features: Sequence[Feature]) -> CopyNetwork:
        raise NotImplementedError

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "CopyModel":
        if not hasattr(task, "features"):
            raise InputError("this architecture needs one of fairseq_t2t's tasks; give --task, such as --task e2e_nlg")
        cfg = as_dataclass(getattr(cls, "__dataclass"), cfg)
        network = cls.build_network(cfg, task.vocabulary, resized(task.features, cfg.feature_embed_dims))
        network.embedder.words.requires_grad_(not cfg.encoder_freeze_embed)
        network.decoder.words.requires_grad_(not cfg.decoder_freeze_embed)
        return cls(cfg, network)

    @classmethod
    def from_pretrained(
        cls, model_name_or_path: str, checkpoint_file: str = "checkpoint_best.pt", *_: Any, **options: Any
    ) -> Any:
        from fairseq_t2t.host.hub import from_pretrained  # fairseq puts this entry point on the model class.

        return from_pretrained(Path(model_name_or_path), checkpoint_file, **options)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return self.precision or fastest_dtype(self.device)

    @property
    def active(self) -> CopyNetwork:
        return self.network if self.training or self.average is None else self.average

    def forward(self, batch: Batch) -> tuple[Tensor, Decoded]:
        with self.running():
            return self.active(batch)

    def running(self) -> AbstractContextManager[None]:
        """The fast path, for calls to `active` or its parts."""
        if self.training or torch.is_grad_enabled():
            return FastPath(self.device, self.dtype).running()
        self._inference = self._inference or FastPath(self.device, self.dtype)
        return self._inference.running()

    def start_average(self) -> None:
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self._statistics = list(dict(self.network.named_buffers()).keys() & self.network.state_dict().keys())

    @torch.no_grad()
    def update_average(self, decay: float) -> None:
        """average = decay * average + (1 - decay) * weights"""
        if self.average is not None:
            pairs = zip(self.average.parameters(), self.network.parameters(), strict=True)
            averages, weights = zip(*[(a, w.float()) for a, w in pairs if w.requires_grad], strict=True)
            torch._foreach_lerp_(averages, weights, 1 - decay)
            for name in self._statistics:
                average, buffer = self.average.get_buffer(name), self.network.get_buffer(name)
                average.copy_(average.lerp(buffer.to(average), 1 - decay) if buffer.is_floating_point() else buffer)

    # Prepared weights are dropped wherever the weights may change.

    def train(self, mode: bool = True) -> "CopyModel":
        if mode == self.training == self.network.training:
            return self
        self._inference = None
        return super().train(mode)

    def _apply(self, *args: Any, **options: Any) -> "CopyModel":
        self._inference = None
        return super()._apply(*args, **options)

    def half(self) -> "CopyModel":
        """The average stays in float32, since its updates are far below half precision's step."""
        self.network.half()
        self.precision, self._inference = torch.float16, None
        return self

    def load_state_dict(self, state_dict: dict[str, Tensor], strict: bool = True, *_: Any, **__: Any) -> Any:
        self._inference = None
        prefix = "average." if self.loads_average else "network."
        weights = {f"network.{name[len(prefix) :]}": w for name, w in state_dict.items() if name.startswith(prefix)}
        if self.average is not None:
            names = {name.replace("network.", "average.", 1): name for name in weights}
            weights |= {average: state_dict.get(average, state_dict[plain]) for average, plain in names.items()}
        try:
            return torch.nn.Module.load_state_dict(self, weights, strict)
        except (RuntimeError, KeyError) as error:
            raise InputError(f"the file's weights do not fit its architecture: {str(error)[:300]}") from error


def resized(features: Sequence[Feature], sizes: str) -> list[Feature]:
    dims = {feature.name: feature.dim for feature in features}
    for entry in filter(None, sizes.replace(" ", "").split(",")):
        name, _, dim = entry.partition("=")
        if name not in dims or not dim.isdecimal():
            raise InputError(
                f"--feature-embed-dims: cannot use '{entry}'; write NAME=SIZE for any of {', '.join(dims)}"
            )
        dims[name] = int(dim)
    return [replace(feature, dim=dims[feature.name]) for feature in features if dims[feature.name]]
