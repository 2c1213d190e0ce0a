"""How `fairseq-train` behaves for our tasks: its options, what it resumes, and its speed."""

import ctypes
import platform
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.optim.adam import Adam

from fairseq_t2t.errors import InputError
from fairseq_t2t.host import model_files
from fairseq_t2t.host.commands import command_module
from fairseq_t2t.host.config import flag

_LAST = "checkpoint_last.pt"


def on_cuda(cfg: Any) -> bool:
    return torch.cuda.is_available() and not cfg.common.cpu


def adapt_training(cfg: Any) -> None:
    """Settle fairseq's own options for a training run of ours, from a command line or from hydra."""
    _check_options(cfg)
    cfg.dataset.ignore_unused_valid_subsets = True  # fairseq's search for them fails when DATA is one file.
    cfg.ema.store_ema = False  # The model holds the average already.
    cfg.checkpoint.write_checkpoints_asynchronously = False  # That way writes only the first of a checkpoint's names.
    if cfg.checkpoint.best_checkpoint_metric == "bleu":
        cfg.checkpoint.maximize_best_checkpoint_metric = True
    if not on_cuda(cfg):
        cfg.common.fp16_no_flatten_grads = True  # fairseq flattens them on a GPU only.
    checkpoint_utils.torch_persistent_save = _save
    PathManager.copy = staticmethod(model_files.copy)
    if platform.libc_ver()[0] == "glibc":
        # It hands large blocks back to the kernel, so each update would fault its gradients' pages in again.
        m_trim_threshold, m_mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(m_trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(m_mmap_max, 0)


def _check_options(cfg: Any) -> None:
    for name in ("ema_start_update", "ema_seed_model"):
        if cfg.ema[name]:
            raise InputError(f"{flag(name)} is not supported; the average warms up by itself")
    if cfg.ema.ema_update_freq != 1:
        raise InputError("--ema-update-freq is not supported; the average follows every update")
    if not 0 <= cfg.ema.ema_decay < 1:
        raise InputError(f"--ema-decay cannot be {cfg.ema.ema_decay}; give 0 for no average, or a number below 1")
    if cfg.common.bf16:
        raise InputError("fairseq's --bf16 is for TPUs; use --precision bfloat16")
    if cfg.checkpoint.finetune_from_model and cfg.checkpoint.restore_file != _LAST:
        raise InputError("--finetune-from-model and --restore-file both name a start; give one")


def checkpoint_to_resume(cfg: Any) -> str | None:
    """The file that fairseq is about to restore, by its own rules."""
    suffixed = f"{cfg.checkpoint_suffix or ''}.pt"
    if cfg.restore_file != _LAST:
        return cfg.restore_file.replace(".pt", suffixed)
    last = Path(cfg.save_dir) / _LAST.replace(".pt", suffixed)
    return str(last) if last.exists() else cfg.continue_once


def resume_patience(checkpoint: dict[str, Any]) -> None:
    _patience().update(checkpoint["extra_state"].get("patience", {}))


def _save(checkpoint: dict[str, Any], filename: str, async_write: bool = False) -> None:
    checkpoint["extra_state"]["patience"] = dict(_patience())
    model_files.save(checkpoint, filename)


def _patience() -> dict[str, Any]:
    """The counts behind `--patience`. fairseq keeps them on a function, and does not save them."""
    train = command_module("train")
    return vars(train.should_stop_early) if train else {}


def fuse_adam(optimizer: Any) -> None:
    """Put torch's fused kernel behind fairseq's Adam, which loops in Python. Both decouple weight decay."""
    wrapper = getattr(optimizer, "fp32_optimizer", optimizer)
    stock = wrapper.optimizer
    if type(stock) is not Adam or any(p.dtype != torch.float32 for p in wrapper.params):
        return
    kept = ("params", "lr", "betas", "eps", "weight_decay")
    fused = torch.optim.AdamW([{name: group[name] for name in kept} for group in stock.param_groups], fused=True)
    for parameter, state in stock.state.items():
        fused.state[parameter] = state | {"step": torch.tensor(float(state["step"]), device=parameter.device)}
    wrapper._optimizer = fused
