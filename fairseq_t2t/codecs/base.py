"""What a codec offers. Shapes: B examples, S source ids, T target ids."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol, TypedDict, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.tasks.examples import Example

Tensors = TypeVar("Tensors")


class Source(TypedDict):
    """A codec adds whatever else its networks read."""

    src_tokens: Tensor  # [B, S] padded on the right
    src_lengths: Tensor  # [B]


class Batch(TypedDict):
    net_input: Source
    target: Tensor  # [B, T] ending in the id `end`, and then padded
    ntokens: int
    nsentences: int


@dataclass(frozen=True)
class SpecialIds:
    start: int
    pad: int
    end: int
    unknown: int
    never: tuple[int, ...] = ()
    """Others that no text holds."""
    word_starts: frozenset[int] | None = None
    """Those that begin a word, if not all do."""


class Codec(Protocol):
    outputs: int
    """The ids that a network can write whatever its source."""
    longest: int
    """The most ids that it can read, or write."""

    @property
    def special(self) -> SpecialIds: ...

    def readable(self, example: Example) -> Example:
        """Without what a network could make nothing of."""

    def length(self, example: Example) -> int:
        """Of its source, in ids."""

    def source(self, examples: Sequence[Example]) -> Source: ...

    def batch(self, examples: Sequence[Example], copy_from: Sequence[list[int]] = ()) -> Batch:
        """Each example with its first target. `copy_from` gives each target token's place in the source, or -1."""

    def choices(self, source: Source) -> int:
        """The ids that a network can write for this source."""

    def decode(self, ids: Sequence[int], example: Example) -> list[str]:
        """The tokens of a text that was written for this example."""

    def offsets(self, example: Example) -> tuple[Sequence[int], Sequence[int]]:
        """For each id of the source, and of the first target without its end, the number of its token, or -1."""


def by_length(lengths: Sequence[tuple[int, ...]], most_rows: int, most_cells: int) -> Iterator[list[int]]:
    """Rows of like lengths together, in batches whose memory does not depend on the input."""
    chosen: list[int] = []
    longest: tuple[int, ...] = ()
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        longest = tuple(map(max, longest, lengths[row])) if chosen else lengths[row]
        if chosen and (len(chosen) >= most_rows or (len(chosen) + 1) * math.prod(longest) > most_cells):
            yield chosen
            chosen, longest = [], lengths[row]
        chosen.append(row)
    if chosen:
        yield chosen


def placed(tensors: Tensors, device: torch.device) -> Tensors:
    if isinstance(tensors, dict):
        return cast(Tensors, {name: placed(value, device) for name, value in tensors.items()})
    return cast(Tensors, tensors.to(device)) if isinstance(tensors, Tensor) else tensors


def padded(rows: Sequence[Sequence[int]], fill: int) -> Tensor:
    lengths = np.array([len(row) for row in rows])
    return scattered(list(chain.from_iterable(rows)), np.arange(lengths.max()) < lengths[:, None], fill)


def scattered(flat: Sequence[int] | np.ndarray, inside: np.ndarray, fill: int) -> Tensor:
    table = np.full(inside.shape, fill, dtype=np.int64)
    table[inside] = flat
    return torch.from_numpy(table)
