"""Keeping only what a row supports of its text, where writers say much that no column holds.

That many texts use a word does not make it harmless: a stock sentence is true of some rows and would be written for
all. So a word without a source stays only as a carrier, one of the few words with which writers give a field's value,
and a stock sentence counts once towards that.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import msgspec

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.record import Record, one_text_each
from fairseq_t2t.scoring.facts.words import is_number, split_words
from fairseq_t2t.training.statements import Kind, Reader, Sentence, Word, stated, stem

FEWEST_ROWS = 20
_MOST_LEARNED = 5000  # rows
_OPENING = 3  # words of a sentence, among which its subject starts
_CARRIERS = 3  # for each field that a sentence states
_CARRIER_SHARE = 0.1  # of the different clauses that state its field
_CARRIER_USES = 5  # sentences
_LONGEST_CUT = 12  # words, from inside a sentence
_END, _NAME = "[.]", "[]"

Shape = tuple[str, ...]


@dataclass(frozen=True)
class Support:
    reader: Reader
    subjects: frozenset[str]
    """Fields that mostly open a sentence. To name one is not yet to say anything that the row holds."""
    carriers: frozenset[tuple[str, str]]
    """Each with its field."""
    joins: frozenset[Shape]
    """Three words that writers put in a row. What a cut leaves side by side must be one of these."""
    bridges: dict[Shape, str]
    """The preposition that writers put between a word and a field: `made`, `in`, the year."""

    @classmethod
    def learn(cls, records: Sequence[Record]) -> "Support":
        rows = list(one_text_each(records[:: len(records) // _MOST_LEARNED + 1]))
        reader = Reader.learn(rows)
        sentences = list(
            {s.text: s.words for row in rows for s in reader.sentences(row.fields, row.target or "")}.values()
        )
        said = Counter(field for words in sentences for field in stated(words))
        opened = Counter(field for words in sentences for field in _opening(words))
        clauses = [clause for words in sentences for clause in _clauses(words)]
        different = list({_shape(clause): clause for clause in clauses}.values())
        held = Counter(field for clause in different for field in stated(clause))
        uses, ways = (Counter(pair for clause in own for pair in _beside(clause)) for own in (clauses, different))
        carriers = (
            pair for pair, n in ways.items() if n >= _CARRIER_SHARE * held[pair[1]] and uses[pair] >= _CARRIER_USES
        )
        shapes = [(*_shape(words), _END) for words in sentences]
        triples = Counter(shape[i : i + 3] for shape in shapes for i in range(len(shape) - 2))
        joins = [triple for triple, n in reversed(triples.most_common()) if n > 1 and _NAME not in triple]
        return cls(
            reader,
            frozenset(field for field, n in opened.items() if n > said[field] / 2),
            frozenset(carriers),
            frozenset(joins),
            {(left, right): word for left, word, right in joins if word in reader.prepositions},
        )

    def __call__(self, record: Record) -> Record | None:
        """The row with what it supports of its texts, if that is anything."""
        texts = [kept for text in record.references if (kept := self._text(record, text))]
        return replace(record, target=texts[0], other_targets=tuple(texts[1:])) if texts else None

    def kept(self, records: Iterable[Record]) -> Iterator[Record]:
        return filter(None, map(self, records))

    def state(self) -> bytes:
        """The same for the same knowledge."""
        known = (self.reader, self.subjects, self.carriers, self.joins, sorted(self.bridges.items()))
        return msgspec.json.encode(known, order="deterministic")

    def _text(self, record: Record, text: str) -> str:
        sentences = list(self.reader.sentences(record.fields, text))
        kept = list(map(self._supported, sentences))
        if kept == [sentence.text for sentence in sentences]:
            return text
        return (" " if " " in text else "").join(dict.fromkeys(filter(None, kept)))

    def _supported(self, sentence: Sentence) -> str:
        """The sentence, or its beginning up to a value and without the phrases that claim more; or nothing."""
        kept = self._before_claims(sentence.words)
        kept = kept[: _last_phrase_end(kept)]
        fields = stated(kept)
        if not self._says_enough(kept) or not all(self._is_sourced(word, fields) for word in kept):
            return ""
        if kept == list(sentence.words):
            return sentence.text
        verb = next((i for i, word in enumerate(kept) if word.kind in (Kind.OTHER, Kind.VERB)), len(kept))
        can_end = kept[-1].field or (*_shape(kept)[-2:], _END) in self.joins
        return sentence.with_only(kept) if can_end and stated(kept[verb:]) else ""

    def _before_claims(self, words: Sequence[Word]) -> list[Word]:
        """The phrases before the first claim that cannot be cut out."""
        kept: list[Word] = []
        fields, at = stated(words), 0
        while at < len(words):
            if self._is_sourced(words[at], fields):
                kept.append(words[at])
                at += 1
                continue
            phrase = words[max(0, at - _LONGEST_CUT) : at]
            while kept and not kept[-1].is_break:
                kept.pop()
            if len(kept) < 2 or (opener := kept.pop()).kind is not Kind.PREPOSITION or opener not in phrase:
                break
            if not (rest := self._after_phrase(kept[-1], words, at)):
                break
            at, bridge = rest
            kept += [Word(bridge, None, Kind.PREPOSITION)] * bool(bridge)
        return kept

    def _after_phrase(self, before: Word, words: Sequence[Word], claim: int) -> tuple[int, str] | None:
        """Where a sentence can go on if the prepositional phrase around a claim is cut, and with what preposition."""
        (left,) = _shape([before])
        for at in range(claim + 1, min(len(words), claim + _LONGEST_CUT)):
            ahead = (*_shape(words[at : at + _LONGEST_CUT]), _END)[:2]
            if (left, *ahead) in self.joins:
                return at, ""
            # As in `This page from Codex Ash depicts`, where what follows the name belongs to the value before.
            if before.field and words[at - 1].kind is Kind.NAME and _leads_to_value(words[at : at + 3]):
                return at, ""
            if words[at].field and (left, ahead[0]) in self.bridges:
                return at, self.bridges[left, ahead[0]]
            if words[at].kind in (Kind.VERB, Kind.JOINT):
                break
        return None

    def _is_sourced(self, word: Word, fields: set[str]) -> bool:
        if word.kind is not Kind.OTHER:
            return word.kind is not Kind.NAME
        return _names_column(word, fields) or any((word.text, field) in self.carriers for field in fields)

    def _says_enough(self, words: Sequence[Word]) -> bool:
        """Whether they give a value, and in few words."""
        fields = stated(words)
        others = sum(word.weight for word in words if word.kind is Kind.OTHER and not _names_column(word, fields))
        return (len(fields) > 1 or bool(fields - self.subjects)) and others <= _CARRIERS * len(fields)


def check_enough(kept: int, rows: int, place: object) -> None:
    if kept < FEWEST_ROWS:
        raise InputError(
            f"{place}: only {kept:,} of {rows:,} texts have a sentence that their row supports, and a model needs "
            f"{FEWEST_ROWS}; add columns for what the texts say, or write texts that keep to the columns. To train a "
            "model that invents, give fairseq-t2t train --all-sentences, or fairseq-train no --supported-only"
        )


def _shape(words: Sequence[Word]) -> Shape:
    """With one label for each value, and for each name from elsewhere."""
    labels = (_NAME if word.kind is Kind.NAME else f"[{word.field}]" if word.field else word.text for word in words)
    return tuple(label for label, _ in groupby(labels))


def _opening(words: Sequence[Word]) -> set[str]:
    """The fields that may be the sentence's subject, which the amount in `It costs 8` is not."""
    return stated([word for word in words[:_OPENING] if not is_number(word.text)])


def _clauses(words: Sequence[Word]) -> Iterator[list[Word]]:
    return (list(clause) for joint, clause in groupby(words, lambda word: word.kind is Kind.JOINT) if not joint)


def _beside(clause: Sequence[Word]) -> set[tuple[str, str]]:
    fields = stated(clause)
    return {(word.text, field) for word in clause if word.kind is Kind.OTHER for field in fields}


def _leads_to_value(words: Sequence[Word]) -> bool:
    first, *rest = words
    following = next((word for word in rest if word.kind is not Kind.LIGHT), first)
    return (first.text == "," or first.kind in (Kind.VERB, Kind.OTHER)) and bool(following.field)


def _last_phrase_end(words: Sequence[Word]) -> int:
    """Where the last phrase with a value, or with its column's name, ends."""
    fields = stated(words)
    last = max((i for i, word in enumerate(words) if word.field or _names_column(word, fields)), default=len(words))
    return next((i for i in range(last, len(words)) if words[i].is_break), len(words))


def _names_column(word: Word, fields: set[str]) -> bool:
    is_candidate = word.in_row and word.kind is Kind.OTHER
    return is_candidate and any(stem(word.text) in map(stem, split_words(field)) for field in fields)
