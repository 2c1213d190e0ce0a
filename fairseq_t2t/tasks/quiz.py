"""Choosing a quiz: which answers to try, and which of their questions to keep. It knows no model."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import Generic, NamedTuple, TypeVar

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.documents import Passage
from fairseq_t2t.records.grammar import tagged
from fairseq_t2t.records.record import Record
from fairseq_t2t.tasks.answers import answers_in, may_state_a_fact

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

DEFAULT_COUNT = 10
_READ, _MOST_READ = 12, 100  # of a stretch's sentences: those with answers that are compared, and all that are tagged
_FIRST_TRIES, _MOST_TRIES, _LEAST_BATCH = 4, 8, 12  # answers for each question that is wanted; answers in a round
_LEAST_WORTH, _LEAST_SCORE = 0.3, -1.0
_CROWDED, _SAME_ANSWER = 0.3, 1.0  # what a question loses for each better one in its stretch, and with its answer


class _Sentence(NamedTuple):
    number: int
    passage: Passage
    context: tuple[int, int]
    start: int
    text: str


@dataclass(frozen=True)
class Candidate:
    record: Record
    worth: float
    sentence: int
    stretch: int
    """The document is cut into as many stretches as questions are wanted."""

    @property
    def context(self) -> str:
        return self.record.fields[0][1]

    @property
    def answer(self) -> str:
        return self.record.fields[1][1]


@dataclass(frozen=True)
class Question(Generic[Result]):
    candidate: Candidate
    text: str
    score: float
    result: Result

    @cached_property
    def asked(self) -> frozenset[str]:
        return frozenset(tagged(self.text).stems())

    @cached_property
    def answer(self) -> frozenset[str]:
        return frozenset(tagged(self.candidate.answer).stems() or [self.candidate.answer])

    def repeats(self, other: "Question") -> bool:
        """They are worded alike, or they ask about one fact from its two sides."""
        shared = len(self.asked & other.asked) / max(len(self.asked | other.asked), 1)
        reveals = self.answer <= other.asked, other.answer <= self.asked
        if self.candidate.sentence == other.candidate.sentence and any(reveals):
            return True
        return all(reveals) or shared >= (0.3 if self.answer == other.answer else 0.75)


def make_quiz(
    passages: Sequence[Passage], count: int | None, ask: Callable[[list[Candidate]], list[Question[Result]]]
) -> list[Result]:
    """In the document's order. `ask` writes questions, and returns the sound ones."""
    if count is not None and (not isinstance(count, int) or count < 1):
        raise InputError(f"--count cannot be {count}; give a whole number from 1")
    by_row = count is None and any(passage.is_row for passage in passages)
    wanted = len(passages) if by_row else count or DEFAULT_COUNT
    waiting = _candidates(passages, None if by_row else wanted)[: max(_MOST_TRIES * wanted, 2 * _LEAST_BATCH)]
    sound: list[Question[Result]] = []
    chosen, tried = sound, 0
    while waiting and len(chosen) < wanted:
        size = max(_FIRST_TRIES * (wanted - len(chosen)), _LEAST_BATCH)
        batch, waiting = waiting[:size], waiting[size:]
        sound += [question for question in ask(batch) if question.score >= _LEAST_SCORE]
        chosen, tried = _best(sound, by_row)[:wanted], tried + len(batch)
        if by_row:
            done = {question.candidate.stretch for question in chosen}
            waiting = [candidate for candidate in waiting if candidate.stretch not in done]
    if not tried:
        logger.warning("found nothing to ask about; a quiz needs whole English sentences that state facts")
    elif len(chosen) < wanted:
        each = " (one for each row)" * by_row
        logger.warning(
            f"found only {len(chosen):,} of the {wanted:,} questions wanted{each}; the rest of the {tried:,} "
            "that were written failed the check, repeated another or were poorly put"
        )
    chosen.sort(key=lambda question: (question.candidate.sentence, question.candidate.record.answer_start))
    return [question.result for question in chosen]


def _candidates(passages: Sequence[Passage], stretches: int | None) -> list[Candidate]:
    """The most promising first. Without `stretches`, each passage is one. Only a sample of a long one is tagged."""
    found = (
        (row, passage, context, start, passage.text[start:end])
        for row, passage in enumerate(passages)
        for context, (start, end) in passage.sentences()
    )
    facts = [own for own in found if may_state_a_fact(own[-1])]
    ranked = []
    for stretch, numbers in groupby(
        range(len(facts)), lambda i: i * stretches // len(facts) if stretches else facts[i][0]
    ):
        sentences = [_Sentence(i, *facts[i][1:]) for i in numbers]
        sample = random.Random(0).sample(sentences, min(len(sentences), _MOST_READ))
        read = islice(filter(None, (list(_in_sentence(sentence, stretch)) for sentence in sample)), _READ)
        own = [(candidate.worth - _CROWDED * i, candidate) for row in read for i, candidate in enumerate(row)]
        own.sort(key=lambda pair: -pair[0])
        ranked += [(worth - (_CROWDED if stretches else 10) * i, candidate) for i, (worth, candidate) in enumerate(own)]
    return [candidate for _, candidate in sorted(ranked, key=lambda pair: -pair[0])]


def _in_sentence(sentence: _Sentence, stretch: int) -> Iterator[Candidate]:
    for worth, start, end in answers_in(sentence.text, sentence.passage.emphasised):
        if worth >= _LEAST_WORTH:
            record = sentence.passage.record(sentence.context, sentence.start + start, sentence.start + end)
            yield Candidate(record, worth, sentence.number, stretch)


def _best(questions: Sequence[Question[Result]], by_row: bool) -> list[Question[Result]]:
    """Without repeats, and in the order in which a shorter quiz would take them."""
    kept: list[tuple[float, Question[Result]]] = []
    stretches: Counter[int] = Counter()
    answers: Counter[frozenset[str]] = Counter()
    for question in sorted(questions, key=lambda question: -question.score):
        stretch = question.candidate.stretch
        if not (stretches[stretch] if by_row else any(question.repeats(other) for _, other in kept)):
            kept.append(
                (question.score - _CROWDED * stretches[stretch] - _SAME_ANSWER * answers[question.answer], question)
            )
            stretches[stretch] += 1
            answers[question.answer] += 1
    return [question for _, question in sorted(kept, key=lambda pair: -pair[0])]
