"""The fact check: learned once from training pairs, then asked about any number of texts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from random import Random

import msgspec

from fairseq_t2t.bundle import format1
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.layouts import OBJECT, SUBJECT
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.triples import has_triples
from fairseq_t2t.scoring.facts import learning
from fairseq_t2t.scoring.facts.audit import Audit, weakness
from fairseq_t2t.scoring.facts.blanks import blanked
from fairseq_t2t.scoring.facts.claims import Claims
from fairseq_t2t.scoring.facts.graph_audit import GraphAudit
from fairseq_t2t.scoring.facts.knowledge import Knowledge
from fairseq_t2t.scoring.facts.languages import language
from fairseq_t2t.scoring.facts.lexicon import Lexicon, StoredLexicon
from fairseq_t2t.scoring.facts.pairs import MAX_TEXT_WORDS, as_pairs, is_too_long
from fairseq_t2t.scoring.facts.presence import Presence
from fairseq_t2t.scoring.facts.regression import readable
from fairseq_t2t.scoring.facts.report import FactReport, Finding
from fairseq_t2t.scoring.facts.signs import by_words
from fairseq_t2t.scoring.facts.statements import statements
from fairseq_t2t.scoring.facts.words import MARKS, split_words

STATE_VERSION = 3
_BY_WORDS = Finding("unchecked", "only the words of the values were looked for; --meaning on checks the rest")
TOO_LONG = FactReport((), (Finding("unchecked", f"the text is longer than the limit of {MAX_TEXT_WORDS:,} words"),))


class FactChecker:
    """Compares texts with their records. It never changes once built, so threads may share it."""

    def __init__(self, lexicon: Lexicon, known: Knowledge, target_field: str | None = None) -> None:
        self.lexicon, self.known = lexicon, known
        self.target_field = target_field
        """The column of texts, if this is the check of a model of tables."""

    @classmethod
    def learn(cls, records: Iterable[Record], earlier: "FactChecker | None" = None) -> "FactChecker":
        """Learn from the records that have a target. The same records in the same order give the same checker.

        What an `earlier` checker of the same table knew is kept.
        """
        return cls(*learning.learn(records, (earlier.lexicon, earlier.known) if earlier else None))

    @classmethod
    def blank(cls) -> "FactChecker":
        return cls(*learning._unlearned("en"))

    @property
    def required(self) -> frozenset[str]:
        """The fields that texts are meant to state. No other field is ever missing."""
        graph = self.known.graph
        required = self.known.requirements.required
        return required.union(graph.required, (SUBJECT, OBJECT)) if graph.texts else required

    @property
    def is_blank(self) -> bool:
        """Whether it has learned nothing, as in a model for any columns. It then looks for every value."""
        known = self.known
        return not (known.texts or known.graph.texts or known.columns.filled or known.requirements.required)

    def check(self, fields: Fields, text: str) -> FactReport:
        if is_too_long(text):
            return TOO_LONG
        if self.is_blank:
            return by_words(Presence(statements(self.renamed(fields)), text)).with_findings(_BY_WORDS)
        if has_triples(fields):
            return GraphAudit(self.known, self.known.columns.renamed(fields), text).report()
        return self.audit(fields, text).report()

    def audit(self, fields: Fields, text: str) -> Audit:
        return Audit(self.lexicon, self.known, self.known.columns.renamed(fields), text)

    def match(self, record: Record) -> Record:
        """The record under training's field names. One with a lost or misnamed column is refused."""
        columns = self.known.columns
        if columns.filled:
            return columns.match(record, self.required)
        return replace(record, fields=self.renamed(record.fields)) if self.is_blank and columns.ignored else record

    def renamed(self, fields: Fields) -> Fields:
        """Under training's names, and without those that are ignored."""
        return (
            replace(self.known.columns, grouped=True).renamed(fields)
            if self.is_blank
            else self.known.columns.renamed(fields)
        )

    def is_seasoned(self, fields: Fields) -> bool:
        """Whether it learned enough to vouch for texts of such a record."""
        return not weakness(self.known, [name for name, _ in self.known.columns.renamed(fields)])

    def ignoring(self, names: Iterable[str]) -> "FactChecker":
        """A checker that passes over these fields."""
        known = replace(self.known, columns=self.known.columns.ignoring(names))
        return FactChecker(self.lexicon, known, self.target_field)

    def hiding(self, writable: Iterable[str]) -> "FactChecker":
        """A checker whose state shows no words but these and the few values that texts put in their own words."""
        known = self.known
        choices = (value for values in known.choices.values() for value in values)
        shown = MARKS.union(*map(split_words, chain(writable, choices)), ["_"])
        known = replace(
            known,
            wording=known.wording.hiding(shown),
            graph=replace(known.graph, wording=known.graph.wording.hiding(shown)),
            requirements=replace(
                known.requirements, silent=frozenset(f for f in known.requirements.silent if shown.issuperset(f[1]))
            ),
            carriers=replace(known.carriers, weights=readable(known.carriers.weights, shown)),
            claims=Claims({text: own for text, own in known.claims.phrases.items() if shown.issuperset(text.split())}),
        )
        return FactChecker(self.lexicon.hiding(shown), known, self.target_field)

    def respelled(self, record: Record, text: str | None = None) -> Record:
        """The record with its values as this text spells them, or else as most texts do. A passage stays as it is."""
        if not self.known.spellings.fields or record.answer_start is not None:
            return record
        return replace(record, fields=self.known.spellings.apply(record.fields, text))

    def blanked(self, record: Record, random: Random) -> Record | None:
        """A training row with a few of its fields blank and their clauses cut from its text, if that can be done."""
        if has_triples(record.fields):
            return None
        text = record.target or ""
        (pair,) = as_pairs([(self.known.spellings.apply(record.fields, text), text)])
        if not (outline := blanked(self.lexicon, self.known, pair, random)):
            return None
        kept = dict(outline.pair.fields)
        return replace(record, fields=tuple(f for f in record.fields if f[0] in kept), target=outline.pair.text)

    def state(self) -> dict[str, object]:
        """All that was learned, in plain JSON types."""
        state = {"version": STATE_VERSION, "lexicon": self.lexicon.state(), "known": self.known}
        return msgspec.json.decode(msgspec.json.encode(state, order="deterministic"))

    @classmethod
    def from_state(cls, state: Mapping[str, object]) -> "FactChecker":
        if state.get("version") == 1:
            state = format1.migrate(state)
        if state.get("version") == 2:
            parts = msgspec.convert(state["known"], dict[str, object])
            renamed = {"requirements" if name == "duties" else name: own for name, own in parts.items()}
            state = {**state, "version": 3, "known": renamed}
        if state.get("version") != STATE_VERSION:
            raise InputError(
                f"the stored fact check has format {state.get('version')}, and this release reads up to "
                f"{STATE_VERSION}; use the release that trained the model, or train it again"
            )
        try:
            known = msgspec.convert(state.get("known"), Knowledge)
            lexicon = msgspec.convert(state.get("lexicon"), StoredLexicon)
        except msgspec.ValidationError as error:
            raise InputError(f"the model's fact check is damaged ({error}); copy the file again") from None
        return cls(Lexicon.from_state(lexicon, language(known.language)), known)
