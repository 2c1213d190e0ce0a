"""From DATA and a split's name to its tokenised examples, through the cache."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from fairseq_t2t.data import cache
from fairseq_t2t.data.corpus import SeededSplit, Split, find_split
from fairseq_t2t.data.records import Record, stream_items
from fairseq_t2t.data.schemas import Schema
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.training.repair import Repairer

logger = logging.getLogger(__name__)

_SAMPLE = 50_000  # records that the fact check learns from
_SAMPLE_FIELDS = 400_000  # and the most fields in them all
_CODE = ("data/**/*.py", "scoring/facts/*.py", "training/repair.py")
_PACKAGE = Path(cache.__file__).parent.parent


@dataclass(frozen=True)
class SplitLoader:
    data: Path
    seed: int
    schema: Schema
    make_example: cache.MakeExample
    columns: Sequence[str]
    """The raw cells that `make_example` reads. The others are not held or sent to workers."""
    cache_folder: Path
    settings: Sequence[object]
    """Whatever else the examples depend on."""
    code: Sequence[Path]
    """The task's source files, since editing them outdates the cache too."""

    def items(self, name: str, need_target: bool) -> cache.TokenisedSplit:
        """One example for each item, with all its references."""
        split = find_split(self.data, name, self.seed)

        if isinstance(split, SeededSplit):
            logger.info(f"{self.data} is a single file, so only its {name} share is read (seed {self.seed})")

        def job() -> cache.Job:
            return cache.Job(stream_items(lambda: self._read(split, need_target)), self.make_example)

        return self._tokenised(split, ("items", need_target), job)

    def rows(self, name: str, repair: bool) -> cache.TokenisedSplit:
        """One example for each row, with the counts and the fact check that training learns from them."""
        split = find_split(self.data, name, self.seed)

        def job() -> cache.Job:
            sample, whole = _sample(self._read(split, True))
            checker = FactChecker.learn(sample)
            repairer = Repairer(checker)
            repairs = repair and repairer.suits(sample)
            rows = sample if whole else self._read(split, True)
            return cache.Job(([row] for row in rows), self.make_example, checker.state(), repairer if repairs else None)

        return self._tokenised(split, ("rows", repair), job)

    def _read(self, split: Split, need_target: bool) -> Iterator[Record]:
        for record in split.read(self.schema, need_target):
            yield replace(record, cells={name: record.cells[name] for name in self.columns if name in record.cells})

    def _tokenised(self, split: Split, kind: object, job: Callable[[], cache.Job]) -> cache.TokenisedSplit:
        path = None
        if sum(file.stat().st_size for file in split.files) >= cache.SMALLEST_CACHED:
            code = [*self.code, *sorted(file for pattern in _CODE for file in _PACKAGE.glob(pattern))]
            slot = cache.digest([], split, [file.resolve() for file in split.files], kind, self.settings)
            path = self.cache_folder / f"{slot}-{cache.digest([*split.files, *code])}"
        return cache.tokenised(job, path)


def _sample(records: Iterable[Record]) -> tuple[list[Record], bool]:
    """An even sample that fits in memory, and whether it is all of the records."""
    sample: list[Record] = []
    random, fields, seen = Random(0), 0, 0
    for seen, record in enumerate(records, 1):
        if len(sample) < _SAMPLE and fields < _SAMPLE_FIELDS:
            sample.append(record)
            fields += len(record.fields)
        elif (slot := random.randrange(seen)) < len(sample):
            sample[slot] = record
    return sample, seen == len(sample)
