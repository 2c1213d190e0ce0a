"""Running a command and measuring it."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
# A child's peak memory starts from its parent's, so a small process stands between us and the command.
_MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print("\\n", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status != 0)"""


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    megabytes: float
    """Peak resident memory of its largest process."""


def run(line: str, stdin: Path | None = None, fails: bool = False) -> Finished:
    with tempfile.TemporaryFile("w+") as log, (stdin or Path(os.devnull)).open() as source:
        start = time.perf_counter()
        command = [sys.executable, "-Sc", _MEASURE, *shlex.split(line)]
        status = subprocess.run(command, stdin=source, stdout=log, stderr=log).returncode
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if bool(status) != fails:
        sys.exit(f"{output[-3000:]}\n{'was not refused' if fails else 'failed'}: {line}")
    return Finished(output, seconds, int(output.split()[-1]) / (2**20 if sys.platform == "darwin" else 2**10))


def spread(values: Sequence[float], style: str = ".1f") -> str:
    """The median, and the range in brackets."""
    middle = format(statistics.median(values), style)
    return middle if len(values) == 1 else f"{middle} ({min(values):{style}}-{max(values):{style}})"
