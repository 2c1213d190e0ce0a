"""`fairseq-t2t export`: a model as one small file, for inference."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from fairseq_t2t.decoding.exporting import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("output", type=Path, help="the .safetensors file to write")
    parser.add_argument("--no-ema", action="store_true", help="export the plain weights, not the averaged ones")
    parser.add_argument("--half", action="store_true", help="store matrices in bfloat16, at half the size")


def run(args: argparse.Namespace) -> Iterable[str]:
    export(args.checkpoint, args.output, ema=not args.no_ema, half=args.half)
    return ()
