"""Score generated texts against references, by a benchmark's published protocol."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from functools import partial
from itertools import takewhile
from pathlib import Path

from fairseq_t2t import scoring
from fairseq_t2t.files import model_files
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.scoring.plain_references import same_series
from fairseq_t2t.scoring.protocols import METEOR_TIMEOUT, PROTOCOLS


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "references",
        type=Path,
        metavar="REFERENCES",
        help="a data file with target texts, or plain text references; join parallel files with ':'",
    )
    add(
        "outputs",
        type=Path,
        nargs="+",
        metavar="OUTPUTS",
        help="one text a line, for each row or each item, or a file from `generate --output`; "
        "several files are seeds of one system, and give the mean and SD",
    )
    add("--protocol", required=True, choices=list(PROTOCOLS), help="the benchmark whose metrics and tokenising to use")
    add(
        "--against",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="OUTPUTS",
        help="another system's outputs, for a paired significance test",
    )
    add(
        "--facts",
        type=Path,
        metavar="MODEL_OR_TRAINING_FILE",
        help="also count missing, wrong and added facts, with a model's fact check or one learnt from this file",
    )
    add("--json", action="store_true", help="print one JSON object")
    add("--target-field", metavar="COLUMN", help="the column of REFERENCES that holds the texts, if it is not `text`")
    add("--ignore-fields", default="", metavar="A,B", help="columns of REFERENCES that are not facts, such as an id")
    add("--encoding", default="utf-8", help="that of REFERENCES, --sources and --facts, such as windows-1252")
    add("--sources", type=Path, metavar="FILE", help="one source a line; references with the same source are one item")
    add("--collapse-repeats", action="store_true", help="first remove directly repeated runs of 1 to 4 output words")
    add("--no-meteor", action="store_true", help="skip METEOR, which needs Java and takes most of the time")
    add(
        "--meteor-timeout",
        type=float,
        default=METEOR_TIMEOUT,
        metavar="SECONDS",
        help="give up on METEOR if Java takes this long to start or to score one item (default: %(default)g)",
    )


def run(args: Namespace) -> Iterable[str]:
    parallel = list(takewhile(partial(same_series, args.references), args.outputs[:-1]))
    files = [*model_files(args.references), *parallel]
    result = scoring.score(
        files if len(files) > 1 else args.references,
        *args.outputs[len(parallel) :],
        protocol=args.protocol,
        against=args.against,
        sources=args.sources,
        target_field=args.target_field,
        ignore_fields=listed_names(args.ignore_fields),
        facts=args.facts,
        meteor=not args.no_meteor,
        meteor_timeout=args.meteor_timeout,
        collapse_repeats=args.collapse_repeats,
        encoding=args.encoding,
    )
    return [json.dumps(result.as_dict())] if args.json else result.lines()
