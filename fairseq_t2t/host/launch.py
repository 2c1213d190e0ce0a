"""The two places where fairseq's commands meet the plugin: parsing flags, and calling a command's `main`.

Both pass any other task straight on.
"""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq import distributed_utils, options
from fairseq.dataclass.configs import FairseqConfig
from filelock import FileLock, Timeout
from hydra.core.hydra_config import HydraConfig

from fairseq_t2t.errors import InputError
from fairseq_t2t.host import flags
from fairseq_t2t.host.commands import adapt_command, command_module
from fairseq_t2t.host.hydra_options import adapt_hydra
from fairseq_t2t.host.ranks import all_gather_list, plan_processes
from fairseq_t2t.host.registry import import_plugin, is_our_task
from fairseq_t2t.host.runs import Command, TrainingRun, running

Main = Callable[..., Any]


def install() -> None:
    torch.serialization.add_safe_globals([Namespace])  # Or fairseq could not load its own tasks' checkpoints.
    options.parse_args_and_arch = partial(flags.parse, options.parse_args_and_arch)
    distributed_utils.call_main = partial(_call_main, distributed_utils.call_main)


def _call_main(stock: Main, cfg: FairseqConfig, main: Main, **arguments: Any) -> None:
    if not is_our_task(getattr(cfg.task, "_name", None)):
        stock(cfg, main, **arguments)
        return
    adapt_command()
    command = next((name for name in ("train", "validate") if main is getattr(command_module(name), "main", None)), "")
    if command == "train" and HydraConfig.initialized():
        adapt_hydra(cfg)
    plan_processes(cfg)
    stock(cfg, partial(_main, main, command), **arguments)


def _main(main: Main, command: str, cfg: FairseqConfig, **arguments: Any) -> None:
    """Each rank's. One that was spawned for a GPU starts from a fresh fairseq."""
    adapt_command()
    import_plugin(cfg.common.user_dir)
    distributed_utils.all_gather_list = all_gather_list
    with ExitStack() as stack:
        path, cfg.common.log_file, run = cfg.common.log_file, None, None
        if command == "train":
            if distributed_utils.is_master(cfg.distributed_training):
                if not cfg.checkpoint.no_save:
                    stack.enter_context(_reserved(Path(cfg.checkpoint.save_dir), cfg.checkpoint.checkpoint_suffix))
                if path:
                    stack.enter_context(_logging_to(path))
            run = TrainingRun(cfg)
        stack.callback(running.reset, running.set(Command(bool(command), run)))
        main(cfg, **arguments)


@contextmanager
def _reserved(folder: Path, suffix: str) -> Iterator[None]:
    """The system releases the lock however the run ends."""
    try:
        held = FileLock(folder / f".training{suffix}.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is training in {folder}; stop it, or choose another --save-dir") from None
    with held:
        yield


@contextmanager
def _logging_to(path: str) -> Iterator[None]:
    """fairseq's `--log-file` lacks our lines, and repeats its own once more each epoch."""
    handler = logging.FileHandler(path, encoding="utf-8")
    loggers = list(map(logging.getLogger, ("fairseq", "fairseq_cli", "fairseq_t2t")))
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
        handler.close()
