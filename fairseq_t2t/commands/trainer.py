"""Running `fairseq-train` in a process of its own, and passing on what a person wants of its log."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.warnings import warn_once

_OURS = re.compile(r"[\d :-]+ \| (?P<level>\w+) \| fairseq_t2t\.(?P<module>\S+) \| (?P<message>.*)")
_ERROR = re.compile(r"(?:[\w. -]+: )?error: (.*)")


def run_trainer(arguments: Sequence[str], log: Path) -> Generator[str, None, None]:
    """Yield its progress and its warnings. However this ends, the process has ended too."""
    command = [sys.executable, "-u", "-m", "fairseq_cli.train", *arguments]
    environment = os.environ | {"LOGLEVEL": "INFO", "PYTHONIOENCODING": "utf-8"}
    error = None
    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                file.write(line)
                if failed := _ERROR.match(line):
                    error = failed[1].replace("see train.py --help", "see fairseq-train --help")
                elif (said := _OURS.match(line)) and said["module"] == "records.warnings":
                    warn_once(said["message"])  # The survey has read the same rows.
                elif said and (said["level"] != "INFO" or said["message"].startswith("update ")):
                    yield said["message"]
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        cause = ", perhaps for lack of memory" if process.returncode == -signal.SIGKILL else ""
        raise InputError(error or f"fairseq-train ended with status {process.returncode}{cause}; see {log}")


@contextmanager
def ending_as_on_ctrl_c() -> Iterator[None]:
    """A `kill` would otherwise leave the trainer running, and its checkpoints behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
