"""The fact check's verdicts, as the commands write and sum them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from fairseq_t2t.scoring.facts import FactReport

logger = logging.getLogger(__name__)

T = TypeVar("T")
COLUMNS = ("generated", "facts_ok", "fact_errors")
_SUMMARIES = {"false": "fail the fact check", "unchecked": "are unchecked"}


def verdict_cells(report: FactReport) -> dict[str, object]:
    """In JSON, `true` and `false` are booleans, so that no program takes the word `false` for a yes."""
    return {
        "facts_ok": report.verdict if report.verdict == "unchecked" else report.ok,
        "fact_errors": report.describe(),
    }


class Tally:
    """Shows a bar on a terminal, and ends by saying how many texts were not found true."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def __enter__(self) -> "Tally":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for verdict, summary in _SUMMARIES.items() if error is None else ():
            if count := self.counts[verdict]:
                logger.warning(f"{count:,} texts {summary}, first {self._firsts[verdict]}; --output marks each")

    def counted(self, rows: Iterable[T]) -> Iterator[T]:
        with logging_redirect_tqdm():
            yield from tqdm(rows, unit=" rows", disable=None, delay=1, leave=False)

    def add(self, place: str, report: FactReport) -> None:
        self.counts[report.verdict] += 1
        if report.verdict not in self._firsts:
            self._firsts[report.verdict] = f"{place} ({report.describe()})"
