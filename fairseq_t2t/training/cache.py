"""A split, tokenised once, in parallel, into one memory-mapped file.

The file holds the examples one after another, then an index, then the index's offset.
"""

import hashlib
import logging
import mmap
import multiprocessing
import os
import signal
import tempfile
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import msgspec
import numpy as np

from fairseq_t2t.codecs.counting import Counts
from fairseq_t2t.files import atomic_path
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.warnings import recorded_warnings, warn_once
from fairseq_t2t.tasks.examples import Example

logger = logging.getLogger(__name__)

SMALLEST_CACHED = 1 << 20  # bytes. A smaller file is quick to read again, and leaves no copy of itself behind.
_CHUNK = 1000  # items for a worker at a time
_SERIAL_CHUNKS = 16  # Workers start only for a split longer than this.

MakeExample = Callable[[Sequence[Record]], Example]
"""From the rows of an item, with their texts."""


class Lesson(NamedTuple):
    """What training takes from one row."""

    records: list[Record]
    change: str = ""
    """What repair did to the row, if anything."""
    reason: str = ""


Teach = Callable[[Record], Lesson]


@dataclass(frozen=True)
class Job:
    """What to tokenise."""

    items: Iterable[Sequence[Record]]
    make_example: MakeExample
    lengths: Callable[[Example], tuple[int, int]]
    learned: dict[str, object] | None = None
    """For a training split only, something to keep with it. Its words are then counted too."""
    teach: Teach | None = None


@dataclass
class Index:
    """What is known of a split without decoding its examples."""

    sizes: list[int] = field(default_factory=list)  # bytes
    source_lengths: list[int] = field(default_factory=list)
    target_lengths: list[int] = field(default_factory=list)  # of the longest target; 0 without one
    shortened: list[str] = field(default_factory=list)  # places
    fields: dict[str, str] = field(default_factory=dict)  # field -> the first place that has it
    counts: Counts = field(default_factory=Counts)  # for a training split
    digest: str = ""  # of the examples
    learned: dict[str, object] | None = None  # see `Job`
    blanked: int = 0  # examples that are copies of a row, with blank cells
    dropped: int = 0  # rows that repair left out
    repairs: list[Sequence[str]] = field(default_factory=list)  # each row's place and text, the change and its reason
    warnings: list[str] = field(default_factory=list)  # the readers'

    def merge(self, other: "Index") -> None:
        for name in ("sizes", "source_lengths", "target_lengths", "shortened", "repairs"):
            getattr(self, name).extend(getattr(other, name))
        self.blanked += other.blanked
        self.dropped += other.dropped
        self.fields = other.fields | self.fields
        self.counts.merge(other.counts)


class CachedSplit:
    """The examples of a split, by number."""

    _decoder = msgspec.msgpack.Decoder(Example)

    def __init__(self, file: IO[bytes]) -> None:
        self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        index = msgspec.msgpack.decode(self._bytes[int.from_bytes(self._bytes[-8:], "little") : -8])
        counts = index.pop("counts")
        labels = {name: Counter(column) for name, column in counts.pop("labels").items()}
        self.index = Index(**index, counts=Counts(**{k: Counter(v) for k, v in counts.items()}, labels=labels))
        self._offsets = np.cumsum([0, *self.index.sizes])

    def __getstate__(self) -> dict[str, object]:
        """A loader process that is spawned, not forked, gets a copy of the examples. The file may have no name."""
        return vars(self) | {"_bytes": self._bytes[:]}

    def __len__(self) -> int:
        return len(self.index.sizes)

    def __getitem__(self, number: int) -> Example:
        return self._decoder.decode(self._bytes[self._offsets[number] : self._offsets[number + 1]])


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fairseq_t2t"


def cached(job: Callable[[], Job], path: Path | None) -> CachedSplit:
    """Open the cache file at `path`, writing it first if need be; with no path, keep nothing.

    The file's name is `SLOT-VERSION`, and other versions in its slot are removed.
    """
    if path is not None and _usable(path.parent):
        if path.exists():
            try:
                with path.open("rb") as file:
                    split = CachedSplit(file)
                for message in split.index.warnings:
                    warn_once(message)
                return split
            except (ValueError, TypeError, KeyError, AttributeError, msgspec.DecodeError):
                logger.warning(f"{path} is damaged, and is made again")
        logger.info(f"tokenising into {path}")
        with atomic_path(path) as partial, partial.open("w+b") as file:
            split = _write(file, job)
        for stale in set(path.parent.glob(path.name.split("-")[0] + "-*")) - {path}:
            stale.unlink(missing_ok=True)
        return split
    with tempfile.TemporaryFile() as temporary:
        return _write(temporary, job)


def _usable(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        logger.warning(f"cannot keep a cache in {folder} ({error.strerror}); give --cache-dir to tokenise only once")
        return False
    return True


def _write(file: IO[bytes], make_job: Callable[[], Job]) -> CachedSplit:
    index, total = Index(), hashlib.sha256()
    with recorded_warnings() as warnings:
        job = make_job()
        for encoded, part in _encoded_chunks(job):
            file.write(encoded)
            total.update(encoded)
            index.merge(part)
    index.warnings = list(warnings)
    index.digest = total.hexdigest()
    index.learned = job.learned
    start = file.tell()
    file.write(msgspec.msgpack.encode(index))
    file.write(start.to_bytes(8, "little"))
    file.flush()
    del index
    return CachedSplit(file)


def _encoded_chunks(job: Job) -> Iterator[tuple[bytes, Index]]:
    items = iter(job.items)
    work = replace(job, items=(), learned=job.learned and {})  # What a worker needs
    chunks = iter(lambda: list(islice(items, _CHUNK)), [])
    for chunk in islice(chunks, _SERIAL_CHUNKS):
        yield _encode(chunk, work)
    workers = min(os.cpu_count() or 1, 4)  # More would only wait for the reader.
    with ProcessPoolExecutor(workers, initializer=_end_with_parent) as pool:
        pending: deque[Future[tuple[bytes, Index]]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(_encode, chunk, work))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _end_with_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches workers too, and each would print a traceback.

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _encode(items: list[Sequence[Record]], job: Job) -> tuple[bytes, Index]:
    index, encoded = Index(), []
    for rows in _taught(items, job.teach, index) if job.teach else items:
        example = job.make_example(rows)
        # Without these when they are empty, a flat training split has the digest that a checkpoint of format 1 holds.
        later = ("record", "groups", "record_groups")
        encoded.append(msgspec.msgpack.encode({k: v for k, v in vars(example).items() if v or k not in later}))
        index.sizes.append(len(encoded[-1]))
        source, target = job.lengths(example)
        index.source_lengths.append(source)
        index.target_lengths.append(target)
        if example.shortened:
            index.shortened.append(rows[0].place)
        if job.learned is not None:
            index.counts.add(example)
        else:
            index.fields = dict.fromkeys(example.fields, rows[0].place) | index.fields
    return b"".join(encoded), index


def _taught(items: list[Sequence[Record]], teach: Teach, index: Index) -> Iterator[list[Record]]:
    for (row,) in items:
        records, change, reason = teach(row)
        index.dropped += not records
        index.blanked += len(records[1:])
        if change:
            index.repairs.append((row.place, row.target or "", change, reason))
        yield from ([record] for record in records)
