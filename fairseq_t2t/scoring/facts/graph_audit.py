"""Accounting for a text about triples: each subject and object named, each object at its subject, and nothing more."""

from collections import Counter, defaultdict
from itertools import combinations, islice

from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.spellings import TRUTHS
from fairseq_t2t.records.triples import is_role, triples_of
from fairseq_t2t.scoring.facts.audit import FEWEST_TEXTS, NEW_COLUMN
from fairseq_t2t.scoring.facts.graph import find_things
from fairseq_t2t.scoring.facts.knowledge import Knowledge
from fairseq_t2t.scoring.facts.languages import language
from fairseq_t2t.scoring.facts.owners import Link, Named
from fairseq_t2t.scoring.facts.report import FactReport, Finding, Kind
from fairseq_t2t.scoring.facts.sources import source_words
from fairseq_t2t.scoring.facts.things import WordIndex
from fairseq_t2t.scoring.facts.words import split_words

# Log-odds that two objects are exchanged: for a false text, of which each must give some; and for an unchecked one.
_EXCHANGED, _EACH, _ODD = 8.0, 2.0, 4.0
_MOST_PAIRS = 1000  # of objects, that are tried in each other's places


class GraphAudit:
    """A finding's field is the property of its triple."""

    def __init__(self, known: Knowledge, fields: Fields, text: str) -> None:
        self.known, self.graph, self.language = known, known.graph, language(known.language)
        self.triples, self.beside = triples_of(fields), [field for field in fields if not is_role(field)]
        self.found = find_things(fields, text, known.spellings, self.language, self.graph.aliases)
        self.source = source_words(tuple(("", value) if is_role(f) else f for f in fields for value in f[1:]))
        self.places: dict[object, list[Named]] = defaultdict(list)
        for own in self.found.named:
            self.places[own.thing].append(own)
        self.spare = {word: i for i, word in enumerate(self.found.words) if i not in self.found.taken}
        """The words that name nothing, each with its last place."""
        self.findings: list[Finding] = []

    def report(self) -> FactReport:
        self._missing()
        self._owners()
        self._exchanged()
        self._repeated()
        self._negated()
        self._unsourced()
        faulty = {finding.field for finding in self.findings}
        stated = [triple.property for triple in self.triples] + [n for n, v in self.beside if v in self.places]
        self._limits()
        return FactReport(tuple(dict.fromkeys(name for name in stated if name not in faulty)), tuple(self.findings))

    def _note(self, kind: Kind, field: str, start: int, end: int, message: str) -> None:
        span = self.found.spans[start][0], self.found.spans[end - 1][1]
        words = self.found.text[slice(*span)]
        self.findings.append(Finding(kind, f'the text says "{words}"{message}', field, span, words))

    def _missing(self) -> None:
        wanted = {value: name for name, value in self.beside if name in self.graph.required}
        wanted |= {triple.subject: triple.property for triple in reversed(self.triples)}
        wanted |= {triple.object: triple.property for triple in self.triples}
        for value, name in wanted.items():
            if value not in self.places and (any(map(str.isalnum, value)) or value not in self.found.text):
                self.findings.append(Finding("missing", f"the text leaves out {value[:60]}", name))

    def _owners(self) -> None:
        for (subject, name, value), span, owner in self.found.strays([Link(*triple) for triple in self.triples]):
            if span:
                self._note("misplaced", name, *span, f" of {owner}; the row says it of {subject}")
            elif value in self.places:
                self.findings.append(Finding("missing", f"the text does not say {value} of {subject}", name))

    def _exchanged(self) -> None:
        """Two objects that each have the neighbours of the other's property: `born in X and died in Y`."""
        fit = self.graph.neighbours.fit
        objects = [
            (triple.property, own, self.found.neighbours(own)) for triple, own in self.found.objects(self.triples)
        ]
        for (first, here, these), (second, there, those) in islice(combinations(objects, 2), _MOST_PAIRS):
            gains = fit(second, these) - fit(first, these), fit(first, those) - fit(second, those)
            if min(gains) >= 0 and sum(gains) > _ODD:
                kind: Kind = "misplaced" if min(gains) > _EACH and sum(gains) > _EXCHANGED else "unfamiliar"
                self._note(kind, first, here.start, here.end, f" in the place of {second}")
                self._note(kind, second, there.start, there.end, f" in the place of {first}")

    def _repeated(self) -> None:
        """An object that comes again after the same words, more often than there are triples with it."""
        allowed = Counter(triple.object for triple in self.triples)
        subjects, seen = {triple.subject for triple in self.triples}, Counter[object]()
        for triple in {triple.object: triple for triple in self.triples if triple.object not in subjects}.values():
            for start, end, _ in sorted(set(self.places.get(triple.object, ()))):
                seen[key := (triple.object, self.found.words[max(0, start - 2) : end])] += 1
                if seen[key] == allowed[triple.object] + 1:
                    self._note("repeated", triple.property, start, end, " again")

    def _negated(self) -> None:
        if any(TRUTHS.get(value.casefold()) == "no" for _, value in self.beside):
            return
        words, names = self.found.words, {triple.property for triple in self.triples}
        for start, end, denies in self.language.negators.find(words):
            is_called_for = words[start] in self.source or self._speaks_of_any(words[start], names)
            if denies and not is_called_for and start not in self.found.taken and words[start : end + 1] != ("no", "."):
                self._note("negated", "", start, end, ", which nothing in the row calls for")

    def _speaks_of_any(self, word: str, names: set[str]) -> bool:
        return any(self.graph.speaks_of(word, name, self.language) for name in names)

    def _unsourced(self) -> None:
        found, wording = self.found, self.graph.wording
        explained = found.taken.union(*(range(start, end) for start, end, _ in found.hinted))
        for start, end in wording.find_unsourced(found.text, found.words, self.source, explained):
            is_sure = wording.cased or not found.words[start].isalpha()  # Without capitals, any new word may be a name.
            if is_sure and not self.language.light_words.issuperset(found.words[start:end]):
                self._note("unsourced", "", start, end, ", which is not in the row")

    def _limits(self) -> None:
        """Why the text cannot be called true, even if nothing in it is false."""
        graph, filled = self.graph, self.known.columns.filled
        self.findings += [Finding("unchecked", NEW_COLUMN, name) for name, _ in self.beside if name not in filled]
        if graph.texts < FEWEST_TEXTS:
            reason = f"the check was learned from {graph.texts} texts about triples, and it needs {FEWEST_TEXTS}"
            self.findings.append(Finding("unchecked", reason))
            return
        names = {triple.property for triple in self.triples}
        new = {name for name in names if hidden(name) not in graph.properties}
        spare = self.spare.keys() - self.language.light_words
        in_text, in_row = WordIndex(spare), WordIndex(self.source)
        claimed = set[str]().union(*(graph.claims.get(hidden(word), ()) for word in spare))
        for name in sorted(names):
            is_worded = name in new or hidden(name) in graph.worded
            if is_worded and hidden(name) not in claimed and not any(map(in_text.has_like, split_words(name))):
                self.findings.append(Finding("unfamiliar", "no word of the text is known to state this", name))
        for word, i in self.spare.items():
            if (
                word in self.language.light_words
                or word in self.source
                or not word.isalpha()
                or (len(word) == 1 and word.isascii())
            ):
                continue
            if hidden(word) in graph.claims:
                if not new and not self._speaks_of_any(word, names) and not self.beside:
                    self._note("unfamiliar", "", i, i + 1, ", which training texts say only of other properties")
            elif graph.wording.ordinary.isdisjoint((word, hidden(word))) and not in_row.has_like(word):
                self._note("unfamiliar", "", i, i + 1, ", which neither the row nor any training text has")
