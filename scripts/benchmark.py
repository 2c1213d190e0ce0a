"""Measure speed and memory. Run it on a quiet machine; docs/performance.md has the method and the figures.

python scripts/benchmark.py peers CORPORA         turn about with OpenNMT-py and fairseq's own lstm
python scripts/benchmark.py search CORPORA        fact-aware search, turn about with OpenNMT-py's plain beam 8
python scripts/benchmark.py backbones CORPORA     pretrained models, turn about with transformers and CTranslate2
python scripts/benchmark.py interfaces MODEL      every interface, start-up included, on 1 to 100,000 rows
python scripts/benchmark.py precision MODEL DATA  validation BLEU and speed in float32, bfloat16 and int8
python scripts/benchmark.py fallback MODEL DATA   the paths for processors without bfloat16, and plain torch
python scripts/benchmark.py preparation CORPORA   reading and caching a corpus the size of WikiBio
python scripts/benchmark.py limits MODEL          files past the stated limits, under caps on memory and time (Linux)
python scripts/benchmark.py footprint MODEL       the start-up hook's time, and memory over many calls (Linux)
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    backbones,
    breakdown,
    contenders,
    fact_search,
    fallback,
    footprint,
    interfaces,
    limits,
    precision,
    preparation,
)
from benchmarks.processes import spread
from benchmarks.workloads import WORKLOADS, prepare


def peers(args: argparse.Namespace, scratch: Path) -> Iterator[str]:
    contenders.install_peers()
    yield "| Size | Measure | Contender | Figure | Over OpenNMT-py |\n|---|---|---|---|---|"
    shares = []
    for name in args.sizes:
        work, folder, generate = WORKLOADS[name], scratch / name, name in args.generate
        prepare(work, args.corpora, folder)
        turns = {
            "OpenNMT-py": partial(contenders.opennmt, work, folder, generate),
            "ours": partial(contenders.ours, work, folder, "auto", generate),
            "ours, float32": partial(contenders.ours, work, folder, "float32", generate),
            "fairseq lstm": partial(contenders.fairseq_lstm, work, folder),
        }
        rounds = []
        for _ in range(args.rounds):
            rounds.append({contender: turn() for contender, turn in turns.items()})
            print(name, rounds[-1], file=sys.stderr)
        for measure in rounds[0]["ours"]:
            for contender in (contender for contender in turns if measure in rounds[0][contender]):
                figures = [results[contender][measure] for results in rounds]
                ratios = [results[contender][measure] / results["OpenNMT-py"][measure] for results in rounds]
                yield f"| {name} | {measure} | {contender} | {spread(figures, ',.0f')} | {spread(ratios, '.2f')} |"
        shares += [f"| {name} {row}" for row in contenders.our_breakdown(work, folder, generate)]
    yield f"\n| Size | Measure {breakdown.HEADER}\n{'|---' * 8}|"
    yield from shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("peers")
    command.add_argument("corpora", type=Path, help="the folder that holds e2e, wikibio and squad")
    command.add_argument("--sizes", nargs="+", choices=WORKLOADS, default=["baseline", "e2e", "wikibio", "squad"])
    command.add_argument(
        "--generate", nargs="*", choices=WORKLOADS, default=["baseline"], help="sizes that also generate"
    )
    command.add_argument("--rounds", type=int, default=3)
    command.set_defaults(run=peers)
    command = commands.add_parser("search")
    command.add_argument("corpora", type=Path, help="the folder that holds e2e")
    command.add_argument("--sizes", nargs="+", choices=["baseline", "default"], default=["baseline", "default"])
    command.add_argument("--updates", type=int, default=600, help="how long our model trains first")
    command.add_argument("--rounds", type=int, default=3)
    command.set_defaults(
        run=lambda args, scratch: fact_search.measure(args.corpora, scratch, args.sizes, args.updates, args.rounds)
    )
    backbones.add_arguments(commands.add_parser("backbones"))
    command = commands.add_parser("interfaces")
    command.add_argument("model", type=Path, help="a model for e2e_nlg")
    command.add_argument("--rows", type=int, nargs="*", default=[1, 10_000, 100_000])
    command.add_argument("--long-rows", type=int, nargs="*", default=[1, 100, 1000], help="with sources of 400 tokens")
    command.set_defaults(run=lambda args, scratch: interfaces.measure(args.model, scratch, args.rows, args.long_rows))
    for name, module in (("precision", precision), ("fallback", fallback)):
        command = commands.add_parser(name)
        command.add_argument("model", type=Path)
        command.add_argument("data", type=Path)
        command.set_defaults(run=lambda args, _, measure=module.measure: measure(args.model, args.data))
    command = commands.add_parser("preparation")
    command.add_argument("corpora", type=Path, help="the folder that holds wikibio, as .box and .summary files")
    command.add_argument("--tables", type=int, default=580_000)
    command.set_defaults(run=lambda args, scratch: preparation.measure(args.corpora / "wikibio", scratch, args.tables))
    command = commands.add_parser("limits")
    command.add_argument("model", type=Path, help="a model for e2e_nlg")
    command.set_defaults(run=lambda args, scratch: limits.measure(args.model, scratch))
    command = commands.add_parser("footprint")
    command.add_argument("model", type=Path, help="a model for e2e_nlg")
    command.add_argument("--calls", type=int, default=100_000)
    command.set_defaults(run=lambda args, _: footprint.measure(args.model, args.calls))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for line in args.run(args, Path(scratch)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
