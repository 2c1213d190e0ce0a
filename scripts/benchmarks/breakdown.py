"""Where the time goes, and how near that is to the machine's matrix rate.

`breakdown.py FAIRSEQ-TRAIN-ARGUMENTS` trains under torch's profiler and prints one row of the table.
"""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable

import torch

from fairseq_t2t.networks.fast import FastPath, Linear, fastest_dtype

HEADER = "| GFLOP/s | Of the matrix rate | Products | Softmax, top k | Optimiser, EMA | Other kernels and Python |"
_KINDS = {
    "products": ("::mm", "::bmm", "addmm", "addmv", "linear_pointwise", "rnn_layer", "reorder_linear"),
    "softmax": ("softmax", "topk", "max"),
    "optimiser": ("fused_ada", "lerp", "vector_norm"),
    "other": ("",),
}


def matrix_rate() -> float:
    """GFLOP/s of one large product with packed weights, in the default precision."""
    cpu = torch.device("cpu")
    layer, x = Linear(1024, 2048), torch.ones(2048, 1024, dtype=fastest_dtype(cpu))
    with torch.no_grad(), FastPath(cpu, x.dtype).running():
        layer(x)
        return 2 * 2048 * 1024 * 2048 / min(_seconds(lambda: layer(x)) for _ in range(20)) / 1e9


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _flops(name: str, shapes: list[list[int]]) -> int:
    if name in ("aten::mm", "aten::bmm"):
        return 2 * math.prod(shapes[0]) * shapes[1][-1]
    if name == "aten::addmm":
        return 2 * math.prod(shapes[1]) * shapes[2][-1]
    if name == "mkldnn::_linear_pointwise":
        return 2 * math.prod(shapes[0]) * shapes[1][0]
    if name.startswith("aten::mkldnn_rnn_layer") and len(shapes[0]) == 3:
        forward = 2 * math.prod(shapes[0][:2]) * (math.prod(shapes[1]) + math.prod(shapes[2]))
        return 2 * forward if name.endswith("backward") else forward
    return 0


def row(work: Callable[[], object]) -> str:
    """Kernel times come from a profiled call, and the total from a plain one, since profiling slows Python."""
    work()
    seconds = _seconds(work)
    with torch.profiler.profile(record_shapes=True) as profile:
        work()
    times: Counter[str] = Counter()
    flops = 0
    for event in profile.events():
        times[next(kind for kind, parts in _KINDS.items() if any(part in event.name for part in parts))] += (
            event.self_cpu_time_total / 1e6
        )
        if not any(_flops(child.name, child.input_shapes) for child in event.cpu_children):
            flops += _flops(event.name, event.input_shapes)
    times["other"] = seconds - (times.total() - times["other"])
    shares = " | ".join(f"{times[kind] / times.total():.0%}" for kind in _KINDS)
    rate, peak = flops / seconds / 1e9, matrix_rate()
    return f"| {rate:.0f} | {rate / peak:.0%} of {peak:.0f} | {shares} |"


if __name__ == "__main__":
    from fairseq.trainer import Trainer
    from fairseq_cli.train import cli_main

    step, batches = Trainer.train_step, []

    def profiled(trainer: Trainer, samples: list) -> object:
        batches.append(samples)
        if len(batches) == 6:
            print("BREAKDOWN", row(lambda: [step(trainer, batch) for batch in batches]))
            sys.exit()
        return step(trainer, samples)

    Trainer.train_step = profiled
    cli_main()
