"""What a text's words show of its record, with nothing learned: which values it has, and what else."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import accumulate

import regex

from fairseq_t2t.records.dates import whole_date
from fairseq_t2t.scoring.facts.languages import language
from fairseq_t2t.scoring.facts.owners import Named
from fairseq_t2t.scoring.facts.report import FactReport, Finding, Kind
from fairseq_t2t.scoring.facts.sources import Wording
from fairseq_t2t.scoring.facts.statements import Statement, is_key
from fairseq_t2t.scoring.facts.things import Finder, WordIndex
from fairseq_t2t.scoring.facts.words import MARKS, find_phrase, is_currency, is_number, is_symbol, split_words

ENGLISH = language("en")
_CODE = regex.compile(r"(?=.*\d)(?=.*\p{L})\S+|0\d+|\d+(\.\d+){2,}")  # Its zeros count: AB-007, v3.10.
_DIGITS = regex.compile(r"\d+")
_DECIMAL = regex.compile(r"([0-9]{1,15})\.([0-9]{1,9})( .*|)")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_REACH = 6  # words, from a negator to what it denies
_IS = (("is",), ("are",), ("was",))
_EMPTY = frozenset(["here", "who", "whose", "where", "when", "them", "these", "both", "does", "do", "being", "having"])
_SCALES = (("out", "of"), ("per",))


class Presence:
    def __init__(self, statements: tuple[Statement, ...], text: str, habits: Container[str] = ()) -> None:
        """`habits` are words that this table's writers use without a source."""
        self.statements, self.text, self.habits = statements, text, habits
        things = dict.fromkeys(thing for own in statements for thing in (*own.parts, own.subject) if thing)
        self.found = Finder(text, ENGLISH, {}).find({thing: _spellings(thing) for thing in things})
        self.words = self.found.words
        self.places: dict[object, list[Named]] = defaultdict(list)
        for named in sorted(set(self.found.named)):
            self.places[named.thing].append(named)
        self.source = _source(statements)

    def has(self, thing: str) -> bool:
        return bool(self.places.get(thing)) or (not any(map(str.isalnum, thing)) and thing in self.text)

    def names(self, statement: Statement) -> bool:
        """Whether the text has its value, perhaps shortened or inflected. For a yes or no, a word of its field."""
        if statement.truth is None:
            return all(map(self.has, statement.parts))
        return bool(self.label_places(statement))

    def spells(self, thing: str) -> bool:
        """Whether the text has all its words, or all the parts of its date."""
        words = set(split_words(thing)) - MARKS - ENGLISH.articles
        return self.has(thing) and (words <= self._said or bool(whole_date(thing)) or is_figure(thing))

    def is_labelled(self, statement: Statement, by: Statement | None = None) -> bool:
        """Whether the value is spelt out, with a word of its field's name beside it, or of another's."""
        if statement.truth is not None or not all(map(self.spells, statement.parts)):
            return False
        label = (by or statement).label
        index = WordIndex(set(split_words(label)) - ENGLISH.light_words - MARKS)
        return any(
            any(map(index.has_like, self.found.neighbours(named))) or self._before(named) == (label,)
            for named in self._mentions(statement)
        )

    def is_measure(self, statement: Statement) -> bool:
        """Whether its value is a figure, a date or a code."""
        return statement.truth is None and not statement.is_name and any(map(str.isdecimal, statement.value))

    def around(self, statements: Iterable[Statement]) -> set[int]:
        """The places of the words in the clauses that have their values."""
        breaks = {i for i, word in enumerate(self.words) if word in MARKS and i not in self.found.taken}
        breaks.update(start for start, _, _ in ENGLISH.conjunctions.find(self.words))
        clauses = list(accumulate(i in breaks for i in range(len(self.words))))
        own = {clauses[named.start] for statement in statements for named in self._mentions(statement)}
        return {i for i, clause in enumerate(clauses) if clause in own}

    def is_denied(self, statement: Statement) -> bool:
        return any(self._negator(own.start) is not None for own in self._mentions(statement))

    def _negator(self, place: int) -> int | None:
        """Where one stands shortly before this word, in its clause."""
        starts = [at for at, _, denies in ENGLISH.negators.find(self.words) if denies and 0 < place - at <= _REACH]
        free = [at for at in starts if at not in self.found.taken and MARKS.isdisjoint(self.words[at:place])]
        return max(free, default=None)

    def is_bare(self, statement: Statement) -> bool:
        """Whether only `is` joins a triple's two names, as in `Ada is London`, or nothing joins several triples."""
        if len(self.statements) > 1 and not self.own_words and ENGLISH.light_words.isdisjoint(self._spare):
            return True
        ends = {named.end for named in self.places.get(statement.subject, ())}
        is_joined = [m.start - 1 in ends and self._before(m) in _IS for m in self._mentions(statement)]
        is_thing = not statement.value[:1].islower() and self.spells(statement.value)
        return is_thing and is_joined == [True] and not self.label_places(statement)

    def lacks_figure(self, statement: Statement) -> bool:
        """Whether the value has a number that no other words can give. A 0, 1 or 2 may be `none` or `twice`."""
        parts = [part for part in statement.parts if is_figure(part) or whole_date(part) or _CODE.fullmatch(part)]
        return any(not self.has(part) and part not in ("0", "1", "2") for part in parts)

    def _mentions(self, statement: Statement) -> list[Named]:
        return [named for part in statement.parts for named in self.places.get(part, ())]

    def _before(self, named: Named) -> tuple[str, ...]:
        return self.words[max(0, named.start - 1) : named.start]

    def label_places(self, statement: Statement) -> list[int]:
        index = WordIndex(set(split_words(statement.label)) - ENGLISH.light_words - MARKS)
        return [i for i, w in enumerate(self.words) if index.has_like(w) or (len(w) > 3 and w in statement.label)]

    @cached_property
    def _spare(self) -> set[str]:
        return {word for i, word in enumerate(self.words) if i not in self.found.taken}

    @cached_property
    def _said(self) -> set[str]:
        return {*self.words, *(ENGLISH.numbers.get(word, word) for word in self.words)}

    @cached_property
    def own_words(self) -> list[int]:
        """The places of the words that say something, and are like none of the record's."""
        index, known = WordIndex(self.source), ENGLISH.light_words | _EMPTY | MARKS
        return [
            i
            for i, word in enumerate(self.words)
            if not (i in self.found.taken or word in known or not word.isalpha() or index.has_like(word))
        ]

    def worded(self, thing: str) -> str:
        """A figure as the text gives it, with the signs beside it: `£1,200` for 1200. Any other value as it is."""
        if not (self.spells(thing) and self.places.get(thing) and (whole_date(thing) or is_figure(thing))):
            return thing
        start, end, _ = self.places[thing][0]
        start -= start > 0 and is_currency(self.words[start - 1])
        end += end < len(self.words) and self.words[end] == "%"
        return self.quote(start, end)

    def quote(self, start: int, end: int) -> str:
        return self.text[self.found.spans[start][0] : self.found.spans[end - 1][1]]

    def note(self, kind: Kind, field: str, start: int, end: int, message: str) -> Finding:
        span, words = (self.found.spans[start][0], self.found.spans[end - 1][1]), self.quote(start, end)
        shown = words if len(words) <= 80 else words[:77] + "..."
        return Finding(kind, f'the text says "{shown}"{message}', field, span, words)

    def missing(self, statement: Statement) -> Finding:
        lacks_subject = statement.is_triple and self.names(statement) and not self.has(statement.subject)
        value = statement.subject if lacks_subject else statement.value
        told = f"leaves out {value[:60]}" if statement.truth is None else f"does not say that it is {value}"
        return Finding("missing", f"the text {told}", statement.field)

    def contradicting(self, kind: Kind, statement: Statement) -> Finding:
        """For a value that the text names. A negator before it is quoted too."""
        places = [(m.start, m.end) for m in self._mentions(statement)]
        start, end = (places or [(i, i + 1) for i in self.label_places(statement)])[0]
        negator = self._negator(start)
        return self.note(kind, statement.field, start if negator is None else negator, end, _row_says(statement))

    def in_place_of(self, statement: Statement, other: Statement) -> Finding:
        start, end, _ = self._mentions(statement)[0]
        return self.note("misplaced", statement.field, start, end, f" in the place of {other.field}")

    def report(self) -> FactReport:
        """By the words alone, so a value in other words is missing."""
        wanted = [own for own in self.statements if own.is_triple or not is_key(own.field)]
        absent = [own for own in wanted if not self.names(own) or (own.is_triple and not self.has(own.subject))]
        names = [self.note("unsourced", "", *span, ", which is not in the row") for span in self.strange_names()]
        loose = [own for own in wanted if own not in absent and not all(map(self.spells, own.parts))]
        findings = [*map(self.missing, absent), *self.faults(), *names]
        findings += [self.contradicting("doubtful", own) for own in loose if self._mentions(own)]
        return FactReport(tuple(dict.fromkeys(own.field for own in wanted if own not in absent)), tuple(findings))

    def faults(self) -> list[Finding]:
        """Those that need no understanding."""
        return [*self._changed(), *self._figures(), *self._uncounted(), *self._repeats()]

    def strange_names(self) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self._unsourced if self.words[start].isalpha()]

    @cached_property
    def _unsourced(self) -> list[tuple[int, int]]:
        explained = self.found.taken.union(*(range(start, end) for start, end, _ in self.found.hinted))
        found = Wording(frozenset(), True).find_unsourced(self.text, self.words, self.source, explained)
        return [
            (a, b) for a, b in found if not all(w in self.habits or w in ENGLISH.light_words for w in self.words[a:b])
        ]

    def _changed(self) -> Iterator[Finding]:
        """Values with another sign, currency or count of zeros."""
        for statement in self.statements:
            for part in statement.parts:
                own = set(filter(is_symbol, split_words(f"{part} {statement.label}")))
                for start, end, _ in self.places.get(part, [])[:1]:
                    left, right = max(0, start - 1), min(len(self.words), end + 1)
                    beside = [i for i in range(left, right) if is_symbol(self.words[i])]
                    other = [i for i in beside if self.words[i] not in self.source]
                    is_code = _CODE.fullmatch(part) and not whole_date(part) and not is_figure(part)
                    if other and own.difference(self.words[left:right]):
                        yield self._wrong(statement, min(start, *other), max(end, other[-1] + 1))
                    elif is_code and not set(_DIGITS.findall(part)) <= set(_DIGITS.findall(self.text)):
                        yield self._wrong(statement, start, end)

    def _wrong(self, statement: Statement, start: int, end: int) -> Finding:
        return self.note("wrong", statement.field, start, end, _row_says(statement))

    def _figures(self) -> Iterator[Finding]:
        """A currency or a scale may be right though the row lacks it, as in `£35` and `4 out of 5`, unless it varies."""
        currencies = {word for word in self.words if is_currency(word)}
        is_odd = len(currencies) > 1 or any(own in self.habits for own in "£$€¥₹" if own not in currencies)
        for start, end in self._unsourced:
            if not (word := self.words[start]).isalpha():
                is_scale = any(self.words[max(0, start - len(lead)) : start] == lead for lead in _SCALES)
                is_sure = (is_number(word) and not is_scale) or word in "+-"
                kind: Kind = "unsourced" if is_sure else "unfamiliar" if is_odd and word in currencies else "doubtful"
                yield self.note(kind, "", start, end, ", which is not in the row")

    def _uncounted(self) -> Iterator[Finding]:
        """A word or a code with a figure's sign: `£white`."""
        spans = self.found.spans
        for statement in self.statements:
            for start, end, _ in self._mentions(statement):
                priced = start and is_currency(self.words[start - 1]) and spans[start - 1][1] == spans[start][0]
                measured = self.words[end : end + 1] in (("%",), ("°",))
                if (priced and self.words[start].isalpha()) or (measured and self.words[end - 1].isalpha()):
                    place = start - bool(priced), end + measured
                    yield self.note("misplaced", statement.field, *place, " in the place of a number")

    def _repeats(self) -> Iterator[Finding]:
        """A value twice running; or after the same words, or a figure at all, more often than the record has it."""
        subjects = {statement.subject for statement in self.statements}
        fields = {part: own.field for own in self.statements for part in own.parts}
        held = split_words(" ; ".join(f"{own.label} {own.value}" for own in self.statements))
        for part, field in fields.items():
            places = [own for own in self.places.get(part, ()) if self._is_whole(own, part)]
            if len(places) > 1 and len(find_phrase(split_words(part), held)) < len(places):
                is_long, allowed = is_figure(part) and len(part) > 2, len(find_phrase(split_words(part), held)) or 1
                seen, ends = Counter[object](), {own.end for own in places}
                for start, end, _ in places:
                    seen[key := () if is_long else self.words[max(0, start - 2) : start]] += 1
                    is_stutter = start in ends and not any(own.is_triple for own in self.statements)
                    if is_stutter or (seen[key] == allowed + 1 and part not in subjects):
                        yield self.note("repeated", field, start, end, " again")

    def _is_whole(self, named: Named, part: str) -> bool:
        return self.words[named.start : named.end] in map(split_words, _spellings(part))


@lru_cache(maxsize=256)
def _source(statements: tuple[Statement, ...]) -> frozenset[str]:
    names = (f"{own.label} {own.field} {own.label.replace(' ', '')}" for own in statements)
    return MARKS.union(*map(split_words, names), *(split_words(f"{own.subject} {own.value}") for own in statements))


@lru_cache(maxsize=1 << 12)
def _spellings(value: str) -> list[str]:
    """Whole dates are looked for first, so that no other figure takes their day."""
    if day := whole_date(value):
        month = _MONTHS[day.month - 1]
        return [value, f"{day.day} {month} {day.year}", f"{month} {day.day}, {day.year}"]
    if number := _DECIMAL.fullmatch(value):  # As a tokeniser splits it, and as a program prints it.
        whole, fraction, unit = number.groups()
        digits, power = f"{Decimal(f'{whole}.{fraction}').normalize():e}".split("e")
        powers = [f"{digits}e{sign}{int(power):0{width}}" for sign, width in (("", 1), ("+", 2))] * (int(power) > 5)
        return [value, *(own + unit for own in (f"{whole}. {fraction}", *powers))]
    return [value]


def _row_says(statement: Statement) -> str:
    return f"; the row says {statement.value[:60]}"


def is_figure(value: str) -> bool:
    """Whether it is one number, perhaps with signs."""
    words = [word for word in split_words(value) if not is_symbol(word)]
    return len(words) == 1 and is_number(words[0])
