"""`fairseq-t2t generate`: a text for each row of a file."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import fairseq_t2t
from fairseq_t2t.commands.rows import Rows, add_input_arguments, read_ahead
from fairseq_t2t.commands.verdicts import Tally, verdict_cells
from fairseq_t2t.decoding.api import Generation, TextModel
from fairseq_t2t.files import built_in_models
from fairseq_t2t.options import flag
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.layouts import GENERATED
from fairseq_t2t.records.readers.row import BadRow
from fairseq_t2t.records.tokens import one_line
from fairseq_t2t.records.writers import open_writer
from fairseq_t2t.scoring.facts import FactReport
from fairseq_t2t.tasks.search import Search

_SEARCH = [declared for declared in fields(Search) if declared.name != "nbest"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--output", type=Path, help="a .csv, .tsv, .xlsx or .jsonl file for the rows with their texts and checks"
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of every command that generates."""
    names = ", ".join(built_in_models())
    parser.add_argument("model", help=f"a checkpoint or an export, several joined by ':', or a built-in model: {names}")
    add_input_arguments(parser, "a file of records, in any format that training reads")
    parser.add_argument(
        "--ignore-fields",
        default="",
        metavar="A,B",
        help="further columns that the texts need not state, such as notes",
    )
    parser.add_argument("--no-ema", action="store_true", help="use the plain weights, not the averaged ones")
    parser.add_argument("--precision", choices=("auto", "float32", "bfloat16"), default="auto")
    parser.add_argument("--cpu", action="store_true", help="use the CPU even if there is a GPU")
    parser.add_argument("--backbone", default="", help="a copy of the backbone, for a model that cannot find its own")
    parser.add_argument("--user-dir", help="another plugin, whose task or architecture the model has")
    group = parser.add_argument_group("search", "The defaults are the checkpoint's.")
    for declared in _SEARCH:
        kind: dict[str, Any] = {"action": "store_true"} if declared.type is bool else {"type": declared.type}
        group.add_argument(flag(declared.name), default=None, help=declared.metadata["help"], **kind)


def load_model(args: argparse.Namespace) -> TextModel:
    if args.user_dir:
        from fairseq_t2t.host.registry import import_plugin  # Only someone else's plugin needs fairseq.

        import_plugin(args.user_dir)
    device = "cpu" if args.cpu else None
    options = {"precision": args.precision, "device": device, "ignore_fields": listed_names(args.ignore_fields)}
    model = fairseq_t2t.load(args.model, ema=False if args.no_ema else None, backbone=args.backbone, **options)
    given = {declared.name: getattr(args, declared.name) for declared in _SEARCH}
    model.search = model.search.changed(**{name: value for name, value in given.items() if value is not None})
    return model


@contextmanager
def open_rows(args: argparse.Namespace) -> Iterator[tuple[TextModel, Rows]]:
    model = load_model(args)
    rows = replace(model.schema, encoding=args.encoding).scan(args.input)
    with read_ahead(rows, model.task.admit, args.output) as held:
        yield model, held


def generations(model: TextModel, rows: Rows, tally: Tally) -> Iterator[Generation | BadRow]:
    for result in tally.counted(rows.through(model.stream), rows.count):
        if not isinstance(result, BadRow):
            tally.add(result.record.place, result.facts)
        yield result


def run(args: argparse.Namespace) -> Iterator[str]:
    writer = open_writer(args.output, args.input) if args.output else nullcontext()
    with Tally(args.strict) as tally, writer as write, open_rows(args) as (model, rows):
        for result in generations(model, rows, tally):
            if isinstance(result, BadRow):
                cells, text, facts = result.cells, "", FactReport.of_bad_row(result.reason)
            else:
                cells, text, facts = result.record.cells, result.text, result.facts
            if write is None:
                yield one_line(text)
            else:
                write(cells, {GENERATED: text, **verdict_cells(facts)})
