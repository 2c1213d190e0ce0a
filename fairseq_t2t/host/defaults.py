"""What a run chooses for itself where no flag says, from its architecture and its amount of data."""

import logging
import math
from typing import Any

import numpy as np
from fairseq.dataclass.configs import FairseqConfig

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.run_options import given_options, set_component, set_options
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import flag

logger = logging.getLogger(__name__)

LEAST_GAIN = 0.01
"""Under a patience that we chose, a validation counts as progress if it beats the best by this share."""

_PAPERS_RATES = {"sgd": 0.5, "adagrad_accumulator": 0.3}  # Chen's, and Shahidi et al.'s
_FEWEST_ROWS = 8  # in a batch
_GAP = 75  # the fewest updates between validations. Over fewer, a score moves mostly by chance.
_PATIENCE = 3
_INTERVALS = {"validate_interval", "validate_interval_updates", "save_interval", "save_interval_updates"}


def choose_defaults(
    run: FairseqConfig, model: type[Model], rate: float, rows: int, sizes: np.ndarray
) -> dict[str, Any]:
    """Fill in the run's configuration, and return what was chosen.

    `rows` counts the training rows, and `sizes` are the tokens in each row of an epoch, which may hold copies too.
    """
    given, data = given_options(run), run.dataset
    chosen: dict[str, Any] = {}
    if not (data.batch_size or data.max_tokens):
        chosen["batch_size"] = int(
            np.clip(2 ** round(math.log2(rows) / 2), _FEWEST_ROWS, 16 if model.has_backbone else 64)
        )
        set_options(run, **chosen, batch_size_valid=data.batch_size_valid or chosen["batch_size"])
    batches = max(len(sizes) / (data.batch_size or math.inf), int(sizes.sum()) / (data.max_tokens or math.inf))
    per_epoch = math.ceil(batches / run.optimization.update_freq[-1] / run.distributed_training.distributed_world_size)
    chosen |= _learning(run, given, model, rate, per_epoch) | _ending(run, given, per_epoch)
    if not given & {"no_epoch_checkpoints", "save_interval", "keep_last_epochs", "no_last_checkpoints"}:
        chosen["no_epoch_checkpoints"] = True
    if "lr_scheduler" in chosen:
        warmup = run.lr_scheduler.get("warmup_updates", 0)
        set_component(run, "lr_scheduler", {"_name": chosen["lr_scheduler"], "warmup_updates": warmup})
    set_options(run, **{name: value for name, value in chosen.items() if name not in ("optimizer", "lr_scheduler")})
    if chosen:
        logger.info(f"chosen for {rows:,} rows: {' '.join(map(_as_flag, chosen, chosen.values()))}")
    return chosen


def _learning(run: FairseqConfig, given: set[str], model: type[Model], rate: float, per_epoch: int) -> dict[str, Any]:
    """Whoever names both the optimiser and its rate has a recipe, and gets fairseq's defaults for the rest."""
    optimiser = run.optimizer._name
    if "lr" in given and ("optimizer" in given or optimiser != "adam"):
        return {}
    if optimiser != "adam":
        if optimiser not in _PAPERS_RATES:
            raise InputError(f"--optimizer {optimiser} has no default rate; give --lr, or leave --optimizer out")
        return {"lr": [_PAPERS_RATES[optimiser]]}
    chosen: dict[str, Any] = {"optimizer": optimiser, "lr": [rate]}
    if longest := model.default_warmup_updates:
        chosen["adam_betas"] = "0.9,0.98"
        fixed = run.lr_scheduler._name == "fixed" and not given & {"lr_scheduler", "force_anneal", "lr_shrink"}
        if fixed and len(run.optimization.lr) == 1:
            chosen["warmup_updates"] = int(np.clip(per_epoch, longest // 5, longest))
            if "warmup_updates" not in given or run.lr_scheduler.warmup_updates:
                chosen["lr_scheduler"] = "inverse_sqrt"
    return {name: value for name, value in chosen.items() if name not in given}


def _ending(run: FairseqConfig, given: set[str], per_epoch: int) -> dict[str, Any]:
    """A run that was given no end stops when validation levels off."""
    ends = run.optimization
    rate_runs_out = ends.stop_min_lr > 0 and "lr_scheduler" in given
    if ends.max_epoch or ends.max_update or ends.stop_time_hours or rate_runs_out or "patience" in given:
        return {}
    if run.dataset.disable_validation:
        raise InputError("with --disable-validation, training would never end; give --max-epoch or --max-update")
    if not given & _INTERVALS:
        epochs = math.ceil(_GAP / per_epoch)
        return {"validate_interval": epochs, "save_interval": epochs, "patience": _PATIENCE}
    by_updates = (run.dataset.validate_interval_updates, run.checkpoint.save_interval_updates)
    gap = min(filter(None, (run.dataset.validate_interval * per_epoch, *by_updates)))
    return {"patience": max(_PATIENCE, math.ceil(_PATIENCE * _GAP / gap))}


def _as_flag(name: str, value: Any) -> str:
    return flag(name) if value is True else f"{flag(name)} {value[0] if isinstance(value, list) else value}"
