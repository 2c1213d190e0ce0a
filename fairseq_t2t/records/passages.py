"""Where an answer is in its passage, and which sentence holds it."""

import re
from collections.abc import Iterator

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import compose
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.warnings import warn_once

_OFFSET_SLACK = 2
"""Offsets that count from 1, or that include a space before the answer, still choose the right occurrence."""

_SENTENCE_END = re.compile(
    r"""(?<![.!?…]) ([.!?…]+) (?: ["'”’»)\]] | \[[^\[\]]{1,20}\] | \ (?:''|-rrb-)(?!\S) )* (?=\s)
      | [。！？][」』”）]* | \n[^\S\n]*\n""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.]*$")
_NEXT_WORD = re.compile(r"""\s*["'`“‘«(\[¿¡]*\s?(\w*)(\.?)""")
_BEFORE_NAMES = re.compile(
    r"Mrs?|Ms|Messrs|Dr|Prof|Rev|Fr|Hon|Ste?|Mt|Ft|Gen|Col|Maj|Capt|Lt|Sgt|Adm|Brig|Cmdr|Gov|Sen|Rep|Pres"
    r"|vs?|cf|e\.g|i\.e|viz"
)
_ABBREVIATION = re.compile(
    r"(?:[^\W\d]{1,2}\.)*[^\W\d]|jr|sr|inc|ltd|co|corp|bros|dept|univ|ave|blvd|rd|etc|al|nos?|vols?|pp|fig|ch|op"
    r"|ca|approx|est|fl|eds?|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec",
    re.IGNORECASE,
)
"""Initials and abbreviations. They end a sentence only before a word that often opens one."""
_OPENER = re.compile(
    r"An?|After|Although|A[st]|But|By|During|For|Her?|His|However|I[fnt]?|Its|Many|Most|On|She|Since|Some|That|The"
    r"|Their|There|These|They|This|Those|We|When|While|With"
)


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
    start, end = 0, len(context)
    for boundary in _sentence_ends(context):
        if boundary <= record.answer_start:
            start = boundary
        elif boundary >= record.answer_start + len(answer):
            end = boundary
            break
    sentence = context[start:end]
    return end - len(sentence.lstrip()), start + len(sentence.rstrip())


def _sentence_ends(text: str) -> Iterator[int]:
    cased = not text.islower()
    for mark in _SENTENCE_END.finditer(text):
        if not mark[1] or _ends_sentence(text, mark, cased):
            yield mark.end()


def _ends_sentence(text: str, mark: re.Match[str], cased: bool) -> bool:
    following, dotted = _NEXT_WORD.match(text, mark.end()).groups()  # type: ignore[union-attr]
    if not following or (cased and following.islower()):
        return False
    if mark[0] != ".":
        return True
    word = _LAST_WORD.search(text[max(0, mark.start() - 12) : mark.start()])[0]  # type: ignore[index]
    if _BEFORE_NAMES.fullmatch(word) or (not cased and _BEFORE_NAMES.fullmatch(word.title())):
        return False
    return not _ABBREVIATION.fullmatch(word) or (bool(_OPENER.fullmatch(following)) and not dotted)
