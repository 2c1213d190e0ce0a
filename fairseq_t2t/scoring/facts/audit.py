"""Accounting for one text: each way in which it departs from its record, as a finding."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import regex

from fairseq_t2t.records.groups import by_group
from fairseq_t2t.records.record import Fields
from fairseq_t2t.scoring.facts.knowledge import Knowledge, read
from fairseq_t2t.scoring.facts.lexicon import Lexicon
from fairseq_t2t.scoring.facts.lists import find_strays, list_of
from fairseq_t2t.scoring.facts.pairs import Fact, Pair, list_facts
from fairseq_t2t.scoring.facts.report import FactReport, Finding, Kind
from fairseq_t2t.scoring.facts.sources import source_words
from fairseq_t2t.scoring.facts.words import Span, is_number, split_value, split_words, without_symbols

FEWEST_TEXTS = 10
_LIKELY = 0.3  # The most strays of a claim that leaves a text unchecked.
_FREE = 10  # From this allowance of new phrases, writers use any word for anything.
_MAY_CLAIM = ", which may speak of a value that the row lacks"
NEW_COLUMN = "training never had this column; name it in --ignore-fields if texts need not state it"
_WHOSE = "the training texts do not show how to tell whose a value of this list is"
_CODE = regex.compile(r"\p{Latin}-?\d|^0\d+$|\d\.\d+\.\d")  # Its zeros count: AB-007, v3.10.
_DIGITS = regex.compile(r"\d+")


class Audit:
    def __init__(self, lexicon: Lexicon, known: Knowledge, fields: Fields, text: str) -> None:
        self.known, self.text, self.values = known, text, fields
        self.requirements = known.requirements
        self.fields = known.spellings.apply(fields, text) if known.spellings.fields else fields
        if not known.texts:  # A check of format 1 knows no symbols.
            self.fields = tuple((name, without_symbols(value)) for name, value in self.fields)
            text = without_symbols(text)
        facts, self.facts, self.source, self.codes = _prepare(self.fields)
        words = split_words(text)
        self.outline, self.reading = read(lexicon, known, Pair(self.fields, text, facts, words))
        self.findings: list[Finding] = []

    def report(self) -> FactReport:
        self._other_values()
        if self.known.texts:
            self._usage()
        if self.known.columns.grouped:
            self._owners()
        wrong = {finding.field for finding in self.findings if finding.kind in ("wrong", "misplaced", "negated")}
        unsaid = {finding.field for finding in self.findings if finding.kind == "missing"}
        disputed = {field for _, _, field in self.reading.disputed}
        stated, missing = [], []
        for field, own in self.facts.items():
            if field in wrong or field in unsaid:
                continue
            if own <= self.reading.stated if own else field in disputed:  # An empty value asks for any mention.
                stated.append(field)
            elif field in self.requirements.required and not own - self.reading.stated <= self.requirements.silent:
                missing.append(field)
        self._unsourced(missing)
        self.findings += [Finding("missing", f"the text leaves out {self._value(field)}", field) for field in missing]
        self._hints()
        self._limits(stated)
        return FactReport(tuple(stated), tuple(self.findings))

    def _value(self, field: str) -> str:
        value = ", ".join(value for name, value in self.values if name == field)
        return value if len(value) <= 60 else value[:57] + "..."

    def _note(self, kind: Kind, field: str, start: int, end: int, message: str) -> None:
        """`message` follows what the text says. One finding of a kind is enough for a field."""
        if not field or all((found.kind, found.field) != (kind, field) for found in self.findings):
            span = self.outline.characters(start, end)
            words = self.text[span[0] : span[1]]
            self.findings.append(Finding(kind, f'the text says "{words}"{message}', field, span, words))

    def _contradiction(self, kind: Kind, field: str, start: int, end: int) -> None:
        if field not in self.facts:
            self._note("added", field, start, end, "; the row has no value")
        elif self.facts[field]:
            self._note(kind, field, start, end, f"; the row says {self._value(field)}")

    def _other_values(self) -> None:
        for start, end, field in self.reading.disputed:
            self._contradiction("wrong", field, start, end)
        for start, end, field in self.outline.slots if self.codes else ():
            if field in self.codes and field in self.requirements.regular:
                written = self.text[slice(*self.outline.characters(start, end))]
                if not self.codes[field].issuperset(_DIGITS.findall(written)):
                    self._contradiction("wrong", field, start, end)

    def _usage(self) -> None:
        known, outline, templated = self.known, self.outline, not self.known.phrasing.allowance
        for (start, end, field), place, sure in known.carriers.find_misplaced(outline, known.phrasing.allowance):
            sure = sure or (start > 0 and known.claims.is_about(outline.shape[start - 1], place, field))
            self._note("misplaced" if sure else "doubtful", field, start, end, f" in the place of {place}")
        for start, end, field in known.units.find(outline, known.wording.ordinary):
            self._contradiction("wrong", field, start, end)
        for negator, mention in known.negations.find(outline, templated) if self.requirements.regular else ():
            if any(outline.clauses[start] == outline.clauses[negator.start] for start, _, _ in self.reading.disputed):
                continue  # It is part of that fault.
            if mention is None:
                self._note("negated", "", negator.start, negator.end, ", which nothing in the row calls for")
            elif mention.fact[0] in self.requirements.regular:
                start, end = min(negator.start, mention.start), max(negator.end, mention.end)
                self._contradiction("negated", mention.fact[0], start, end)
        for mention in known.repeats.find(outline):
            # Where writers choose among the fields, a number may well be another one of the same size.
            if mention.fact[0] in self.requirements.regular or not is_number(outline.words[mention.start]):
                self._note("repeated", mention.fact[0], mention.start, mention.end, " again")
        likely = _LIKELY * (known.phrasing.allowance < _FREE)
        for start, end, claim in known.claims.find(outline, self.facts):
            if not claim.strays:
                self._contradiction("added", claim.fields[0], start, end)
            elif claim.strays <= likely and outline.covered.isdisjoint(range(start - 1, end + 3)):
                self._note("unfamiliar", claim.fields[0], start, end, _MAY_CLAIM)  # No value nearby accounts for it.
            else:
                self.reading.hinted.append((start, end, claim.fields[0]))

    def _owners(self) -> None:
        """In a list of objects, each value must be said of its own."""
        groups, naming = by_group(self.fields), self.known.naming
        typed: dict[object, str] = {(name, own): value for name, value in self.fields for own in split_value(value)}
        for (subject, field, value), span, owner in find_strays(self.outline, naming):
            if span:
                self._note("misplaced", field, *span, f" of {typed[owner]}; the row says it of {typed[subject]}")
            elif field in self.requirements.required and value not in self.requirements.silent:
                self.findings.append(
                    Finding("missing", f"the text does not say {typed[value]} of {typed[subject]}", field)
                )
        spoken = {mention.fact[0] for mention in self.outline.mentions}
        lists = Counter(list_of(group) for group in groups if len(spoken.intersection(group)) > 1)
        self.findings += [
            Finding("unchecked", _WHOSE, own) for own, size in lists.items() if size > 1 and own not in naming
        ]

    def _unsourced(self, missing: list[str]) -> None:
        """What has no source, and stands where a missing value belongs, is that field's wrong value."""
        for start, end in self.known.wording.find_unsourced(
            self.text, self.outline.words, self.source, self.reading.explained
        ):
            if self.outline.language.function_words.issuperset(self.outline.words[start:end]):
                continue
            fits = self.known.carriers.fits(self.outline, start, end) if missing else {}
            if (field := max(fits, key=fits.__getitem__, default="")) in missing:
                missing.remove(field)
                self._contradiction("wrong", field, start, end)
            elif self.requirements.required and not self.known.wording.cased and self.outline.words[start].isalpha():
                # Without capitals, a new word may be a name or only the writer's own.
                self._note("unfamiliar", "", start, end, ", which neither the row nor any training text has")
                continue
            self._note("unsourced", "", start, end, ", which is not in the row")

    def _hints(self) -> None:
        added = {finding.field for finding in self.findings if finding.kind == "added"}
        for start, end, field in self.reading.hinted:
            if field not in self.facts and field not in added:
                self._note("doubtful", field, start, end, _MAY_CLAIM)
        words, numbers = self.outline.words, self.outline.language.numbers
        for start, end, (field, _), spelled in self.outline.mentions:
            for word in () if spelled else words[start:end]:
                if (
                    word not in self.source
                    and is_number(figure := numbers.get(word, word))
                    and figure not in self.source
                ):
                    self._note("doubtful", field, start, end, ", with a number that the row lacks")

    def _limits(self, stated: list[str]) -> None:
        """Why the text cannot be called true, even if nothing in it is false."""
        known = self.known
        if known.columns.filled:
            self.findings += [Finding("unchecked", NEW_COLUMN, f) for f in self.facts if f not in known.columns.filled]
        if reason := weakness(known, self.facts):
            self.findings.append(Finding("unchecked", reason))
            return
        new = known.phrasing.find_new(self.outline)
        if len(new) > known.phrasing.allowance:
            self._note("unfamiliar", "", *_first_run(new), ", unlike any training text")
        for field in sorted(self.requirements.optional.intersection(self.facts).difference(stated)):
            if known.phrasing.allowance or known.columns.filled.get(field, 0) * known.texts < 3:
                self.findings.append(Finding("unchecked", "training showed too little of how this is stated", field))


def weakness(known: Knowledge, fields: Iterable[str]) -> str:
    """Why the check has too little to go by for any text of a row with these fields, if it has."""
    if not known.texts:
        return "this model's check is of format 1, which cannot tell whose a value is; train the model again"
    if known.texts < FEWEST_TEXTS:
        return f"the check was learned from only {known.texts} of the {FEWEST_TEXTS} texts that it needs"
    if known.requirements.required.isdisjoint(fields):
        return "the training texts state none of this row's fields regularly, so there is too little to compare"
    if known.phrasing.is_erratic:
        return "the training texts are too few and too varied to show how facts are stated"
    return ""


def _first_run(spans: list[Span]) -> Span:
    start, end = spans[0]
    for first, last in spans:
        end = last if first < end else end
    return start, end


@lru_cache(maxsize=64)
def _prepare(fields: Fields) -> tuple[tuple[Fact, ...], dict[str, set[Fact]], frozenset[str], dict[str, set[str]]]:
    """A record's facts, in all and by field, its words, and its codes' digits. A record's texts come together."""
    facts = list_facts(fields)
    by_field: dict[str, set[Fact]] = {field: set() for field, _ in fields}
    for fact in facts:
        by_field[fact[0]].add(fact)
    codes: dict[str, set[str]] = {field: set() for field, value in fields if _CODE.search(value)}
    for field, value in fields:
        if field in codes:
            codes[field].update(_DIGITS.findall(value))
    return facts, by_field, source_words(fields), codes
