"""From a survey of the data to the flags of `fairseq-train`."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fairseq_t2t.bundle import backbones
from fairseq_t2t.errors import InputError
from fairseq_t2t.training.survey import Survey

Flags = dict[str, object]
"""Each with its value, or with `True` if it takes none."""

_BUDGET = 6 * 60 * 500  # subwords: what a small backbone trains on in six minutes on two cores
_FEWEST_PASSES = 2
_FEWEST_TO_VALIDATE = 1000  # rows of a single file. A tenth of fewer cannot tell a backbone's checkpoints apart.
_OVERRULED = {
    "--max-update": ("--max-epoch", "--stop-time-hours", "--patience"),
    "--batch-size": ("--max-tokens", "--max-sentences"),
    "--train-subset": ("--valid-subset", "--patience", "--best-checkpoint-metric"),
    "--disable-validation": ("--valid-subset", "--patience", "--best-checkpoint-metric"),
}
"""Our flags that would defeat these of the user's."""


@dataclass(frozen=True)
class Recipe:
    flags: Flags
    reason: str
    """For the architecture."""

    def adding(self, flags: Mapping[str, object]) -> "Recipe":
        return Recipe({**self.flags, **flags}, self.reason)

    def arguments(self, given: Sequence[str]) -> list[str]:
        """With the user's own, which win."""
        names = _names(given)
        ours = {k: v for k, v in self.flags.items() if names.isdisjoint((k, *_OVERRULED.get(k, ())))}
        return [*(part for k, v in ours.items() for part in ([k] if v is True else [k, str(v)])), *given]


def choose(found: Survey, backbone: str | None = None, from_scratch: bool = False, given: Sequence[str] = ()) -> Recipe:
    flags: Flags = {"--user-dir": "fairseq_t2t", "--task": found.task}
    if found.target_field not in (None, "text"):
        flags["--target-field"] = found.target_field
    if found.ignored:
        flags["--ignore-fields"] = ",".join(found.ignored)
    if found.support:
        flags["--supported-only"] = True
    architecture = _given_architecture(given)
    if architecture in ("lstm", "transformer"):
        raise InputError(f"fairseq's own --arch {architecture} cannot be exported; train it with fairseq-train")
    if architecture and (from_scratch if architecture == "pretrained" else backbone):
        raise InputError(
            f"--arch {architecture} contradicts {'--from-scratch' if from_scratch else '--backbone'}; give one"
        )
    if from_scratch or architecture not in (None, "pretrained"):
        return Recipe(flags | {"--arch": "lstm_copy"}, "Training from scratch, as asked.")
    if not (backbone or architecture) and (obstacle := _obstacle(found)):
        return Recipe(flags | {"--arch": "lstm_copy"}, f"Training from scratch, since {obstacle}.")
    backbone = backbone or backbones.DEFAULT
    return Recipe(flags | _pretrained(found, backbone), f"Starting from {backbone}, which already knows how to write.")


def _pretrained(found: Survey, backbone: str) -> Flags:
    """Every setting of a run from a backbone."""
    epochs, batch, validations = 12, 8, 4
    validates = found.data.is_dir() or found.usable >= _FEWEST_TO_VALIDATE
    rows = found.usable * (1 if found.data.is_dir() else 0.8 if validates else 0.9)
    updates = math.ceil(min(epochs * rows, _BUDGET / found.length) / batch)
    flags: Flags = {"--arch": "pretrained", "--backbone": backbone, "--lora-rank": 16, "--batch-size": batch}
    flags |= {"--max-update": updates, "--no-epoch-checkpoints": True}
    if not validates:
        return flags | {"--train-subset": "train+valid", "--disable-validation": True}
    gap = math.ceil(updates * batch / rows / validations)
    return flags | {"--validate-interval": gap, "--save-interval": gap, "--valid-bleu-items": 30}


def _obstacle(found: Survey) -> str | None:
    """Why the default backbone will not do."""
    if _FEWEST_PASSES * found.usable * found.length > _BUDGET:
        return f"{found.usable:,} rows are too many for a pretrained model on a CPU; --backbone insists on one"
    from fairseq_t2t.codecs.subwords import MOST_UNWRITABLE, unwritable_share  # It imports torch.

    try:
        folder = backbones.backbone_folder(backbones.DEFAULT)
    except InputError as error:
        return str(error)
    if unwritable_share(folder, found.wording) > MOST_UNWRITABLE:
        return f"{backbones.DEFAULT} cannot write the texts' script"
    return None


def _names(given: Collection[str]) -> set[str]:
    return {part.partition("=")[0] for part in given if part.startswith("-")}


def _given_architecture(given: Sequence[str]) -> str | None:
    parts = [piece for part in given for piece in part.split("=", 1)]
    return next((value for name, value in pairwise(parts) if name in ("--arch", "-a")), None)
