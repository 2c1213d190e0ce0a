"""What `from_pretrained` returns: fairseq's `translate` and `sample`, on our one way of generating."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import nn

from fairseq_t2t.decoding.api import TextModel
from fairseq_t2t.decoding.loading import load
from fairseq_t2t.host.registry import import_plugin, kinds

logger = logging.getLogger(__name__)

Item = Mapping[str, object] | str


class HubModel(nn.Module):
    def __init__(self, model: TextModel) -> None:
        super().__init__()
        self.model, self.task = model, model.task
        self.models = nn.ModuleList(model.models)
        self.eval()

    def translate(self, sentences: Item | Sequence[Item], beam: int | None = None, **search: Any) -> Any:
        """The text for a record, or a list of texts for a list. Search defaults are the checkpoint's."""
        if isinstance(sentences, str | Mapping):
            return self.translate([sentences], beam, **search)[0]
        results = self.model.generate(sentences, **search | ({"beam": beam} if beam else {}))
        for result in results:
            if not result.facts.ok:
                logger.warning(f"{result.record.place}: the text {result.facts.outcome()}")
        return [result.text for result in results]

    sample = translate


def from_pretrained(
    folder: Path,
    checkpoint_file: str,
    data_name_or_path: str | None = None,
    user_dir: str | None = None,
    no_ema: bool = False,
    precision: str = "auto",
    backbone: str = "",
    **search: Any,
) -> HubModel:
    """`data_name_or_path` is accepted as in fairseq, and not needed: a checkpoint is whole."""
    import_plugin(user_dir)
    paths = os.pathsep.join(str(folder / name) for name in checkpoint_file.split(os.pathsep))
    model = load(paths, kinds, ema=False if no_ema else None, precision=precision, device="cpu", backbone=backbone)
    model.search = model.search.changed(**search)
    return HubModel(model)
