"""A task's description: how rows become records, and what a model is shown of each."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Generic, TypeVar

from fairseq_t2t.options import as_dataclass
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.tasks.examples import Example, Feature, Place, table_example, table_places, with_placeholders
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.search import Search

Options = TypeVar("Options", bound=TaskOptions)

VIEW_OPTIONS = ("max_source_words", "placeholder_fields", "ignore_fields", "no_blanks", "no_respelling", "whole_runs")


class Task(Generic[Options]):
    """It has no state: worker processes are sent the class and its options."""

    options: ClassVar[type[TaskOptions]] = TaskOptions
    features: ClassVar[Sequence[Feature]] = (
        Feature("field", 64),
        Feature("position", 16),
        Feature("position_from_end", 16),
    )
    stored_options: ClassVar[Sequence[str]] = VIEW_OPTIONS
    """Options that a checkpoint restores, unless the command that opens it gives another value."""
    columns: ClassVar[Sequence[str]] = ()
    """The keys of `record.cells` that `example` reads."""
    default_search: ClassVar[Search] = Search()

    @classmethod
    def configured(cls, values: Mapping[str, object]) -> TaskOptions:
        return as_dataclass(cls.options, values)

    @classmethod
    def schema(cls, cfg: Options) -> Schema:
        raise NotImplementedError

    @classmethod
    def example(cls, cfg: Options, record: Record) -> Example:
        """The record's view: its tokens and side inputs."""
        example = table_example(record.fields, cfg.max_source_words, cfg.whole_runs)
        names = listed_names(cfg.placeholder_fields)
        return with_placeholders(example, names) if names else example

    @classmethod
    def places(cls, cfg: Options, record: Record, example: Example) -> list[Place]:
        """Where in the record each of the view's tokens is."""
        return table_places(record.fields, example)
