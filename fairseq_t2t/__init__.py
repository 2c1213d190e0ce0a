"""Tables, meaning representations and passages to text, as a fairseq plugin.

model = fairseq_t2t.load("RUN/checkpoint_best.pt")
model.generate([{"name": "The Eagle", "food": "French"}])[0].text
"""

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.host import startup

if TYPE_CHECKING:
    from fairseq_t2t.decoding.api import TextModel

__all__ = ["InputError", "load"]


def load(path: str | os.PathLike[str], **options: Any) -> "TextModel":
    """Open a checkpoint or an export, or several joined by `:` as an ensemble. The options are those of `api.load`."""
    from fairseq_t2t.host.imports import logging_untouched

    with logging_untouched():
        from fairseq_t2t.decoding import (
            api,  # Torch and fairseq take over a second to import, and scoring needs neither.
        )

    return api.load(path, **options)


startup.install()  # A Python that was running when the package was installed has not read its `.pth` file.
if "fairseq" in sys.modules:  # Imported by fairseq's --user-dir, or by a plugin that builds on this one.
    importlib.import_module("fairseq_t2t.plugin")
