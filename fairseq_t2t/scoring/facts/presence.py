"""What a text's words show of its record, with nothing learned: which values it has, where, and what else it says."""

from collections import defaultdict
from collections.abc import Container, Iterable
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import accumulate

import regex

from fairseq_t2t.records.dates import whole_date
from fairseq_t2t.scoring.facts.languages import language
from fairseq_t2t.scoring.facts.owners import Named
from fairseq_t2t.scoring.facts.report import Finding, Kind
from fairseq_t2t.scoring.facts.sources import Wording
from fairseq_t2t.scoring.facts.statements import Statement
from fairseq_t2t.scoring.facts.things import Finder, WordIndex
from fairseq_t2t.scoring.facts.words import MARKS, Span, find_phrase, is_currency, is_number, is_symbol, split_words

CODE = regex.compile(r"(?=.*\d)(?=.*\p{L})\S+|0\d+|\d+(\.\d+){2,}")  # Its zeros count: AB-007, v3.10.
_ENGLISH = language("en")
_DECIMAL = regex.compile(r"([0-9]{1,15})\.([0-9]{1,9})( .*|)")
_MONTHS = split_words("January February March April May June July August September October November December")
_IS = (("is",), ("are",), ("was",))
_REACH = 6  # words, from a negator to what it denies
_EMPTY = (
    _ENGLISH.light_words.union(MARKS, split_words("here who whose where when them these both do does being having"))
    .union(split_words("entry item person st nd rd th"))
    .difference(split_words("near under over before after"))
)
"""Words that claim nothing."""


class Presence:
    def __init__(self, statements: tuple[Statement, ...], text: str, habits: Container[str] = ()) -> None:
        """`habits` are words that this table's writers use without a source."""
        self.statements, self.text, self.habits, self.source = statements, text, habits, _source(statements)
        things = (thing for own in statements for thing in (*own.parts, own.subject) if thing)
        self.found = Finder(text, _ENGLISH, {}).find({thing: spellings(thing) for thing in things})
        self.words = self.found.words
        self.places: dict[object, list[Named]] = defaultdict(list)
        for named in sorted(set(self.found.named)):
            self.places[named.thing].append(named)

    # Values

    def has(self, thing: str) -> bool:
        """Perhaps shortened or inflected."""
        return bool(self.places.get(thing)) or (not any(map(str.isalnum, thing)) and thing in self.text)

    def spells(self, thing: str) -> bool:
        """Whether the text has all its words, or all the parts of its date."""
        words = set(split_words(thing)) - MARKS - _ENGLISH.articles
        return self.has(thing) and (words <= self._said or bool(whole_date(thing)) or is_figure(thing))

    def names(self, statement: Statement) -> bool:
        """Whether the text has its value or, for a yes or no, a word of its field's name."""
        if statement.truth is None and all(map(self.has, statement.parts)):
            return True
        return (statement.truth is not None or statement.may_be_truth) and bool(self.label_places(statement))

    def states(self, statement: Statement) -> bool:
        """Whether it names the value, and a triple's subject too."""
        return self.names(statement) and (not statement.is_triple or self.has(statement.subject))

    def spells_out(self, statement: Statement) -> bool:
        return bool(statement.parts) and all(map(self.spells, statement.parts))

    def lacks_figure(self, statement: Statement) -> bool:
        """Whether the value has a number that no other words can give. A 0, 1 or 2 may be `none` or `twice`."""
        parts = [part for part in statement.parts if is_figure(part) or whole_date(part) or CODE.fullmatch(part)]
        return any(not self.has(part) and part not in ("0", "1", "2") for part in parts)

    def mentions(self, statement: Statement) -> list[Named]:
        return [named for part in statement.parts for named in self.places.get(part, ())]

    def worded(self, thing: str) -> str:
        """A figure or a date as the text gives it, with its signs: `£1,200` for 1200. Any other value as it is."""
        if not (self.places.get(thing) and (whole_date(thing) or is_figure(thing))):
            return thing
        start, end, _ = self.places[thing][0]
        start -= start > 0 and is_currency(self.words[start - 1])
        end += self.words[end : end + 1] == ("%",)
        return self.text[slice(*self._characters(start, end))]

    # The words round them

    def label_places(self, statement: Statement) -> list[int]:
        index = _label_index(statement.label)
        return [i for i, w in enumerate(self.words) if index.has_like(w) or (len(w) > 3 and w in statement.label)]

    def is_labelled(self, statement: Statement, by: Statement | None = None) -> bool:
        """Whether the value is spelt out, with a word of its field's name beside it, or of another's."""
        label = (by or statement).label
        return self.spells_out(statement) and any(
            any(map(_label_index(label).has_like, self.found.neighbours(named))) or self._before(named) == (label,)
            for named in self.mentions(statement)
        )

    def usurper(self, statement: Statement) -> Statement | None:
        """Another fact whose value stands right by this one's field's name: `a 2 kg drive`, `a price of 2 kg`."""
        label = set(split_words(statement.label)) - _ENGLISH.light_words
        places = {i for i, word in enumerate(self.words) if word in label and i not in self.found.taken}
        words = (*self.words, ".", ".")
        for other in self.statements:
            for start, end, _ in self.mentions(other) if other != statement and not self.is_labelled(other) else ():
                is_verb = words[end].endswith("ed") or words[end + 1] in _ENGLISH.prepositions  # `a chemist born in`
                is_topic = other.is_name or (words[end],) in _IS  # `the price of Oak Inn is`
                precedes = end in places and not is_verb and not self.opens(other)
                follows = start - 2 in places and (
                    words[start - 1] == "is" or (words[start - 1] == "of" and not is_topic)
                )
                if (precedes or follows) and self.spells_out(other):
                    return other
        return None

    def is_denied(self, statement: Statement) -> bool:
        """Whether a negator stands before its value or, for a yes or no, in a clause with its field's name."""
        if statement.truth is None:
            return any(self._negator(own.start) is not None for own in self.mentions(statement))
        denied = {self._clauses[at] for at, _, denies in _ENGLISH.negators.find(self.words) if denies}
        return all(self._clauses[i] in denied for i in self.label_places(statement))

    def has_as_verb(self, statement: Statement) -> bool:
        """Whether a triple's property is all that stands between its two things, as in `Ann follows Bo`."""
        both = [*self.mentions(statement), *self.places.get(statement.subject, ())]
        ends, starts, label = {own.end for own in both}, {own.start for own in both}, split_words(statement.label)
        return bool(label) and any(a in ends and b in starts for a, b in find_phrase(label, self.words))

    def is_bare(self, statement: Statement) -> bool:
        """Whether only `is` joins a triple's two names, as in `Ada is London`, or nothing joins several triples."""
        spare = (word for i, word in enumerate(self.words) if i not in self.found.taken)
        if len(self.statements) > 1 and not self.own_words and _ENGLISH.light_words.isdisjoint(spare):
            return True
        ends = {named.end for named in self.places.get(statement.subject, ())}
        is_joined = [own.start - 1 in ends and self._before(own) in _IS for own in self.mentions(statement)]
        is_thing = not statement.value[:1].islower() and self.spells(statement.value)
        return is_thing and is_joined == [True] and not self.label_places(statement)

    def opens(self, statement: Statement) -> bool:
        """Whether the text begins with its value, which is then likely to be what the row is about."""
        return not is_figure(statement.value) and any(named.start < 2 for named in self.mentions(statement))

    def carriers(self, figures: Iterable[Statement]) -> set[int]:
        """The places of words that may only give a value: those in a figure's clause, and `made` in `made by`."""
        own = {self._clauses[named.start] for statement in figures for named in self.mentions(statement)}
        starts = {named.start for named in self.found.named}
        starts |= {i - 1 for i in starts if self.words[i - 1] in _ENGLISH.articles}
        links = {i - 2 for i in starts if self.words[i - 1] in _ENGLISH.prepositions}
        return links.union(i for i, clause in enumerate(self._clauses) if clause in own)

    # All else

    @cached_property
    def own_words(self) -> list[int]:
        """The places of the words that say something, and are like none of the record's."""
        index, taken = WordIndex(self.source), self.found.taken
        return [
            i for i, w in enumerate(self.words) if w.isalpha() and not (i in taken or w in _EMPTY or index.has_like(w))
        ]

    @cached_property
    def unsourced(self) -> list[Span]:
        """Numbers, symbols and names."""
        explained = self.found.taken.union(*(range(start, end) for start, end, _ in self.found.hinted))
        found = Wording(frozenset(), True).find_unsourced(self.text, self.words, self.source, explained)
        return [(a, b) for a, b in found if not all(w in self.habits or w in _EMPTY for w in self.words[a:b])]

    @property
    def strange_names(self) -> list[Span]:
        return [(start, end) for start, end in self.unsourced if self.words[start].isalpha()]

    # Findings

    def note(self, kind: Kind, field: str, start: int, end: int, message: str) -> Finding:
        words = self.text[slice(*(span := self._characters(start, end)))]
        shown = words if len(words) <= 80 else words[:77] + "..."
        return Finding(kind, f'the text says "{shown}"{message}', field, span, words)

    def differing(self, kind: Kind, statement: Statement, start: int, end: int) -> Finding:
        return self.note(kind, statement.field, start, end, f"; the row says {statement.value[:60]}")

    def contradicting(self, kind: Kind, statement: Statement) -> Finding:
        """For a value that the text names, with its negator. For a yes or no, it quotes the clause."""
        if mentions := self.mentions(statement):
            start, end, _ = next((own for own in mentions if self._negator(own.start) is not None), mentions[0])
            negator = self._negator(start)
            return self.differing(kind, statement, start if negator is None else negator, end)
        own = self._clauses[self.label_places(statement)[-1]]
        places = [i for i, clause in enumerate(self._clauses) if clause == own and self.words[i] not in MARKS]
        return self.differing(kind, statement, places[0], places[-1] + 1)

    def in_place_of(self, statement: Statement, other: Statement) -> Finding:
        start, end, _ = self.mentions(statement)[0]
        return self.note("misplaced", statement.field, start, end, f" in the place of {other.field}")

    def missing(self, statement: Statement) -> Finding:
        value = statement.subject if self.names(statement) else statement.value
        told = f"leaves out {value[:60]}" if statement.truth is None else f"says nothing of this; the row says {value}"
        return Finding("missing", f"the text {told}", statement.field)

    @cached_property
    def _said(self) -> set[str]:
        return {*self.words, *(_ENGLISH.numbers.get(word, word) for word in self.words)}

    @cached_property
    def _clauses(self) -> list[int]:
        """Each word's."""
        breaks = {i for i, word in enumerate(self.words) if word in MARKS and i not in self.found.taken}
        breaks.update(start for start, _, _ in _ENGLISH.conjunctions.find(self.words))
        return list(accumulate(int(i in breaks) for i in range(len(self.words))))

    def _negator(self, place: int) -> int | None:
        """Where one stands shortly before this word, with no mark between."""
        starts = [at for at, _, denies in _ENGLISH.negators.find(self.words) if denies and 0 < place - at <= _REACH]
        free = [at for at in starts if at not in self.found.taken and MARKS.isdisjoint(self.words[at:place])]
        return max(free, default=None)

    def _before(self, named: Named) -> tuple[str, ...]:
        return self.words[max(0, named.start - 1) : named.start]

    def _characters(self, start: int, end: int) -> Span:
        return self.found.spans[start][0], self.found.spans[end - 1][1]


@lru_cache(maxsize=1 << 12)
def spellings(value: str) -> list[str]:
    """Whole spellings are looked for first, so that no other figure takes a date's day."""
    if day := whole_date(value):
        month = _MONTHS[day.month - 1]
        return [value, f"{day.day} {month} {day.year}", f"{month} {day.day}, {day.year}"]
    if number := _DECIMAL.fullmatch(value):  # As a tokeniser splits it, and as a program prints it.
        whole, fraction, unit = number.groups()
        digits, power = f"{Decimal(f'{whole}.{fraction}').normalize():e}".split("e")
        powers = [f"{digits}e{sign}{int(power):0{width}}" for sign, width in (("", 1), ("+", 2))] * (int(power) > 5)
        return [value, *(own + unit for own in (f"{whole}. {fraction}", *powers))]
    return [value]


@lru_cache(maxsize=1 << 12)
def is_figure(value: str) -> bool:
    """Whether it is one number, perhaps with signs."""
    words = [word for word in split_words(value) if not is_symbol(word)]
    return len(words) == 1 and is_number(words[0])


@lru_cache(maxsize=1 << 10)
def _label_index(label: str) -> WordIndex:
    return WordIndex(set(split_words(label)) - _ENGLISH.light_words - MARKS)


@lru_cache(maxsize=256)
def _source(statements: tuple[Statement, ...]) -> frozenset[str]:
    names = (f"{own.label} {own.field} {own.label.replace(' ', '')}" for own in statements)
    return MARKS.union(*map(split_words, names), *(split_words(f"{own.subject} {own.value}") for own in statements))
