"""A record as English sentences, one for each fact, made from nothing but its fields' names."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from fairseq_t2t.records.dates import whole_date
from fairseq_t2t.records.groups import Field, group_of
from fairseq_t2t.records.meaning import ACT
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.spellings import TRUTHS
from fairseq_t2t.records.triples import is_role, triples_of
from fairseq_t2t.scoring.facts.languages import language

_TRUTHS = ("yes", "no", "true", "false", "y", "n", "✓", "✔", "✗", "✘")  # `F`, `on` and `1` have other uses.
_DENIALS = {"is": "is not", "are": "are not", "was": "was not", "has": "has no", "have": "have no", "can": "cannot"}
_LINKS = language("en").prepositions | {"as"}
_BLANKS = ("-", "--", "–", "—", "?", "n/a", "null", "nan")
_NAMES = ("name", "title")
_KEY = re.compile(rf"(.*[ _.-])?(id|uuid|guid|url)|index|row|#|unnamed: \d+|{ACT}")
_VERB = re.compile(r"[a-z]{2,}([^sui ]s|[^e ]ed)( |$)")
_ELEMENTS = re.compile(r"[,;]\s")


@dataclass(frozen=True)
class Statement:
    field: str
    label: str
    """The field's name as words."""
    value: str
    subject: str = ""
    """The value that names what it is about, if there is one."""
    truth: bool | None = None
    """For a yes or a no."""
    is_triple: bool = False

    @property
    def is_name(self) -> bool:
        return self.value == self.subject and not self.is_triple

    @property
    def is_optional(self) -> bool:
        """Whether it is bookkeeping, or stands for a blank, so that no text need state it."""
        return not self.is_triple and (is_key(self.field) or self.value.casefold() in _BLANKS)

    @property
    def may_be_truth(self) -> bool:
        return self.value in ("0", "1")

    @property
    def is_verb(self) -> bool:
        """Whether a triple's property may be one, as `follows` and `influenced` are."""
        return self.is_triple and bool(_VERB.match(self.label))

    @property
    def parts(self) -> list[str]:
        """The things that a text must name to state it."""
        if self.is_triple or self.is_name or whole_date(self.value):
            return [self.value] * (self.truth is None)
        return [part.strip() for part in _ELEMENTS.split(self.value) if part.strip() and self.truth is None]

    def wordings(self, subject: str, value: str, is_one_of: bool = False) -> list[str]:
        """Sentences that may say it, the plainest first. `is_one_of` if the subject has several such values."""
        first, *rest = words = self.label.split() or [self.field]
        who, label = subject or "It", self.label.removesuffix(" name")
        if self.truth is not None:
            verbs, what = ([first], rest) if first in _DENIALS and rest else (["is", "has"], words)
            return [f"{who} {verb if self.truth else _DENIALS[verb]} {' '.join(what)}." for verb in verbs]
        if first in _DENIALS:
            return [f"{who} {label} {value}."]
        of, the = f" of {subject}" * bool(subject), "a" if is_one_of else "the"
        plain = [f"{the.title()} {label}{of} is {value}.", f"{value} is {the} {label}{of}."][: 1 + self.is_triple]
        is_passive = words[-1] in _LINKS or (words[-1].endswith("ed") and not words[-1].endswith("eed"))
        active = [f"{who} {label} {value}."] * self.is_verb
        flags = replace(self, truth=self.value == "1").wordings(subject, value) if self.may_be_truth else []
        return ([f"{who} is {label} {value}.", *plain[:1]] if is_passive else plain) + active + flags


def is_key(field: str) -> bool:
    """Whether its name marks it as bookkeeping, which no text need state."""
    return bool(_KEY.fullmatch(field))


@lru_cache(maxsize=1024)
def statements(fields: Fields, split: Callable[[str], str] = str) -> tuple[Statement, ...]:
    """`split` parts a word that lost its capitals, such as `familyfriendly`."""

    def stated(field: str, value: str, subject: str, is_triple: bool = False) -> Statement:
        label = " ".join(map(split, re.split(r"[\s_.]+", field.strip("?:")))).strip()
        is_truth = value.casefold() in _TRUTHS or (value in ("0", "1") and label.partition(" ")[0] in _DENIALS)
        truth = TRUTHS[value.casefold()] == "yes" if is_truth else None
        return Statement(field, label, _spaced(value), _spaced(subject), truth, is_triple)

    found = [stated(triple.property, triple.object, triple.subject, True) for triple in triples_of(fields)]
    for _, members in groupby((field for field in fields if field[1] and not is_role(field)), group_of):
        own = list(members)
        found += [stated(name, value, _subject(own)) for name, value in own]
    return tuple(found)


def _subject(fields: Iterable[Field]) -> str:
    """The value of `name`, or else of `title`, or else of such as `product name`."""
    ranked = [
        (not re.fullmatch(rf"(.*\.)?{word}", name), rank, value)
        for name, value in fields
        for rank, word in enumerate(_NAMES)
        if name.endswith(word) and (word == "name" or not value.islower())  # `abbot` is another kind of title.
    ]
    return min(ranked)[-1] if ranked else ""


def _spaced(value: str) -> str:
    return value.replace("_", " ") if not re.search("[/@]", value) else value
