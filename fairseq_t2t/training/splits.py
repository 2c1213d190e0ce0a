"""From DATA and a split's name to its tokenised examples, through the cache."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import digest
from fairseq_t2t.records.corpus import SeededSplit, Split, find_split
from fairseq_t2t.records.record import Record, one_text_each, stream_items
from fairseq_t2t.records.sampling import sample
from fairseq_t2t.records.shares import Shares
from fairseq_t2t.records.triples import without_lists
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.tasks.base import VIEW_OPTIONS, Task
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.tables import takes_any_columns
from fairseq_t2t.training import cache
from fairseq_t2t.training.lessons import Teacher, blanking_rate
from fairseq_t2t.training.repair import Repairer
from fairseq_t2t.training.support import Support, check_enough

logger = logging.getLogger(__name__)

_SAMPLE_FIELDS = 400_000  # in the records that the fact check learns from
_LEAST_FIELDS = 8  # that a record counts as
_CODE = ("records/**/*.py", "tasks/*.py", "scoring/facts/*.py", "codecs/*.py", "decoding/views.py", "training/*.py")
_PACKAGE = Path(cache.__file__).parent.parent


@dataclass(frozen=True)
class SplitLoader:
    viewer: Viewer
    shares: Shares
    flat: bool = False
    """Whether the rows are for a model that reads a list of objects as its fields alone."""
    support: Support | None = None
    """In a run with `--supported-only`, what cuts the texts of every split alike."""

    def supported_by(self, name: str) -> "SplitLoader":
        """One that keeps what rows support of their texts, as it learns from this split."""
        split = self._split(name)
        rows = _sample(self._texts(split))[0]
        if rows[0].answer_start is not None:
            raise InputError("--supported-only compares texts with columns, and questions have none; leave it out")
        support = Support.learn(rows)
        check_enough(len(list(support.kept(rows))), len(rows), split.files[0])
        return replace(self, support=support)

    def items(self, name: str, need_target: bool, checker: FactChecker) -> cache.CachedSplit:
        """One example for each item, with all its references."""
        split = self._split(name)
        if isinstance(split, SeededSplit):
            logger.info(
                f"{split.files[0]} is a single file, so only its {name} share is read (split seed {self.shares.seed})"
            )

        def job() -> cache.Job:
            return cache.Job(
                stream_items(lambda: self._kept(self._read(split, need_target))),
                partial(self.viewer.item, checker),
                self.viewer.lengths,
            )

        items = self._cached(split, ("items", need_target), job, checker.state())
        if self.support:
            if not len(items):
                raise InputError(
                    f"{split.files[0]}: no {name} text has a sentence that its row supports; add such rows, or give "
                    "--disable-validation with --max-epoch"
                )
            logger.info(f"{len(items):,} {name} items have a sentence that their row supports, and only those count")
        return items

    def sample(self, name: str) -> list[Record]:
        """A split's rows, or an even sample of a large one."""
        return list(self._kept(_sample(self._texts(self._split(name)))[0]))

    def rows(self, name: str, checker: FactChecker | None = None, more: Sequence[Record] = ()) -> cache.CachedSplit:
        """The examples that training makes of a split's rows and of `more`, with their counts and their fact check.

        The check is learned from the rows, unless one is given.
        """
        split, options = self._split(name), self.viewer.options

        def job() -> cache.Job:
            sample, whole = _sample(self._texts(split))
            kept = list(self._kept(sample))
            learned = checker or FactChecker.learn(kept)
            repairer = None if options.no_repair else Repairer.suited(learned, kept)
            blanking = 0 if options.no_blanks else blanking_rate(len(kept))
            teacher = Teacher(learned, repairer, blanking, not options.no_respelling, self.support)
            rows = chain(sample if whole else self._texts(split), more)
            return cache.Job(([row] for row in rows), self.viewer.row, self.viewer.lengths, learned.state(), teacher)

        return self._cached(split, ("rows", options.no_repair), job, checker and checker.state(), more)

    def _split(self, name: str) -> Split:
        return find_split(Path(self.viewer.options.data), name, self.shares)

    def _texts(self, split: Split) -> Iterator[Record]:
        return one_text_each(self._read(split, True))

    def _kept(self, records: Iterable[Record]) -> Iterable[Record]:
        return self.support.kept(records) if self.support else records

    def _read(self, split: Split, need_target: bool) -> Iterator[Record]:
        """Raw cells that the task does not read are not held, or sent to workers. It may read only their headers."""
        columns, reads_headers = self.viewer.task.columns, takes_any_columns(self.viewer.options)
        for record in split.read(self.viewer.schema, need_target):
            fields = without_lists(record.fields) if self.flat else record.fields
            cells = {n: record.cells[n] for n in columns if n in record.cells}
            yield replace(record, fields=fields, cells=dict.fromkeys(record.cells) | cells if reads_headers else cells)

    def _cached(self, split: Split, kind: object, job: Callable[[], cache.Job], *inputs: object) -> cache.CachedSplit:
        if sum(file.stat().st_size for file in split.files) < cache.SMALLEST_CACHED:
            return cache.cached(job, None)
        task, options = self.viewer.task, self.viewer.options
        code = [Path(inspect.getfile(base)) for base in task.__mro__ if issubclass(base, Task)]
        code += sorted(file for pattern in _CODE for file in _PACKAGE.glob(pattern))
        own = [name for name in vars(options) if name not in TaskOptions.__dataclass_fields__]
        settings = [task.__name__, *(getattr(options, name) for name in (*VIEW_OPTIONS, *own))]
        slot = digest(
            [],
            split,
            [file.resolve() for file in split.files],
            kind,
            settings,
            bool(self.support),
            self.viewer.subwords and self.viewer.subwords.backbone.digest,
        )
        support = self.support and self.support.state()
        version = digest([*split.files, *code], *inputs, options.encoding, self.viewer.known_fields, self.flat, support)
        return cache.cached(job, Path(options.cache_dir or cache.default_folder()) / f"{slot}-{version}")


def shares_for(options: TaskOptions, model: Manifest | None) -> Shares:
    """How a single file is split. A model keeps its split, as do those that are trained from it on its table."""
    if model is None or (model.options.get("any_columns") and not takes_any_columns(options)):
        return Shares() if options.split_seed is None else Shares(options.split_seed)
    if options.split_seed not in (None, model.seed):
        raise InputError(
            f"the model was trained with --split-seed {model.seed}, so another split would test it on its "
            "training rows; leave the flag out"
        )
    return model.shares


def _sample(records: Iterable[Record]) -> tuple[list[Record], bool]:
    """An even sample that fits in memory, and whether it is all of the records."""
    kept, whole = sample(records, lambda record: max(len(record.fields), _LEAST_FIELDS), _SAMPLE_FIELDS)
    return [kept[number] for number in sorted(kept)], whole
