"""`fairseq-t2t generate`: a text for each row of a file, or a quiz on a document."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import fairseq_t2t
from fairseq_t2t.commands.rows import add_input_arguments, read_ahead, report_bad
from fairseq_t2t.commands.verdicts import Tally, verdict_cells
from fairseq_t2t.decoding.api import Generation, TextModel
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import built_in_models
from fairseq_t2t.options import flag
from fairseq_t2t.records.documents import Passage, lack_answers, read_passages
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.layouts import GENERATED
from fairseq_t2t.records.readers.row import BadRow, Row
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
    add_input_arguments(parser, "a file of records, in any format that training reads, or a text to ask about")
    parser.add_argument("--count", type=int, help="the questions in a quiz: by default 10, or one for each row")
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


@dataclass(frozen=True)
class Results:
    count: int
    rows: Iterable[Generation | BadRow]
    is_quiz: bool = False

    def tallied(self, tally: Tally) -> Iterator[Generation | BadRow]:
        for result in tally.counted(self.rows, self.count):
            if not isinstance(result, BadRow):
                tally.add(result.record.place, result.facts)
            yield result


@contextmanager
def open_results(args: argparse.Namespace) -> Iterator[Results]:
    """A text for each row or, from a question model that is given no answers, a quiz."""
    model = load_model(args)
    schema = replace(model.schema, encoding=args.encoding)
    rows, is_quiz = schema.rows(args.input, prose=model.asks), False
    if model.asks:
        is_quiz, rows = lack_answers(rows)
    if is_quiz:
        yield _quiz(model, rows, args)
    elif args.count is not None:
        raise InputError("--count is for a quiz: a model such as questions, and a text or rows with no answer")
    else:
        with read_ahead(schema.convert(rows, args.input), model.task.admit, args.output) as held:
            yield Results(held.count, held.through(model.stream))


def _quiz(model: TextModel, rows: Iterable[Row | BadRow], args: argparse.Namespace) -> Results:
    read = list(read_passages(rows))
    passages, bad = [row for row in read if isinstance(row, Passage)], [row for row in read if isinstance(row, BadRow)]
    report_bad(bad, any_good=bool(passages))
    if not (questions := model.ask(passages, args.count)):
        raise InputError(f"{args.input}: gave no question; try a longer text, of English sentences that state facts")
    return Results(len(questions) + len(bad), [*questions, *bad], is_quiz=True)


def run(args: argparse.Namespace) -> Iterator[str]:
    writer = open_writer(args.output, args.input) if args.output else nullcontext()
    with Tally(args.strict) as tally, writer as write, open_results(args) as results:
        for result in results.tallied(tally):
            if isinstance(result, BadRow):
                cells, text, facts = result.cells, "", FactReport.of_bad_row(result.reason)
            else:
                cells, text, facts = result.record.cells, result.text, result.facts
            if write is not None:
                write(cells, {GENERATED: text, **verdict_cells(facts)})
            elif results.is_quiz and text:
                yield f"{one_line(text)}\t{one_line(str(cells['answer']))}"
            else:
                yield one_line(text)
