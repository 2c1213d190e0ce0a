"""From an architecture's name to a model. A checkpoint chooses that name, so only known kinds are built."""

from typing import Any

import torch
from fairseq import models as registry
from omegaconf import OmegaConf

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.stock import is_stock, stock_model
from fairseq_t2t.networks.model import CopyModel


def new_model(cfg: Any, task: Any, from_checkpoint: bool) -> CopyModel:
    name = getattr(cfg, "_name", None)
    if is_stock(name):
        return stock_model(cfg, task.vocabulary, from_checkpoint)
    # Besides not fitting, some of fairseq's other architectures run `eval` on their options.
    if not issubclass(registry.ARCH_MODEL_REGISTRY.get(name, object), CopyModel):
        raise InputError(f"the architecture {name} does not fit this task; use lstm_copy, or give its own --user-dir")
    return registry.build_model(cfg, task, from_checkpoint)


def stored_model(checkpoint: dict[str, Any], task: Any) -> CopyModel:
    """A file's model, ready to generate, for a task that has loaded the file's state."""
    cfg = checkpoint["cfg"]["model"]
    with torch.random.fork_rng(devices=[]):  # Loading leaves the caller's random numbers alone.
        model = task.build_model(OmegaConf.create(cfg) if isinstance(cfg, dict) else cfg, from_checkpoint=True)
    model.load_state_dict(checkpoint["model"])
    return model.eval()
