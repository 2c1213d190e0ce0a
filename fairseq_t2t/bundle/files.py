"""Model files: fairseq's checkpoints, and exports. Reading one runs no code from it."""

import json
import zipfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from fairseq_t2t.bundle import format1
from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import atomic_path
from fairseq_t2t.scoring.facts import FactChecker

FORMAT = 2
"""The version of both kinds of file. docs/architecture.md lists what they hold."""

_METADATA = "fairseq_t2t"
_PATHS = ("data", "cache_dir", "vocabulary", "encoder_embed_path", "decoder_embed_path")

torch.serialization.add_safe_globals([Namespace])  # fairseq stores the options of its older components in one.


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """A checkpoint of ours, or an export in the shape of one."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file; give the path of a checkpoint, such as RUN/checkpoint_best.pt")
    try:
        checkpoint = (
            torch.load(path, "cpu", weights_only=True, mmap=True) if zipfile.is_zipfile(path) else _read_export(path)
        )
    except PermissionError:
        raise
    except Exception:  # Each way of being damaged has an error of its own.
        raise InputError(f"{path}: this is not a model file, or it is cut off; copy it again or use another") from None
    try:
        version, task = checkpoint["task_state"]["t2t_format"], checkpoint["task_state"]["task"]
        newer = version > FORMAT
        ours = newer or (checkpoint["cfg"]["task"]["_name"] == task and not checkpoint.get("args"))
    except (KeyError, TypeError, IndexError):
        ours = False
    if not ours:
        raise InputError(f"{path}: this file was not trained with fairseq_t2t; use a checkpoint that was")
    if newer:
        raise InputError(f"{path}: a newer fairseq_t2t wrote this file (format {version}); upgrade to open it")
    if version == 1:
        checkpoint["task_state"] = _from_format_1(checkpoint["task_state"])
    return checkpoint


def _from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    vocabulary = Vocabulary(**state["vocabulary"])
    fields = sorted(vocabulary.seen_fields - {""}) + ["answer"] * ("answer" in vocabulary.labels)
    return state | {
        "t2t_format": 2,
        "options": state["options"] | {"whole_runs": True, "no_blanks": True},
        "facts": format1.migrate(state["facts"], fields, vocabulary.words),
        "validation": {},  # Its digests are of examples without their whole records.
    }


def export(source: Path, output: Path, ema: bool = True, half: bool = False) -> None:
    """Write one set of weights with all that generation needs, and no path or value of those that trained it."""
    if output.suffix != ".safetensors":
        raise InputError(f"{output}: end the export's name in .safetensors")
    with atomic_path(output, inputs=[source]) as partial:
        checkpoint = read_checkpoint(source)
        state, cfg = checkpoint["task_state"], checkpoint["cfg"]
        if not isinstance(cfg["model"], dict):
            raise InputError(f"{source}: fairseq's own architectures cannot be exported; use the checkpoint")
        averaged = bool(ema and state["ema"])
        prefix = "average." if averaged else "network."
        weights = {
            f"network.{name.removeprefix(prefix)}": (weight.bfloat16() if half and weight.dim() > 1 else weight).clone()
            for name, weight in checkpoint["model"].items()
            if name.startswith(prefix)
        }
        task = cfg["task"] | {"precision": "auto", "no_ema": False, "require_ema": False}
        parts = {"task": task, "model": cfg["model"], "criterion": cfg["criterion"]}
        metadata = {
            "cfg": {part: {k: "" if k in _PATHS else v for k, v in values.items()} for part, values in parts.items()},
            "task_state": _without_values(state)
            | {"ema": 0, "exported_average": averaged or state.get("exported_average", False)},
        }
        partial.write_bytes(safetensors.torch.save(weights, {_METADATA: json.dumps(metadata, separators=(",", ":"))}))


def _without_values(state: dict[str, Any]) -> dict[str, Any]:
    """The task's state, in which only words that the model can write are left readable."""
    vocabulary = Vocabulary(**state["vocabulary"])
    checker = FactChecker.from_state(state["facts"]).hiding(vocabulary.words[: vocabulary.outputs])
    words = {"words": vocabulary.hidden().words}
    return state | {"vocabulary": state["vocabulary"] | words, "facts": checker.state(), "rehearsed": None}


def _read_export(path: str | Path) -> dict[str, Any]:
    with safetensors.safe_open(path, "pt") as file:
        metadata = json.loads((file.metadata() or {}).get(_METADATA, "{}"))
        return metadata | {"model": {name: file.get_tensor(name) for name in file.keys()}}  # noqa: SIM118
