"""The public names for new architectures and tasks. docs/extending.md describes them."""

import fairseq_t2t.plugin  # noqa: F401
from fairseq_t2t.bundle.vocabulary import PAD, Vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.attention import AdditiveAttention
from fairseq_t2t.networks.cells import Cell
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.fast import Dropout, Linear
from fairseq_t2t.networks.head import Decoded
from fairseq_t2t.networks.lstm_copy import LstmCopyConfig, LstmCopyModel
from fairseq_t2t.networks.model import CopyModel, CopyModelConfig
from fairseq_t2t.networks.network import CopyNetwork, Decoder
from fairseq_t2t.networks.pointer import Pointer
from fairseq_t2t.options import option
from fairseq_t2t.records.record import Record
from fairseq_t2t.tasks.base import TextTask
from fairseq_t2t.tasks.e2e_nlg import MeaningToTextTask
from fairseq_t2t.tasks.examples import Example, Feature
from fairseq_t2t.tasks.options import TextTaskConfig
from fairseq_t2t.tasks.question_gen import QuestionGenConfig, QuestionGenTask
from fairseq_t2t.tasks.table_to_text import TableToTextConfig, TableToTextTask

__all__ = [
    "PAD", "AdditiveAttention", "Cell", "CopyModel", "CopyModelConfig", "CopyNetwork", "Decoded", "Decoder", "Dropout",
    "Embedding", "Example", "Feature", "InputError", "Linear", "LstmCopyConfig", "LstmCopyModel", "MeaningToTextTask",
    "Pointer", "QuestionGenConfig", "QuestionGenTask", "Record", "SourceEmbedder", "TableToTextConfig",
    "TableToTextTask", "TextTask", "TextTaskConfig", "Vocabulary", "option",
]  # fmt: skip
