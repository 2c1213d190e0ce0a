"""The model file that a run starts from, if any, and whether the run fits it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.models import ARCH_MODEL_REGISTRY

from fairseq_t2t.bundle.files import read_checkpoint
from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.training import checkpoint_to_resume
from fairseq_t2t.networks.model import CopyModel
from fairseq_t2t.options import flag


@dataclass(frozen=True)
class Origin:
    path: str
    checkpoint: dict[str, Any]
    resumed: bool
    """Whether its run goes on. If not, it is fine-tuned."""

    @property
    def state(self) -> dict[str, Any]:
        return self.checkpoint["task_state"]

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(**self.state["vocabulary"])

    def check_same_data(self, data: list[Any], vocabulary: Vocabulary) -> None:
        """A fine-tuned run has its parent's words too, so the run's own need only be among the checkpoint's."""
        if self.state["data"][0] != data[0]:
            cause = "on other data, or with another split or other text options"
        elif self.state["data"] != data or not set(vocabulary.words) <= set(self.vocabulary.words):
            cause = "with another vocabulary"
        else:
            return
        raise InputError(
            f"{self.path} was trained {cause}; choose a new --save-dir, and add --finetune-from-model to start from "
            "its weights"
        )

    def check_same_model(self, model: CopyModel) -> None:
        saved = self.checkpoint["cfg"]["model"]
        saved = saved if isinstance(saved, dict) else vars(saved)
        if ARCH_MODEL_REGISTRY.get(saved["_name"]) is not type(model):
            raise InputError(f"{self.path} was trained with --arch {saved['_name']}; give the same")
        for name, value in vars(model.cfg).items():
            free = name in ("_name", "dropout", "xavier_init") or name.endswith(("_embed_path", "_freeze_embed"))
            if not free and saved.get(name, value) != value:
                raise InputError(
                    f"{self.path} was trained with {flag(name)} {saved[name]!r}, not {value!r}; give the same"
                )


def find_origin(cfg: Any) -> Origin | None:
    """From fairseq's checkpoint options. A run that can resume does, even if it began by fine-tuning."""
    own = {file.resolve() for file in Path(cfg.save_dir).glob("checkpoint*.pt")}
    resumed = checkpoint_to_resume(cfg)
    path = resumed or cfg.finetune_from_model
    inside = path and Path(path).resolve() in own
    if inside and not resumed:
        raise InputError(f"{path} would be overwritten by this run's checkpoints; choose another --save-dir")
    if not (inside or cfg.no_save) and (others := [file for file in own if _written_by(cfg, file)]):
        raise InputError(
            f"{min(others)} is from a run that this one does not resume, and would be overwritten; "
            "choose another --save-dir, or go on from it with --restore-file"
        )
    if not path:
        return None
    origin = Origin(path, read_checkpoint(path), resumed=bool(resumed))
    if resumed and "optimizer_history" not in origin.checkpoint:
        raise InputError(f"{path} is an export, which cannot be resumed; use --finetune-from-model")
    return origin


def _written_by(cfg: Any, file: Path) -> bool:
    """Whether the run may write a file of this name. Runs with different `--checkpoint-suffix` can share a folder."""
    return bool(re.fullmatch(rf"checkpoint(_best|_last|[\d_]+){re.escape(cfg.checkpoint_suffix)}\.pt", file.name))
