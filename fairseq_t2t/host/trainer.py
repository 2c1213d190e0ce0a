"""How `fairseq-train` behaves for our tasks: its options, its files and its patience."""

import logging
from contextlib import nullcontext
from typing import Any

from fairseq import checkpoint_utils, trainer
from fairseq.dataclass.configs import FairseqConfig
from fairseq.file_io import PathManager
from fairseq.logging import progress_bar

from fairseq_t2t.errors import InputError
from fairseq_t2t.host import model_files
from fairseq_t2t.host.commands import command_module
from fairseq_t2t.host.optimisers import PLATEAU
from fairseq_t2t.host.process import tune_memory
from fairseq_t2t.host.ranks import on_cuda
from fairseq_t2t.host.run_options import given_options, set_component, set_options
from fairseq_t2t.options import flag

LAST = "checkpoint_last.pt"
_LOGGERS = {
    "tensorboard_logdir": ("SummaryWriter", "tensorboardX"),
    "wandb_project": ("wandb", "wandb"),
    "aim_repo": ("get_aim_run", "aim"),
    "azureml_logging": ("Run", "azureml-core"),
}
"""For each flag, what fairseq imports for it, and from which package. Without that, it would log nothing."""


def adapt_training(cfg: FairseqConfig) -> None:
    """Settle fairseq's own options for a training run of ours, from a command line or from hydra."""
    _check_options(cfg)
    cfg.checkpoint.write_checkpoints_asynchronously = False  # That way writes only the first of a checkpoint's names.
    cfg.dataset.ignore_unused_valid_subsets = True  # fairseq's search for them fails when DATA is one file.
    cfg.ema.store_ema = False  # The model holds the average already.
    cfg.common.fp16_no_flatten_grads = True  # Flattening needs a GPU, and an optimiser that allows it.
    if cfg.common.fp16 and not on_cuda(cfg):  # There fairseq cannot skip an update that overflows.
        scale = cfg.common.fp16_init_scale if "fp16_init_scale" in given_options(cfg) else 1
        set_options(cfg, fp16_init_scale=scale, min_loss_scale=scale)
    if cfg.checkpoint.best_checkpoint_metric == "bleu":
        set_options(cfg, maximize_best_checkpoint_metric=True)
    if cfg.lr_scheduler._name == "reduce_lr_on_plateau":
        set_component(cfg, "lr_scheduler", {**cfg.lr_scheduler, "_name": PLATEAU, "unseen_score": None})
    trainer.NanDetector = nullcontext  # It fails on our layers' outputs, which would hide the error that it follows.
    trainer.logger.addFilter(_is_news)
    checkpoint_utils.torch_persistent_save = _save
    PathManager.copy = staticmethod(model_files.copy)
    tune_memory(training=True)


def _is_news(record: logging.LogRecord) -> bool:
    """The average shares a network's frozen weights, and fairseq would list each."""
    return not str(record.msg).startswith("detected shared parameter")


def _check_options(cfg: FairseqConfig) -> None:
    for name, (imported, package) in _LOGGERS.items():
        if cfg.common[name] and getattr(progress_bar, imported) is None:
            raise InputError(f"{flag(name)} needs a package that is missing; run pip install {package}")
    if not 0 <= cfg.ema.ema_decay < 1:
        raise InputError(f"--ema-decay cannot be {cfg.ema.ema_decay}; give 0 for no average, or a number below 1")
    if cfg.dataset.train_subset in cfg.dataset.valid_subset.split(","):
        raise InputError("--valid-subset cannot name the training split; fairseq-validate can score it afterwards")
    if cfg.common.fp16 and cfg.common.amp:
        raise InputError("--fp16 and --amp are two ways to half precision; give one")
    if cfg.checkpoint.finetune_from_model and cfg.checkpoint.restore_file != LAST:
        raise InputError("--finetune-from-model and --restore-file both name a start; give one")


def resume_patience(checkpoint: dict[str, Any]) -> None:
    _patience().update(checkpoint["extra_state"].get("patience", {}))


def discount_small_gain(score: float, share: float) -> None:
    """Have `--patience` take this score for no progress if it is within a share of the best so far."""
    counts = _patience()
    best = counts.get("best")
    if best is not None and abs(score - best) <= max(share * abs(best), 0.001):
        counts["best"] = score


def _save(checkpoint: dict[str, Any], filename: str, async_write: bool = False) -> None:
    checkpoint["extra_state"]["patience"] = dict(_patience())
    model_files.save(checkpoint, filename)


def _patience() -> dict[str, Any]:
    """The counts behind `--patience`. fairseq keeps them on a function, and does not save them."""
    train = command_module("train")
    return vars(train.should_stop_early) if train else {}
