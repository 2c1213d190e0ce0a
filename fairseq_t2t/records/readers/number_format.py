"""A workbook's numbers and dates as its cells show them (number formats, ECMA-376 part 1, section 18.8.31).

A workbook stores `007` as the number 7 with the format `000`, so what was typed is only to be had by applying it.
"""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from itertools import pairwise

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]0+|y+|m+|d+|h+|s+(?:\.0+)?|.', re.IGNORECASE | re.DOTALL
)
# A condition; native digits; a calendar by name; and a language code that also sets other digits or another calendar.
_UNSUPPORTED = re.compile(
    r"\[([<>=~]|dbnum|natnum|\$[^\]]*,|\$[^\]-]*-(?!(0?[01])?0?[012][\da-f]{4}\])[\da-f]{5,8}\])", re.IGNORECASE
)
_ERAS = {"g", "e", "b", "r", "a"}  # Eras and their years, and East Asian names of days.
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=800, rounding=ROUND_HALF_UP)
# These two stand for "the reader's own short date", which the file does not record.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class UnsupportedFormat(Exception):
    """The format has a condition, a fraction, or another calendar or set of digits, so the cell would be misread."""


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    # openpyxl's copy of the built-in Accounting format lacks the semicolons between its sections.
    for token in _TOKEN.findall(code.replace(")_(", ");_(")):
        if token == ";":
            sections.append([])
        elif _UNSUPPORTED.match(token):
            raise UnsupportedFormat
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":  # A currency such as [$€-407]; colours and languages show nothing.
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    if token[0] == '"':
        return token[1:-1]
    return "" if token[0] in "_*" else token.removeprefix("\\")


def show_number(value: float, code: str) -> str:
    sections = _sections(code)
    section = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[section]
    sign = "-" if value < 0 and section == 0 else ""
    number = abs(Decimal(value if isinstance(value, int) else f"{value:.15g}"))  # Spreadsheets keep 15 digits.
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        if not {"general", "@"} & (parts := set(map(str.lower, tokens))) and parts & _ERAS:
            raise UnsupportedFormat
        shown = (f"{number:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens)
        return sign + "".join(shown).strip()
    if "/" in tokens and "?" in tokens:
        raise UnsupportedFormat
    point = tokens.index(".") if "." in tokens else places[-1] + 1
    whole, fraction = [index for index in places if index < point], [index for index in places if index > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and index > places[0]]
    thousands = sum(index > places[-1] for index in commas)  # Each comma after the digits divides by 1,000.
    number = number.scaleb(2 * tokens.count("%") - 3 * thousands)
    shown_tokens = ["" if index in places or index in commas else _literal(token) for index, token in enumerate(tokens)]
    for index, token in enumerate(tokens):
        if token[:2].lower() in ("e+", "e-"):
            exponent = _rounded(number.scaleb(-number.adjusted()), len(fraction)).adjusted() + number.adjusted()
            exponent = exponent - exponent % max(1, len(whole)) if number else 0
            number = number.scaleb(-exponent)
            mark = "-" if exponent < 0 else token[1].strip("-")
            shown_tokens[index] = f"{token[0]}{mark}{abs(exponent):0{len(token) - 2}}"
    number = _rounded(number, len(fraction))
    integer, _, decimals = f"{number:f}".partition(".")
    integer = integer.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole))
    if len(commas) > thousands:
        integer = re.sub(r"\B(?=(\d{3})+$)", ",", integer)
    for index in reversed(whole[1:]):
        integer, shown_tokens[index] = integer[:-1], integer[-1:]
    first = whole[0] if whole else point
    shown_tokens[first] = integer + shown_tokens[first]
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in fraction), "0")
    for index, digit in zip(fraction, decimals, strict=False):
        shown_tokens[index] = digit
    return (sign if number else "") + "".join(shown_tokens).strip()


def _rounded(number: Decimal, decimals: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-decimals), context=_EXACT)


def show_date(value: date | time | timedelta, code: str) -> str:
    """Months and days are named in English."""
    origin = datetime(1899, 12, 30)
    if isinstance(value, timedelta):
        moment = origin + abs(value)
    elif isinstance(value, time):
        moment = datetime.combine(origin, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if ".0" not in code:
        half = timedelta(seconds=0.5)  # Databases write "no end" as the last instant that there is.
        moment = (min(moment, datetime.max - half) + half).replace(microsecond=0)
    if code == "General":
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    tokens = _sections(_LOCAL_DATES.get(code, code))[0]
    parts = [token.lower() for token in tokens]
    if _ERAS.intersection(parts):
        raise UnsupportedFormat
    units = [
        (index, unit[1]) for index, part in enumerate(parts) if (unit := re.match(r"\[?([ymdhs])(?![a-z]{2})", part))
    ]
    # An `m` after hours or before seconds means minutes.
    minutes = {index for (_, before), (index, _) in pairwise(units) if before == "h"}
    minutes |= {index for (index, _), (_, after) in pairwise(units) if after == "s"}
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in parts or "a/p" in parts else moment.hour
    month, day = _MONTHS[moment.month - 1], _DAYS[moment.weekday()]
    named = {"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": day[:3], "dddd": day}
    named |= {"am/pm": "AM" if moment.hour < 12 else "PM", "a/p": "A" if moment.hour < 12 else "P"}
    shown = ["-" if isinstance(value, timedelta) and value < timedelta() else ""]
    for index, part in enumerate(parts):
        if part in named:
            shown.append(named[part])
        elif re.fullmatch(r"\[(h+|m+|s+)\]", part):
            seconds = {"h": 3600, "m": 60, "s": 1}[part[1]]
            shown.append(f"{(moment - origin) // timedelta(seconds=seconds):0{len(part) - 2}}")
        elif part[0] == "y":
            shown.append(str(moment.year)[-2 if len(part) < 3 else 0 :])
        elif part[0] in "mdhs":
            width, point, decimals = part.partition(".")
            values = {"m": moment.minute if index in minutes else moment.month, "d": moment.day, "h": hour}
            shown.append(f"{values.get(part[0], moment.second):0{min(2, len(width))}}{point}")
            shown.append(f"{moment.microsecond:06}"[: len(decimals)])
        else:
            shown.append(_literal(tokens[index]))
    return "".join(shown).strip()
