"""Judging one text by meaning: each fact must follow from the text, and all that the text says from the facts.

The words settle what they can, and the entailment model is asked the rest. An inquiry is a generator: it yields its
questions and is sent the answers, so that those of many texts can be answered in one batch.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import TypeVar

from fairseq_t2t.records.sentences import sentence_spans
from fairseq_t2t.scoring.facts.entailment import Odds, Pair
from fairseq_t2t.scoring.facts.presence import Presence
from fairseq_t2t.scoring.facts.report import FactReport, Finding, Kind
from fairseq_t2t.scoring.facts.statements import Statement
from fairseq_t2t.scoring.facts.words import is_number, split_words

T = TypeVar("T")
Asking = Generator[list[Pair], Mapping[Pair, Odds], T]

# The least probability of entailment: for a triple whose things are named, for a value that is shortened or a yes or
# no, and for a value of which the text has no word.
NAMED, LOOSE, ABSENT = 0.25, 0.5, 0.9
UNSTATED = 0.03  # Below it, a triple that does not follow is missing, and not only in doubt.
SUPPORTED, UNSUPPORTED = 0.3, 0.05  # A sentence passes from the first, and is false below the second.
EXCHANGED = 3.0  # log-odds that two values gain, in all, in each other's places
_MOST_TWINS = 12
_SHORT = 16  # facts. Of more, a premise has only those that the text seems to state.
_PRONOUN = re.compile(r"^(it|he|she)\b(?!')|^(its)\b", re.IGNORECASE)


class Inquiry:
    def __init__(
        self, presence: Presence, is_required: Callable[[Statement], bool], trusted: Iterable[str], is_familiar: bool
    ) -> None:
        """`trusted` are fields that the learned check found in their places. `is_familiar` if it passed the text."""
        self.is_familiar = is_familiar
        self.seen, self.text, self.is_required, self.trusted = presence, presence.text, is_required, set(trusted)
        self.sentences = list(sentence_spans(self.text))
        self.findings = presence.faults()
        self.odds: dict[Statement, float] = {}
        """That the text states each fact which it should, or seems to."""
        self.best: dict[Statement, str] = {}
        self.supports: list[float] = []
        statements = presence.statements
        self._has_one_subject = len({own.subject for own in statements}) == 1 and not statements[0].is_triple

    def run(self) -> Asking[FactReport]:
        self._said_twice()
        yield from self._facts()
        yield from self._exchanges()
        yield from self._sentences()
        faulty = {found.field for found in self.findings if found.kind != "doubtful"}
        stated = tuple(dict.fromkeys(own.field for own in self.odds if own.field not in faulty))
        return FactReport(stated, tuple(dict.fromkeys(self.findings)), self._confidence())

    def _said_twice(self) -> None:
        sentences: set[str] = set()
        for start, end in self.sentences:
            if (words := self.text[start:end]) in sentences and " " in words:
                self.findings.append(
                    Finding("repeated", f'the text says "{words[:80]}" again', "", (start, end), words)
                )
            sentences.add(words)

    def _facts(self) -> Asking[None]:
        """Each is tried in its first wording, and in its others if that does not follow."""
        asked = {own: self._pairs(own, own.value) for own in self.seen.statements if self._is_open(own)}
        answers = dict((yield [pairs[0] for pairs in asked.values()]))
        answers |= yield [p for own in asked.values() if answers[own[0]].entailment < LOOSE for p in own[1:]]
        for statement, pairs in asked.items():
            best = max((pair for pair in pairs if pair in answers), key=answers.__getitem__)
            self.best[statement] = best[1]
            self._settle(statement, answers[best])

    def _is_open(self, statement: Statement) -> bool:
        """Whether the model must be asked. If not, the fact is settled here."""
        seen = self.seen
        if statement.field in self.trusted and not statement.is_triple:
            self.odds[statement] = 1.0
        elif not seen.names(statement) and not self.is_required(statement):
            pass
        elif statement.is_name:
            self.odds[statement] = float(seen.has(statement.value))
            self.findings += [] if self.odds[statement] else [seen.missing(statement)]
        elif self._has_one_subject and seen.is_labelled(statement) and not seen.is_denied(statement):
            self.odds[statement] = 1.0
        else:
            return True
        return False

    def _pairs(self, statement: Statement, value: str) -> list[Pair]:
        """Of one subject, the sentences that have the value are enough."""
        seen, premise, subject = self.seen, self.text, statement.subject
        if self._has_one_subject:
            places = [named.start for part in statement.parts for named in seen.places.get(part, ())]
            if places and all(map(seen.spells, statement.parts)):
                starts = [seen.found.spans[i][0] for i in places]
                premise = " ".join(self.text[a:b] for a, b in self.sentences if any(a <= at < b for at in starts))
            subject = subject if subject.casefold() in premise.casefold() else ""
        is_one_of = sum((own.subject, own.field) == (statement.subject, statement.field) for own in seen.statements) > 1
        return [(premise, wording) for wording in statement.wordings(subject, seen.worded(value), is_one_of)]

    def _settle(self, statement: Statement, odds: Odds) -> None:
        seen = self.seen
        is_named = seen.names(statement) and (not statement.is_triple or seen.has(statement.subject))
        is_spelt = is_named and statement.truth is None and all(map(seen.spells, statement.parts))
        self.odds[statement] = odds.entailment
        if odds.contradiction > 0.5 and is_named and (statement.truth is not None or seen.is_denied(statement)):
            self.findings.append(seen.contradicting("negated", statement))
        elif statement.truth is not None:
            if odds.entailment < LOOSE and self.is_required(statement):
                self.findings.append(self._unsaid(statement))
        elif not is_named:
            if odds.entailment < ABSENT or seen.lacks_figure(statement):
                self.findings.append(seen.missing(statement))
        elif is_spelt and self._has_one_subject:
            pass  # A column's name may make no sentence, as in `The adult is 393`, so only a comparison can tell.
        elif not statement.is_triple:
            if odds.entailment < (NAMED if is_spelt else LOOSE) and self.is_required(statement):
                self.findings.append(self._unsaid(statement))
        elif odds.entailment < (UNSTATED if seen.label_places(statement) else NAMED):
            self.findings.append(self._unsaid(statement, odds.entailment < UNSTATED))
        elif seen.is_bare(statement):
            self.findings.append(Finding("unfamiliar", "no word of the text states this", statement.field))

    def _unsaid(self, statement: Statement, is_sure: bool = True) -> Finding:
        message = f'the text {"does" if is_sure else "may"} not say "{self.best[statement][:-1][:160]}"'
        return Finding("missing" if is_sure else "unfamiliar", message, statement.field)

    def _exchanges(self) -> Asking[None]:
        """Two values that follow better in each other's places, or that each stand by the other's field's name."""
        seen, odds = self.seen, self.odds
        if not self._has_one_subject:
            return
        own = [s for s in odds if (s in self.best or s.is_name) and s.parts and all(map(seen.spells, s.parts))]
        twins = []
        for a, b in combinations(own, 2):
            low = [odds[s] < LOOSE for s in (a, b)]
            if a.value != b.value and seen.is_labelled(a, b) and seen.is_labelled(b, a) and all(low):
                self.findings += [seen.in_place_of(a, b), seen.in_place_of(b, a)]
            elif a.value != b.value and (all(low) or (any(low) and _shape(a.value) == _shape(b.value))):
                twins.append((a, b))
        twins = sorted(
            twins, key=lambda two: (_shape(two[0].value) != _shape(two[1].value), sum(map(odds.__getitem__, two)))
        )
        trials = {
            two: {a: self._exchanged(a, b) for a, b in (two, two[::-1]) if not a.is_name} for two in twins[:_MOST_TWINS]
        }
        answers = yield [pair for pairs in trials.values() for pair in pairs.values()]
        for (a, b), pairs in trials.items():
            new = {s: answers[pair].entailment for s, pair in pairs.items()}
            gains = [_logit(p) - _logit(odds[s]) for s, p in new.items()]
            is_mutual = min(gains) > 0 and sum(gains) > EXCHANGED and max(new.values()) > LOOSE
            if is_mutual or (max(odds[a], odds[b]) < LOOSE and max(gains) > 2 * EXCHANGED):
                self.findings += [seen.in_place_of(a, b), seen.in_place_of(b, a)]

    def _exchanged(self, statement: Statement, other: Statement) -> Pair:
        """That its field has the other's value. If that is the name, the two change places."""
        subject = statement.value if other.is_name else statement.subject
        return self._pairs(replace(statement, value=other.value, subject=subject), other.value)[0]

    def _sentences(self) -> Asking[None]:
        """A sentence with words of its own must follow from the record."""
        seen, spans = self.seen, self.seen.found.spans
        parts = self.sentences if self._has_one_subject else [(0, len(self.text))]
        asked: dict[Pair, list[int]] = {}
        premise = self._premise()
        for start, end in parts:
            if own := [i for i in seen.own_words if start <= spans[i][0] < end]:
                asked[premise, self._resolved(self.text[start:end])] = own
        answers = yield list(asked)
        for pair, own in asked.items():
            self.supports.append(support := answers[pair].entailment)
            if support < SUPPORTED:
                self.findings.append(self._unsupported(own, support))

    def _unsupported(self, own: list[int], support: float) -> Finding:
        """The model cannot tell a claim from a way to give a figure, as in `Apply by 3 May`. The words' places can."""
        seen = self.seen
        carried = seen.around([s for s, p in self.odds.items() if p >= LOOSE and seen.is_measure(s)])
        new, apart = [i for i in own if seen.words[i] not in seen.habits], [i for i in own if i not in carried]
        kind: Kind = "unfamiliar"
        if not new and self._has_one_subject and (self.is_familiar or not apart):
            kind = "doubtful"
        elif set(new) & set(apart) and support < UNSUPPORTED:
            kind = "unsourced"
        shown = sorted(set(new) & set(apart)) or new or apart or own
        message = f", which {'does' if kind == 'unsourced' else 'may'} not follow from the row"
        return seen.note(kind, "", shown[0], shown[-1] + 1, message)

    def _premise(self) -> str:
        is_short = len(self.seen.statements) <= _SHORT
        values: dict[tuple[str, str], list[Statement]] = defaultdict(list)
        for statement in self.seen.statements:
            if is_short or self.is_required(statement) or self.seen.names(statement):
                values[statement.subject, statement.field].append(statement)
        sentences = []
        for own in values.values():
            subject = "" if self._has_one_subject and own[0].truth is None else own[0].subject
            value = " and ".join(self.seen.worded(statement.value) for statement in own)
            if own[0].truth is not None and own[0] in self.best:
                sentences.append(self.best[own[0]])
            elif self._has_one_subject or not own[0].is_name:
                sentences.append(own[0].wordings(subject, value)[0])
        return " ".join(sentences)

    def _resolved(self, sentence: str) -> str:
        """With the subject for a pronoun that opens it."""
        subject = self.seen.statements[0].subject
        if not (subject and self._has_one_subject):
            return sentence
        return _PRONOUN.sub(lambda found: subject + "'s" * bool(found[2]), sentence)

    def _confidence(self) -> float:
        """Half is the model's: its odds for the facts, less for a sentence without support. The rest is the check's."""
        seen, odds = self.seen, list(self.odds.values()) or [1.0]
        named = [seen.names(own) and (not own.is_triple or seen.has(own.subject)) for own in self.odds] or [True]
        is_true = FactReport(findings=tuple(self.findings)).ok
        return fmean(odds) * (2 + min(self.supports, default=1.0)) / 6 + (fmean(named) + is_true) / 4


def _shape(value: str) -> tuple[bool, bool]:
    return any(map(is_number, split_words(value))), value[:1].isupper()


def _logit(p: float) -> float:
    p = min(max(p, 1e-4), 1 - 1e-4)
    return math.log(p / (1 - p))
