"""Our pretrained models, turn about with transformers and CTranslate2, on the same backbone, ids and lengths of text.

Training is timed over the second pass through a few batches, which for the peer are cut from a large sorted sample.
Plain generation is held to the corpus's mean length of text. Our default search runs free, and transformers' texts
are then held to the mean length of ours.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.contenders import HERE, PEERS, Result
from benchmarks.processes import BIN, run, spread

from fairseq_t2t.bundle.backbones import identify
from fairseq_t2t.codecs.subwords import SubwordCodec, read_tokeniser
from fairseq_t2t.decoding.loading import TASKS
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.records.corpus import find_split

CORPORA = {"squad": ("question_gen", "question"), "webnlg": ("table_to_text", "text")}
_BATCH, _BATCHES, _SAMPLE, _NEW_ROWS = 32, 5, 2560, 128
_CTRANSLATE2 = PEERS / "ctranslate2"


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
        "batches": [[row[:2] for row in batch] for batch in batches],
        "sources": [row[0] for row in new],
        "steps": round(sum(len(row[1]) for row in rows) / len(rows)),
    }
    (folder / "work.json").write_text(json.dumps(work))


def _driven(driver: str, folder: Path, *arguments: object) -> Result:
    done = run(f"{sys.executable} {HERE}/drive_{driver}.py {folder} {' '.join(map(str, arguments))}")
    result = json.loads(re.findall(r'^\{".*', done.output, re.MULTILINE)[-1])
    return result | {f"{next(iter(result))}, MB": done.megabytes}


def _our_training(backbone: str, task: str, folder: Path, precision: str, rank: int) -> Result:
    (folder / f"{precision}-{rank}/checkpoint_last.pt").unlink(missing_ok=True)
    done = run(
        f"{BIN}/fairseq-train {folder}/data --user-dir fairseq_t2t --task {task} --arch pretrained --no-repair "
        f"--backbone {backbone} --lora-rank {rank} --precision {precision} --batch-size {_BATCH} --max-epoch 2 "
        f"--disable-validation --log-interval 1 --log-format simple --save-interval 2 --no-epoch-checkpoints "
        f"--no-save-optimizer-state --cache-dir {folder} --save-dir {folder}/{precision}-{rank}"
    )
    updates = re.findall(r"epoch 002: .*?ups=([\d.]+).*?bsz=([\d.]+)", done.output)
    name = "adapters" if rank else "training"
    rate = sum(float(rows) for _, rows in updates) / sum(1 / float(rate) for rate, _ in updates)
    return {name: rate, f"{name}, MB": done.megabytes}


def _turns(backbone: str, task: str, folder: Path, precision: str, peer: str) -> dict[str, list[Callable[[], Result]]]:
    ours, theirs = partial(_driven, "backbone", folder, precision), partial(_driven, "transformers", folder, precision)
    trainings = [partial(_our_training, backbone, task, folder, precision, rank) for rank in (0, 16)]
    return {
        f"ours, {precision}": [*trainings, ours],
        f"transformers, {precision}": [partial(theirs, job) for job in ("training", "adapters", "generation")],
        f"CTranslate2, {peer}": [partial(_driven, "ctranslate2", folder, peer, _CTRANSLATE2)],
    }


def measure(
    corpora: Sequence[Path], scratch: Path, backbones: Sequence[str], precisions: Sequence[str], rounds: int
) -> Iterator[str]:
    if not _CTRANSLATE2.exists():
        run(f"{sys.executable} -m pip install --no-deps --target {_CTRANSLATE2} ctranslate2==4.9.5 peft")
    yield "| Backbone | Corpus | Measure | Contender | Rows a second, or MB |\n|---|---|---|---|---|"
    for backbone, corpus in ((backbone, corpus) for backbone in backbones for corpus in corpora):
        folder, turns = scratch / backbone / corpus.name, {}
        prepare(backbone, corpus, folder)
        for precision in precisions:
            peer = "int8" if precision == "float32" else "float32"
            turns |= _turns(backbone, CORPORA[corpus.name][0], folder, precision, peer)
        figures: dict[tuple[str, str], list[float]] = {}
        for contender, job in ((name, job) for _ in range(rounds) for name, jobs in turns.items() for job in jobs):
            for name, figure in job().items():
                print(contender, name, figure, file=sys.stderr)
                figures.setdefault((name, contender), []).append(figure)
        for (name, contender), found in sorted(figures.items()):
            yield f"| {backbone} | {corpus.name} | {name} | {contender} | {spread(found)} |"
