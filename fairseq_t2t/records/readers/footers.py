"""Rows of a table that are not records: sums, and notes under it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse, islice

_AMOUNT = re.compile(r"([^\w.,]*?)(\d+(?:[\s,.'’]\d{3})*)(?:[.,](\d+))?\s?[^\d\s]{0,3}")
_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(
    r"((grand |sub-?)?total[es]?|sum|average|mean|totaal|(zwischen|gesamt)?summe|(ins)?gesamt|somme|som+a|sum+a|i alt"
    r"|yhteensä|razem|celkem|összesen|toplam|итого|всего|разом|σύνολο|[合总總小][计計]|합계|총계|المجموع|कुल|รวม)\W*",
    re.IGNORECASE,
)
_NOTE = re.compile(r"[*†‡©#(]|[^:]{1,40}(: |：)|(\S+\s+){3}.*[.!]$|(\S+\s+){7}|.*。$")
_BULK = 256
_ENOUGH = 4
"""Signs of a sum. Each number that it adds up is one, and so is each gap in a column of words that had none."""


@dataclass
class _Column:
    """The numbers of a column in the records so far."""

    total: float = 0.0
    count: int = 0
    at_last_footer: float = 0.0

    def adds_up_to(self, amount: float) -> bool:
        return math.isclose(amount, self.total) or math.isclose(amount, self.total - self.at_last_footer)


class Footers:
    """Watches a table's rows go by. Nearly all are plainly records, and those are added up in bulk."""

    def __init__(self, columns: Sequence[int]) -> None:
        self._columns = columns
        self._numbers = {column: _Column() for column in columns}
        self._full = set(columns)  # The columns without a gap so far.
        self._uncounted: list[Sequence[str]] = []
        self._started = self._after_footer = False

    def fault(self, cells: Sequence[str], set_apart: bool, below: Sequence[Sequence[str]] | None) -> str:
        """Why the next row is not a record, or nothing.

        `set_apart` says that an empty row is above it. `below` is the rest of the table, if that is only a few rows.
        """
        fault = ""
        if self._started and (below is not None or self._may_be_subtotal(cells)):
            filled = {column: cell for column in self._columns if (cell := cells[column].strip())}
            if self._is_sum(filled):
                fault = "this row sums up other rows, and is not a record; remove it"
            elif below is not None and self._is_note(filled, set_apart, below):
                fault = "this row looks like a note under the table; remove it, or fill in more cells if it is a record"
        self._started, self._after_footer = True, bool(fault)
        if fault:
            for numbers in self._numbers.values():
                numbers.at_last_footer = numbers.total
        else:
            self._uncounted.append(cells)
            if len(self._uncounted) == _BULK:
                self._count()
        return fault

    def _may_be_subtotal(self, cells: Sequence[str]) -> bool:
        if "" not in cells:
            return bool(_TOTAL.fullmatch(cells[0]))
        return sum(map(str.isalpha, map(cells.__getitem__, self._columns))) <= 1

    def _count(self) -> None:
        columns = list(zip(*self._uncounted, strict=False))
        if not columns:
            return
        self._full = {column for column in self._full if all(columns[column])}
        for column, numbers in list(self._numbers.items()):
            amounts = list(filter(None, map(_amount, columns[column])))
            numbers.total += sum(amounts)
            numbers.count += len(amounts)
            if not numbers.count and len(self._uncounted) == _BULK:
                del self._numbers[column]
        self._uncounted.clear()

    def _is_sum(self, filled: dict[int, str]) -> bool:
        labels = list(islice(filterfalse(_DIGIT.search, filled.values()), 2))
        if len(labels) > 1 or len(labels) == len(filled):
            return False
        self._count()
        amounts = [(numbers, _amount(filled.get(column, ""))) for column, numbers in self._numbers.items()]
        sums = [numbers.count if numbers.adds_up_to(amount) else 0 for numbers, amount in amounts if amount]
        gaps = self._full - filled.keys()
        if labels and _TOTAL.fullmatch(labels[0]):
            return bool(gaps) or any(sums)
        if 2 * sum(map(bool, sums)) <= len(sums):
            return False
        wordless = sum(column not in self._numbers or not self._numbers[column].count for column in gaps)
        return max(sums) > 1 and max(sums) + wordless >= _ENOUGH

    def _is_note(self, filled: dict[int, str], set_apart: bool, below: Sequence[Sequence[str]]) -> bool:
        self._count()
        first = filled.get(self._columns[0], "") if filled else ""
        if not first or not self._full - filled.keys():
            return False
        if any(sum(map(bool, cells[: self._columns[-1] + 1])) > 2 for cells in below):
            return False
        if len(filled) == 1:
            return set_apart or self._after_footer or bool(_NOTE.match(first[:300]))
        return len(filled) == 2 and first.endswith((":", "："))


@lru_cache(maxsize=4096)
def _amount(cell: str) -> float | None:
    """The number in a cell such as `£1,200.50` or `1.200,5 kg`. A mark before three digits groups them."""
    found = _AMOUNT.fullmatch(cell.strip()) if len(cell) < 40 else None
    if not found:
        return None
    amount = float(f"{''.join(filter(str.isdecimal, found[2]))}.{found[3] or 0}")
    return -amount if set(found[1]) & set("-−(") else amount
