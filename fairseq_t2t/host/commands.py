"""How fairseq's commands behave once one of our tasks is chosen. Other tasks' runs are left alone."""

import sys
import warnings
from functools import partial
from types import TracebackType
from typing import Any

from fairseq import checkpoint_utils

from fairseq_t2t.errors import EXPECTED
from fairseq_t2t.files import print_in_utf8
from fairseq_t2t.host import model_files, streams
from fairseq_t2t.host.process import tune_memory


def command_module(name: str) -> Any:
    """The module of `fairseq-NAME`, if this process has imported it or is running it with `python -m`."""
    for module in (sys.modules["__main__"], sys.modules.get(f"fairseq_cli.{name}")):
        if getattr(getattr(module, "__spec__", None), "name", None) == f"fairseq_cli.{name}":
            return module
    return None


def adapt_command() -> None:
    tune_memory()
    warnings.filterwarnings("ignore", "`torch.cuda.amp|'pin_memory'")  # about fairseq's own calls
    print_in_utf8()
    sys.excepthook = _without_traceback
    checkpoint_utils.load_checkpoint_to_cpu = model_files.load
    if generate := command_module("generate"):
        generate.open = streams.open_results
    if interactive := command_module("interactive"):
        interactive.buffered_read = streams.buffered_lines


def read_typed_lines_as(encoding: str) -> None:
    if interactive := command_module("interactive"):
        interactive.buffered_read = partial(streams.buffered_lines, encoding=encoding)


def _without_traceback(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    if isinstance(error, EXPECTED):
        sys.stderr.write(f"error: {error}\n")
    elif isinstance(error, KeyboardInterrupt):
        sys.stderr.write("interrupted\n")
    else:
        sys.__excepthook__(kind, error, traceback)
