"""Meaning representations to text: the E2E challenge, and dialogue acts as in ViGGO."""

from fairseq.tasks import register_task

from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.schemas import MeaningSchema
from fairseq_t2t.tasks.base import TextTask
from fairseq_t2t.tasks.options import TextTaskConfig
from fairseq_t2t.tasks.search import Search


@register_task("e2e_nlg", dataclass=TextTaskConfig)
class MeaningToTextTask(TextTask):
    default_search = Search(beam=8, consensus=16)

    @classmethod
    def schema(cls, cfg: TextTaskConfig) -> MeaningSchema:
        return MeaningSchema(listed_names(cfg.ignore_fields))
