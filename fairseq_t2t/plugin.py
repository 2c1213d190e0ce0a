"""Importing this module registers the tasks and architectures with fairseq."""

from fairseq_t2t.host import launch
from fairseq_t2t.networks import lstm_copy, transformer_copy
from fairseq_t2t.tasks import e2e_nlg, question_gen, table_to_text

__all__ = ["e2e_nlg", "lstm_copy", "question_gen", "table_to_text", "transformer_copy"]

launch.install()
