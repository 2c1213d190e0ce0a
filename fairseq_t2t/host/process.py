"""Settings of the whole process: changed for a command, and left alone in someone else's program."""

import ctypes
import gc
import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # glibc's names for `mallopt`


def tune_memory(training: bool = False) -> None:
    gc.set_threshold(20_000)  # At Python's 700, walking torch's and fairseq's objects takes a tenth of the time.
    # oneDNN keeps a kernel and its buffers for each shape. Batches vary in length, and at its default of 1,024 shapes
    # that takes over a gigabyte. It reads these at its first use.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "96")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "96")
    if platform.libc_ver()[0] == "glibc":  # It hands large blocks back, so each step would fault their pages in again.
        keep = (
            {_TRIM_THRESHOLD: 2**31 - 1, _MMAP_MAX: 0}
            if training
            else {_TRIM_THRESHOLD: 64 << 20, _MMAP_THRESHOLD: 32 << 20}
        )
        for name, value in keep.items():
            ctypes.CDLL(None).mallopt(name, value)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Imports make no garbage, yet the collector would search all their objects, then and at each later pass."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def logging_untouched() -> Iterator[None]:
    """fairseq configures the root logger on import, unless it has a handler."""
    root, placeholder = logging.getLogger(), logging.NullHandler()
    root.addHandler(placeholder)
    try:
        yield
    finally:
        root.removeHandler(placeholder)
