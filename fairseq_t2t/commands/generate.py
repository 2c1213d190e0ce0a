"""`fairseq-t2t generate`: a text for each row of a file."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fairseq_t2t
from fairseq_t2t.commands.verdicts import Tally, verdict_cells
from fairseq_t2t.data.fields import listed_names
from fairseq_t2t.data.writers import open_writer
from fairseq_t2t.decoding.settings import Search
from fairseq_t2t.host.config import flag

if TYPE_CHECKING:
    from fairseq_t2t.api import Generation

_SEARCH = [declared for declared in fields(Search) if declared.name != "nbest"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--output", type=Path, help="a .csv, .tsv or .jsonl file for the rows with their texts and checks"
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of every command that generates."""
    parser.add_argument("model", help="a checkpoint or an export, or several joined by ':'")
    parser.add_argument("input", type=Path, help="a file of records, in any format that training reads")
    parser.add_argument(
        "--ignore-fields",
        default="",
        metavar="A,B",
        help="further columns that the texts need not state, such as notes",
    )
    parser.add_argument("--no-ema", action="store_true", help="use the plain weights, not the averaged ones")
    parser.add_argument("--precision", choices=("auto", "float32", "bfloat16"), default="auto")
    parser.add_argument("--cpu", action="store_true", help="use the CPU even if there is a GPU")
    parser.add_argument("--user-dir", help="another plugin, whose task or architecture the model has")
    group = parser.add_argument_group("search", "The defaults are the checkpoint's.")
    for declared in _SEARCH:
        kind: dict[str, Any] = {"action": "store_true"} if declared.type is bool else {"type": declared.type}
        group.add_argument(flag(declared.name), default=None, help=declared.metadata["help"], **kind)


def load_model(args: argparse.Namespace) -> Any:
    from fairseq.utils import import_user_module

    import_user_module(args)
    device = "cpu" if args.cpu else None
    options = {"precision": args.precision, "device": device, "ignore_fields": listed_names(args.ignore_fields)}
    model = fairseq_t2t.load(args.model, ema=False if args.no_ema else None, **options)
    given = {declared.name: getattr(args, declared.name) for declared in _SEARCH}
    model.search = model.search.changed(**{name: value for name, value in given.items() if value is not None})
    return model


def with_progress(results: Iterator["Generation"]) -> Iterator["Generation"]:
    with Tally() as tally:
        for result in tally.counted(results):
            tally.add(result.record.place, result.facts)
            yield result


def run(args: argparse.Namespace) -> Iterator[str]:
    with open_writer(args.output, args.input) if args.output else nullcontext() as write:
        for result in with_progress(load_model(args).generate_file(args.input)):
            if write is None:
                yield result.text
            else:
                write(result.record.cells, {"generated": result.text, **verdict_cells(result.facts)})
