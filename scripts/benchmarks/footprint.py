"""What the start-up hook costs every program, and whether a loaded model's memory grows as it is used."""

import logging
import random
import shlex
import string
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import run, spread

import fairseq_t2t

_TIME_HOOK = f"""import site, sys, time
sys.path.append({sysconfig.get_path("purelib")!r})
start = time.perf_counter()
site.addpackage(sys.path[-1], "fairseq_t2t.pth", set())
print(1000 * (time.perf_counter() - start))"""


def _resident_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) / 2**10


def measure(path: Path, calls: int) -> Iterator[str]:
    times = [float(run(shlex.join([sys.executable, "-Sc", _TIME_HOOK])).output.split()[0]) for _ in range(21)]
    yield f"The start-up hook: {spread(times, '.2f')} ms\n\n| Calls | MB |\n|---|---|"
    logging.disable(logging.WARNING)  # Each record has an unknown field on purpose.
    model, rng = fairseq_t2t.load(path), random.Random(0)
    for call in range(1, calls + 1):
        first, second, third = ("".join(rng.choices(string.ascii_lowercase, k=8)).title() for _ in range(3))
        record = {"name": f"{first}'s {second}-{call}", "eatType": "pub", third: "yes"}
        if call % 100:
            model.generate([record], beam=1)
        else:  # The default search, and the explanation.
            _ = model.generate([record])[0].words
        if call % max(1, calls // 10) == 0:
            yield f"| {call:,} | {_resident_megabytes():.0f} |"
