"""Fields to text: meaning representations, as in E2E and ViGGO, and tables, from WikiBio to any spreadsheet."""

from dataclasses import dataclass

from fairseq_t2t.options import option
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.schemas import MeaningSchema, TableSchema
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.search import Search


class MeaningToText(Task[TaskOptions]):
    default_search = Search(beam=8, consensus=8)

    @classmethod
    def schema(cls, cfg: TaskOptions) -> MeaningSchema:
        return MeaningSchema(listed_names(cfg.ignore_fields))


@dataclass
class TableOptions(TaskOptions):
    target_field: str = option("text", "the column that holds the texts")


class TableToText(Task[TableOptions]):
    options = TableOptions
    stored_options = (*Task.stored_options, "target_field")

    @classmethod
    def schema(cls, cfg: TableOptions) -> TableSchema:
        return TableSchema(cfg.target_field, listed_names(cfg.ignore_fields))
