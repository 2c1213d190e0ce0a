"""Every text's n-grams as arrays, which take a tenth of the memory and time of a `Counter` for each text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy import ndarray

from fairseq_t2t.scoring.metrics.base import Segment

_PART = 1 << 18  # about how many n-grams are held at a time


@dataclass(frozen=True)
class Counted:
    """One order. The first four have a row for each text's distinct n-grams."""

    text: ndarray
    ngram: ndarray
    count: ndarray
    group: ndarray
    """Rows of one n-gram in one item share this number."""
    most: ndarray
    """For each group, the count in the reference that has the most."""
    prefix: ndarray
    """For each n-gram, the number in the order before of all but its last word."""

    def clipped(self) -> ndarray:
        """Each count, but at most that of any one reference."""
        return np.minimum(self.count, self.most[self.group])


class Texts:
    """All references and hypotheses, numbered item by item."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._texts = [text for segment in segments for text in (*segment.references, *segment.hypotheses)]
        self.lengths = np.fromiter(map(len, self._texts), np.int32)
        files = len(segments[0].hypotheses)
        sizes = np.array([len(segment.references) + files for segment in segments])
        self.item = np.repeat(np.arange(len(segments), dtype=np.int32), sizes)
        self.hypotheses = sizes.cumsum()[:, None] - files + np.arange(files)  # [items, output files]
        self.is_reference = np.ones(len(self._texts), bool)
        self.is_reference[self.hypotheses] = False

    def summed(self, counted: Counted, values: ndarray) -> ndarray:
        """For each text, the sum over its rows."""
        return np.bincount(counted.text, values, len(self.lengths))

    def totals(self, orders: int) -> list[ndarray]:
        """For each order, the n-grams of each hypothesis [items, output files]."""
        return [np.maximum(0, self.lengths[self.hypotheses] - order) for order in range(orders)]

    def counted(self, orders: int) -> Iterator[tuple[int, Counted]]:
        """Each order in turn, from 0, for one part of the n-grams after another. Their first words part them."""
        numbers = {word: number for number, word in enumerate(dict.fromkeys(chain.from_iterable(self._texts)))}
        words = np.fromiter(map(numbers.__getitem__, chain.from_iterable(self._texts)), np.int32)
        owners, ends = np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths), self.lengths.cumsum()
        size, parts = max(1, len(numbers)), len(words) // _PART + 1
        del numbers
        for part in range(parts):
            places = np.flatnonzero(words % parts == part)
            ngram = np.zeros_like(places)
            for order in range(orders):
                fits = places + order < ends[owners[places]]
                places, ngram, keys = _numbered(places[fits], ngram[fits] * size + words[places[fits] + order])
                yield order, self._counted(owners[places], ngram, keys // size)

    def _counted(self, text: ndarray, ngram: ndarray, prefix: ndarray) -> Counted:
        """From each use of an n-gram, sorted by n-gram and then by text."""
        rows = np.flatnonzero(_changes(ngram) | _changes(text))
        text, ngram, count = text[rows], ngram[rows], np.diff(rows, append=len(text)).astype(np.int32)
        begins = _changes(ngram) | _changes(self.item[text])
        most = np.maximum.reduceat(count * self.is_reference[text], np.flatnonzero(begins))
        return Counted(text, ngram, count, begins.cumsum(dtype=np.int32) - 1, most, prefix)


def _numbered(places: ndarray, keys: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """The places in the order of their keys, each one's number among the distinct keys, and those."""
    by_key = keys.argsort(kind="stable")
    keys = keys[by_key]
    new = _changes(keys)
    return places[by_key], new.cumsum() - 1, keys[new]


def _changes(values: ndarray) -> ndarray:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes
