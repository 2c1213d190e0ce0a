"""Names and values in the one form that models see, whichever way they were given."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import count
from numbers import Real
from operator import itemgetter
from typing import TypeGuard

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import Field, Member, group_of, in_group, in_order, is_grouped
from fairseq_t2t.records.limits import MAX_FIELDS, MAX_NESTING, MAX_ROW_CHARACTERS, MAX_WORD_CHARACTERS
from fairseq_t2t.records.record import Fields

# NFC would replace CJK compatibility ideographs with characters that are drawn differently.
_COMPOSABLE = re.compile("[^\uf900-\ufaff\U0002f800-\U0002fa1f]+")
_INVISIBLE = re.compile("[\ufeff\u200b\u2060]")
_NAME = itemgetter(0)
_PANDAS_MISSING = ("NAType", "NaTType")  # By name, since pandas is slow to import and may be absent.
_SURROGATE = re.compile("[\ud800-\udfff]")


def compose(text: str) -> str:
    """Unicode NFC wherever it leaves the text looking the same, so that `é` has one spelling."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return _COMPOSABLE.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)


@lru_cache(maxsize=16_384)
def field_name(header: str) -> str:
    """A header or key without regard to letter case and spacing."""
    return compose(" ".join(_INVISIBLE.sub("", header).casefold().split()))


@lru_cache(maxsize=16_384)
def field_key(name: str) -> str:
    """One spelling for the field names `family friendly`, `family_friendly` and `familyfriendly`."""
    return re.sub("[ _-]", "", name) or name


def listed_names(names: str) -> tuple[str, ...]:
    """The field names in an option such as `id, Notes`."""
    return tuple(field_name(name) for name in names.split(",") if name.strip())


def by_name(cells: Mapping[str, object], place: str) -> dict[str, object]:
    """The cells under their field names."""
    named = dict(zip(map(field_name, map(str, cells)), cells.values(), strict=True))
    if len(named) < len(cells):
        refuse_repeats(map(str, cells), place)
    return named


def refuse_repeats(headers: Iterable[str], place: str) -> None:
    """Raise if two headers or keys name the same field."""
    seen = set()
    for header in headers:
        if field_name(header) in seen:
            raise InputError(f'{place}: the name "{header.strip()}" is used twice (case and spaces aside); rename one')
        seen.add(field_name(header))


def as_text(value: object, name: str, place: str) -> str:
    """A single value as it was typed. Missing values (null, and pandas's NaN, NA and NaT) are empty."""
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise InputError(f'{place}: "{name}" holds half of a Unicode character; remove it')
        return value
    if is_missing(value):
        return ""
    if type(value).__name__ in ("bool", "bool_"):  # Python's, or NumPy's.
        return "true" if value else "false"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Collection) and getattr(value, "ndim", 1) != 0:
        raise InputError(
            f'{place}: "{name}" must be one text, not a {type(value).__name__}; give each text its own row'
        )
    return str(value)


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, Real) and value != value) or type(value).__name__ in _PANDAS_MISSING


def is_list(value: object) -> TypeGuard[Iterable[object]]:
    """Whether the value is a list, a tuple or an array."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def flatten(
    named: Mapping[str, object],
    place: str,
    leave_out: Collection[str] = (),
    numbers: Iterator[int] | None = None,
    parent: str = "",
    depth: int = 0,
    group: int = 0,
) -> Iterator[Field]:
    """(field, value) pairs, empty ones included: `{"a": {"b": 1}, "c": [2, 3]}` gives `a.b` = `1`, `c` = `2, 3`.

    Each object in a list is a group. `leave_out` holds the keys of fields, as `field_key` makes them.
    """
    others = []
    for key, value in named.items():
        name = parent + key
        if leave_out and field_key(name) in leave_out:
            continue
        if type(value) is str:  # Nearly every value.
            text = (value if value.isascii() else compose(as_text(value, name, place))).strip()
            yield Member(name, text, group) if group else (name, text)
        else:
            others.append((name, value))
    if not others:
        return
    numbers = numbers or count(1)
    # Groups are numbered as they are met, and that must not depend on the order of the keys.
    for name, value in sorted(others, key=_NAME):
        texts = []
        for item, level in _items(value, place, depth):
            if isinstance(item, Mapping):
                own = group if item is value else next(numbers)
                yield from flatten(by_name(item, place), place, leave_out, numbers, name + ".", level + 1, own)
            elif item is not None:
                texts.append(compose(as_text(item, name, place)).strip())
        if any(texts) or isinstance(value, str):
            yield in_group(name, ", ".join(filter(None, texts)), group)


def _items(value: object, place: str, depth: int) -> Iterator[tuple[object, int]]:
    """The value itself or, for lists within lists, all that they hold; each with its depth."""
    if depth > MAX_NESTING:
        raise too_deep(place)
    if is_list(value):
        for item in value:
            yield from _items(item, place, depth + 1)
    else:
        yield value, depth


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: lists or objects are nested deeper than the limit of {MAX_NESTING}; flatten them")


def canonical(pairs: Iterable[tuple[str, str]], place: str) -> Fields:
    """A record's fields, sorted by name and then group after group. Enforces the limits on a record."""
    fields, size = [], 0
    for pair in pairs:
        fields.append(pair)
        size += len(pair[0]) + len(pair[1])
        if size > MAX_ROW_CHARACTERS or len(fields) > MAX_FIELDS:
            check_size(size, len(fields), place)
    if not fields:
        raise InputError(f"{place}: the record is empty; give it at least one value or remove the row")
    if size > MAX_WORD_CHARACTERS:
        for name, value in fields:
            check_words(value, name, place)
    if not is_grouped(fields):
        return tuple(sorted(fields, key=_NAME))
    # An object with no value leaves no gap in the numbers.
    numbers = {group: number for number, group in enumerate(sorted({0, *map(group_of, fields)}))}
    return in_order([in_group(*pair, numbers[group_of(pair)]) for pair in fields])


def check_size(characters: int, fields: int, place: str) -> None:
    """Raise if a row is past a limit."""
    if characters > MAX_ROW_CHARACTERS:
        raise InputError(f"{place}: longer than the limit of {MAX_ROW_CHARACTERS:,} characters; shorten the row")
    if fields > MAX_FIELDS:
        raise InputError(f"{place}: more fields than the limit of {MAX_FIELDS:,}; keep those that the text needs")


def check_words(text: str, name: str, place: str) -> None:
    """Raise if the text holds what can be no word, such as an encoded picture."""
    if len(text) > MAX_WORD_CHARACTERS and max(map(len, text.split()), default=0) > MAX_WORD_CHARACTERS:
        raise InputError(
            f'{place}: "{name}" has more than the limit of {MAX_WORD_CHARACTERS:,} characters without a space; '
            "shorten it, or leave the column out"
        )
