"""Generating from Python, and from `fairseq-t2t`, with a checkpoint alone."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import cache, cached_property, partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from fairseq_t2t.decoding.asking import Asker
from fairseq_t2t.decoding.explaining import SourceWord, Word, explain_words, sources_at
from fairseq_t2t.decoding.finishing import moved
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.texts import Text, Trace
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.model import Model
from fairseq_t2t.records.documents import Passage, read_passages
from fairseq_t2t.records.fields import as_text
from fairseq_t2t.records.readers.frames import frame_rows, is_frame
from fairseq_t2t.records.readers.row import Row, refusing_bad
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import QuestionSchema
from fairseq_t2t.scoring.facts import FactReport
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.quiz import make_quiz

logger = logging.getLogger(__name__)

_WINDOW = 2048  # rows that are read, sorted into batches and answered at a time
_TRACED = 32  # rows that are explained together, once one of them is asked to be

Explanation = tuple[tuple[Word, ...], tuple[SourceWord, ...]]


@dataclass(frozen=True)
class Generation:
    text: str
    score: float
    """The log-probability of the text over its length to the power `lenpen`."""
    facts: FactReport
    record: Record
    """With training's field names, and its values spelled as the model was given them."""
    truncated: bool
    """Whether the length limit ended the text."""
    explain: InitVar[Callable[[], Explanation]]
    alternatives: tuple["Generation", ...] = ()
    """The next best texts, when `nbest` is above 1."""

    def __post_init__(self, explain: Callable[[], Explanation]) -> None:
        vars(self)["_explain"] = explain  # It takes another pass through the model, so it waits until it is asked for.

    @cached_property
    def _explanation(self) -> Explanation:
        return vars(self)["_explain"]()

    @property
    def words(self) -> tuple[Word, ...]:
        return self._explanation[0]

    @property
    def sources(self) -> tuple[SourceWord, ...]:
        """The source words that the model read, in the order of each word's `attention`."""
        return self._explanation[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_explanation": self._explanation, "_explain": None}


class TextModel:
    """A trained model, or an ensemble. Search options are the fields of `Search`, such as `beam=8`."""

    def __init__(self, task: TrainedTask, models: Sequence[Model]) -> None:
        self.task, self.models = task, models
        self.schema = task.viewer.schema
        self.search = task.search
        self.asks = isinstance(self.schema, QuestionSchema)

    def generate(self, records: Iterable[Mapping[str, object] | str], **search: Any) -> list[Generation]:
        """One result for each record: a dict, a JSON object, a meaning representation, or a DataFrame's row."""
        if isinstance(records, str | Mapping):
            raise InputError("generate takes a list of records; put a single one in a list")
        rows = frame_rows(records) if is_frame(records) else records
        parsed = (self.schema.parse(record, f"record {i}") for i, record in enumerate(rows, 1))
        return list(self.stream(parsed, **search))

    def generate_file(
        self, path: str | os.PathLike[str], encoding: str = "utf-8", **search: Any
    ) -> Iterator[Generation]:
        """One result for each row of a file, in order, without holding the file in memory."""
        return self.stream(replace(self.schema, encoding=encoding).read(Path(path)), **search)

    def stream(self, records: Iterable[Record], **search: Any) -> Iterator[Generation]:
        generator = self.task.generator(self.models, self.search.changed(**search) if search else self.search)
        rest, numbers = iter(records), count()
        while window := list(islice(rest, _WINDOW)):
            read, examples = zip(*map(self.task.prepare, window), strict=True)
            found = generator.generate(examples, list(islice(numbers, len(window))))
            for i, (record, example, texts) in enumerate(zip(read, examples, found, strict=True)):
                if not i % _TRACED:
                    traces = cache(partial(_traces, generator, examples[i : i + _TRACED], found[i : i + _TRACED]))
                if texts[0].truncated:
                    logger.warning(f"{record.place}: the text was cut at the length limit; raise max_len_b")
                others = tuple(self._result(generator, record, example, text) for text in texts[1:])
                yield self._result(generator, record, example, texts[0], others, (traces, i % _TRACED))

    def quiz(
        self, source: str | Iterable[Mapping[str, object] | str], count: int | None = None, **search: Any
    ) -> list[Generation]:
        """Questions on plain text or Markdown, or on a list of passages: texts, or records with a `context`.

        Each result's `record.cells` has its `context`, `answer` and `answer_start`. `count` is 10 for a text, and
        one for each passage of a list. If fewer are found, a warning says so.
        """
        from fairseq_t2t.records.readers.prose import read_prose  # Only documents need Markdown.

        if isinstance(source, str):
            rows: Iterable[Row] = read_prose("the text", as_text(source, "text", "the text"))
        elif isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
            raise InputError("quiz takes a text or a list of passages; give a file's path to quiz_file")
        else:
            items = enumerate(frame_rows(source) if is_frame(source) else source, 1)
            rows = (Row(f"record {i}", item if isinstance(item, Mapping) else {"context": item}) for i, item in items)
        return self.ask(refusing_bad(read_passages(rows)), count, **search)

    def quiz_file(
        self, path: str | os.PathLike[str], count: int | None = None, encoding: str = "utf-8", **search: Any
    ) -> list[Generation]:
        rows = replace(self.schema, encoding=encoding).rows(Path(path), prose=True)
        return self.ask(refusing_bad(read_passages(rows)), count, **search)

    def ask(self, passages: Iterable[Passage], count: int | None, **search: Any) -> list[Generation]:
        if not self.asks:
            raise InputError(f"this is a model of {self.task.manifest.task}; for a quiz, load one such as questions")
        chosen = self.search.changed(**search)
        generator = self.task.generator(self.models, replace(chosen, nbest=chosen.beam, no_rerank=True))
        return [self._result(generator, *own) for own in make_quiz(list(passages), count, Asker(self.task, generator))]

    def _result(
        self,
        generator: Generator,
        record: Record,
        example: Example,
        text: Text,
        others: tuple[Generation, ...] = (),
        shared: tuple[Callable[[], list[Trace]], int] | None = None,
    ) -> Generation:
        """`shared` traces its text together with its neighbours', and says which is its own."""
        traces, own = shared or (partial(_traces, generator, [example], [[text]]), 0)

        def explain() -> Explanation:
            sources = sources_at(
                record.fields, self.task.kind.places(self.task.viewer.fitted(record)[0], record, example)
            )
            return moved(explain_words(example, text, traces()[own], sources), text.text, shown), sources

        facts, shown = generator.check(example, text), generator.shown(text)
        facts = replace(facts, findings=moved(facts.findings, text.text, shown))
        return Generation(shown, text.score, facts, record, text.truncated, explain, others)


def _traces(generator: Generator, examples: Sequence[Example], found: Sequence[list[Text]]) -> list[Trace]:
    """Of each example's best text."""
    return generator.trace([replace(e, targets=[texts[0].tokens]) for e, texts in zip(examples, found, strict=True)])
