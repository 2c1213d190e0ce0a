"""`fairseq-t2t check`: a verdict on each row's text, whoever wrote it."""

import argparse
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from fairseq_t2t.commands.verdicts import COLUMNS, Tally, verdict_cells
from fairseq_t2t.data.fields import as_text, by_name, field_name, listed_names
from fairseq_t2t.data.records import Record
from fairseq_t2t.data.schemas import FieldSchema, detect_schema
from fairseq_t2t.data.writers import open_writer
from fairseq_t2t.errors import InputError
from fairseq_t2t.scoring.facts import FactChecker, Finding, load_checker

_ALONE = Finding("unchecked", "the text was compared only with the others in this file; give --facts to check it fully")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="rows with their texts, in a column `generated` or else in the task's target column")
    add(
        "--facts",
        type=Path,
        metavar="MODEL_OR_TRAINING_FILE",
        help="a model, or rows with true texts to learn the check from; without it, no text is called true",
    )
    add("--output", type=Path, help="a .csv, .tsv or .jsonl file for the rows with their verdicts")
    add("--target-field", metavar="COLUMN", help="the column that holds the texts, if it is not `text` or the model's")
    add("--ignore-fields", default="", metavar="A,B", help="columns that the texts need not state, such as an id")


def run(args: argparse.Namespace) -> Iterator[str]:
    with open_writer(args.output, args.input) if args.output else nullcontext() as write, Tally() as tally:
        ignored = listed_names(args.ignore_fields)
        if args.facts:
            checker = load_checker(args.facts, args.target_field).ignoring(ignored)
        else:
            checker = FactChecker.learn(_records(args.input, args.target_field, ignored))
        for record in tally.counted(_records(args.input, args.target_field or checker.target_field, ignored)):
            report = checker.check(checker.match(record).fields, record.target or "")
            if not args.facts:
                report = report.with_findings(_ALONE)
            tally.add(record.place, report)
            if write is None:
                yield f"{report.verdict}\t{report.describe()}".rstrip()
            else:
                cells = {name: cell for name, cell in record.cells.items() if field_name(name) not in COLUMNS[1:]}
                write(cells, verdict_cells(report))


def _records(path: Path, target_field: str | None, ignored: tuple[str, ...]) -> Iterator[Record]:
    """Each with the text to check as its target."""
    schema = detect_schema(path, target_field)
    if isinstance(schema, FieldSchema):
        schema = replace(schema, ignore_fields=(*ignored, *COLUMNS))  # type: ignore[type-var]
    for record in schema.read(path):
        named = by_name(record.cells, record.place)
        if COLUMNS[0] in named:
            yield replace(record, target=as_text(named[COLUMNS[0]], COLUMNS[0], record.place))
        elif record.target or schema.target_column in named:
            yield record
        else:
            raise InputError(
                f'{record.place}: there is no "{COLUMNS[0]}" or "{schema.target_column}" column; '
                "name the column of texts with --target-field"
            )
