"""Showing a backbone a row as its table has it: the columns in their order, under their headers as typed."""

import csv
import io
from collections.abc import Iterable
from functools import lru_cache

import regex

from fairseq_t2t.records.fields import field_key, field_name
from fairseq_t2t.records.groups import group_of
from fairseq_t2t.records.record import Fields

_CAMEL = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu})")  # It spares units such as kWh.


def header_line(headers: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(" ".join(header.split()) for header in headers)
    return line.getvalue()


def listed_headers(line: str) -> tuple[str, ...]:
    return tuple(next(csv.reader([" ".join(line.split())]), ()))


def arranged(fields: Fields, headers: tuple[str, ...]) -> list[tuple[int, str]]:
    """Each field's number and the name to show. Those without a header, and groups, follow as they are."""
    known, found = _headings(headers), []
    for number, field in enumerate(fields):
        last = len(headers), field[0]
        place, name = last if group_of(field) else known.get(field_key(field[0]), last)
        found.append((place, number, name))
    return [(number, name) for _, number, name in sorted(found)]


@lru_cache(maxsize=256)
def _headings(headers: tuple[str, ...]) -> dict[str, tuple[int, str]]:
    return {
        field_key(field_name(header)): (place, _CAMEL.sub(" ", " ".join(header.split())))
        for place, header in enumerate(headers)
    }
