"""The timing loop that both sides' generation drivers share."""

import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

MODES = {"greedy": (None, 1), "beam 8": (None, 8), "beam 20": (None, 20), "one row": (1, 1)}
"""Rows in a call (None is all of them), and the beam."""
UNCHECKED = ("greedy", "beam 8")
"""The modes that are also timed without our fact check."""


def rate(generate: Callable[[list[Any]], object], batches: list[list[Any]]) -> float:
    """Rows a second, after a warm-up."""
    generate(batches[0][:2])
    start, done = time.perf_counter(), 0
    while time.perf_counter() - start < 1:
        for batch in batches:
            generate(batch)
            done += len(batch)
    return done / (time.perf_counter() - start)


def time_generation(generate: Callable[..., object], rows: list[Any], modes: Collection[str] = ()) -> dict[str, float]:
    """The rate of `generate(batch, beam=...)` in these modes, or else in all."""
    return {
        mode: rate(partial(generate, beam=beam), [rows] if size is None else [[row] for row in rows[:32]])
        for mode, (size, beam) in MODES.items()
        if mode in (modes or MODES)
    }


def backbone_rates(generate: Callable[..., object], rows: list[Any]) -> dict[str, float]:
    modes = {"greedy": ([rows], 1), "beam 4": ([rows], 4), "one row": ([[row] for row in rows[:16]], 1)}
    return {mode: rate(partial(generate, beam=beam), batches) for mode, (batches, beam) in modes.items()}
