"""`fairseq-t2t`: what fairseq has no command for."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from fairseq_t2t.errors import EXPECTED
from fairseq_t2t.files import print_in_utf8
from fairseq_t2t.host.process import collector_paused, tune_memory

_COMMANDS = {
    "train": "train a model on a file or a folder, choosing every setting from the data",
    "generate": "write a text for each row of a file, or a quiz on a document",
    "check": "judge each row's text against its facts, whoever wrote it",
    "score": "score texts against references under a named protocol",
    "explain": "write a page that shows where each word came from",
    "export": "write a checkpoint as one small file for inference",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"fairseq-t2t {version('fairseq-t2t')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    importing = nullcontext() if argv is not None else collector_paused()
    if argv is None:  # The process is ours, and not a caller's.
        argv = sys.argv[1:]
        tune_memory()
    parser = argparse.ArgumentParser(prog="fairseq-t2t", description="Generate and score text with fairseq_t2t models.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=name != "train")
        if name in argv[:1]:  # Only the chosen command is imported, so scoring never waits for torch.
            with importing:
                command = importlib.import_module(f"fairseq_t2t.commands.{name}")
            command.add_arguments(subparser)
    trains = "train" in argv[:1]
    args, further = parser.parse_known_args(argv) if trains else (parser.parse_args(argv), [])
    args.further = further
    print_in_utf8()
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("fairseq_t2t").setLevel(logging.INFO)
    try:
        for line in command.run(args):
            print(line, flush=trains)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # The reader has all that it wanted.
    except EXPECTED as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
