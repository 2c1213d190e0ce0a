"""Tables to text: WikiBio's infoboxes, and any spreadsheet."""

from dataclasses import dataclass

from fairseq.tasks import register_task

from fairseq_t2t.options import option
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.tasks.base import TextTask
from fairseq_t2t.tasks.options import TextTaskConfig


@dataclass
class TableToTextConfig(TextTaskConfig):
    target_field: str = option("text", "the column that holds the texts")


@register_task("table_to_text", dataclass=TableToTextConfig)
class TableToTextTask(TextTask):
    stored_options = (*TextTask.stored_options, "target_field")

    @classmethod
    def schema(cls, cfg: TableToTextConfig) -> TableSchema:
        return TableSchema(cfg.target_field, listed_names(cfg.ignore_fields))
