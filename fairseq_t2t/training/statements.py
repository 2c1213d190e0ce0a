"""A sentence beside its row: which of its words spell the row's values, and which come from somewhere else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.sentences import sentence_spans
from fairseq_t2t.records.spellings import Spellings
from fairseq_t2t.records.tokens import is_unspaced
from fairseq_t2t.scoring.facts.languages import find_language, language
from fairseq_t2t.scoring.facts.words import MARKS, STOPS, PhraseFinder, is_number, is_symbol, split_words, word_spans

_ELEMENTS = re.compile(r"[,;]\s|[()]")
_SWITCHES = frozenset(("yes", "no", "true", "false", "y", "n"))
_STEM = 6  # letters, so that `transiting` spells `transit`
_CAPITALISES_NOUNS = "de"
_OPENERS = " ([“:–—-"  # of what follows


class Kind(Enum):
    VALUE = auto()
    JOINT = auto()
    """A comma or a conjunction."""
    PREPOSITION = auto()
    VERB = auto()
    """One such as `is` and `has`."""
    LIGHT = auto()
    """Any other word that says nothing alone."""
    NAME = auto()
    """A name or a number that spells no value."""
    OTHER = auto()


@dataclass(frozen=True)
class Word:
    text: str
    number: int | None
    """Its position in the sentence. A word that was put in has none."""
    kind: Kind
    field: str = ""
    """The field that it spells."""
    in_row: bool = False
    """Whether the row has it anywhere, if only in a column's name or as a part of a value."""

    @property
    def weight(self) -> float:
        """In a script without spaces, it takes a few characters to say as much as a word."""
        return 0.3 if is_unspaced(self.text) else 1

    @property
    def is_break(self) -> bool:
        """Whether a phrase starts here."""
        return self.kind in (Kind.JOINT, Kind.PREPOSITION)


@dataclass(frozen=True)
class Sentence:
    text: str
    words: Sequence[Word]
    """Without the full stop."""

    def with_only(self, kept: Sequence[Word]) -> str:
        """These of its words as they were typed. Nothing, if that would part a pair of brackets or quotation marks."""
        starts = [0, *(start for start, _ in word_spans(self.text)[1:]), len(self.text)]
        text, last = "", -1
        for word in kept:
            if word.number != last + 1:
                text = text.rstrip(_OPENERS) + " " * (word.text not in MARKS)
            last = -2 if word.number is None else word.number
            text += word.text if word.number is None else self.text[starts[last] : starts[last + 1]]
        text = text.rstrip(_OPENERS) + self.text[starts[len(self.words)] :][:1]
        is_whole = all(text.count(left) == text.count(right) for left, right in ("()", "[]", "“”"))
        return text if is_whole and text.count('"') % 2 == 0 else ""


def stem(word: str) -> str:
    return word if is_number(word) or len(word) < 4 else word.removesuffix("s")[:_STEM]


def stated(words: Sequence[Word]) -> set[str]:
    return {word.field for word in words if word.field}


def _follows_amount(before: Sequence[Word]) -> bool:
    """Whether the last word is a number, and a whole value."""
    last = [word for word in before[-3:] if not is_symbol(word.text)][-2:]
    if not (last and last[-1].field and is_number(last[-1].text)):
        return False
    return len(last) == 1 or last[0].field != last[1].field


@dataclass(frozen=True)
class Reader:
    """It knows no paraphrases. The fact check's would not do: it takes whatever goes with a value for its wording."""

    code: str
    spellings: Spellings

    @classmethod
    def learn(cls, records: Sequence[Record]) -> "Reader":
        rows = [(record.fields, record.target or "") for record in records]
        return cls(find_language(split_words(text) for _, text in rows[:300]), Spellings.learn(rows))

    @property
    def prepositions(self) -> frozenset[str]:
        return language(self.code).prepositions

    def sentences(self, fields: Fields, text: str) -> Iterator[Sentence]:
        fields = self.spellings.apply(fields, text)
        light = language(self.code).light_words | MARKS
        phrases = {}
        for name, value in fields:
            for element in [name] if value.casefold() in _SWITCHES else [value, *_ELEMENTS.split(value)]:
                if phrase := tuple(stem(word) for word in split_words(element) if word not in light):
                    phrases[phrase] = name
        values = PhraseFinder(phrases)
        in_row = {stem(word) for pair in fields for part in pair for word in split_words(part)}
        for start, end in sentence_spans(text):
            words, spans = split_words(sentence := text[start:end]), word_spans(sentence)
            heavy = [i for i, word in enumerate(words) if word not in light]
            found = values.find([stem(words[i]) for i in heavy])
            owners = {i: name for first, last, name in found for i in range(heavy[first], heavy[last - 1] + 1)}
            read: list[Word] = []
            for i, (word, span) in enumerate(zip(words, spans, strict=True)):
                kind = Kind.VALUE if i in owners else self._kind(word, i > 0 and sentence[span[0]].isupper())
                if kind is Kind.NAME and not is_number(word) and _follows_amount(read):
                    kind = Kind.OTHER  # It may be a unit: `16 GB`.
                read.append(Word(word, i, kind, owners.get(i, ""), stem(word) in in_row))
            yield Sentence(sentence, read[:-1] if words and words[-1] in STOPS else read)

    def _kind(self, word: str, capital: bool) -> Kind:
        known = language(self.code)
        if word in ",;" or known.conjunctions.find([word]):
            return Kind.JOINT
        if known.negators.find([word]):
            return Kind.OTHER
        if word in known.prepositions:
            return Kind.PREPOSITION
        if word in MARKS or word in known.function_words:
            return Kind.LIGHT
        if word in known.light_words:
            return Kind.VERB
        is_letter = len(word) == 1 and word.isascii() and word.isalpha() and bool(self.code)
        is_name = is_letter or (capital and self.code != _CAPITALISES_NOUNS)
        return Kind.NAME if is_name or is_number(word) or word in known.numbers else Kind.OTHER
