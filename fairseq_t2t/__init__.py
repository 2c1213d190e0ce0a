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
from fairseq_t2t.host.process import logging_untouched

if TYPE_CHECKING:
    from fairseq_t2t.bundle.files import ModelFile
    from fairseq_t2t.decoding.api import TextModel
    from fairseq_t2t.networks.model import Model
    from fairseq_t2t.tasks.base import Task

__all__ = ["InputError", "load"]


def load(path: str | os.PathLike[str], **options: Any) -> "TextModel":
    """Open a checkpoint, an export or a built-in model such as `e2e`, or several joined by `:` as an ensemble.

    `ema=False` takes the plain weights, and `ema=True` insists on the averaged ones. `precision` is `auto`, `float32`
    or `bfloat16`. `device` is a GPU if there is one. `ignore_fields` names further columns that texts need not state.
    `backbone` is where a model of adapters finds its backbone, if not where training did.
    """
    from fairseq_t2t.decoding import loading  # Torch takes a second to import, and scoring does not need it.

    return loading.load(path, _ask_fairseq, **options)


def _ask_fairseq(file: "ModelFile") -> tuple[type["Task"], type["Model"]]:
    with logging_untouched():
        importlib.import_module("fairseq_t2t.plugin")
    from fairseq_t2t.host.registry import kinds

    return kinds(file)


startup.install()  # A Python that was running when the package was installed has not read its `.pth` file.
if "fairseq" in sys.modules:  # Imported by fairseq's --user-dir, or by a plugin that builds on this one.
    importlib.import_module("fairseq_t2t.plugin")
