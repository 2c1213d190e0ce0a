"""All that a model file holds besides its weights and its architecture's options."""

from dataclasses import dataclass, field

import msgspec

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.shares import Shares

FORMAT = 2
"""The version of checkpoints and exports alike."""


@dataclass(frozen=True)
class Backbone:
    """A pretrained network's identity."""

    name: str
    """On the model hub, or a folder's absolute path."""
    revision: str | None
    """The hub's commit."""
    digest: str
    """Of its weights and its tokeniser."""
    config: dict[str, bool | int | float | str | None]
    """The plain values of its `config.json`."""
    tied: bool
    """Whether its output layer is its embeddings."""

    def number(self, name: str, default: int) -> int:
        return value if isinstance(value := self.config.get(name), int) else default

    @property
    def prefix(self) -> list[int]:
        """The ids that its decoder was taught to start from."""
        start = self.number("decoder_start_token_id", 0)
        return [start, self.number("bos_token_id", 0)] if self.config.get("model_type") == "bart" else [start]


@dataclass(frozen=True)
class Halving:
    """The state of Chen's rule: halve the rate when validation BLEU has fallen several times in a row."""

    scale: float = 1.0
    falls: int = 0
    last: float = 0.0

    def after(self, bleu: float, patience: int) -> "Halving":
        falls = self.falls + 1 if bleu < self.last else 0
        return Halving(self.scale / 2, 0, bleu) if falls == patience else Halving(self.scale, falls, bleu)


@dataclass(frozen=True)
class Manifest:
    task: str
    options: dict[str, object]
    """The task's `stored_options`."""
    vocabulary: Vocabulary
    search: dict[str, bool | int | float | str]
    facts: dict[str, object]
    """The fact check, in its own versioned form."""
    ema: float
    """The average's decay, or 0 if the file has one set of weights."""
    seed: int
    """With `split_by`, how a single file is split."""
    data: tuple[str, int, int]
    """The training examples' digest, and how many words could be generated and embedded by their counts."""
    rows: int
    halving: Halving = Halving()
    split_by: str = "record"
    validation: dict[str, str] = field(default_factory=dict)
    """Each validation split's digest."""
    rehearsed: list[tuple[Fields, str]] | None = None
    """For a run on corrections, the rows that its parent wrote."""
    rehearsed_groups: list[list[int]] = field(default_factory=list)
    exported_average: bool = False
    tokeniser: str | None = None
    """The backbone's, as JSON. An export that needs its backbone anyway leaves it out."""
    backbone: Backbone | None = None
    t2t_format: int = FORMAT

    @property
    def shares(self) -> Shares:
        return Shares(self.seed, self.split_by)

    def state(self) -> dict[str, object]:
        return msgspec.to_builtins(self)
