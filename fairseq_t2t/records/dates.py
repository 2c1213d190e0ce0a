"""Reading a date in a cell, and writing it by a pattern that the training texts show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import product
from typing import Any

_WORD = r"[^\W\d_]{3,}\.?"
_NUMERIC = r"\d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?(?:[ T]00:00(?::00)?Z?)?|\d\d?(?P<b>[-/.])\d\d?(?P=b)(?:\d{4}|\d\d)"
_NAMED = rf"\d\d?(?:st|nd|rd|th|\.)?[ -]{_WORD},?[ -]\d{{4}}|{_WORD} \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
_DATE = re.compile(rf"(?<![\w/.-])(?:{_NUMERIC}|{_NAMED})(?![\w/-]|\.\d)")
ENGLISH_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WIDTHS = ("wide", "abbreviated")
_GAP = 6  # the most characters between two parts of a date
_SUFFIXES = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


@dataclass(frozen=True)
class DateStyle:
    pattern: str
    """Such as `{d} {month} {yyyy}`."""
    day_first: bool
    """How the cells are read: whether 03/04/2022 is in April."""
    months: tuple[str, ...] = ()
    weekdays: tuple[str, ...] = ()

    def pieces(self, value: str) -> Iterator[tuple[int, int, str]]:
        for found in _DATE.finditer(value):
            if day := _read(found[0], self.day_first, self.months):
                yield *found.span(), self.pattern.format_map(_parts(day, self.months, self.weekdays))


def propose_dates(rows: Sequence[tuple[str, str]]) -> Iterator[DateStyle]:
    """Styles in which these (value, text) rows may write their dates."""
    cells = [(found[0], text) for value, text in rows if (found := _DATE.search(value)) and found[0] not in text][:60]
    for day_first in (True, False):
        dated = [(day, text) for cell, text in cells if (day := _read(cell, day_first))]
        # A text that has the year, and no pattern of numbers alone, may name the month.
        unread = [(day, text) for day, text in dated if str(day.year) in text and not _is_whole(_run(day, text))]
        for months, weekdays in _month_names(unread):
            for day, text in dated:
                for pieces in product(*_run(day, text, months, weekdays)):
                    if "{yy" in (pattern := "".join(pieces)) or "{month}" in pattern:
                        names = (months * ("{month}" in pattern), weekdays * ("{weekday}" in pattern))
                        yield DateStyle(pattern, day_first, *names)


def whole_date(value: str) -> date | None:
    """The date that is all of this value, if it can be read in only one way."""
    days = {_read(value, day_first) for day_first in (True, False)} - {None} if _DATE.fullmatch(value) else set()
    return days.pop() if len(days) == 1 else None


def _read(cell: str, day_first: bool, months: Sequence[str] = ()) -> date | None:
    numbers = re.findall(r"\d+", cell)[:3]
    if name := re.search(r"[^\W\d_]{3,}", cell):
        word, own = name[0].lower(), [month.lower() for month in months]
        if word not in own and word[:3] not in ENGLISH_MONTHS:
            return None
        day, year = map(int, numbers)
        month = 1 + (own.index(word) if word in own else ENGLISH_MONTHS.index(word[:3]))
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    else:
        day, month, year = map(int, numbers if day_first else (numbers[1], numbers[0], numbers[2]))
        year += 0 if len(numbers[2]) == 4 else 1900 if year >= 69 else 2000  # As POSIX reads two digits.
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _parts(day: date, months: Sequence[str], weekdays: Sequence[str]) -> dict[str, str]:
    parts = {"yyyy": str(day.year), "yy": f"{day.year % 100:02}"}
    parts |= {"d": str(day.day), "dd": f"{day.day:02}", "m": str(day.month), "mm": f"{day.month:02}"}
    parts |= {"dth": f"{day.day}{_SUFFIXES.get(day.day, 'th')}", "der": f"{day.day}{'er' * (day.day == 1)}"}
    if months:
        parts["month"] = months[day.month - 1]
    return parts | ({"weekday": weekdays[day.weekday()]} if weekdays else {})


def _run(day: date, text: str, months: Sequence[str] = (), weekdays: Sequence[str] = ()) -> list[list[str]]:
    """The longest run of the date's parts in the text: the names that each part may have, and what lies between."""
    parts = _parts(day, months, weekdays)
    spellings = "|".join(map(re.escape, sorted(set(parts.values()), key=len, reverse=True)))
    runs: list[list[list[str]]] = [[]]
    end = 0
    for found in re.finditer(rf"(?<!\d)(?:{spellings})(?!\d|(?<=[a-z])[a-z])", text):
        gap, end = text[end : found.start()], found.end()
        if len(gap) > _GAP or re.search(r"[\d{}]", gap) or len(runs[-1]) >= 7:
            runs.append([])
        runs[-1] += [[gap]] * bool(runs[-1]) + [[f"{{{name}}}" for name, part in parts.items() if part == found[0]]]
    return max(runs, key=lambda run: (len(run), ["{yyyy}"] in run))


def _is_whole(run: list[list[str]]) -> bool:
    return len(run) >= 5


def _month_names(dated: Sequence[tuple[date, str]]) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Lists of months, each with its weekdays, from the first language whose months these texts name."""
    from babel.localedata import locale_identifiers

    def hits(months: tuple[str, ...]) -> int:
        return sum(bool(re.search(rf"{re.escape(months[day.month - 1])}(?![a-z])", text)) for day, text in dated)

    best: tuple[int, list[Any]] = (1, [((), ())])
    for code in ["en", *sorted(code for code in locale_identifiers() if len(code) == 2)] if dated else []:
        named = [(count, names) for names in _calendar(code) if (count := hits(names[0])) > 1]
        if named and max(named)[0] > best[0]:
            best = max(named)[0], [names for _, names in named]
        if best[0] == len(dated):
            break
    return best[1]


@cache
def _calendar(code: str) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    from babel import Locale

    locale, lists = Locale(code), []
    for context, width, day_width in product(("format", "stand-alone"), _WIDTHS, _WIDTHS):
        months = [locale.months[context][width][month] for month in range(1, 13)]
        weekdays = [locale.days["format"][day_width][day] for day in range(7)]
        if not any(character.isdigit() for character in months[0]):
            lists += [(tuple(map(case, months)), tuple(map(case, weekdays))) for case in (str, str.lower, str.title)]
    return list(dict.fromkeys(lists))
