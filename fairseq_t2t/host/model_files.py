"""In place of fairseq's ways of loading, saving and copying a checkpoint."""

import shutil
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.utils import omegaconf_no_object_check, overwrite_args_by_name
from omegaconf import OmegaConf

from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.bundle.weights import read_checkpoint
from fairseq_t2t.files import atomic_path
from fairseq_t2t.host.registry import kinds


def load(path: str, arg_overrides: dict[str, Any] | None = None, **_: Any) -> dict[str, Any]:
    """fairseq's loader knows no exports, and builds whatever task a file names."""
    file = open_model_file(path)
    task, checkpoint = kinds(file)[0], read_checkpoint(file)
    checkpoint["cfg"]["model"] = file.cfg["model"]
    # An override reaches only the options that are there, and an older file lacks the newer ones.
    checkpoint["cfg"]["task"] = vars(getattr(task, "__dataclass")()) | checkpoint["cfg"]["task"]
    for entry in checkpoint.get("optimizer_history", ()):  # Resuming compares the name, and format 1 has another.
        entry["criterion_name"] = entry["criterion_name"].removeprefix("Copy")
    with omegaconf_no_object_check():
        checkpoint["cfg"] = OmegaConf.create(checkpoint["cfg"])
    OmegaConf.set_struct(checkpoint["cfg"], True)
    overwrite_args_by_name(checkpoint["cfg"], arg_overrides or {})
    return checkpoint


def save(checkpoint: dict[str, Any], filename: str) -> None:
    """After a failed write, fairseq's own goes on writing into the same file, and it never syncs."""
    with atomic_path(Path(filename)) as partial, partial.open("wb") as file:
        try:
            torch.save(checkpoint, file)
        except (RuntimeError, OSError) as error:
            raise OSError(
                f"{filename}: cannot be written, so the disk may be full; earlier checkpoints are whole"
            ) from error


def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    """fairseq writes a checkpoint's first name atomically but copies it to the others in place."""
    with atomic_path(Path(dst_path)) as partial:
        shutil.copyfile(src_path, partial)
    return True
