"""The fact check's verdicts, as the commands write and sum them."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.layouts import FACT_ERRORS, FACTS_OK
from fairseq_t2t.records.readers.row import BadRow
from fairseq_t2t.scoring.facts import FactReport

logger = logging.getLogger(__name__)

T = TypeVar("T")
_SUMMARIES = {"false": "fail the fact check", "unchecked": "are unchecked"}
_LOG_SECONDS = 30


def verdict_cells(report: FactReport) -> dict[str, object]:
    """In JSON, `true` and `false` are booleans, so that no program takes the word `false` for a yes."""
    return {
        FACTS_OK: report.verdict if report.verdict == "unchecked" else report.ok,
        FACT_ERRORS: report.describe(),
    }


class Tally:
    """Shows progress, and ends by saying how many texts were not found true.

    It then raises if rows were bad or, when `strict`, if a text is not true. So it must close after the output does.
    """

    def __init__(self, strict: bool) -> None:
        self.strict, self.bad = strict, 0
        self.counts: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def __enter__(self) -> "Tally":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is not None:
            return
        for verdict, summary in _SUMMARIES.items():
            if count := self.counts[verdict]:
                logger.warning(f"{count:,} texts {summary}, first {self._firsts[verdict]}; --output marks each")
        texts = self.counts.total()
        if self.bad:
            raise InputError(f"bad rows: {self.bad:,} of {self.bad + texts:,}; all the others were done")
        if self.strict and self.counts["true"] < texts:
            raise InputError(f"--strict: {texts - self.counts['true']:,} of {texts:,} texts were not found true")

    def counted(self, rows: Iterable[T], total: int) -> Iterator[T]:
        """With a bar on a terminal, and elsewhere a line now and then."""
        with logging_redirect_tqdm():
            bar = tqdm(rows, total=total, unit=" rows", disable=None, leave=False, smoothing=0)
            logged = time.monotonic()
            for done, row in enumerate(bar, 1):
                self.bad += isinstance(row, BadRow)
                if bar.disable and time.monotonic() - logged >= _LOG_SECONDS:
                    logger.info(f"{done:,} of {total:,} rows")
                    logged = time.monotonic()
                yield row

    def add(self, place: str, report: FactReport) -> None:
        self.counts[report.verdict] += 1
        if report.verdict not in self._firsts:
            self._firsts[report.verdict] = f"{place} ({report.describe()})"
