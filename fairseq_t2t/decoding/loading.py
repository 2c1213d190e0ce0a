"""From model files to a model that generates."""

import os
from collections.abc import Callable, Iterable

import torch

from fairseq_t2t.bundle.files import ModelFile, open_model_file
from fairseq_t2t.decoding.api import TextModel
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.files import model_files
from fairseq_t2t.networks.lstm_copy import PRESETS, LstmCopy
from fairseq_t2t.networks.model import Model
from fairseq_t2t.networks.pretrained import Pretrained
from fairseq_t2t.networks.transformer_copy import TransformerCopy
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.questions import QuestionGen
from fairseq_t2t.tasks.tables import MeaningToText, TableToText

TASKS: dict[str, type[Task]] = {"e2e_nlg": MeaningToText, "table_to_text": TableToText, "question_gen": QuestionGen}
ARCHITECTURES: dict[str, type[Model]] = {
    "lstm_copy": LstmCopy,
    "transformer_copy": TransformerCopy,
    "pretrained": Pretrained,
    **PRESETS,
}


def load(
    path: str | os.PathLike[str],
    others: Callable[[ModelFile], tuple[type[Task], type[Model]]],
    *,
    ema: bool | None = None,
    precision: str = "auto",
    device: str | None = None,
    ignore_fields: str | Iterable[str] = (),
    backbone: str | os.PathLike[str] = "",
) -> TextModel:
    """`others` finds the task and the architecture of a file that names one which is not ours."""
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    ignored = ignore_fields if isinstance(ignore_fields, str) else ",".join(ignore_fields)
    options = {"no_ema": ema is False, "require_ema": ema is True, "precision": precision, "ignore_fields": ignored}
    options["backbone"] = str(backbone)
    task: TrainedTask | None = None
    models = []
    for file in map(open_model_file, model_files(path)):
        if task:
            task.check_ensemble(file.manifest)
        kind, architecture = TASKS.get(file.manifest.task), ARCHITECTURES.get(file.architecture)
        if not (kind and architecture):
            kind, architecture = others(file)
        task = TrainedTask(kind, kind.configured(options), file.manifest)
        models.append(task.stored_model(architecture, file).to(device))
    assert task is not None
    return TextModel(task, models)
