"""Our default, fact-aware search against OpenNMT-py's plain beam 8, at the same size.

How long that search takes depends on how good the texts are, so our model is trained first. The peer's texts are held
to the mean length of ours.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import contenders
from benchmarks.processes import spread
from benchmarks.timing import rate
from benchmarks.workloads import WORKLOADS, prepare, rows_to_generate

import fairseq_t2t


def measure(corpora: Path, scratch: Path, sizes: list[str], updates: int, rounds: int) -> Iterator[str]:
    contenders.install_peers()
    yield "| Size | Steps | OpenNMT-py, beam 8 | Ours, fact-aware | Ratio |\n|---|---|---|---|---|"
    for name in sizes:
        work, folder = WORKLOADS[name], scratch / name
        prepare(work, corpora, folder)
        contenders.opennmt(work, folder, generate=False)
        model = fairseq_t2t.load(contenders.train_ours(work, folder, updates))
        rows = rows_to_generate(folder, model.schema, work.rows)
        steps = round(sum(len(result.words) + 1 for result in model.generate(rows)) / len(rows))
        pairs = [
            (contenders.opennmt_generation(folder, steps, "beam 8")["beam 8"], rate(model.generate, [rows]))
            for _ in range(rounds)
        ]
        theirs, ours = zip(*pairs, strict=True)
        ratios = [mine / peers for peers, mine in pairs]
        yield f"| {name} | {steps} | {spread(theirs, '.0f')} | {spread(ours, '.0f')} | {spread(ratios, '.2f')} |"
