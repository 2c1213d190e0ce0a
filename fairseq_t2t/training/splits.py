"""From DATA and a split's name to its tokenised examples, through the cache."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from fairseq_t2t.records.corpus import SeededSplit, Split, find_split
from fairseq_t2t.records.record import Record, one_text_each, stream_items
from fairseq_t2t.records.sampling import sample
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.records.shares import Shares
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.examples import Example, with_targets
from fairseq_t2t.training import cache
from fairseq_t2t.training.lessons import Teacher, blanking_rate
from fairseq_t2t.training.repair import Repairer

logger = logging.getLogger(__name__)

_SAMPLE_FIELDS = 400_000  # in the records that the fact check learns from
_LEAST_FIELDS = 8  # that a record counts as
_CODE = ("records/**/*.py", "tasks/*.py", "scoring/facts/*.py", "training/*.py")
_PACKAGE = Path(cache.__file__).parent.parent


@dataclass(frozen=True)
class ExampleMaker:
    """A task's way from rows to an example, in a form that worker processes can be sent."""

    example: Callable[[Record], Example]
    whole_runs: bool
    respells: bool

    def row(self, rows: Sequence[Record]) -> Example:
        return with_targets(self.example(rows[0]), rows, self.whole_runs)

    def item(self, checker: FactChecker, rows: Sequence[Record]) -> Example:
        """For rows that a trained model is given, whose columns and spellings may not be those of training."""
        record = checker.match(rows[0])
        example = replace(self.example(self.spelled(checker, record)), record=record.fields)
        return with_targets(example, rows, self.whole_runs) if any(row.target for row in rows) else example

    def spelled(self, checker: FactChecker, record: Record) -> Record:
        return checker.respelled(record) if self.respells else record


@dataclass(frozen=True)
class SplitLoader:
    data: Path
    shares: Shares
    schema: Schema
    maker: ExampleMaker
    columns: Sequence[str]
    """The raw cells that the task reads. The others are not held or sent to workers."""
    cache_folder: Path
    settings: Sequence[object]
    """Whatever else the examples depend on."""
    code: Sequence[Path]
    """The task's source files, since editing them outdates the cache too."""

    def items(self, name: str, need_target: bool, checker: FactChecker) -> cache.TokenisedSplit:
        """One example for each item, with all its references."""
        split = find_split(self.data, name, self.shares)

        if isinstance(split, SeededSplit):
            logger.info(
                f"{self.data} is a single file, so only its {name} share is read (split seed {self.shares.seed})"
            )

        def job() -> cache.Job:
            return cache.Job(stream_items(lambda: self._read(split, need_target)), partial(self.maker.item, checker))

        return self._tokenised(split, ("items", need_target), job, checker.state())

    def sample(self, name: str) -> list[Record]:
        """A split's rows, or an even sample of a large one."""
        return _sample(self._texts(find_split(self.data, name, self.shares)))[0]

    def rows(
        self,
        name: str,
        repair: bool,
        blanks: bool = True,
        checker: FactChecker | None = None,
        more: Sequence[Record] = (),
    ) -> cache.TokenisedSplit:
        """The examples that training makes of a split's rows and of `more`, with their counts and their fact check.

        The check is learned from the rows, unless one is given.
        """
        split = find_split(self.data, name, self.shares)

        def job() -> cache.Job:
            sample, whole = _sample(self._texts(split))
            learned = checker or FactChecker.learn(sample)
            repairer = Repairer.suited(learned, sample) if repair else None
            teacher = Teacher(learned, repairer, blanking_rate(len(sample)) * blanks, self.maker.respells)
            rows = chain(sample if whole else self._texts(split), more)
            return cache.Job(([row] for row in rows), self.maker.row, learned.state(), teacher)

        return self._tokenised(split, ("rows", repair), job, checker and checker.state(), more)

    def _texts(self, split: Split) -> Iterator[Record]:
        return one_text_each(self._read(split, True))

    def _read(self, split: Split, need_target: bool) -> Iterator[Record]:
        for record in split.read(self.schema, need_target):
            yield replace(record, cells={name: record.cells[name] for name in self.columns if name in record.cells})

    def _tokenised(
        self, split: Split, kind: object, job: Callable[[], cache.Job], *inputs: object
    ) -> cache.TokenisedSplit:
        path = None
        if sum(file.stat().st_size for file in split.files) >= cache.SMALLEST_CACHED:
            code = [*self.code, *sorted(file for pattern in _CODE for file in _PACKAGE.glob(pattern))]
            reading = self.schema.encoding, self.schema.known_fields
            slot = cache.digest([], split, [file.resolve() for file in split.files], kind, self.settings)
            path = self.cache_folder / f"{slot}-{cache.digest([*split.files, *code], *inputs, *reading)}"
        return cache.tokenised(job, path)


def _sample(records: Iterable[Record]) -> tuple[list[Record], bool]:
    """An even sample that fits in memory, and whether it is all of the records."""
    kept, whole = sample(records, lambda record: max(len(record.fields), _LEAST_FIELDS), _SAMPLE_FIELDS)
    return [kept[number] for number in sorted(kept)], whole
