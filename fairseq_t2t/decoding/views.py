"""From records to a task's views of them, in a form that worker processes can be sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import Example, with_targets
from fairseq_t2t.tasks.options import TaskOptions


@dataclass(frozen=True)
class Viewer:
    task: type[Task]
    options: TaskOptions
    known_fields: tuple[str, ...] = ()

    @property
    def schema(self) -> Schema:
        return replace(self.task.schema(self.options), encoding=self.options.encoding, known_fields=self.known_fields)

    def row(self, rows: Sequence[Record]) -> Example:
        """For a training row."""
        return with_targets(self.task.example(self.options, rows[0]), rows, self.options.whole_runs)

    def item(self, checker: FactChecker, rows: Sequence[Record]) -> Example:
        """For rows with one record that a trained model is given, with their references."""
        return with_targets(self.view(checker, rows[0])[1], rows, self.options.whole_runs)

    def view(self, checker: FactChecker, record: Record) -> tuple[Record, Example]:
        """The record under training's field names and with its values spelled as in training, and its view."""
        matched = checker.match(record)
        spelled = matched if self.options.no_respelling else checker.respelled(matched)
        return spelled, replace(self.task.example(self.options, spelled), record=matched.fields)
