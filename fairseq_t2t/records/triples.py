"""Triples of subject, property and object, in whichever form they were given, as the fields of a record."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import regex

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import as_text, by_name, check_size, compose, is_list
from fairseq_t2t.records.groups import Field, Member, by_group, is_grouped, ungrouped
from fairseq_t2t.records.layouts import PROPERTY, ROLES, TRIPLES
from fairseq_t2t.records.readers.json_rows import parse_object
from fairseq_t2t.records.record import Fields

FORMS = '["Ada", "birthPlace", "London"], "Ada | birthPlace | London", or an object with subject, property and object'

_LITERAL = regex.compile(r'"(.*)"(?:@[a-zA-Z-]+|\^\^\S+)?( *\([^()]*\))?', regex.DOTALL)
_ADDRESS = regex.compile(r"://|\w@\w")
_CAMEL = regex.compile(r"(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})")
_UNIT = regex.compile(r"(?<=\d ?\()\p{Ll}\p{L}+(?=\))")  # As in 4.5 (squareKilometres).
_WORD = regex.compile(r"[\p{L}\d]+")


class Triple(NamedTuple):
    subject: str
    property: str
    object: str


def triples_of(fields: Fields) -> list[Triple]:
    return [Triple(*map(group.__getitem__, ROLES)) for group in by_group(fields) if group.keys() == set(ROLES)]


def is_role(field: Field) -> bool:
    """Whether the field is a part of a triple."""
    return type(field) is Member and field[0] in ROLES


def has_triples(fields: Fields) -> bool:
    """They come last in a record."""
    return bool(fields) and is_role(fields[-1])


def without_lists(fields: Fields) -> Fields:
    """The record for a model that knows no groups. Triples keep theirs, since their order is all that it has."""
    return ungrouped(fields) if is_grouped(fields) and not has_triples(fields) else fields


def may_be_triples(value: object) -> bool:
    """Whether a cell is more than a count or a word, as `triples` is in a table of baseball players."""
    if isinstance(value, str):
        return bool(regex.search(r"[|\[ ]", value.strip()))
    return isinstance(value, Mapping) or (is_list(value) and not all(isinstance(item, Real) for item in value))


def read_triples(value: object, place: str) -> list[Triple]:
    """A cell's distinct triples, in words, and in an order that does not depend on the one they were given in."""
    items = _items(value, place)
    check_size(0, len(ROLES) * len(items), place)
    return _walk({_triple(item, f"{place}, triple {number}") for number, item in enumerate(items, 1)})


def triple_fields(triples: Iterable[Triple], first_group: int = 1) -> Iterator[Member]:
    for group, triple in enumerate(triples, first_group):
        yield from (Member(role, part, group) for role, part in zip(ROLES, triple, strict=True))


def _items(value: object, place: str) -> list[object]:
    if isinstance(value, str):
        text = value.strip()
        check_size(len(text), 0, place)
        if not regex.match(r"""\[\s*[\[\]({"']|\{""", text):
            return [line for line in text.splitlines() if line.strip()]
        value = _written_list(text, place)
    items = list(value) if is_list(value) else [value]
    is_one = len(items) == 3 and not any(is_list(v) or isinstance(v, Mapping) or "|" in str(v) for v in items)
    return [items] if is_one else items


def _written_list(text: str, place: str) -> object:
    """A list in a spreadsheet's cell: JSON, as we write it, or Python's spelling, as pandas does."""
    try:
        return parse_object(f'{{"{TRIPLES}": {text}}}', place).cells[TRIPLES]
    except InputError:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Of backslashes.
                return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f'{place}: the list of triples "{text[:40]}" cannot be read; write it as JSON, or put each triple on '
                "a line of its own in the cell, as Ada | birthPlace | London"
            ) from None


def _triple(item: object, place: str) -> Triple:
    parts: list[object]
    if isinstance(item, Mapping):
        named = by_name(item, place)
        if "predicate" in named and PROPERTY not in named:
            named[PROPERTY] = named.pop("predicate")
        if named.keys() != set(ROLES):
            raise InputError(f"{place}: its keys are {', '.join(named)[:80]}; give subject, property and object")
        parts = [named[role] for role in ROLES]
    elif isinstance(item, str):
        parts = [*item.split(" | " if item.count(" | ") == 2 else "|")]
    else:
        parts = list(item) if is_list(item) else [item]
    if len(parts) != len(ROLES):
        raise InputError(
            f'{place}: "{str(item)[:60]}" has {len(parts)} part{"s" * (len(parts) != 1)}, not 3; write each as {FORMS}'
        )
    subject, name, value = (compose(as_text(p, role, place)).strip() for p, role in zip(parts, ROLES, strict=True))
    triple = Triple(_value_words(subject), _property_words(name), _value_words(value))
    if "" in triple:
        raise InputError(f"{place}: the {ROLES[triple.index('')]} is empty; fill it in or remove the triple")
    return triple


def _value_words(value: str) -> str:
    """`New_York` gives `New York`, and `"1927"^^xsd:gYear` gives `1927`. A name keeps its capitals: `McDonald`."""
    if (literal := _LITERAL.fullmatch(value)) and '"' not in literal[1]:
        value = f"{literal[1]} {literal[2] or ''}"
    if not _ADDRESS.search(value):
        value = _UNIT.sub(lambda unit: _split_camel(unit[0]), value.replace("_", " "))
    return " ".join(value.split())


@lru_cache(maxsize=4096)
def _property_words(name: str) -> str:
    """`birthPlace` and `birth_place` give `birth place`."""
    return " ".join(_WORD.sub(lambda word: _split_camel(word[0]), name.strip('"').replace("_", " ")).split())


def _split_camel(word: str) -> str:
    parts = _CAMEL.split(word)
    return " ".join(part if part.isupper() else part.lower() for part in parts) if len(parts) > 1 else word


def _walk(triples: set[Triple]) -> list[Triple]:
    """Depth first from the subjects that are nobody's object, as a text goes: a thing's own facts, then its links."""
    subjects, objects = {triple.subject for triple in triples}, {triple.object for triple in triples}
    own: dict[str, list[Triple]] = defaultdict(list)
    for triple in sorted(triples, key=lambda triple: (triple.object in subjects, triple), reverse=True):
        own[triple.subject].append(triple)
    walked = []
    for root in sorted(subjects, key=lambda subject: (subject in objects, -len(own[subject]), subject)):
        waiting = own.pop(root, [])
        while waiting:
            walked.append(waiting.pop())
            waiting += own.pop(walked[-1].object, [])
    return walked
