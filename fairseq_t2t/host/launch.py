"""The two places where fairseq's commands meet the plugin: parsing flags, and calling a command's `main`.

Both pass any other task straight on.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from fairseq import distributed_utils, options
from filelock import FileLock, Timeout
from hydra.core.hydra_config import HydraConfig

from fairseq_t2t.errors import InputError
from fairseq_t2t.host import flags
from fairseq_t2t.host.commands import adapt_command, command_module
from fairseq_t2t.host.hydra_options import adapt_hydra
from fairseq_t2t.host.processes import all_gather_list, plan_processes
from fairseq_t2t.host.run_options import is_our_task
from fairseq_t2t.host.training import before_training

Main = Callable[..., Any]


def install() -> None:
    options.parse_args_and_arch = partial(flags.parse, options.parse_args_and_arch)
    distributed_utils.call_main = partial(_call_main, distributed_utils.call_main)


def _call_main(stock: Main, cfg: Any, main: Main, **arguments: Any) -> None:
    if not is_our_task(getattr(cfg.task, "_name", None)):
        stock(cfg, main, **arguments)
        return
    adapt_command()
    if training := main is getattr(command_module("train"), "main", None):
        if HydraConfig.initialized():
            adapt_hydra(cfg)
        before_training(cfg)
    plan_processes(cfg)
    stock(cfg, partial(_main, main, training), **arguments)


def _main(main: Main, training: bool, cfg: Any, **arguments: Any) -> None:
    """Each rank's. One that was spawned for a GPU starts from a fresh fairseq."""
    adapt_command()
    distributed_utils.all_gather_list = all_gather_list
    with ExitStack() as stack:
        path, cfg.common.log_file = cfg.common.log_file, None
        if training and distributed_utils.is_master(cfg.distributed_training):
            if not cfg.checkpoint.no_save:
                stack.enter_context(_reserved(Path(cfg.checkpoint.save_dir), cfg.checkpoint.checkpoint_suffix))
            if path:
                stack.enter_context(_logging_to(path))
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
