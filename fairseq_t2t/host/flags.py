"""fairseq's own flags, as our tasks take them."""

import argparse
from collections.abc import Callable
from typing import Any

from fairseq_t2t.decoding.settings import STORED_NUMBERS
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.config import flag
from fairseq_t2t.training.validation import CHECKED_LOSS

# fairseq acts on these before the task sees the other generation flags, so they are refused as they are parsed.
_REFUSED = {"replace_unk": "--copy-unknown does the same", "lm_path": "leave it out"}


def adapt_parser(parser: argparse.ArgumentParser) -> None:
    # Batches are cheap to make, and a loader process or thread would only take a core from training.
    parser.set_defaults(num_workers=0, data_buffer_size=0, clip_norm=5.0, required_batch_size_multiple=1)
    parser.set_defaults(best_checkpoint_metric=CHECKED_LOSS)
    actions = {action.dest: action for action in parser._actions}
    for name in STORED_NUMBERS:
        ours: Any = actions[f"search_{name}"]
        if name not in actions:
            parser.add_argument(flag(name), dest=ours.dest, type=ours.type, help=ours.help)
    for name in actions.keys() & {*STORED_NUMBERS, "nbest", "sampling"}:
        _after(actions[name], _note_search_flag)
    for name in actions.keys() & _REFUSED:
        _after(actions[name], _refuse)


def _after(action: argparse.Action, then: Callable[[argparse.Namespace, str], None]) -> None:
    stock: Any = type(action)

    def call(self: argparse.Action, parser: Any, namespace: argparse.Namespace, *args: Any) -> None:
        stock.__call__(self, parser, namespace, *args)
        then(namespace, self.dest)

    action.__class__ = type(stock.__name__, (stock,), {"__call__": call})


def _note_search_flag(args: argparse.Namespace, name: str) -> None:
    """Tell `--beam 5` from fairseq's default of 5, which gives way to the checkpoint's."""
    if name in STORED_NUMBERS:
        setattr(args, f"search_{name}", getattr(args, name))
    if args.sampling and args.search_beam is None:
        args.beam = args.nbest  # fairseq insists that they agree.


def _refuse(_: argparse.Namespace, name: str) -> None:
    raise InputError(f"{flag(name)} is not supported for this task; {_REFUSED[name]}")
