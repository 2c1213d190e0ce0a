"""A model: a network, the average of its weights, and its precision. A subclass is an architecture."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.codecs.base import Batch
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.base import Network, Traced
from fairseq_t2t.networks.fast import FastPath, fastest_dtype
from fairseq_t2t.options import as_dataclass
from fairseq_t2t.tasks.examples import Feature

Options = TypeVar("Options")


class Model(nn.Module, Generic[Options]):
    """`average` is a frozen copy of the network that holds the exponential moving average (EMA) of its weights.

    It runs whenever the model is not in training mode, so validation needs no swapping of weights.
    """

    options: ClassVar[type]
    copies: ClassVar[bool] = True
    """Whether it can write a word of its source that training never saw."""
    default_lr: ClassVar[float] = 0.002
    """Adam's rate, where no `--lr` is given."""
    default_warmup_updates: ClassVar[int] = 0
    """On large data. With any, the rate then falls as the inverse square root of the updates."""
    leaves_weights_unused: ClassVar[bool] = False
    """Whether an update may give some weights no gradient, which training on several GPUs has to be told."""

    has_backbone: ClassVar[bool] = False

    def __init__(self, cfg: Options, network: Network) -> None:
        super().__init__()
        self.cfg, self.network = cfg, network
        self.average: Network | None = None
        self._statistics: list[str] = []  # the buffers that checkpoints hold, such as a BatchNorm's
        self.loads_average = False  # For inference, the averaged weights are loaded as the only ones.
        self.trains = True  # If not, the weights that it loads are final.
        self.precision: torch.dtype | None = None  # None chooses the fastest.
        self._inference: FastPath | None = None

    @classmethod
    def configured(cls, values: Mapping[str, object]) -> Options:
        return as_dataclass(cls.options, values)

    @classmethod
    def network_for(cls, cfg: Options, manifest: Manifest, features: Sequence[Feature]) -> Network:
        raise NotImplementedError

    @classmethod
    def rate(cls, cfg: Options, manifest: Manifest) -> float:
        return cls.default_lr

    def take_backbone(self, read: Callable[[], Mapping[str, Tensor]], fresh: bool) -> None:
        """Take what it needs of its backbone's weights: all if it is fresh, or else those that its files lack."""

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return self.precision or fastest_dtype(self.device)

    @property
    def active(self) -> Network:
        return self.network if self.training or self.average is None else self.average

    def forward(self, batch: Batch, trace: bool = False) -> Tensor | Traced:
        with self.running():
            return self.active.trace(batch) if trace else self.active.log_likelihood(batch)

    def running(self) -> AbstractContextManager[None]:
        """The fast path, for calls to `active` or its parts."""
        if self.training or torch.is_grad_enabled():
            return FastPath(self.device, self.dtype).running()
        self._inference = self._inference or FastPath(self.device, self.dtype)
        return self._inference.running()

    def start_average(self) -> None:
        frozen = {id(weight): weight for weight in self.network.parameters() if not weight.requires_grad}  # shared
        self.average = copy.deepcopy(self.network, frozen).requires_grad_(False)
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

    def train(self, mode: bool = True) -> "Model[Options]":
        if mode == self.training == self.network.training:
            return self
        self._inference = None
        return super().train(mode)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "Model[Options]":
        self._inference = None
        return super()._apply(fn, recurse)

    def half(self) -> "Model[Options]":
        """The average stays in float32, since its updates are far below half precision's step."""
        self.network.half()
        self.precision, self._inference = torch.float16, None
        return self

    def load_state_dict(self, state_dict: Mapping[str, Tensor], strict: bool = True, *_: Any, **__: Any) -> Any:
        self._inference = None
        prefix = "average." if self.loads_average else "network."
        weights = {f"network.{name[len(prefix) :]}": w for name, w in state_dict.items() if name.startswith(prefix)}
        if self.average is not None:
            names = {name.replace("network.", "average.", 1): name for name in weights}
            weights |= {average: state_dict.get(average, state_dict[plain]) for average, plain in names.items()}
        try:
            return nn.Module.load_state_dict(self, weights, strict)
        except (RuntimeError, KeyError) as error:
            raise InputError(f"the file's weights do not fit its architecture: {str(error)[:300]}") from error
