"""From a survey of the data to the flags of `fairseq-train`."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from fairseq_t2t.bundle import backbones
from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.errors import InputError
from fairseq_t2t.scoring.scripts import in_other_script
from fairseq_t2t.training.survey import Survey

Flags = dict[str, object]
"""Each with its value, or with `True` if it takes none."""

_BUDGET = 400_000  # subwords: what the small backbone trains on in about four minutes on two cores with bfloat16
_LARGER = "google/flan-t5-base"
_LARGER_COST = 3  # times as slow
_EPOCHS, _LARGER_EPOCHS = 12, 8
_MOST_ROWS = 5000  # From here on, a model from scratch learns to write, and has time for all the rows.
_FEWEST_TO_VALIDATE = 1000  # rows. With fewer, the last checkpoint writes better than the one with the best loss.
_TABLES = "tables"
_TABLES_EPOCHS = 2  # the fewest that there must be time for
_OWN_START = ("--arch", "-a", "--lora-rank", "--finetune-from-model", "--restore-file", "--any-columns")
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
    if not backbone:
        try:
            backbone = backbones.DEFAULT if architecture else _default_backbone(found)
        except InputError as obstacle:
            return Recipe(flags | {"--arch": "lstm_copy"}, f"Training from scratch, since {obstacle}.")
        if _names(given).isdisjoint(_OWN_START) and (recipe := _from_tables(found)):
            return Recipe(flags | recipe.flags, recipe.reason)
    return Recipe(flags | _pretrained(found, backbone), f"Starting from {backbone}, which already knows how to write.")


def _pretrained(found: Survey, backbone: str) -> Flags:
    """Every setting of a run from a backbone."""
    batch, validations, validates = 8, 4, found.usable >= _FEWEST_TO_VALIDATE
    rows = found.usable * (1 if found.data.is_dir() else 0.8 if validates else 0.9)
    flags: Flags = {"--arch": "pretrained", "--backbone": backbone, "--batch-size": batch}
    if backbone == _LARGER:
        epochs, budget, flags = _LARGER_EPOCHS, _BUDGET / _LARGER_COST, flags | {"--lora-rank": 8, "--lr": 0.002}
    else:
        epochs, budget, flags = _EPOCHS, _BUDGET, flags | {"--lora-rank": 16}
    updates = math.ceil(min(epochs * rows, budget / found.length) / batch)
    flags |= {"--max-update": updates, "--no-epoch-checkpoints": True}
    if not validates:
        return (
            flags | {"--disable-validation": True} | ({} if found.data.is_dir() else {"--train-subset": "train+valid"})
        )
    gap = math.ceil(updates * batch / rows / validations)
    return flags | {"--validate-interval": gap, "--save-interval": gap, "--valid-bleu-items": 30}


def _from_tables(found: Survey) -> Recipe | None:
    """A run from the built-in model, if there is time for its backbone and it validates better than that."""
    is_small = _LARGER_COST * _TABLES_EPOCHS * found.usable * found.length <= _BUDGET
    if found.task != "table_to_text" or len(found.samples) < 3 or not is_small:
        return None
    from fairseq_t2t.training.head_start import losses  # It imports torch.

    try:
        ours, bare = losses(file := open_model_file(_TABLES), found.samples, found.headers)
    except InputError:  # With no network, the smaller backbone may be at hand.
        return None
    if ours >= bare:
        return None
    flags = _pretrained(found, _LARGER) | {"--lora-rank": file.cfg["model"]["lora_rank"]}
    del flags["--backbone"]
    return Recipe(
        flags | {"--finetune-from-model": _TABLES} | ({"--headers": found.headers} if found.headers else {}),
        f"Starting from the built-in model {_TABLES}: after a short trial its validation loss is {ours:.2f}, "
        f"and that of its bare backbone {bare:.2f}. --backbone starts without it.",
    )


def _default_backbone(found: Survey) -> str:
    """The larger one if there is ample time: with few updates it is the worse. An error says why neither will do."""
    if found.usable >= _MOST_ROWS:
        raise InputError(
            f"{found.usable:,} rows are too many for a pretrained model on a CPU; --backbone insists on one"
        )
    if in_other_script(found.wording):
        raise InputError("the pretrained models cannot write the texts' script")
    from fairseq_t2t.codecs.subwords import MOST_UNWRITABLE, unwritable_share  # It imports torch.

    name = backbones.DEFAULT
    if 2 * _LARGER_COST * _EPOCHS * found.usable * found.length <= _BUDGET:
        with suppress(InputError):  # With no network, the smaller one may be at hand.
            backbones.backbone_folder(_LARGER)
            name = _LARGER
    if unwritable_share(backbones.backbone_folder(name), found.wording) > MOST_UNWRITABLE:
        raise InputError(f"{name} cannot write the letters of the texts' language")
    return name


def _names(given: Collection[str]) -> set[str]:
    return {part.partition("=")[0] for part in given if part.startswith("-")}


def _given_architecture(given: Sequence[str]) -> str | None:
    parts = [piece for part in given for piece in part.split("=", 1)]
    return next((value for name, value in pairwise(parts) if name in ("--arch", "-a")), None)
