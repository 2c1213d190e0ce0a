"""Wording that the training texts never show. The check cannot vouch for what it says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from struct import iter_unpack, pack
from zlib import crc32

from fairseq_t2t.scoring.facts.outline import Outline
from fairseq_t2t.scoring.facts.words import Span

_RARE = 0.005
_ERRATIC = 0.25


@dataclass(frozen=True)
class Phrasing:
    digests: bytes = b""
    """Of each pair of neighbouring words in the training texts, with labels for their values."""
    allowance: int = 0
    """How many new pairs one of the writers' own texts may have. It is 0 for texts made from templates."""
    novelty: float = 0.0
    """The share of those texts' pairs that no other has."""

    @classmethod
    def learn(cls, outlines: Sequence[Outline]) -> "Phrasing":
        texts = [set(_pairs(outline)[1]) for outline in outlines]
        counts = Counter(digest for digests in texts for digest in digests)
        new = sorted(sum([counts[digest] == 1 for digest in digests]) for digests in texts)
        allowance = new[-1 - int(max(_RARE * len(new), min(2, len(new) / 20)))]
        return cls(_packed(set(counts)), allowance, round(sum(new) / max(1, counts.total()), 3))

    def extended(self, new: "Phrasing") -> "Phrasing":
        return replace(self, digests=_packed(self._known | new._known))

    @property
    def is_erratic(self) -> bool:
        """Whether each training text is so unlike the others that they show no way of saying things."""
        return self.novelty > _ERRATIC

    @cached_property
    def _known(self) -> set[int]:
        return {digest for (digest,) in iter_unpack("<I", self.digests)}

    def knows(self, *words: str) -> bool:
        return all(_digest(*pair) in self._known for pair in pairwise(words))

    def find_new(self, outline: Outline) -> list[Span]:
        """The pairs of words that are new."""
        places, digests = _pairs(outline)
        return [(places[i], places[i + 1] + 1) for i, digest in enumerate(digests) if digest not in self._known]


def _packed(digests: set[int]) -> bytes:
    return pack(f"<{len(digests)}I", *sorted(digests))


@lru_cache(maxsize=1 << 14)
def _digest(first: str, second: str) -> int:
    return crc32(f"{first} {second}".encode(errors="replace"))


def _pairs(outline: Outline) -> tuple[list[int], list[int]]:
    """Where each unit stands, and each pair's digest. A text starts and ends with a full stop, written or not."""
    places = outline.units()
    units, places = [".", *map(outline.shape.__getitem__, places)], [0, *places]
    if units[-1] != ".":
        units.append(".")
        places.append(len(outline.words) - 1)
    return places, list(map(_digest, units, units[1:]))
