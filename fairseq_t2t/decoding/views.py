"""From records to a task's views of them, in a form that worker processes can be sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairseq_t2t.codecs.subwords import SubwordCodec
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import field_name
from fairseq_t2t.records.groups import group_numbers
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import Example, with_targets
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.tables import takes_any_columns


@dataclass(frozen=True)
class Viewer:
    task: type[Task]
    options: TaskOptions
    known_fields: tuple[str, ...] = ()
    subwords: SubwordCodec | None = None
    """With a backbone, limits count its subwords."""

    @property
    def schema(self) -> Schema:
        known = () if takes_any_columns(self.options) else tuple(map(field_name, self.known_fields))
        return replace(self.task.schema(self.options), encoding=self.options.encoding, known_fields=known)

    def row(self, rows: Sequence[Record]) -> Example:
        """For a training row."""
        return self._with_targets(self.example(rows[0]), rows)

    def item(self, checker: FactChecker, rows: Sequence[Record]) -> Example:
        """For rows with one record that a trained model is given, with their references."""
        return self._with_targets(self.view(checker, rows[0])[1], rows)

    def view(self, checker: FactChecker, record: Record) -> tuple[Record, Example]:
        """The record under training's field names and with its values spelled as in training, and its view."""
        matched = checker.match(record)
        spelled = matched if self.options.no_respelling else checker.respelled(matched)
        return spelled, replace(
            self.example(spelled), record=matched.fields, record_groups=group_numbers(matched.fields)
        )

    def example(self, record: Record) -> Example:
        return self.fitted(record)[1]

    def fitted(self, record: Record) -> tuple[TaskOptions, Example]:
        """The view, and the options that made it. The task counts tokens, so its limit falls until the subwords fit."""
        options, example = self.options, self.task.example(self.options, record)
        while self.subwords:
            length, limit = self.subwords.length(example), min(self.options.max_source_words, self.subwords.longest)
            tokens = min(options.max_source_words, len(example.words))
            if tokens == 1 and length > self.subwords.longest:
                raise InputError(
                    f"{record.place}: a word or the answer makes {length:,} subwords, over the backbone's limit of "
                    f"{self.subwords.longest:,}; shorten it"
                )
            if length <= limit or tokens == 1:
                break
            options = replace(options, max_source_words=max(1, tokens * limit // length))
            example = self.task.example(options, record)
        return options, example

    def lengths(self, example: Example) -> tuple[int, int]:
        """Of its source and its longest target, in ids."""
        if self.subwords:
            return self.subwords.length(example), self.subwords.target_length(example)
        return sum(map(len, example.values)), max(map(len, example.targets), default=0)

    def _with_targets(self, example: Example, rows: Sequence[Record]) -> Example:
        example = with_targets(example, rows, self.options.whole_runs)
        if self.subwords and (length := self.subwords.target_length(example)) > self.subwords.longest:
            raise InputError(
                f"{rows[0].place}: the text has {length:,} subwords, over the backbone's limit of "
                f"{self.subwords.longest:,}; shorten it"
            )
        return example
