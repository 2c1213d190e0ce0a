"""Our pretrained models, turn about with transformers and CTranslate2, on the same backbone, ids and lengths of text.

Training is timed over the second pass through a few batches, which for the peer are cut from a large sorted sample.
Plain generation is held to the corpus's mean length of text. Our default search runs free, on adapters that have had
three passes through those rows, and its texts' mean length is given.
"""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

from benchmarks.contenders import HERE, PEERS, Result
from benchmarks.processes import BIN, Finished, run, spread

from fairseq_t2t.bundle.backbones import identify
from fairseq_t2t.codecs.subwords import SubwordCodec, read_tokeniser
from fairseq_t2t.decoding.loading import TASKS
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.records.corpus import find_split

CORPORA = {"squad": ("question_gen", "question"), "webnlg": ("table_to_text", "text")}
_BATCH, _BATCHES, _SAMPLE, _NEW_ROWS = 32, 5, 2560, 128
_PEERS = PEERS / "backbones"


def prepare(backbone: str, corpus: Path, folder: Path) -> None:
    """Rows for us, and the ids that our codec makes of them for the peers."""
    (task, column), (identity, files) = CORPORA[corpus.name], identify(backbone)
    codec = SubwordCodec(identity, read_tokeniser(files))
    viewer = Viewer(TASKS[task], TASKS[task].options(data=str(corpus), whole_runs=True), subwords=codec)
    records = Random(0).sample(list(find_split(corpus, "train").read(viewer.schema)), _SAMPLE + _NEW_ROWS)
    rows = []
    for record in records:
        batch = codec.batch([viewer.row([record])])
        cells = {**record.cells, column: record.target}
        rows.append((batch["net_input"]["src_tokens"][0].tolist(), batch["target"][0].tolist(), cells))
    new, rest = rows[:_NEW_ROWS], sorted(rows[_NEW_ROWS:], key=lambda row: (len(row[0]), len(row[1])))
    gap = _SAMPLE // _BATCHES
    batches = [rest[start : start + _BATCH] for start in range(gap // 2, _SAMPLE, gap)]
    (folder / "data").mkdir(parents=True)
    for name, chosen in (("data/train", [row for batch in batches for row in batch]), ("data/valid", new)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row[2]) + "\n" for row in chosen))
    work = {
        "backbone": str(files),
        "peers": str(_PEERS),
        "batches": [[row[:2] for row in batch] for batch in batches],
        "sources": [row[0] for row in new],
        "steps": round(sum(len(row[1]) for row in rows) / len(rows)),
    }
    (folder / "work.json").write_text(json.dumps(work))


def _driven(driver: str, folder: Path, *arguments: object) -> Result:
    done = run(f"{sys.executable} {HERE}/drive_{driver}.py {folder} {' '.join(map(str, arguments))}")
    result = json.loads(re.findall(r'^\{".*', done.output, re.MULTILINE)[-1])
    return result | {f"{next(iter(result))}, MB": done.megabytes}


def _train(backbone: str, task: str, folder: Path, name: str, flags: str) -> Finished:
    (folder / name / "checkpoint_last.pt").unlink(missing_ok=True)
    return run(
        f"{BIN}/fairseq-train {folder}/data --user-dir fairseq_t2t --task {task} --arch pretrained --no-repair "
        f"--backbone {backbone} --disable-validation --log-interval 1 --log-format simple "
        f"--no-epoch-checkpoints --no-save-optimizer-state --cache-dir {folder} --save-dir {folder}/{name} {flags}"
    )


def _our_training(backbone: str, task: str, folder: Path, precision: str, rank: int) -> Result:
    flags = f"--lora-rank {rank} --precision {precision} --batch-size {_BATCH} --max-epoch 2 --no-save"
    done = _train(backbone, task, folder, "timed", flags)
    updates = re.findall(r"epoch 002: .*?ups=([\d.]+).*?bsz=([\d.]+)", done.output)
    name = "adapters" if rank else "training"
    rate = sum(float(rows) for _, rows in updates) / sum(1 / float(rate) for rate, _ in updates)
    return {name: rate, f"{name}, MB": done.megabytes}


def _turns(backbone: str, task: str, folder: Path, dtype: str) -> dict[str, dict[str, Callable[[], Result]]]:
    """For each job, each contender's turn."""
    ours, theirs = (partial(_driven, driver, folder, dtype) for driver in ("backbone", "transformers"))
    train, us, them = partial(_our_training, backbone, task, folder, dtype), f"ours, {dtype}", f"transformers, {dtype}"
    peers = {f"CTranslate2, {kind}": partial(_driven, "ctranslate2", folder, kind) for kind in ("float32", "int8")}
    return {
        "training": {us: partial(train, 0), them: partial(theirs, "training")},
        "adapters": {us: partial(train, 16), them: partial(theirs, "adapters")},
        "generation": {us: partial(ours, "plain"), **peers, them: partial(theirs, "generation")},
        "search": {us: partial(ours, "search")},
    }


def measure(args: Namespace, scratch: Path) -> Iterator[str]:
    if not _PEERS.exists():
        run(f"{sys.executable} -m pip install --no-deps --target {_PEERS} ctranslate2==4.9.5 peft")
    yield "| Backbone | Corpus | Measure | Contender | Rows a second, or as named |\n|---|---|---|---|---|"
    for backbone, corpus in product(args.backbones, args.data):
        folder, task = scratch / backbone / corpus, CORPORA[corpus][0]
        prepare(backbone, args.corpora / corpus, folder)
        if {"generation", "search"} & {*args.jobs}:
            _train(backbone, task, folder, "trained", "--lora-rank 16 --batch-size 8 --max-epoch 3 --save-interval 3")
        figures: dict[tuple[str, str], list[float]] = {}
        for job, _ in product(args.jobs, range(args.rounds)):
            turns = [_turns(backbone, task, folder, precision)[job] for precision in args.precisions]
            for contender, turn in ChainMap(*turns).items():
                for name, figure in turn().items():
                    print(contender, name, figure, file=sys.stderr)
                    figures.setdefault((name, contender), []).append(figure)
        for (name, contender), found in sorted(figures.items()):
            yield f"| {backbone} | {corpus} | {name} | {contender} | {spread(found)} |"


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("corpora", type=Path, help="the folder that holds squad and webnlg")
    command.add_argument("--backbones", nargs="+", default=["google/flan-t5-small", "facebook/bart-base"])
    jobs = ["training", "adapters", "generation", "search"]
    for name, choices in (("data", list(CORPORA)), ("jobs", jobs), ("precisions", ["bfloat16", "float32"])):
        command.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    command.add_argument("--rounds", type=int, default=3)
    command.set_defaults(run=measure)
