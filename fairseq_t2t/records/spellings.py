"""How texts spell a field's values: `13 March 2022` for `2022-03-13`, `819,733` for `819733`, `A B` for `A_B`.

A model is given the spelling that the texts use, so it can still copy exactly. The fact check accepts each of them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from typing import Protocol, TypeVar

from fairseq_t2t.records.dates import DateStyle, propose_dates
from fairseq_t2t.records.groups import group_numbers, with_groups
from fairseq_t2t.records.layouts import OBJECT
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.triples import has_triples, is_role

_YES = "yes y true t 1 1.0 on ✓ ✔ ja j oui sí si sì sim tak да evet ya wahr vrai verdadero 是 はい ใช่"
_NO = "no n false f 0 0.0 off ✗ ✘ nein nee nej non não nie нет hayır tidak falsch faux falso 否 いいえ ไม่ใช่"
TRUTHS = dict.fromkeys(_YES.split(), "yes") | dict.fromkeys(_NO.split(), "no")

_ROWS = 400  # for each field, that its spellings are learned from
_LONGEST = 500  # characters of a value that is respelt
_UNDERSCORED = re.compile(r"(?<!\S)[^\s_]+(?:_[^\s_,]+)+")
_NUMBER = re.compile(r"(?<![\w.,/:])(?<!\w-)\d+(?:[.,]\d+)*(?![\w/:]|[-.,]\d)")
_CASES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "title": lambda value: re.sub(r"[^\s-]+", lambda word: word[0].capitalize(), value),
    "sentence": str.capitalize,
}


class Style(Protocol):
    def pieces(self, value: str) -> Iterator[tuple[int, int, str]]:
        """The spans of the value that this style applies to, each with its spelling."""


S = TypeVar("S", bound=Style)


@dataclass(frozen=True)
class Spaces:
    def pieces(self, value: str) -> Iterator[tuple[int, int, str]]:
        return ((*found.span(), found[0].replace("_", " ")) for found in _UNDERSCORED.finditer(value))


@dataclass(frozen=True)
class Case:
    name: str

    def pieces(self, value: str) -> Iterator[tuple[int, int, str]]:
        yield 0, len(value), _CASES[self.name](value)


@dataclass(frozen=True)
class Digits:
    """It never rounds."""

    cell_point: str
    group: str
    point: str
    decimals: int | None
    """The fewest, in a number that has any. None keeps them as they are typed."""
    pads_whole: bool = False
    fewest_grouped: int = 4
    indian: bool = False

    def pieces(self, value: str) -> Iterator[tuple[int, int, str]]:
        cell_group = "," if self.cell_point == "." else "."
        for found in _NUMBER.finditer(value):
            whole, _, fraction = found[0].partition(self.cell_point)
            if re.fullmatch(rf"0|[1-9](\d*|\d?\d?([{cell_group}]\d{{3}})+)", whole) and (fraction + "0").isdecimal():
                whole = whole.replace(cell_group, "")
                if len(whole) >= self.fewest_grouped:
                    grouped = re.sub(r"(?<=\d)(?=(\d\d)*\d{3}$)", ",", whole) if self.indian else f"{Decimal(whole):,}"
                    whole = grouped.replace(",", self.group)
                if self.decimals is not None:
                    fraction = fraction.rstrip("0")
                    fraction = fraction.ljust(self.decimals * bool(fraction or self.pads_whole), "0")
                yield *found.span(), whole + (self.point + fraction) * bool(fraction)


@dataclass(frozen=True)
class FieldSpelling:
    """For each kind of change, the styles that texts use, the commonest first. None leaves the value as it is."""

    spaces: tuple[Spaces | None, ...] = ()
    dates: tuple[DateStyle | None, ...] = ()
    digits: tuple[Digits | None, ...] = ()
    cases: tuple[Case | None, ...] = ()
    truths: dict[str, str] = field(default_factory=dict)
    """Training's own words for `yes` and `no`."""
    kept: tuple[str, ...] = ()
    """Others that training may have used, where that is not known."""

    def spell(self, value: str, text: str | None = None) -> str:
        """The fullest spelling that the text holds, or else the usual one."""
        if self.truths:
            return value if value in self.kept else self.truths.get(TRUTHS.get(value.casefold(), ""), value)
        spellings = [value]
        for styles in (
            filter(None, (self.spaces, self.dates, self.digits, self.cases)) if len(value) <= _LONGEST else ()
        ):
            spellings = [_applied(style, spelling) for spelling in spellings for style in styles]
        held = [spelling for spelling in (*spellings, value) if _holds(text, spelling)] if text else []
        return max(held, key=len, default=spellings[0])


@dataclass(frozen=True)
class Spellings:
    fields: dict[str, FieldSpelling] = field(default_factory=dict)

    @classmethod
    def learn(cls, pairs: Iterable[tuple[Fields, str]]) -> "Spellings":
        rows: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for fields, text in pairs:
            # Triples hold all kinds of value under one name, and of those only numbers and dates have styles.
            for name, value in _figures(fields) if has_triples(fields) else fields:
                if value and len(value) <= _LONGEST and len(rows[name]) < _ROWS:
                    rows[name].append((value, text))
        learned = {name: _learn_field(rows[name]) for name in sorted(rows)}
        return cls({name: spelling for name, spelling in learned.items() if spelling != FieldSpelling()})

    def apply(self, fields: Fields, text: str | None = None) -> Fields:
        own = self.fields
        spelled = [(name, own[name].spell(value, text) if name in own else value) for name, value in fields]
        return with_groups(spelled, group_numbers(fields))


def _figures(fields: Fields) -> Fields:
    return tuple(f for f in fields if not is_role(f) or (f[0] == OBJECT and f[1].lstrip("-")[:1].isdecimal()))


def truth_words(values: Iterable[str]) -> dict[str, str]:
    """If these values all mean yes or no, the commonest spelling of each. A column of ones may be a count."""
    counts = Counter(values)
    if not all(value.casefold() in TRUTHS for value in counts):
        return {}
    words = {TRUTHS[value.casefold()]: value for value, _ in reversed(counts.most_common())}
    return words if len(words) == 2 or all(len(word) > 1 and word.isalpha() for word in words.values()) else {}


def _learn_field(rows: list[tuple[str, str]]) -> FieldSpelling:
    if truths := truth_words(value for value, _ in rows):
        return FieldSpelling(truths=truths)
    if sum(not _holds(text, value) for value, text in rows) < 2:
        return FieldSpelling()
    spaces = _choose([Spaces()], [(value.lower(), text.lower()) for value, text in rows])
    dates = _choose(dict.fromkeys(propose_dates(rows)), rows)
    digits = () if dates else _choose(_propose_digits(rows), rows)
    rows = [(FieldSpelling(spaces, dates, digits).spell(value, text), text) for value, text in rows]
    # A capital that opens a sentence says nothing of how the value is spelt.
    inner = [(value, text) for value, text in rows if not re.search(r"(^|[.!?]\s+)$", _before(text, value))]
    cases = _choose(map(Case, _CASES), inner or rows, least=0.3)
    return FieldSpelling(spaces, dates, digits, cases)


def _before(text: str, value: str) -> str:
    return text.lower().partition(value.lower())[0][-8:]


def _propose_digits(rows: Sequence[tuple[str, str]]) -> Iterator[Digits]:
    """Simplest first, and none unless a text has the digits of a number in another form."""

    def is_respelt(number: str, text: str) -> bool:
        return not _holds(text, number) and re.sub(r"\D", "", number).strip("0") in re.sub(r"\D", "", text)

    if sum(is_respelt(number, text) for value, text in rows for number in _NUMBER.findall(value)) < 2:
        return
    groups = [("", 4, False), *product(",. '’\xa0\u202f", (4, 5), [False]), (",", 4, True)]
    decimals = [(None, False), (0, False), (2, True), (2, False), (1, True), (3, True)]
    for cell_point, point, (group, fewest, indian), (places, pads) in product(".,", ".,", groups, decimals):
        if group != point and (not group or any(group in text for _, text in rows)):
            yield Digits(cell_point, group, point, places, pads, fewest, indian)


def _choose(styles: Iterable[S], rows: Sequence[tuple[str, str]], least: float = 0.03) -> tuple[S | None, ...]:
    """The few styles that explain the texts, where each piece counts for its fullest spelling."""
    found: dict[S | None, dict[tuple[int, int], int]] = {None: {}}
    for style in styles:
        found[style] = {}
        for row, (value, text) in enumerate(rows):
            for start, end, spelling in style.pieces(value):
                if _holds(text, spelling):
                    found[style][row, start] = len(spelling)
                if _holds(text, value[start:end]):
                    found[None][row, start] = end - start
    fullest: dict[tuple[int, int], int] = {}
    for lengths in found.values():
        fullest |= {piece: length for piece, length in lengths.items() if length > fullest.get(piece, 0)}
    explains = {style: {p for p, length in own.items() if length == fullest[p]} for style, own in found.items()}
    chosen: list[S | None] = []
    left = set(fullest)
    while len(chosen) < 4:
        best = max(explains, key=lambda style: len(explains[style] & left))
        if len(explains[best] & left) < (1 if best is None else max(2, least * len(fullest))):
            break
        chosen.append(best)
        left -= explains[best]
    return tuple(chosen) if any(style is not None for style in chosen) else ()


def _applied(style: Style | None, value: str) -> str:
    for start, end, spelling in reversed(list(style.pieces(value))) if style else ():
        value = value[:start] + spelling + value[end:]
    return value


def _holds(text: str, spelling: str) -> bool:
    """Whether the text has it, and not as a part of a longer number."""
    start = text.find(spelling)
    while start >= 0:
        end = start + len(spelling)
        longer_before = spelling[:1].isdecimal() and re.search(r"\d[.,]?$", text[max(0, start - 2) : start])
        if not (longer_before or (spelling[-1:].isdecimal() and re.match(r"[.,]?\d", text[end : end + 2]))):
            return True
        start = text.find(spelling, end)
    return False
