"""`fairseq-t2t explain`: a page that shows where each word came from."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from fairseq_t2t.commands.generate import add_model_arguments, open_results
from fairseq_t2t.commands.verdicts import Tally
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import atomic_path, model_files
from fairseq_t2t.report.page import MAX_ROWS, render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--output", type=Path, required=True, help="the HTML file to write")


def run(args: argparse.Namespace) -> Iterable[str]:
    output = atomic_path(args.output, inputs=[args.input, *model_files(args.model)])
    with Tally(args.strict) as tally, output as partial, open_results(args) as rows:
        if rows.count > MAX_ROWS:
            raise InputError(f"{args.input}: has {rows.count:,} rows, and a report holds {MAX_ROWS:,}; split the file")
        page = render(rows.tallied(tally), args.input.name)
        partial.write_text(page, encoding="utf-8")
    return ()
