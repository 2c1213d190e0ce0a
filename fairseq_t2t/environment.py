"""Libraries that set environment variables as they are imported, in what may be someone else's program."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_SET_ON_IMPORT = ("KMP_INIT_AT_FORK", "TORCHINDUCTOR_CACHE_DIR")  # by sacremoses' joblib, and under transformers


@contextmanager
def environment_kept() -> Iterator[None]:
    unset = [name for name in _SET_ON_IMPORT if name not in os.environ]
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
