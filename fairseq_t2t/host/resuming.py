"""The file that a run starts from, and whether a resumed run can obey its options."""

import argparse
import logging
import re
import zipfile
from pathlib import Path
from typing import Any

from fairseq.dataclass.configs import CheckpointConfig, FairseqConfig
from fairseq.optim import OPTIMIZER_REGISTRY
from omegaconf import OmegaConf

from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.bundle.weights import read_checkpoint
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.optimisers import PLATEAU
from fairseq_t2t.host.registry import architecture
from fairseq_t2t.host.run_options import given_options, set_options
from fairseq_t2t.host.trainer import LAST, resume_patience
from fairseq_t2t.options import flag
from fairseq_t2t.training.parent import Parent

logger = logging.getLogger(__name__)

_LEARNING = {
    "common": ("seed",),
    "dataset": ("batch_size", "max_tokens"),
    "optimization": ("lr", "clip_norm", "update_freq", "sentence_avg"),
    "ema": ("ema_decay",),
}
"""With all of the model's, the scheduler's and the task's, the options that decide what a run learns."""


def find_parent(cfg: CheckpointConfig) -> Parent | None:
    """By fairseq's own rules. A run that can resume does, even if it began by fine-tuning."""
    suffixed, folder = f"{cfg.checkpoint_suffix or ''}.pt", Path(cfg.save_dir)
    last = folder / LAST.replace(".pt", suffixed)
    resumed = str(last) if last.exists() else cfg.continue_once
    if cfg.restore_file != LAST:
        resumed = cfg.restore_file.replace(".pt", suffixed)
    path, own = resumed or cfg.finetune_from_model, {file.resolve() for file in folder.glob("checkpoint*.pt")}
    inside = path and Path(path).resolve() in own
    if inside and not resumed:
        raise InputError(f"{path} would be overwritten by this run's checkpoints; choose another --save-dir")
    # Runs with different `--checkpoint-suffix` can share a folder.
    others = [file for file in own if re.fullmatch(rf"checkpoint(_best|_last|[\d_]+){re.escape(suffixed)}", file.name)]
    if others and not (inside or cfg.no_save):
        raise InputError(
            f"{min(others)} is from a run that this one does not resume, and would be overwritten; "
            "choose another --save-dir, or go on from it with --restore-file"
        )
    if not path:
        return None
    file = open_model_file(path)
    if resumed and not zipfile.is_zipfile(path):
        raise InputError(f"{path} is an export, which cannot be resumed; use --finetune-from-model")
    return Parent(file, architecture(file.architecture), resumed=bool(resumed))


def plan_resuming(run: FairseqConfig, parent: Parent) -> None:
    """Refuse options that the checkpoint's would override, and train no more if the run has reached its end."""
    if run.checkpoint.reset_optimizer:
        return
    path, checkpoint = parent.file.path, read_checkpoint(parent.file)
    if not run.checkpoint.reset_meters:
        resume_patience(checkpoint)
    saved, extra = checkpoint["cfg"], checkpoint["extra_state"]
    before, now = _options(saved), _options(OmegaConf.to_container(run, resolve=True, enum_to_str=True))

    def check(options: list[tuple[str, str]], cure: str) -> None:
        for section, name in options:
            if (old := before.get((section, name), now[section, name])) != now[section, name]:
                shown, old, new = flag(_shown(section, name)), str(old).strip("[]"), str(now[section, name]).strip("[]")
                raise InputError(f"{path} was trained with {shown} {old}, not {new}; {cure}")

    if _finished(run, checkpoint):
        given = given_options(run) - {"data", "cache_dir"}
        whole = ("model", "optimizer", "lr_scheduler", "task")
        learning = [(part, name) for part, name in now if part in whole or name in _LEARNING.get(part, ())]
        # An older component's section holds every flag, and so does not say which are its own.
        learning = [(part, name) for part, name in learning if name == "_name" or isinstance(saved[part], dict)]
        asked = [(part, name) for part, name in learning if _shown(part, name) in given]
        check(asked, "that run is finished, so choose a new --save-dir to train again")
        logger.info(f"{path} has reached the run's end; raise --max-epoch, --max-update or --patience to train on")
        run.optimization.max_epoch = -1  # fairseq takes 0 for no limit.
        return
    if "last_optimizer_state" in checkpoint:
        own = argparse.ArgumentParser(add_help=False)
        OPTIMIZER_REGISTRY[run.optimizer._name].add_args(own)
        restored = [("optimizer", name) for name in ("_name", *(action.dest for action in own._actions))]
        restored += [("common", "fp16"), ("common", "amp")]
        check(restored, "give the same, or add --reset-optimizer")
    if not run.checkpoint.reset_meters:
        choice = [("checkpoint", "best_checkpoint_metric"), ("checkpoint", "maximize_best_checkpoint_metric")]
        if "best_checkpoint_metric" in given_options(run):
            check(choice, "add --reset-meters to choose the best checkpoint anew")
        else:  # Its scores are compared with the best so far.
            set_options(run, **{name: before[section, name] for section, name in choice})
    if before["lr_scheduler", "_name"] not in (now["lr_scheduler", "_name"], "reduce_lr_on_plateau"):
        run.checkpoint.reset_lr_scheduler = True  # It could not read the other's state.
    if run.lr_scheduler._name == PLATEAU:
        if before["optimization", "lr"] != now["optimization", "lr"] and run.checkpoint.optimizer_overrides == "{}":
            run.checkpoint.optimizer_overrides = repr({"lr": run.optimization.lr[0]})  # It keeps its rate there.
        elif not (run.checkpoint.reset_lr_scheduler or extra["train_iterator"]["iterations_in_epoch"]):
            run.lr_scheduler.unseen_score = extra["val_loss"]


def _finished(run: FairseqConfig, checkpoint: dict[str, Any]) -> bool:
    ends, resets, extra = run.optimization, run.checkpoint, checkpoint["extra_state"]
    updates = checkpoint["optimizer_history"][-1]["num_updates"] if "last_optimizer_state" in checkpoint else 0
    next_epoch = 1 if resets.reset_dataloader else extra["train_iterator"]["epoch"]
    waited = 0 if resets.reset_meters else extra.get("patience", {}).get("num_runs", 0)
    return 0 < ends.max_update <= updates or 0 < ends.max_epoch < next_epoch or 0 < resets.patience <= waited


def _shown(section: str, name: str) -> str:
    return section if name == "_name" else name


def _options(cfg: FairseqConfig) -> dict[tuple[str, str], Any]:
    parts = {section: vars(part) if isinstance(part, argparse.Namespace) else part for section, part in cfg.items()}
    return {
        (section, name): value
        for section, part in parts.items()
        if isinstance(part, dict)
        for name, value in part.items()
    }
