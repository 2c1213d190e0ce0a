"""A fair sample of a stream that may not fit in memory."""

import heapq
from collections.abc import Callable, Iterable
from random import Random

from fairseq_t2t.records.record import Record


def sample(records: Iterable[Record], size: Callable[[Record], int], budget: int) -> tuple[dict[int, Record], bool]:
    """Records by their numbers, in a seeded random order, whose sizes fit the budget; and whether that is all."""
    draw, total, whole = Random(0).random, 0, True
    kept: list[tuple[float, int, int, Record]] = []
    for number, record in enumerate(records):
        heapq.heappush(kept, (draw(), number, cost := size(record), record))
        total += cost
        while total > budget and len(kept) > 1:
            total, whole = total - heapq.heappop(kept)[2], False
    return {number: record for _, number, _, record in sorted(kept)}, whole
