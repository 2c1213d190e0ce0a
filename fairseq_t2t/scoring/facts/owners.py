"""Whose a value is said to be: each clause speaks of the subjects that it names, or else of those named before it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fairseq_t2t.scoring.facts.languages import Language
from fairseq_t2t.scoring.facts.words import MARKS, STOPS, Phrase, Span

_ABBREVIATION = 2  # letters, at most, of a word whose full stop ends no sentence: St., F.C.


class Named(NamedTuple):
    """Words of a text that name a subject or a value."""

    start: int
    end: int
    thing: Hashable


class Link(NamedTuple):
    """A triple, or a value of an object in a list with the name of that object."""

    subject: Hashable
    field: str
    value: Hashable


class Stray(NamedTuple):
    """A link that the text does not make."""

    link: Link
    span: Span | None
    """Where the text gives its value to another, if it does."""
    owner: Hashable = None


class Owners:
    """Where a clause can be read in several ways it allows every owner, since a false alarm costs more than a miss."""

    def __init__(self, words: Phrase, named: Iterable[Named], links: Sequence[Link], language: Language) -> None:
        self._words, self._links, self._language = words, links, language
        self._values: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._holders: dict[Hashable, set[Hashable]] = defaultdict(set)
        for subject, _, value in links:
            self._values[subject].add(value)
            self._holders[value].add(subject)
        self._subjects = frozenset(self._values)
        self._below: dict[Hashable, set[Hashable]] = {}
        self._named = sorted(named, key=lambda own: own[:2])
        self._covered = {i for start, end, _ in self._named for i in range(start, end)}
        self._places: dict[Hashable, list[Named]] = defaultdict(list)
        self._owners: dict[Named, frozenset[Hashable]] = {}
        self._sentence: dict[Named, int] = {}
        for own in self._named:
            self._places[own.thing].append(own)
        self._read()

    def strays(self, strict: bool) -> Iterator[Stray]:
        """With `strict`, every mention of a value must be at a subject that has it, and not only one of them."""
        rightly = {own[:2] for own in self._named if self._is_at_home(own)}
        for link in self._links:
            subject, _, value = link
            places = self._places.get(value, [])
            if not places or subject == value:
                continue
            astray = [own for own in places if own[:2] not in rightly and value not in self._subjects]
            is_made = any(subject in self._owners[own] or not self._owners[own] for own in places)
            if astray and (strict or len(astray) == len(places)):
                owners = self._owners[astray[0]]
                yield Stray(link, astray[0][:2], next(own.thing for own in self._named if own.thing in owners))
            elif not is_made and (strict or not self._are_near(subject, value)):
                yield Stray(link, None)
        yield from self._crossed()

    def _is_at_home(self, own: Named) -> bool:
        return not self._owners[own] or not self._owners[own].isdisjoint(self._holders[own.thing])

    def _are_near(self, subject: Hashable, value: Hashable) -> bool:
        """Whether the subject is named while the value is still spoken of: `Bread is in X. It is in Y too.`"""
        sentences = {self._sentence[own] for own in self._places[value]}
        places = self._places.get(subject, [])
        return not places or any(value in self._owners[own] or self._sentence[own] in sentences for own in places)

    def _crossed(self) -> Iterator[Stray]:
        """In `Ann and Bo scored 2 and 3`, the values must come in the order of their subjects."""
        lists: dict[Hashable, list[tuple[int, int, Link]]] = defaultdict(list)
        for link in self._links:
            if len(places := self._places.get(link.value, [])) == 1 and len(self._holders[link.value]) == 1:
                (own,) = places
                beside = [
                    s.start for s in self._places.get(link.subject, []) if self._sentence[s] == self._sentence[own]
                ]
                if beside and link.subject in self._owners[own]:
                    lists[link.field, self._sentence[own], self._owners[own]].append((own.start, beside[0], link))
        for listed in lists.values():
            for (_, first, one), (_, second, other) in pairwise(sorted(listed, key=lambda entry: entry[0])):
                if first > second and not self._are_related(one.subject, other.subject):
                    yield Stray(one, self._places[one.value][0][:2], other.subject)

    def _read(self) -> None:
        topics: frozenset[Hashable] = frozenset()
        met: set[Hashable] = set()
        for number, (clauses, refers_back) in enumerate(self._sentences()):
            subjects = [self._subjects.intersection(own.thing for own in clause) for clause in clauses]
            if not any(subjects):  # It may go back to any part of the matter in hand.
                topics |= self._related(met, topics)
            met.update(*subjects)
            for i, clause in enumerate(clauses):
                here = subjects[i]
                if not any(subjects[: i + 1]):  # As in `Born in Oslo, Anna ...`.
                    here = next(filter(None, subjects), here)
                    topics |= here
                elif here:
                    is_new = not refers_back and not any(subjects[:i]) and self._opens(clauses[0][0])
                    topics = here if is_new else here | self._related(topics, here)
                for own in clause:
                    self._owners[own], self._sentence[own] = topics - {own.thing}, number

    def _opens(self, own: Named) -> bool:
        """Whether a subject is the first thing in its sentence."""
        before = self._words[max(0, own.start - 1) : own.start]
        return own.thing in self._subjects and STOPS.issuperset(before)

    def _sentences(self) -> Iterator[tuple[list[list[Named]], bool]]:
        """Each sentence's clauses that name something, and whether it has a pronoun."""
        words = self._words
        joints = {start for start, _, _ in self._language.conjunctions.find(words)}
        starting: dict[int, list[Named]] = defaultdict(list)
        for own in self._named:
            starting[own.start].append(own)
        clauses: list[list[Named]] = [[]]
        says: list[bool] = [False]  # For each clause, whether it has words of its own.
        refers_back = False
        for i, word in enumerate((*words, ".")):
            if i in starting and self._starts_anew(clauses[-1], starting[i]):
                clauses, says = [*clauses, []], [*says, True]
            clauses[-1] += starting.get(i, ())
            if i in self._covered:
                continue
            if i == len(words) or (word in STOPS and (i + 1 in starting or not self._is_abbreviation(i))):
                if joined := self._joined(clauses, says):
                    yield joined, refers_back
                clauses, says, refers_back = [[]], [False], False
            elif (word in MARKS and word not in STOPS) or i in joints:
                clauses.append([])
                says.append(False)
            else:
                says[-1] |= word not in self._language.function_words
                refers_back |= word in self._language.pronouns

    def _is_abbreviation(self, stop: int) -> bool:
        before, after = self._words[stop - 1], self._words[stop + 1 : stop + 2]
        is_short = before.isascii() and before.isalpha() and len(before) <= _ABBREVIATION and self._words[stop] == "."
        return is_short and self._language.articles.isdisjoint(after) and self._language.pronouns.isdisjoint(after)

    def _starts_anew(self, clause: list[Named], new: Collection[Named]) -> bool:
        """Whether a clause begins with no mark before it, as in `Ann 2 Bo 3`."""
        if len(clause) < 2 or clause[0].thing not in self._subjects or clause[-1].thing in self._subjects:
            return False
        return all(own.thing in self._subjects and not self._are_related(clause[0].thing, own.thing) for own in new)

    def _joined(self, clauses: list[list[Named]], says: list[bool]) -> list[list[Named]]:
        """A subject that stands alone, as in `Ann and Bo scored`, joins the next clause, or at the end the last one."""
        joined: list[list[Named]] = []
        waiting: list[Named] = []
        for clause, has_words in zip(clauses, says, strict=True):
            if has_words or not self._subjects.issuperset(own.thing for own in clause):
                joined += [waiting + clause] * bool(waiting or clause)
                waiting = []
            elif joined and any(self._is_above(own.thing, new.thing) for own in joined[-1] for new in clause):
                joined[-1] += clause
            else:
                waiting += clause
        if waiting:
            joined[-1:] = [[*(joined[-1] if joined else ()), *waiting]]
        return joined

    def _related(self, subjects: Iterable[Hashable], others: Collection[Hashable]) -> set[Hashable]:
        return {subject for subject in subjects if any(self._are_related(subject, other) for other in others)}

    def _are_related(self, first: Hashable, second: Hashable) -> bool:
        return first == second or self._is_above(first, second) or self._is_above(second, first)

    def _is_above(self, subject: Hashable, other: Hashable) -> bool:
        """Whether links lead from the one to the other."""
        if subject not in self._below:
            below, waiting = self._below.setdefault(subject, set()), [subject]
            while waiting:
                new = self._values.get(waiting.pop(), set()) - below
                below |= new
                waiting += new
        return other in self._below[subject]
