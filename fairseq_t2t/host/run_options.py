"""The whole configuration of a fairseq command: what the user gave, and setting the rest."""

from argparse import Namespace
from collections.abc import Mapping
from typing import cast

from fairseq.dataclass.configs import FairseqConfig
from fairseq.dataclass.utils import overwrite_args_by_name
from omegaconf import DictConfig, open_dict

from fairseq_t2t.host.validation import CHECKED_LOSS

COMMON_DEFAULTS = {
    "best_checkpoint_metric": CHECKED_LOSS,
    "clip_norm": 5.0,
    # Batches are cheap to make, and a loader process or thread would only take a core from training.
    "num_workers": 0,
    "data_buffer_size": 0,
    "required_batch_size_multiple": 1,
}
"""In place of fairseq's."""


def whole_config(task_cfg: object) -> FairseqConfig | None:
    """fairseq hands a task only its own part of the configuration, but leaves it attached."""
    root = task_cfg._get_root() if isinstance(task_cfg, DictConfig) else None
    return root if root is not None and "checkpoint" in root else None


def values(part: DictConfig | Namespace) -> Mapping[str, object]:
    """fairseq keeps the options of its older components in a Namespace."""
    return cast(Mapping[str, object], part) if isinstance(part, DictConfig) else vars(part)


def given_options(run: FairseqConfig) -> set[str]:
    """The options that the user gave, even at their defaults, and those of fairseq's that a program has changed."""
    stock = FairseqConfig()
    sections = ("dataset", "optimization", "checkpoint", "distributed_training")
    defaults = [(part, name, value) for part in sections for name, value in vars(getattr(stock, part)).items()]
    changed = {name for part, name, value in defaults if run[part][name] != COMMON_DEFAULTS.get(name, value)}
    return changed | set(run.task.given.split())


def set_options(run: FairseqConfig, **options: object) -> None:
    """Set each in every section that has it. The optimiser and the scheduler hold copies of fairseq's options."""
    overwrite_args_by_name(run, options)


def set_component(run: FairseqConfig, section: str, options: object) -> None:
    """Put another scheduler, say, in a section that has the old one's type. Options left out take their defaults."""
    with open_dict(run):
        del run[section]
        run[section] = options
