"""Columns that are known by their names: references, other tools' bookkeeping, and those that we add to a file."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import as_text, check_size, check_words, compose, is_list
from fairseq_t2t.records.limits import MAX_WORD_CHARACTERS

GENERATED, FACTS_OK, FACT_ERRORS = "generated", "facts_ok", "fact_errors"
MEANINGS = ("mr", "meaning_representation")
"""The E2E challenge's name, and that of Hugging Face and GEM."""
REFERENCES = ("human_reference", "reference", "target", "target_text", "references", "refs")
"""What Hugging Face and GEM call the texts."""
TRIPLES = "triples"
ROLES = SUBJECT, PROPERTY, OBJECT = "subject", "property", "object"
"""The names of a triple's fields. Those of a list's objects always have a dot."""
GEM_INPUT, WEBNLG_ID, CATEGORY = "input", "webnlg_id", "category"
"""GEM's names for a WebNLG entry's triples and for what is said about the entry, which its texts do not state."""

_BOOKKEEPING = ("gem_id", "gem_parent_id", "__index_level_0__", "unnamed: 0")  # GEM's ids, and pandas's row numbers.
_NUMBERED = re.compile(r"(.*?\D)[ _.\-]?(\d{1,3})")
_ADDED = re.compile(rf"({GENERATED}|{FACTS_OK}|{FACT_ERRORS})(_\d+)?")


class Unanswerable(InputError):
    """A question that its corpus marks as having no answer."""


@lru_cache(maxsize=16_384)
def numbered(name: str) -> tuple[str, int]:
    """A field name's stem and number: `text_2` gives `text` and 2. Without a number, it is -1."""
    found = _NUMBERED.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, -1)


def in_series(names: Iterable[str], stem: str) -> list[str]:
    """Those of the field names that are `stem`, alone or with a number, in the order of their numbers."""
    found = (name for name in names if name == stem or numbered(name)[0] == stem)
    return sorted(found, key=lambda name: -1 if name == stem else numbered(name)[1])


def latest(names: Iterable[str], added: str) -> str | None:
    """Which column of an earlier output is ours: `generated_2`, if its input had a `generated` too."""
    return next(reversed(in_series(names, added)), None)


def is_added(name: str) -> bool:
    """Whether a field name is one that `generate --output` adds, with a number if the input had the name too."""
    return bool(_ADDED.fullmatch(name))


def is_bookkeeping(name: str) -> bool:
    return name in _BOOKKEEPING or is_added(name)


@cache
def special_test(target: str) -> Callable[[str], bool]:
    """A quick test of whether a column other than the target may be something else than a field. Most are not."""

    @lru_cache(maxsize=16_384)
    def may_be_special(name: str) -> bool:
        return name != target and (numbered(name)[0] in (target, *REFERENCES) or is_bookkeeping(name))

    return may_be_special


def is_published(named: Mapping[str, object]) -> bool:
    """Whether a row of free columns is laid out as in GEM or Hugging Face. In a user's own, `target` is a field."""
    return "gem_id" in named or "target_text" in named or is_list(named.get("references"))


def are_barred(value: object) -> bool:
    """Whether a cell is plainly a list of `s | p | o`, whatever its column is called."""
    if isinstance(value, str):
        return value.startswith(('["', "['")) and " | " in value
    items = list(value) if is_list(value) else []
    return bool(items) and all(isinstance(item, str) and item.count(" | ") == 2 for item in items)


def infobox(named: Mapping[str, object]) -> dict[str, object] | None:
    """The fields of a row of Hugging Face's WikiBio, which keeps names and values in two lists."""
    source = named.get("input_text")
    table = source.get("table") if isinstance(source, Mapping) else None
    if isinstance(table, Mapping) and is_list(names := table.get("column_header")):
        values = table.get("content")
        return dict(zip(map(str, names), values, strict=False)) if is_list(values) else None
    return None


def take_references(named: dict[str, object], columns: list[str], place: str) -> list[str]:
    """Take the texts out of these columns. GEM repeats its `target` in its list, and it counts once."""
    texts: list[str] = []
    for column in columns:
        value = named.pop(column)
        listed = not isinstance(value, str) and is_list(value)
        repeat = texts[:1] if listed else None
        for item in value if listed else (value,):  # type: ignore[attr-defined]
            text = compose(as_text(item, column, place)).strip()
            if repeat == [text]:
                repeat = None
            elif text:
                if len(text) > MAX_WORD_CHARACTERS:
                    check_size(len(text), 0, place)
                    check_words(text, column, place)
                texts.append(text)
    return texts


def first_answer(answers: object, place: str) -> dict[str, object]:
    """From SQuAD's list of objects, or from Hugging Face's `{"text": [...], "answer_start": [...]}`."""

    def first(value: object) -> object:
        return next(iter(value), None) if is_list(value) else value

    texts = answers.get("text") if isinstance(answers, Mapping) else answers
    if is_list(texts) and first(texts) is None:
        raise Unanswerable(f"{place}: the list of answers is empty; give an answer to ask about")
    answer = first(answers)
    if not isinstance(answer, Mapping):
        return {"answer": answer}
    return {"answer": first(answer.get("text")), "answer_start": first(answer.get("answer_start"))}
