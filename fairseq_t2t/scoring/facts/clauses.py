"""Cutting a field's clause out of a text, so that a model can learn what to write when that cell is blank."""

import re
from bisect import bisect_right
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from fairseq_t2t.records.tokens import is_unspaced
from fairseq_t2t.scoring.facts.outline import Outline
from fairseq_t2t.scoring.facts.words import MARKS, STOPS, Span, is_number, is_symbol

_PAUSE = re.compile(r"[:|•()（）：]|\s[-–]\s|—")
_OPENING = re.compile(r"[„“\"«(¿¡（「]*$")
_CLOSING = re.compile(r"(?:[“”\"»)）」]|\s»)*")
_PAIRS = dict(zip("(（„“«「", ")）“”»」", strict=True))


class Grade(IntEnum):
    """How surely a cut leaves a sound text, the surest first."""

    SENTENCE = 0
    CLAUSE = 1
    PHRASE = 2
    GUESS = 3


class Cut(NamedTuple):
    text: str
    grade: Grade


class _Item(NamedTuple):
    """A run of words that states one field."""

    start: int
    end: int
    field: str


def cut_field(outline: Outline, field: str) -> Cut | None:
    """The text without the last clause that mentions the field. None if that is its subject or all that it says."""
    layout = _Layout(outline)
    item = next((item for item in reversed(layout.items) if item.field == field), None)
    return item and layout.cut(item)


def subject_field(outline: Outline) -> str | None:
    subject = _Layout(outline).subject if outline.words else None
    return subject and subject.field


def cut_aside(outline: Outline, character: int) -> str | None:
    """The text without the sentence, or else the clause, that holds this character, if it states no fact."""
    layout, position = _Layout(outline), sum(end <= character for _, end in outline.spans)
    sentence = layout.sentence(position)
    if not layout.within(*sentence):
        return layout.without(*sentence) if layout.items and sentence[0] else None
    clauses = layout.clauses(sentence)
    for before, (start, end) in pairwise(clauses):
        if start <= position < end and not layout.within(start, end):
            return layout.without(before[1], end)
    return None


class _Layout:
    """A text's sentences and clauses, by its punctuation and the function words of its language."""

    def __init__(self, outline: Outline) -> None:
        self.outline, self.words, self.spans, self.text = outline, outline.words, outline.spans, outline.pair.text
        self.language = outline.language
        self.stops = [i + 1 for i in range(len(self.words)) if self._ends_sentence(i)]
        self.breaks = {i for i in outline.breaks if self.words[i] not in STOPS or i + 1 in self.stops}
        self.items: list[_Item] = []
        for start, end, (field, _), _ in outline.mentions:
            start, end = start + (start in self.breaks), end - (end - 1 in self.breaks)
            last = self.items[-1] if self.items else None
            if last and last.field == field and not self._is_parted(last.end, start):
                start, end = self.items.pop().start, max(end, last.end)
            self.items.append(_Item(start, end, field))

    def _gap(self, position: int) -> str:
        """The characters before a word."""
        start = self.spans[position - 1][1] if position else 0
        return self.text[start : self.spans[position][0] if position < len(self.words) else None]

    def _ends_sentence(self, i: int) -> bool:
        if i + 1 == len(self.words) or "\n" in self._gap(i + 1):
            return True
        if self.words[i] not in STOPS or i in self.outline.covered:
            return False
        following = self.text[self.spans[i + 1][0]]
        if i + 1 in self.outline.covered or is_unspaced(following):
            # `No. 5` and `St. Ives` go on, but a sentence may open with a value.
            return not (i and i - 1 not in self.outline.covered and len(self.words[i - 1]) in (2, 3)
                        and self.text[self.spans[i - 1][0]].isupper())  # fmt: skip
        return bool(self._gap(i + 1)) and (not following.islower() or self.text.islower())

    def _is_pause(self, i: int) -> bool:
        """Whether a clause starts at this word with no mark or conjunction that counts as a word."""
        gap = self._gap(i)
        if any(
            i == end and "(" in self.text[slice(*self.outline.characters(start, end))] for start, end, _ in self.items
        ):
            gap = gap.lstrip(")")  # It closes a bracket of the value's own.
        if (
            i in self.outline.covered
            and i - 1 in self.outline.covered
            and self.outline.shape[i - 1] == self.outline.shape[i]
        ):
            return False
        is_label = gap.strip() in (":", "：") and i in self.outline.covered and i - 1 not in self.outline.covered
        spaced = gap.isspace() and is_unspaced(self.words[i]) and is_unspaced(self.words[i - 1])
        return spaced or (bool(_PAUSE.search(gap)) and not is_label and not (gap == ":" and is_number(self.words[i])))

    def _is_parted(self, end: int, start: int) -> bool:
        return any(i in self.breaks or i in self.stops for i in range(end, start))

    def sentence(self, position: int) -> Span:
        index = bisect_right(self.stops, position)
        return self.stops[index - 1] if index else 0, self.stops[index]

    def clauses(self, sentence: Span) -> list[Span]:
        clauses: list[Span] = []
        for i in range(*sentence):
            if i not in self.breaks:
                goes_on = bool(clauses) and clauses[-1][1] == i and not self._is_pause(i)
                clauses.append((clauses.pop()[0] if goes_on else i, i + 1))
        return clauses

    def within(self, start: int, end: int) -> list[_Item]:
        return [item for item in self.items if item.start < end and item.end > start]

    def _is_content(self, i: int) -> bool:
        """Whether it is a word of the writer's own that is not a function word."""
        if not 0 <= i < len(self.words) or i in self.outline.covered or i in self.breaks:
            return False
        return self.words[i] not in self.language.function_words and self.words[i] not in MARKS

    def _is(self, i: int, words: frozenset[str]) -> bool:
        return 0 <= i < len(self.words) and self.words[i] in words and i not in self.outline.covered

    def _is_figure(self, item: _Item) -> bool:
        return is_number(self.words[item.start])

    def _head(self, item: _Item) -> int:
        """Where the value starts, with its currency and its article."""
        start = item.start
        while start and is_symbol(self.words[start - 1]) and not self._gap(start):
            start -= 1
        return start - self._is(start - 1, self.language.articles)

    def _modifies(self, item: _Item) -> bool:
        """Whether the value follows an article, perhaps after other values, as in `a dry red wine`."""
        before = [other for other in self.items if other.end == item.start or self._tail(other, False) == item.start]
        return self._is(item.start - 1, self.language.articles) or any(map(self._modifies, before))

    def _tail(self, item: _Item, noun: bool = True) -> int:
        """Where the value ends, with its unit and perhaps the noun that it counts or describes."""
        end = item.end
        while end < len(self.words) and is_symbol(self.words[end]) and end not in self.outline.covered:
            end += 1
        if is_unspaced(self.words[min(end, len(self.words) - 1)]):
            return end + (is_number(self.words[end - 1]) and self._is_content(end))
        if self._is_content(end) and (
            self._gap(end) in ("", "-") or (is_number(self.words[end - 1]) and len(self.words[end]) < 4)
        ):
            end += 1
            if not (noun and self._modifies(item)):
                return end
        counts = is_number(self.words[item.end - 1]) and end == item.end and not is_symbol(self.words[item.start - 1])
        return end + (noun and self._is_content(end) and (counts or self._modifies(item)))

    @cached_property
    def subject(self) -> _Item | None:
        """The first value of the first sentence that is not part of a phrase that could go."""
        clauses, floor = self.clauses(self.sentence(0)), 0
        for item in self.within(*self.sentence(0)):
            floor = max([floor, *(start for start, _ in clauses if start <= item.start)])
            if self._modifies_noun(item) and self._head(item) == 0:
                return self._last_name(item)
            if not (self._leads(floor, item.start) or self._modifies_noun(item)):
                return item
            floor = item.end
        return None

    def _last_name(self, item: _Item) -> _Item | None:
        """Of the values after an opening article, the last that may be a name: `The 2003 Volt`, not `The oak table`."""
        run = [item]
        for other in self.items:
            run += [other] * (other.start == run[-1].end)
        names = [own for own in run if self.text.islower() or not self.text[self.spans[own.start][0]].islower()]
        return names[-1] if names else None

    def _leads(self, start: int, end: int) -> list[int]:
        """The positions of the prepositions."""
        return [i for i in range(start, end) if self._is(i, self.language.prepositions)]

    def _modifies_noun(self, item: _Item) -> bool:
        end = self._tail(item, False)
        return self._modifies(item) and (self._is_content(end) or any(other.start == end for other in self.items))

    def cut(self, item: _Item) -> Cut | None:
        sentence = self.sentence(item.start)
        others = [other for other in self.within(*sentence) if other.field != item.field]
        if item == self.subject or any(other.start < item.end and other.end > item.start for other in others):
            return None
        if not others:
            return self._cut(*sentence, Grade.SENTENCE) if sentence[0] else None
        clauses = self.clauses(sentence)
        own = [i for i, (start, end) in enumerate(clauses) if start < item.end and end > item.start]
        if not own:
            return None
        clause = (clauses[own[0]][0], clauses[own[-1]][1])
        after = next(iter(clauses[own[-1] + 1 :]), None)
        mates = [other for other in self.within(*clause) if other != item]
        is_last = all(other.start < item.start for other in mates)
        if after and is_last and (shared := self._shared_verb(item, clause, after, mates)):
            return self._cut(shared, after[0], Grade.CLAUSE)
        if not mates and own[0] and self.within(sentence[0], clause[0]):
            is_main = not after and own[0] == 1 and self._is(sentence[0], self.language.prepositions)
            return self._cut(clauses[own[0] - 1][1], clause[1], Grade.PHRASE if is_main else Grade.CLAUSE)
        if not mates:
            return self._cut_opening(sentence[0], item, after) if after else None
        if is_last and mates == [self.subject] and self._is_predicate(item, mates[0], sentence):
            return self._cut_predicate(mates[0], clause, after, sentence)
        return self._cut_phrase(item, clause, mates)

    def _shared_verb(self, item: _Item, clause: Span, after: Span, mates: list[_Item]) -> int:
        """Where the verb ends, if the next clause leans on it: `costs £4 for one and £7 for two`. Otherwise 0."""
        floor = max([clause[0], *(other.end for other in mates)])
        follows = self.within(*after)
        if not follows or (mates and self._modifies_noun(item)):
            return 0
        if self._head(follows[0]) == after[0]:
            if len(follows) > 1 and self._is_figure(item) != self._is_figure(follows[0]):
                return 0  # That value is the next clause's own subject.
            starts = [self._head(item)]
        else:  # `saw a low of 3 and a high of 9`
            starts = [i for i in range(floor, item.start) if self._is(i, self.language.articles)][-1:]
            starts *= self._is(after[0], self.language.articles) and bool(self._leads(after[0], follows[0].start))
        return next((start for start in starts if start > floor and self._is_content(start - 1)), 0)

    def _cut_opening(self, start: int, item: _Item, after: Span) -> Cut | None:
        """The sentence's first clause goes, and leaves its subject to the next if that has none."""
        language, joint = self.language, after[0] - 1
        is_whole = self.words[joint] == ";" or joint not in self.breaks or is_unspaced(self.words[after[0]])
        if is_whole or self._is(after[0], language.pronouns) or after[0] in self.outline.covered:
            return self._cut(start, after[0], Grade.CLAUSE)
        if self._is(after[0], language.articles):
            return self._cut(start, after[0], Grade.PHRASE)
        subject = start + (1 if self._is(start, language.pronouns) else 2 if self._is(start, language.articles) else 0)
        if start < subject < self._head(item) and not self._is(after[0], language.prepositions):
            return self._cut(subject, after[0], Grade.CLAUSE if self._is(start, language.pronouns) else Grade.PHRASE)
        return self._cut(start, after[0], Grade.GUESS)

    def _is_predicate(self, item: _Item, subject: _Item, sentence: Span) -> bool:
        """Whether the clause needs the value: `X opened in 1905` does, and `X is a pub in Y` does not."""
        leads = self._leads(subject.end, item.start)
        has_noun = any(self._is(i, self.language.articles) for i in range(subject.end, max(leads, default=0)))
        opens = subject.start - sentence[0] <= 2 or is_unspaced(self.words[subject.start])
        return opens and not (has_noun or subject.end in leads or self._modifies_noun(item))

    def _cut_predicate(self, subject: _Item, clause: Span, after: Span | None, sentence: Span) -> Cut | None:
        """All that the clause says of the subject goes, and the subject joins what follows."""
        if after and after[0] in self.outline.covered and self._is_content(self.within(*after)[0].end):
            return None  # The next clause has another subject.
        if after and self.within(after[0], sentence[1]):
            return self._cut(subject.end, after[0] + self._is(after[0], self.language.pronouns), Grade.PHRASE)
        if self._is(sentence[1], self.language.pronouns):
            return self._cut(subject.end, sentence[1] + 1, Grade.PHRASE)
        return self._cut(subject.end, clause[1], Grade.GUESS)

    def _cut_phrase(self, item: _Item, clause: Span, mates: list[_Item]) -> Cut | None:
        """The value goes from a clause that has others, with the words that lead to it."""
        prepositions = self.language.prepositions
        previous = [other for other in mates if other.start < item.start][-1:]
        following = [other for other in mates if other.start > item.start][:1]
        floor = min(self._tail(previous[0], previous != [self.subject]), item.start) if previous else clause[0]
        head, end = max(floor, self._head(item)), self._tail(item)
        if self._modifies_noun(item) and not self._is(head - 1, prepositions):
            return self._cut(item.start, self._tail(item, False), Grade.PHRASE)
        leads = self._leads(floor, head)
        if following:
            end = min(end, following[0].start)
        elif previous != [self.subject] or leads[:1] != [previous[0].end]:  # Or the verb is yet to come.
            end = clause[1]
        if not leads:
            if (following and not previous and head == clause[0]) or any(
                self._is_paired(item, other) for other in mates
            ):
                return None
            is_noun = head < item.start and self._is(end, prepositions)  # `is a pub in X`
            return self._cut(head, end, Grade.PHRASE) if is_noun else self._cut(floor, end, Grade.GUESS)
        start = leads[-1]
        while start - 1 in leads:
            start -= 1
        if not previous:
            return self._cut(start, end, Grade.PHRASE if start > clause[0] else Grade.GUESS)
        verb = start
        if not self._is(end, prepositions):  # `made by X in 2005` keeps its verb.
            while (
                verb > floor
                and self._is_content(verb - 1)
                and not self._is(verb - 2, prepositions | self.language.articles)
            ):
                verb -= 1
            if verb - 2 == floor and verb - 2 in leads and not self._is_figure(previous[0]):  # `in front of`
                verb = start = floor
        keeps_verb = verb == start or previous[0].start > clause[0] + 1 or previous == [self.subject]
        return self._cut(verb, end, Grade.PHRASE if keeps_verb else Grade.GUESS)

    def _is_paired(self, item: _Item, other: _Item) -> bool:
        """Whether only their order tells two numbers apart, as in `30 x 40`."""
        gap = self.words[min(item.end, other.end) : max(item.start, other.start)]
        return self._is_figure(item) and self._is_figure(other) and len("".join(gap)) <= 1

    def _cut(self, start: int, end: int, grade: Grade) -> Cut | None:
        return Cut(self.without(start, end), grade) if start < end else None

    def without(self, start: int, end: int) -> str:
        """The text without these words, with its spaces, quotes and capitals mended."""
        text = self.text
        left = _CLOSING.match(text, self.spans[start - 1][1]).end() if start else 0  # type: ignore[union-attr]
        right = self.spans[end][0] - len(_OPENING.findall(self._gap(end))[0]) if end < len(self.words) else len(text)
        head, rest = text[:left], text[right:]
        if end < len(self.words) and self.words[end] in MARKS:
            closing = text[self.spans[end - 1][1] : self.spans[end][0]]
            rest, space = text[self.spans[end][0] :], closing[len(closing.rstrip()) :]
        else:
            spaces = [re.sub(r"\S", "", self._gap(i))[:1] for i in (start, end)]
            space = max(spaces) if head and rest else ""
        for opening, closing in _PAIRS.items():
            if head.rfind(opening) > head.rfind(closing) and closing in text[left:right]:
                head += closing
        opens = start == 0 or start in self.stops
        if opens and text[self.spans[start][0]].isupper() and end not in self.outline.covered:
            rest = rest[:1].upper() + rest[1:]
        if article := re.search(r"\b[Aa]n?$", head) if "an" in self.language.articles else None:
            head = head[: article.start() + 1] + "n" * (rest[:1].lower() in "aeiou")
        return head + space + rest
