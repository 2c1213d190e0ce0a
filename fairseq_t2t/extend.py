"""The public names for new architectures and tasks. docs/extending.md describes them."""

import fairseq_t2t.plugin  # noqa: F401
from fairseq_t2t.bundle.vocabulary import PAD, Vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.architectures import CopyModel, CopyModelConfig, LstmCopyConfig, LstmCopyModel
from fairseq_t2t.host.task import TextTask
from fairseq_t2t.host.tasks import (
    MeaningToTextTask,
    QuestionGenConfig,
    QuestionGenTask,
    TableToTextConfig,
    TableToTextTask,
    TextTaskConfig,
)
from fairseq_t2t.networks.attention import AdditiveAttention
from fairseq_t2t.networks.cells import Cell
from fairseq_t2t.networks.copying import CopyNetwork, Decoder
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.fast import Dropout, Linear
from fairseq_t2t.networks.head import Decoded
from fairseq_t2t.networks.pointer import Pointer
from fairseq_t2t.options import option
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.tasks.examples import Example, Feature
from fairseq_t2t.tasks.search import Search

__all__ = [
    "PAD", "AdditiveAttention", "Cell", "CopyModel", "CopyModelConfig", "CopyNetwork", "Decoded", "Decoder", "Dropout",
    "Embedding", "Example", "Feature", "InputError", "Linear", "LstmCopyConfig", "LstmCopyModel", "MeaningToTextTask",
    "Pointer", "QuestionGenConfig", "QuestionGenTask", "Record", "Schema", "Search", "SourceEmbedder",
    "TableToTextConfig", "TableToTextTask", "TextTask", "TextTaskConfig", "Vocabulary", "option",
]  # fmt: skip
