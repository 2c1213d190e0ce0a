"""The options of `fairseq-hydra-train`, brought to where parsing a command line leaves them."""

import os
from collections.abc import Iterator
from typing import Any

from fairseq.dataclass.configs import FairseqConfig
from fairseq.dataclass.initialize import add_defaults
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf, open_dict

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.run_options import COMMON_DEFAULTS, set_component, set_options
from fairseq_t2t.host.verdicts import check_flag, model_options

_COMPONENTS = {"optimizer": "adam", "lr_scheduler": "fixed", "criterion": "cross_entropy"}
_UNREAD = ("generation", "common_eval", "interactive", "eval_lm", "bmuf")


def adapt_hydra(cfg: FairseqConfig) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then passes errors on. Its own printer fails on today's Python.
    if not cfg.model:
        raise InputError("name the architecture, as in +model._name=lstm_copy")
    given, stock = set(), FairseqConfig()
    free = {"suppress_crashes", *model_options(cfg.model.get("_name"))}  # Only hydra's command reads the first.
    for section, name in _given():
        value = OmegaConf.select(cfg, f"{section}.{name}")
        default = getattr(getattr(stock, section, None), name, None)
        if section in _UNREAD and value != default:
            raise InputError(f"training does not read {section}.{name}; search options go under task, as search_beam")
        if name == "_name":
            name = section
        if value and name not in free:
            check_flag("train", name, value, default)
        if name == "lr":  # The optimiser and the scheduler each have their own.
            set_options(cfg, lr=value)
        given.add(name)
    set_options(cfg, **{name: value for name, value in COMMON_DEFAULTS.items() if name not in given})
    with open_dict(cfg):
        cfg.task.given = " ".join(sorted(given))
    for section, name in _COMPONENTS.items():
        part = {"_name": cfg[section]} if isinstance(cfg[section], str) else dict(cfg[section] or {})
        set_component(cfg, section, part | {"_name": part.get("_name") or name})
    add_defaults(cfg)  # fairseq does so only once it trains, and cannot do it twice to the same sections.
    for section in ("task", "model", *_COMPONENTS):
        set_component(cfg, section, OmegaConf.to_container(cfg[section], enum_to_str=True))


def _given() -> Iterator[tuple[str, str]]:
    """The section and name of each option in the user's YAML files and overrides. Hydra keeps only their values."""
    hydra = HydraConfig.get()
    loader: Any = GlobalHydra.instance().config_loader()
    trees = []
    for trace in loader.get_load_history():
        if trace.path and not trace.path.startswith("structured:") and trace.provider != "hydra":
            trees.append(loader.repository.load_config(trace.filename, trace.filename == hydra.job.config_name).config)
    for override in OverridesParser.create().parse_overrides(list(hydra.overrides.task)):
        section, _, name = override.key_or_group.partition(".")
        if name:
            yield section, name
        elif isinstance(values := override.value(), dict):
            yield from ((section, name) for name in values)
    for tree in trees:
        for section, part in tree.items_ex(resolve=False):
            if section != "hydra" and isinstance(part, DictConfig):
                yield from ((section, name) for name in part)
