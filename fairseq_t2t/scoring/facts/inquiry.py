"""Judging one text by meaning: each fact must follow from the text, and all that the text says from the facts.

The words settle what they can, and the entailment model is asked the rest. An inquiry is a generator: it yields its
questions and is sent the answers, so that those of many texts can be answered in one batch.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import TypeVar

from fairseq_t2t.records.sentences import sentence_spans
from fairseq_t2t.scoring.facts.entailment import Odds, Pair
from fairseq_t2t.scoring.facts.presence import Presence
from fairseq_t2t.scoring.facts.report import FactReport, Finding, Kind
from fairseq_t2t.scoring.facts.signs import plain_faults
from fairseq_t2t.scoring.facts.statements import Statement
from fairseq_t2t.scoring.facts.words import Span

T = TypeVar("T")
Asking = Generator[list[Pair], Mapping[Pair, Odds], T]

# Probabilities of entailment.
_LIKELY = 0.5
_SURE = 0.9  # for a value of which the text has no word, and for a sentence with a name that the row lacks
_NAMED, _UNSTATED = 0.25, 0.03  # A triple whose things are named passes from the first, and is false below the second.
_SUPPORTED, _UNSUPPORTED = 0.3, 0.05  # Likewise for a sentence.

_EXCHANGED = 3.0  # log-odds that two values gain, in all, in each other's places
_MOST_TWINS = 12  # pairs of values that are tried so
_SHORT = 16  # facts. Of more, a premise has only those that the text should state, or seems to.
_LONG = 600  # characters, from which a text is compared with its record a sentence at a time
_PRONOUN = re.compile(r"^(it|he|she)\b(?!['’])|^(its)\b", re.IGNORECASE)


class Inquiry:
    def __init__(
        self, seen: Presence, is_required: Callable[[Statement], bool], trusted: Collection[str], is_familiar: bool
    ) -> None:
        """`trusted` are fields that the learned check found in their places. `is_familiar` if it passed the text."""
        self.seen, self.text = seen, seen.text
        self.is_required, self.trusted, self.is_familiar = is_required, trusted, is_familiar
        self.is_flat = len({(own.subject, own.is_triple) for own in seen.statements} | {(_subject(seen), False)}) == 1
        """Whether all the facts are columns of one row."""
        self.sentences = list(sentence_spans(self.text))
        self.findings = [] if is_familiar and self.is_flat else plain_faults(seen)
        self.odds: dict[Statement, float] = {}
        """That the text states each fact which it should, or seems to."""
        self.wordings: dict[Statement, str] = {}
        """The one that followed best, of each fact that the model was asked about."""
        self.support = 1.0
        """Of the sentence that follows least."""

    def run(self) -> Asking[FactReport]:
        yield from self._facts()
        if self.is_flat:
            yield from self._exchanges()
        yield from self._sentences()
        if not self.odds and not all(own.is_optional for own in self.seen.statements):
            self.findings.append(Finding("missing", "the text gives no value of the row"))
        faulty = {found.field for found in self.findings if found.kind != "doubtful"}
        stated = [own.field for own, p in self.odds.items() if p >= _LIKELY or self.seen.spells_out(own)]
        report = FactReport(
            tuple(dict.fromkeys(f for f in stated if f not in faulty)), (*dict.fromkeys(self.findings),)
        )
        odds, named = [*self.odds.values()] or [1.0], [*map(self.seen.states, self.odds)] or [True]
        return replace(report, confidence=fmean(odds) * (2 + self.support) / 6 + (fmean(named) + report.ok) / 4)

    # Does each fact follow from the text?

    def _facts(self) -> Asking[None]:
        """Each is tried in its first wording, and in its others if that does not follow."""
        asked = {own: self._pairs(own) for own in self.seen.statements if self._is_open(own)}
        answers = dict((yield [pairs[0] for pairs in asked.values()]))
        answers |= yield [pair for own in asked.values() if answers[own[0]].entailment < _LIKELY for pair in own[1:]]
        for statement, pairs in asked.items():
            best = max((pair for pair in pairs if pair in answers), key=answers.__getitem__)
            self.wordings[statement], self.odds[statement] = best[1], answers[best].entailment
            self.findings += filter(None, [self._fault(statement, answers[best])])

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
        elif self.is_flat and seen.is_labelled(statement) and not seen.is_denied(statement):
            self.odds[statement] = 1.0
        else:
            return True
        return False

    def _pairs(self, statement: Statement) -> list[Pair]:
        """For a column, the sentences that have its value are enough."""
        seen, premise, subject = self.seen, self.text, statement.subject
        if self.is_flat:
            if seen.spells_out(statement) and (starts := [own.start for own in seen.mentions(statement)]):
                premise = " ".join(self.text[slice(*span)] for span in self.sentences if self._within(starts, span))
            subject = subject if subject.casefold() in premise.casefold() else ""
        value = seen.worded(statement.value)
        if statement.is_triple and statement.is_verb and seen.has_as_verb(statement):
            return [(premise, f"{subject} {statement.label} {value}.")]
        is_one_of = sum((own.subject, own.field) == (statement.subject, statement.field) for own in seen.statements) > 1
        return [(premise, wording) for wording in statement.wordings(subject, value, is_one_of)]

    def _fault(self, statement: Statement, odds: Odds) -> Finding | None:
        seen, follows, is_flag = self.seen, odds.entailment, statement.truth is not None
        if odds.contradiction > _LIKELY and seen.states(statement) and (is_flag or seen.is_denied(statement)):
            return seen.contradicting("negated", statement)
        if not (is_flag or seen.states(statement)):
            return seen.missing(statement) if follows < _SURE or seen.lacks_figure(statement) else None
        if statement.is_triple and not is_flag:
            if follows < (_UNSTATED if seen.label_places(statement) else _NAMED):
                return self._unsaid(statement, "missing" if follows < _UNSTATED else "unfamiliar")
            is_bare = seen.is_bare(statement)
            return Finding("unfamiliar", "no word of the text states this", statement.field) if is_bare else None
        # A column's name may make no sentence, as in `The adult is 393`. Only a comparison can fault such a value.
        least = _LIKELY if not seen.spells_out(statement) else 0 if self.is_flat else _NAMED
        return self._unsaid(statement, "missing") if follows < least and self.is_required(statement) else None

    def _unsaid(self, statement: Statement, kind: Kind) -> Finding:
        message = f'the text {"does" if kind == "missing" else "may"} not say "{self.wordings[statement][:-1][:160]}"'
        return Finding(kind, message, statement.field)

    # Do two values follow better in each other's places?

    def _exchanges(self) -> Asking[None]:
        seen, odds, twins = self.seen, self.odds, []
        own = [s for s in odds if (s in self.wordings or s.is_name) and seen.spells_out(s) and seen.mentions(s)]
        for a, b in combinations(own, 2):
            low, differ = [odds[s] < _LIKELY for s in (a, b)], _shape(a.value) != _shape(b.value)
            if a.value != b.value and all(low) and seen.is_labelled(a, b) and seen.is_labelled(b, a):
                self.findings += [seen.in_place_of(a, b), seen.in_place_of(b, a)]
            elif a.value != b.value and (all(low) or (any(low) and not differ)):
                twins.append(((differ, odds[a] + odds[b]), a, b))
        tried = [(a, b) for _, a, b in sorted(twins, key=lambda twin: twin[0])[:_MOST_TWINS]]
        trials = {two: {a: self._exchanged(a, b) for a, b in (two, two[::-1]) if not a.is_name} for two in tried}
        answers = yield [pair for pairs in trials.values() for pair in pairs.values()]
        for (a, b), pairs in trials.items():
            new = {s: answers[pair].entailment for s, pair in pairs.items()}
            gains = [_logit(p) - _logit(odds[s]) for s, p in new.items()]
            is_mutual = min(gains) > 0 and sum(gains) > _EXCHANGED and max(new.values()) > _LIKELY
            are_lost = max(odds[a], odds[b]) < _LIKELY and not (seen.opens(a) or seen.opens(b))
            if is_mutual or (are_lost and max(gains) > 2 * _EXCHANGED):
                self.findings += [seen.in_place_of(a, b), seen.in_place_of(b, a)]
        # The model reads through a senseless exchange, such as `a 2 kg drive that weighs 500 gb`. The words show it.
        faulted = {found.field for found in self.findings}
        for statement in (s for s in own if not s.is_name and s.field not in faulted and not seen.is_labelled(s)):
            if other := seen.usurper(statement):
                self.findings.append(replace(seen.in_place_of(other, statement), kind="unfamiliar"))
            elif odds[statement] < _UNSUPPORTED and set(seen.label_places(statement)) - seen.found.taken:
                self.findings.append(self._unsaid(statement, "unfamiliar"))

    def _exchanged(self, statement: Statement, other: Statement) -> Pair:
        """That its field has the other's value. If that is the name, the two change places."""
        subject = statement.value if other.is_name else statement.subject
        return self._pairs(replace(statement, value=other.value, subject=subject))[0]

    # Does each sentence follow from the facts?

    def _sentences(self) -> Asking[None]:
        """Those with words of their own, or with a column's value or name that nothing has accounted for."""
        seen, premise = self.seen, self._premise()
        asked: dict[Pair, tuple[Span, list[int]]] = {}
        for span in self.sentences if self.is_flat or len(self.text) > _LONG else [(0, len(self.text))]:
            if own := self._within(seen.own_words, span) or (self._strays(span) if self.is_flat else []):
                asked[premise, self._resolved(self.text[slice(*span)])] = span, own
        answers = yield list(asked)
        for pair, (span, own) in asked.items():
            support, names = answers[pair].entailment, self._within([at for at, _ in seen.strange_names], span)
            self.support = min(self.support, support)
            if support < _SUPPORTED or (names and support < _SURE):
                self.findings.append(self._unsupported(own if support < _SUPPORTED else names, support, span))

    def _strays(self, span: Span) -> list[int]:
        seen, found, faulted = self.seen, set(), {own.field for own in self.findings}
        for statement in (s for s in self.odds if seen.spells_out(s) and not s.is_name and s.field not in faulted):
            here = self._within([i for own in seen.mentions(statement) for i in range(own.start, own.end)], span)
            if not here:
                found.update(set(self._within(seen.label_places(statement), span)) - seen.found.taken)
            elif self.odds[statement] < _LIKELY and not seen.opens(statement):
                found.update(here)
        return sorted(found)

    def _unsupported(self, own: list[int], support: float, span: Span) -> Finding:
        """The model cannot tell a claim from a way to give a value, as in `Apply by 3 May`. The words' places can."""
        seen = self.seen
        figures = [s for s, p in self.odds.items() if p >= _LIKELY and _shape(s.value)[0] and not s.is_name]
        carriers = seen.carriers(figures)
        new, apart = [i for i in own if seen.words[i] not in seen.habits], [i for i in own if i not in carriers]
        claims = [i for i in new if i in apart and i in seen.own_words]
        # Where the learned check passed a text, only a sentence of its own, about no value, is still in doubt.
        about = [i for s in self.odds for i in (*(m.start for m in seen.mentions(s)), *seen.label_places(s))]
        asks = self.text[span[1] - 1] == "?"
        is_known = self.is_familiar and (asks or bool(self._within(about, span)))
        kind: Kind = "unsourced" if claims and support < _UNSUPPORTED and not asks else "unfamiliar"
        if self.is_flat and not set(new) & set(seen.own_words) and (is_known or not (apart or new)):
            kind = "doubtful"
        shown = claims or new or apart or own
        message = f", which {'does' if kind == 'unsourced' else 'may'} not follow from the row"
        return seen.note(kind, "", shown[0], shown[-1] + 1, message)

    def _premise(self) -> str:
        seen, sentences = self.seen, []
        facts: dict[tuple[str, str], list[Statement]] = defaultdict(list)
        for own in seen.statements:
            if len(seen.statements) <= _SHORT or own in self.odds:
                facts[own.subject, own.field].append(own)
        for first, *others in facts.values():
            if (
                first in self.wordings
                and not others
                and (first.truth is not None or first.may_be_truth or first.is_verb)
            ):
                sentences.append(self.wordings[first])
            elif self.is_flat or not first.is_name:
                value = " and ".join(seen.worded(own.value) for own in (first, *others))
                sentences.append(
                    first.wordings("" if self.is_flat and first.truth is None else first.subject, value)[0]
                )
        return " ".join(sentences)

    def _resolved(self, sentence: str) -> str:
        """With the row's name for a pronoun that opens it."""
        subject = _subject(self.seen) if self.is_flat else ""
        return _PRONOUN.sub(lambda found: subject + "'s" * bool(found[2]), sentence) if subject else sentence

    def _within(self, places: Collection[int], span: Span) -> list[int]:
        return [i for i in places if span[0] <= self.seen.found.spans[i][0] < span[1]]


def _subject(seen: Presence) -> str:
    return seen.statements[0].subject if seen.statements else ""


def _shape(value: str) -> tuple[bool, bool]:
    """Whether it has a digit, and whether a capital opens it."""
    return any(map(str.isdecimal, value)), value[:1].isupper()


def _logit(p: float) -> float:
    p = min(max(p, 1e-4), 1 - 1e-4)
    return math.log(p / (1 - p))
