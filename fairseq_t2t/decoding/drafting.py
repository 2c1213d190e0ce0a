"""Search for a model that takes any columns. It loses its way in a wide row, so it is given a few columns at a time.

Each such part has the row's subject. A part whose text has a fault is halved and written again. A single column
that still has one gets the plain sentence that the check would ask about.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from fairseq_t2t.codecs.base import Codec
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.liberties import added_units, liberties
from fairseq_t2t.decoding.search import normalised
from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.networks.model import Model
from fairseq_t2t.records.fields import field_key, field_name
from fairseq_t2t.records.groups import group_numbers, group_of
from fairseq_t2t.records.tokens import detokenise, tokenise_target
from fairseq_t2t.scoring.facts import FactChecker, MeaningChecker
from fairseq_t2t.scoring.facts.statements import is_key, statements
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search

Part = Sequence[Sequence[int]]
"""Some of a view's columns or groups, each as the numbers of its fields."""

_MOST_COLUMNS, _MOST_GROUPS = 4, 6  # in a part, besides its subject
_NAMELESS = "this entry"
_PRONOUNS = {"male": ("he", "his"), "m": ("he", "his"), "female": ("she", "her"), "f": ("she", "her")}
_NAME_PARTS = ("firstname", "lastname", "surname")


@dataclass
class _Draft:
    example: Example
    subject: list[int] = field(default_factory=list)
    """The fields that name what the row is about."""
    name: str = ""
    """What its texts call that."""
    texts: list[tuple[int, Text]] = field(default_factory=list)
    """Each after the number of its first field."""

    @property
    def is_unnamed(self) -> bool:
        """If so, its first part is written before the others, to find the subject."""
        return not (self.name or self.example.groups)

    def parts(self) -> list[Part]:
        groups = self.example.groups or [0] * len(self.example.fields)
        runs = groupby((i for i in range(len(groups)) if i not in self.subject), lambda i: groups[i] or -1 - i)
        units = [list(run) for _, run in runs]
        return _divided(units, math.ceil(len(units) / (_MOST_GROUPS if self.example.groups else _MOST_COLUMNS)) or 1)

    def view(self, part: Part) -> Example:
        """Its record, which its text is checked against, has the subject as a `name`."""
        example, own = self.example, [i for unit in part for i in unit]
        names, values = [example.fields[i] for i in self.subject + own], [example.values[i] for i in self.subject + own]
        groups = [example.groups[i] for i in own] if example.groups else []
        keys = {(example.groups and example.groups[i]) or _key(example.fields[i]) for i in own}
        record = tuple(field for field in example.whole_record if (group_of(field) or _key(field[0])) in keys)
        if self.name:
            record = (("name", self.name), *record)
        if self.name == _NAMELESS:
            names, values = ["name", *names], [_NAMELESS.split(), *values]
        return Example(names, values, record=record, groups=groups, record_groups=group_numbers(record))

    def plainly(self, number: int) -> Text:
        key = _key(self.example.fields[number])
        own = next(own for own in statements(self.example.whole_record) if _key(own.field) == key)
        name = re.sub("^The ", "the ", self.name)
        is_noun = own.truth is None and own.label.endswith(("ed", " name"))  # The check would say `is opened May`.
        text = f"The {own.label} of {name} is {own.value}." if is_noun else own.wordings(name, own.value)[0]
        return Text(re.sub(r"\.\.$", ".", text), [], [0.0], 0.0)

    def pronouns(self) -> tuple[str, str] | None:
        """Those of a named row that gives its sex."""
        cells = {_key(name): value.lower() for name, value in self.example.whole_record}
        is_named = any(_key(self.example.fields[i]).endswith("name") for i in self.subject)
        return _PRONOUNS.get(cells.get("sex") or cells.get("gender", "")) if is_named else None

    def find_names(self) -> None:
        """The columns that are called so."""
        named = {_key(own.field) for own in statements(self.example.whole_record) if own.is_name}
        keys = [] if self.example.groups else list(map(_key, self.example.fields))
        self.subject = [i for i, key in enumerate(keys) if key in _NAME_PARTS]
        self.subject = self.subject or [i for i, key in enumerate(keys) if key in named][:1]
        self.name = " ".join(detokenise(self.example.values[i]) for i in self.subject)

    def find_subject(self, part: Part, text: str) -> None:
        """Without a name, it is the value that the model began with, as in `Orvel is` or `Order 12 is`."""
        self.name = _NAMELESS
        for i, *_ in part:
            lead = r"\w+ " if is_key(field_name(self.example.fields[i])) else "(?:The )?"
            if found := re.match(rf"{lead}{re.escape(detokenise(self.example.values[i]))}(?= |, wh|'s )", text):
                self.subject, self.name = [i], found[0]
                return

    def joined(self) -> str:
        """Two lone clauses become one sentence, and a subject that any part calls `it` is not named again."""
        texts = [own.text for _, own in sorted(self.texts, key=lambda pair: pair[0])]
        if not self.name:
            return " ".join(texts)
        name = rf"(?i:(?:the )?{re.escape(self.name.removeprefix('The '))})"
        lone, whole = re.compile(rf"{name} ((?:(?! and |\. ).)*)\."), texts[0]
        is_open, pronouns = bool(lone.fullmatch(whole)), self.pronouns()
        is_thing = self.name == _NAMELESS or any(re.search(r"\. Its? |and its |, which ", text) for text in texts)
        for text in texts[1:]:
            clause = lone.fullmatch(text)
            if clause and is_open:
                whole, is_open = f"{whole[:-1]} and {clause[1]}.", False
                continue
            if is_thing or pronouns:
                text = re.sub(rf"^{name} ", "It ", re.sub(rf"^The (.+?) of {name} (?=is |are )", r"Its \1 ", text))
            whole, is_open = f"{whole} {text}", bool(clause)
        if pronouns:
            he, his = pronouns
            whole = re.sub(r"(?<=\. )It(s?) ", lambda found: f"{his if found[1] else he} ".capitalize(), whole)
            whole = whole.replace(" and its ", f" and {his} ")
        return re.sub(rf"(?:^|(?<=\. ))(?:{_NAMELESS}|the (?={name}))", lambda found: found[0].capitalize(), whole)


class Drafter(Generator):
    def __init__(
        self,
        models: Sequence[Model],
        codec: Codec,
        search: Search,
        checker: FactChecker,
        meaning: MeaningChecker | None,
    ) -> None:
        super().__init__(models, codec, search, checker)
        self.meaning = meaning

    def generate(self, examples: Sequence[Example], numbers: Sequence[int]) -> list[list[Text]]:
        drafts = list(map(_Draft, examples))
        for draft in drafts:
            draft.find_names()
        waiting = [(draft, part) for draft in drafts for part in draft.parts()[: 1 if draft.is_unnamed else None]]
        while waiting:
            texts = self._written([draft.view(part) for draft, part in waiting])
            waiting = [(d, own) for (d, part), text in zip(waiting, texts, strict=True) for own in _next(d, part, text)]
        return [[text] for text in self._judged(examples, list(map(self._whole, drafts)))]

    def _written(self, views: Sequence[Example]) -> list[Text]:
        """Of each beam, the text with the fewest faults and then, for columns, the fewest liberties."""

        def rank(view: Example, text: Text) -> tuple[int, int, int]:
            report = self.check(view, text).with_findings(*added_units(view.whole_record, text.text))
            return report.errors, report.warnings, 0 if view.groups else liberties(view, text.text)

        found = zip(views, self._search(views, (), self.search), strict=True)
        return self._judged(views, [min(texts, key=lambda text: rank(view, text)) for view, texts in found])

    def _whole(self, draft: _Draft) -> Text:
        text, parts = draft.joined(), [own for _, own in draft.texts]
        log_probs = [p for own in parts for p in own.log_probs[:-1]] + parts[-1].log_probs[-1:]
        tokens = tokenise_target(text, set(draft.example.words), whole_runs=True)
        return Text(text, tokens, log_probs, normalised(log_probs, self.search.lenpen), any(t.truncated for t in parts))

    def _judged(self, examples: Sequence[Example], texts: Sequence[Text]) -> list[Text]:
        rows = [(example.whole_record, text.text) for example, text in zip(examples, texts, strict=True)]
        reports = self.meaning.check_all(rows) if self.meaning else [self.checker.check(*row) for row in rows]
        return [
            replace(text, facts=self.with_limits(example, text, report).with_findings(*added_units(*row)))
            for example, text, report, row in zip(examples, texts, reports, rows, strict=True)
        ]


def _next(draft: _Draft, part: Part, text: Text) -> list[Part]:
    """Keep the part's text if it will do, and return the parts that are still to be written."""
    later: list[Part] = []
    if draft.is_unnamed:
        later = draft.parts()[1:]
        draft.find_subject(part, text.text)
        part = [unit for unit in part if unit[0] not in draft.subject]
        if draft.name == _NAMELESS and not text.text.lower().startswith(_NAMELESS):
            return [part, *later]
    if part and _is_faulty(draft.view(part), text):
        if len(part) > 1:
            return _divided(part, 2) + later
        if draft.name:
            text = draft.plainly(part[0][0])
    draft.texts.append((part[0][0] if part else -1, text))
    return later


def _is_faulty(view: Example, text: Text) -> bool:
    """The check doubts many sound texts for triples, so only an error counts against those."""
    assert text.facts
    if text.facts.errors or view.groups:
        return bool(text.facts.errors)
    is_doubted = any(found.kind == "unfamiliar" for found in text.facts.findings)
    return is_doubted or bool(liberties(view, text.text))


def _divided(units: Part, count: int) -> list[Part]:
    return [units[a:b] for a, b in pairwise(math.ceil(len(units) * i / count) for i in range(count + 1))]


def _key(name: str) -> str:
    return field_key(field_name(name))
