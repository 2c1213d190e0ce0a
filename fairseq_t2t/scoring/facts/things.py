"""Where a text names the subjects and objects of triples. Writers shorten them, and reorder a date's parts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, takewhile

import regex
from rapidfuzz.distance import OSA

from fairseq_t2t.records.dates import ENGLISH_MONTHS, whole_date
from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.records.triples import Triple
from fairseq_t2t.scoring.facts.languages import Language
from fairseq_t2t.scoring.facts.owners import Link, Named, Owners, Stray
from fairseq_t2t.scoring.facts.words import MARKS, Phrase, PhraseFinder, is_number, is_symbol, split_words, word_spans

_BEFORE, _AFTER = 5, 3  # words that are a thing's neighbours
_ASIDE = regex.compile(r"\s*\([^()]*\)")
_QUALIFIED = regex.compile(r"([^,]+)(?:, \p{Lu}[^,]*){1,2}")
_DOTTED = regex.compile(r"(?<![\w.])(?:\p{Lu}\. ?){1,5}\p{Lu}(?!\w)")


@dataclass(frozen=True)
class Thing:
    """The words by which a value may be named."""

    phrases: tuple[Phrase, ...]
    """It is named by any of these: in full, without what is in brackets, and `Abilene` for `Abilene, Texas`."""
    words: frozenset[str]
    needed: tuple[str, ...]
    """Or by enough of these, which must include every number of a figure."""
    is_figure: bool
    initials: str = ""
    is_name: bool = False
    """Its words have capitals, so a part of it in lower case is some other word: `state` for the United States."""


def are_alike(first: str, second: str) -> bool:
    """The same word but for an ending or a slip of the keys: `Italy` and `Italian`."""
    if first == second or first[0] != second[0] or not (first.isalpha() and second.isalpha()):
        return first == second
    short = min(len(first), len(second))
    stem = max(4, short - 1)
    return first[:stem] == second[:stem] or first + "s" == second or (short > 5 and OSA.distance(first, second) == 1)


class WordIndex:
    """Finds the words that are like one without trying them all: they share its start or its end."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words: dict[str, set[str]] = defaultdict(set)
        for word in words:
            for key in self._keys(word):
                self._words[key].add(word)

    @staticmethod
    def _keys(word: str) -> tuple[str, str]:
        return word[:3], f"{word[0]} {word[-2:]}"

    def near(self, word: str) -> set[str]:
        return {other for key in self._keys(word) for other in self._words.get(key, ())}

    def has_like(self, word: str) -> bool:
        return any(are_alike(word, other) for other in self.near(word))


@lru_cache(maxsize=1 << 12)
def _thing(value: str, light: frozenset[str]) -> Thing:
    bare = _ASIDE.sub("", value) or value
    head = qualified[1] if (qualified := _QUALIFIED.fullmatch(bare)) else bare
    forms = (split_words(form.strip(" .,;!?")) for form in (value, bare, head))
    phrases = tuple(dict.fromkeys(filter(None, forms)))
    words = frozenset(split_words(value)) - MARKS
    if day := whole_date(bare):
        parts = (str(day.year), str(day.day))
        return Thing(phrases, words | {str(day.month)}, (*parts, ENGLISH_MONTHS[day.month - 1]), True)
    spelt = zip(split_words(head), word_spans(head), strict=True)
    own = [(word, head[start]) for word, (start, _) in spelt if word not in MARKS and not is_symbol(word)]
    own = [(word, first) for word, first in own if word not in light] or own
    numbers = tuple(word for word, _ in own if is_number(word))
    if numbers and not any(first.isupper() for _, first in own):
        return Thing(phrases, words, numbers, True)
    # What follows a name in lower case, as in `English language`, only says what kind of thing it is.
    while len(own) > 1 and own[0][1].isupper() and own[-1][1].islower():
        own.pop()
    needed, is_name = tuple(word for word, _ in own), not any(first.islower() for _, first in own)
    return Thing(phrases, words, needed, False, "".join(word[0] for word in needed), is_name)


class Finder:
    """The things of one text. A value is looked for as it is spelt, and then in the words that no other has taken."""

    def __init__(self, text: str, language: Language, aliases: Mapping[str, Collection[str]]) -> None:
        self.text, self.words, self.spans = text, split_words(text), word_spans(text)
        self.named: list[Named] = []
        self.hinted: list[Named] = []
        """Single words of a longer name, as in `the airport`. They refer to a thing, and do not state it."""
        self.taken: set[int] = set()
        self._language, self._aliases = language, aliases

    def find(self, spellings: Mapping[str, Iterable[str]]) -> "Finder":
        """`spellings` are those of each value."""
        light = self._language.light_words
        things = [(value, _thing(spelling, light)) for value, own in spellings.items() for spelling in own]
        self._find_phrases(things)
        self._find_words(things)
        return self

    def spare_names(self) -> set[str]:
        """The words with a capital that name none of the things."""
        spare = (i for i, (start, _) in enumerate(self.spans) if i not in self.taken and self.text[start].isupper())
        return {self.words[i] for i in spare if len(self.words[i]) > 1}.union(self._short_forms())

    def objects(self, triples: Iterable[Triple]) -> list[tuple[Triple, Named]]:
        """The triples whose object is named once, each with that place."""
        places: dict[object, set[Named]] = defaultdict(set)
        for own in self.named:
            places[own.thing].add(own)
        return [(triple, min(places[triple.object])) for triple in triples if len(places[triple.object]) == 1]

    def strays(self, links: list[Link]) -> Iterable[Stray]:
        """The objects that are not said of their own subjects."""
        subjects = {link[0] for link in links}
        named = self.named + [own for own in self.hinted if own.thing in subjects]
        return Owners(self.words, named, links, self._language).strays(strict=False) if len(subjects) > 1 else ()

    def neighbours(self, named: Named) -> list[str]:
        """The words on either side, as far as a mark, a conjunction or another thing."""

        def is_near(i: int) -> bool:
            return (
                i not in self.taken
                and self.words[i] not in MARKS
                and not self._language.conjunctions.find([self.words[i]])
            )

        before = takewhile(is_near, range(named.start - 1, -1, -1)[:_BEFORE])
        after = takewhile(is_near, range(named.end, len(self.words))[:_AFTER])
        return [self.words[i] for i in chain(before, after) if self.words[i] not in self._language.articles]

    def _find_phrases(self, things: list[tuple[str, Thing]]) -> None:
        """`Abilene, Texas` names Texas too. `Abilene Airport` does not name Abilene."""
        meanings: dict[Phrase, dict[str, int]] = defaultdict(dict)
        for value, thing in things:
            for phrase in thing.phrases:
                meanings[phrase][value] = len(thing.phrases[-1])
        finder = PhraseFinder(meanings)
        for start, end, heads in finder.find(self.words):
            self.taken.update(range(start, end))
            for value, size in heads.items():
                inner = finder.find(self.words[start + size : end])
                self.named.append(Named(start, start + size if inner else end, value))
                self.named += [Named(start + size + a, start + size + b, v) for a, b, own in inner for v in own]

    def _find_words(self, things: list[tuple[str, Thing]]) -> None:
        free: dict[str, list[int]] = defaultdict(list)
        for i, word in enumerate(self.words):
            if i not in self.taken and word not in MARKS:
                free[word].append(i)
                if word in self._language.numbers:
                    free[self._language.numbers[word]].append(i)
        index = WordIndex(free.keys() - self._language.light_words)
        spelt = {own.thing for own in self.named}
        uses = Counter(word for _, word in {(value, word) for value, thing in things for word in thing.needed})
        short = self._short_forms()
        for value, thing in things:
            held = {
                word: [i for other in index.near(word) if self._is_word(word, other, thing) for i in free[other]]
                for word in thing.needed
            }
            places = {i for own in held.values() for i in own}
            if self._is_enough(thing, held, uses, free):
                self._add(
                    self.named, value, places.union(*(free.get(word, ()) for word in thing.words if is_number(word)))
                )
            elif not thing.is_figure:
                self._add(self.hinted, value, places)
            if value not in spelt or thing.initials in short:
                known = self._aliases.get(hidden(value), ())
                aliases = [i for word in free for i in free[word] if hidden(word) in known] if known else []
                forms = (own for form, own in short.items() if form == thing.initials or hidden(form) in known)
                self._add(self.named, value, set(aliases).union(*forms))
        self.taken.update(i for start, end, _ in self.named for i in range(start, end))

    def _short_forms(self) -> dict[str, set[int]]:
        """The places of each run of capitals, with or without full stops: `US`, `U.S.`"""
        forms: dict[str, set[int]] = defaultdict(set)
        numbers = {start: i for i, (start, _) in enumerate(self.spans)}
        for i, (start, end) in enumerate(self.spans):
            if end - start > 1 and self.text[start:end].isupper() and i not in self.taken:
                forms[self.words[i]].add(i)
        for found in _DOTTED.finditer(self.text):
            if (places := {numbers[at] for at in range(*found.span()) if at in numbers}).isdisjoint(self.taken):
                forms["".join(filter(str.isalpha, found[0])).lower()] |= places
        return forms

    @staticmethod
    def _is_word(word: str, other: str, thing: Thing) -> bool:
        return are_alike(word, other) or (thing.is_figure and word.isalpha() and other.startswith(word))

    def _is_enough(
        self, thing: Thing, held: Mapping[str, list[int]], uses: Counter[str], free: Collection[str]
    ) -> bool:
        found = [word for word in thing.needed if held[word]]
        if thing.is_figure:  # A month may be given by its number.
            month = [str(ENGLISH_MONTHS.index(word) + 1) for word in thing.needed if word in ENGLISH_MONTHS]
            return len(found) + any(number in free and number not in found for number in month) >= len(thing.needed)
        # A word that another value has too does not tell them apart.
        telling = [word for word in thing.needed if uses[word] == 1] or thing.needed
        found = [word for word in telling if held[word]]
        if 0 < len(found) < len(telling) and thing.is_name and self.text != self.text.lower():
            found *= any(not self.text[self.spans[i][0]].islower() for word in found for i in held[word])
        return 2 * len(found) >= max(1, len(telling))

    def _add(self, named: list[Named], value: str, places: Collection[int]) -> None:
        """One mention for each run of the places, in which one other word may stand."""
        bridged = {i + 1 for i in places if i + 2 in places and i + 1 not in self.taken}
        for _, run in groupby(enumerate(sorted(bridged.union(places))), lambda at: at[1] - at[0]):
            own = [i for _, i in run]
            named.append(Named(own[0], own[-1] + 1, value))
