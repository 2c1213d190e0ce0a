"""`fairseq-t2t check`: a verdict on each row's text, whoever wrote it."""

import argparse
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from fairseq_t2t.commands.rows import Rows, add_input_arguments, read_ahead
from fairseq_t2t.commands.verdicts import Tally, verdict_cells
from fairseq_t2t.errors import ColumnError, InputError
from fairseq_t2t.records.fields import as_text, by_name, listed_names
from fairseq_t2t.records.layouts import GENERATED, latest
from fairseq_t2t.records.readers.row import BadRow
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.schemas import FieldSchema, QuestionSchema, detect
from fairseq_t2t.records.writers import open_writer
from fairseq_t2t.scoring.facts import FactChecker, FactReport, Finding, MeaningChecker, load_checker
from fairseq_t2t.scoring.facts.loading import checks_meaning, model_manifest

logger = logging.getLogger(__name__)

Judge = Callable[[Sequence[tuple[Fields, str]]], list[FactReport]]

_WINDOW = 64  # rows that are judged at a time
_ALONE = Finding("unchecked", "the text was compared only with the others in this file; give --facts to check it fully")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, "rows with their texts, in a column `generated` or else in the task's target column")
    add = parser.add_argument
    add(
        "--facts",
        type=Path,
        metavar="MODEL_OR_TRAINING_FILE",
        help="a model, or rows with true texts to learn the check from; without it, texts are checked by meaning",
    )
    add(
        "--meaning",
        choices=("auto", "on", "off"),
        help="check by meaning, with a model that is downloaded; auto does so without --facts, or as that model does",
    )
    add("--cpu", action="store_true", help="use the CPU even if there is a GPU")
    add("--output", type=Path, help="a .csv, .tsv, .xlsx or .jsonl file for the rows with their verdicts")
    add("--target-field", metavar="COLUMN", help="the column that holds the texts, if it is not `text` or the model's")
    add("--ignore-fields", default="", metavar="A,B", help="columns that the texts need not state, such as an id")


def run(args: argparse.Namespace) -> Iterator[str]:
    writer = open_writer(args.output, args.input) if args.output else nullcontext()
    with Tally(args.strict) as tally, writer as write, _open_rows(args) as (checker, rows, asks):
        for result in tally.counted(rows.through(partial(_judged, _judge(args, checker, rows, asks))), rows.count):
            if isinstance(result, BadRow):
                cells, report = result.cells, FactReport.of_bad_row(result.reason)
            else:
                cells, report = result[0].cells, result[1]
                tally.add(result[0].place, report)
            if write is None:
                yield f"{report.verdict}\t{report.describe()}".rstrip()
            else:
                write(cells, verdict_cells(report))


def _judge(args: argparse.Namespace, checker: FactChecker | None, rows: Rows, asks: bool) -> Judge:
    if _goes_by_meaning(args):
        meaning = MeaningChecker(checker, asks, "cpu" if args.cpu else "")
        if not (checker or asks) and (unspoken := meaning.survey(rows.records())):
            names = ", ".join(f'"{name}"' for name in unspoken[:20]) + ", ..." * (len(unspoken) > 20)
            logger.warning(f"most texts do not spell out {names}, so none is faulted for leaving that out")
        return meaning.check_all
    learned, limits = (checker, ()) if checker else (FactChecker.learn(rows.records()), (_ALONE,))
    return lambda pairs: [learned.check(*pair).with_findings(*limits) for pair in pairs]


def _judged(judge: Judge, records: Iterator[Record]) -> Iterator[tuple[Record, FactReport]]:
    while window := list(islice(records, _WINDOW)):
        yield from zip(window, judge([(record.fields, record.target or "") for record in window]), strict=True)


def _goes_by_meaning(args: argparse.Namespace) -> bool:
    """By default as its model does, so that every interface gives one verdict."""
    if args.facts and (manifest := model_manifest(args.facts)):
        return checks_meaning(manifest, args.meaning)
    return args.meaning == "on" or (args.meaning != "off" and not args.facts)


@contextmanager
def _open_rows(args: argparse.Namespace) -> Iterator[tuple[FactChecker | None, Rows, bool]]:
    """Each record has the text to check as its target. The last is whether those are questions."""
    ignored = listed_names(args.ignore_fields)
    checker = load_checker(args.facts, args.target_field, args.encoding).ignoring(ignored) if args.facts else None
    known = tuple(checker.known.columns.filled) if checker else ()
    target_field = args.target_field or (checker.target_field if checker else None)
    schema, rows = detect(args.input, target_field, args.encoding, known)
    if isinstance(schema, FieldSchema):
        schema = replace(schema, ignore_fields=ignored)  # type: ignore[call-arg]
    texts = _with_texts(schema.convert(rows, args.input), schema.target_column)
    with read_ahead(texts, checker.match if checker else bool, args.output) as held:
        yield checker, held, isinstance(schema, QuestionSchema)


def _with_texts(rows: Iterator[Record | BadRow], target: str) -> Iterator[Record | BadRow]:
    found = False
    for row in rows:
        try:
            if isinstance(row, Record):
                row, found = _with_text(row, target), True
        except InputError as error:
            if isinstance(error, ColumnError) and not found:
                raise
            row = BadRow(row.place, row.cells, str(error))
        yield row


def _with_text(record: Record, target: str) -> Record:
    named = by_name(record.cells, record.place)
    if column := latest(named, GENERATED):
        return replace(record, target=as_text(named[column], column, record.place), other_targets=())
    if not record.target and target not in named:
        raise ColumnError(
            f'{record.place}: there is no "{GENERATED}" or "{target}" column; name the column of texts with '
            "--target-field"
        )
    return record
