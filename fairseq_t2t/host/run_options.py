"""The whole configuration of a fairseq command: whose it is, what the user gave, and setting the rest."""

from typing import Any

from fairseq.dataclass.configs import FairseqConfig
from fairseq.dataclass.utils import overwrite_args_by_name
from fairseq.tasks import TASK_REGISTRY
from omegaconf import open_dict

from fairseq_t2t.training.validation import CHECKED_LOSS

COMMON_DEFAULTS = {
    "best_checkpoint_metric": CHECKED_LOSS,
    "clip_norm": 5.0,
    # Batches are cheap to make, and a loader process or thread would only take a core from training.
    "num_workers": 0,
    "data_buffer_size": 0,
    "required_batch_size_multiple": 1,
}
"""In place of fairseq's."""


def is_our_task(name: str | None) -> bool:
    """Whether the task builds on ours, in this plugin or another."""
    return hasattr(TASK_REGISTRY.get(name), "stored_options")


def given_options(run: Any) -> set[str]:
    """The options that the user gave, even at their defaults, and those of fairseq's that a program has changed."""
    stock = FairseqConfig()
    sections = ("dataset", "optimization", "checkpoint", "distributed_training")
    defaults = [(part, name, value) for part in sections for name, value in vars(getattr(stock, part)).items()]
    changed = {name for part, name, value in defaults if run[part][name] != COMMON_DEFAULTS.get(name, value)}
    return changed | set(run.task.given.split())


def set_options(run: Any, **values: Any) -> None:
    """Set each in every section that has it. The optimiser and the scheduler hold copies of fairseq's options."""
    overwrite_args_by_name(run, values)


def set_component(run: Any, section: str, options: dict[str, Any]) -> None:
    """Put another scheduler, say, in a section that has the old one's type. Options left out take their defaults."""
    with open_dict(run):
        del run[section]
        run[section] = options
