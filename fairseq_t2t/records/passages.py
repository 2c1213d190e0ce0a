"""Where an answer is in its passage, and which sentence holds it."""

import re
from collections.abc import Iterator

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import compose
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.sentences import sentence_spans
from fairseq_t2t.records.warnings import warn_once

_OFFSET_SLACK = 2
"""Offsets that count from 1, or that include a space before the answer, still choose the right occurrence."""
_REFERS_BACK = re.compile(
    r"\W*(?:\w+[^\w.]+){0,7}?(?:s?he|it|they|his|her|its|their|him|them|this|these|those)\b", re.I
)
_MOST_EARLIER = 350  # characters


def locate_answer(context: str, answer: str, offset: str, place: str) -> tuple[str, int, int]:
    """The context, trimmed and composed, and the answer's span in it. `offset` is the `answer_start` cell, if any.

    Spacing does not matter. Without an offset the first match wins, whole words before parts of words, and within
    each the same letter case before another.
    """
    for name, text in (("context", context), ("answer", answer)):
        if not text.strip():
            raise InputError(f"{place}: the {name} is empty; fill it in or remove the row")
    start = _start(context, offset, place) if offset.strip() else None
    context, answer = compose(context).strip(), compose(answer).strip()
    if start is not None and context.startswith(answer, start):
        return context, start, start + len(answer)
    spans = list(_occurrences(context, answer))
    if not spans:
        raise InputError(f'{place}: the answer "{answer[:80]}" is not in the context; copy it as the context spells it')
    if start is None:
        span = min(spans, key=lambda span: (_cuts_word(context, span), context[span[0] : span[1]] != answer))
        return context, *span
    span = min(spans, key=lambda span: abs(span[0] - start))
    if abs(span[0] - start) > _OFFSET_SLACK:
        fault = f'{place}: the answer "{answer[:80]}" is not at answer_start {offset.strip()}'
        if len(spans) > 1:
            raise InputError(f"{fault} and occurs {len(spans)} times; correct the offset (the nearest is {span[0]})")
        warn_once(f"{fault}; its only occurrence, at {span[0]}, is used")
    return context, *span


def _start(context: str, offset: str, place: str) -> int:
    """An offset into the context as it was written, as an offset into the trimmed and composed one."""
    try:
        number = float(offset)  # pandas writes 12.0 in a column that has gaps.
    except ValueError:
        number = -1.0
    if number < 0 or not number.is_integer():
        raise InputError(f'{place}: answer_start is "{offset[:40]}"; give a count of characters from 0, or nothing')
    before = context[: int(number)]
    return int(number) - len(before) + len(compose(before).lstrip())


def _fold(text: str) -> str:
    """Lower case and straight quotes, character for character, so that offsets hold."""
    return text.replace("İ", "i").lower().translate(str.maketrans("‘’“”ς", "''\"\"σ"))


def _occurrences(context: str, answer: str) -> Iterator[tuple[int, int]]:
    offsets = [match.start() for match in re.finditer(r"\S|\s+", context)]
    text, wanted = (re.sub(r"\s+", " ", _fold(part)) for part in (context, answer))
    start = text.find(wanted)
    while start >= 0:
        yield offsets[start], offsets[start + len(wanted) - 1] + 1
        start = text.find(wanted, start + max(1, len(wanted) // 2))


def _cuts_word(context: str, span: tuple[int, int]) -> bool:
    return any(0 < edge < len(context) and context[edge - 1 : edge + 1].isalnum() for edge in span)


def answer_sentence(record: Record) -> tuple[int, int]:
    """The character span of the sentence, or the run of sentences, that holds the whole answer."""
    (_, context), (_, answer) = record.fields
    assert record.answer_start is not None, "only question records have an answer"
    first, last = record.answer_start, record.answer_start + len(answer)
    spans = sentence_spans(context)
    start, end = next(span for span in spans if span[1] > first)
    return start, end if end >= last else next(end for _, end in spans if end >= last)


def linked_sentences(record: Record) -> tuple[int, int]:
    """The answer's sentence, after the few that it needs for its `he` or `this`."""
    (own, end), context = answer_sentence(record), record.fields[0][1]
    start = own
    for earlier, _ in reversed(list(sentence_spans(context[:own]))):
        if own - earlier > _MOST_EARLIER or not _REFERS_BACK.match(context[start:end]):
            break
        start = earlier
    return start, end
