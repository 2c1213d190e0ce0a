"""Fields to text: meaning representations, as in E2E and ViGGO, and tables, from WikiBio to any spreadsheet."""

from dataclasses import dataclass, replace

from fairseq_t2t.options import option
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import MeaningSchema, TableSchema
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import Example, Place, table_places
from fairseq_t2t.tasks.headers import arranged, listed_headers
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
    headers: str = option("", "show the model these columns first, in this order and spelled so; a line of CSV")
    any_columns: bool = option(False, "for tables that training lacks: show each row's own headers, and learn no check")


class TableToText(Task[TableOptions]):
    options = TableOptions
    stored_options = (*Task.stored_options, "target_field", "headers", "any_columns")

    @classmethod
    def schema(cls, cfg: TableOptions) -> TableSchema:
        return TableSchema(cfg.target_field, listed_names(cfg.ignore_fields))

    @classmethod
    def example(cls, cfg: TableOptions, record: Record) -> Example:
        if not (order := _order(cfg, record)):
            return super().example(cfg, record)
        example = super().example(cfg, replace(record, fields=tuple(record.fields[i] for i, _ in order)))
        return replace(example, fields=[name for _, name in order][: len(example.fields)])

    @classmethod
    def places(cls, cfg: TableOptions, record: Record, example: Example) -> list[Place]:
        if not (order := _order(cfg, record)):
            return super().places(cfg, record, example)
        shown = tuple((name, record.fields[i][1]) for i, name in order)
        return [(order[i][0], start, end) for i, start, end in table_places(shown, example)]


def _order(cfg: TableOptions, record: Record) -> list[tuple[int, str]]:
    if cfg.headers:
        return arranged(record.fields, listed_headers(cfg.headers))
    return arranged(record.fields, tuple(map(str, record.cells))) if cfg.any_columns else []


def takes_any_columns(options: object) -> bool:
    return isinstance(options, TableOptions) and options.any_columns
