"""The training pairs that the check learns from: a bounded sample, split into words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.sampling import sample
from fairseq_t2t.scoring.facts.words import Phrase, split_value, split_words

Fact = tuple[str, Phrase]
"""A field with its value, or with one element of its list."""

VERBATIM = 0.97  # A field that this share of texts spell out has no paraphrases.
MAX_CHARACTERS = 9_000_000
MAX_TEXT_WORDS = 5000
_FIELD_COST = 6  # In characters, so that tables of many short cells are bounded too.


class Pair(NamedTuple):
    fields: Fields
    text: str
    facts: tuple[Fact, ...]
    words: Phrase


def is_too_long(text: str) -> bool:
    """Reading compares a text's mentions with one another, so its time grows faster than its length."""
    return len(text) > MAX_TEXT_WORDS and len(split_words(text)) > MAX_TEXT_WORDS


def list_facts(fields: Fields) -> tuple[Fact, ...]:
    return tuple((field, element) for field, value in fields for element in split_value(value))


class Cue(NamedTuple):
    """What a phrase means."""

    facts: frozenset[int]
    """It states whichever of these the record holds."""
    field: str
    """If the record holds none of them, this field is wrong or added. Empty for a phrase with other uses."""


def sample_rows(records: Iterable[Record]) -> list[tuple[Fields, str]]:
    """All records that have a text, or a seeded uniform sample of `MAX_CHARACTERS`, in a shuffled order."""

    def size(record: Record) -> int:
        return len(record.target or "") + sum(len(value) + _FIELD_COST for _, value in record.fields)

    kept, _ = sample((r for r in records if r.target and not is_too_long(r.target)), size, MAX_CHARACTERS)
    if not kept:
        raise InputError("the fact check learns from records with texts, and none has one; give the training data")
    return [(record.fields, record.target or "") for record in kept.values()]


def as_pairs(rows: Sequence[tuple[Fields, str]]) -> list[Pair]:
    facts = {fields: list_facts(fields) for fields in dict.fromkeys(fields for fields, _ in rows)}
    return [Pair(fields, text, facts[fields], split_words(text)) for fields, text in rows]
