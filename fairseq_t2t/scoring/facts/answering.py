"""The check by meaning for questions: a model must find the given answer, and the question must not give it away."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import product
from typing import NamedTuple

from fairseq_t2t.scoring.facts.judges import ANSWERING, FOREIGN, LONGEST, Judge, open_judge
from fairseq_t2t.scoring.facts.languages import language
from fairseq_t2t.scoring.facts.report import FactReport, Finding
from fairseq_t2t.scoring.facts.words import MARKS, Span, find_phrase, is_number, split_words, word_spans

_QUESTION, _OVERLAP, _PASSAGE = 96, 128, 3000  # subwords: the most in a question, between windows, and in a passage
_ENDS = 6  # the likeliest starts, and ends, that are tried
_TOO_LONG = Finding(
    "unchecked", f"the check by meaning reads at most {_QUESTION} subwords of a question and {_PASSAGE:,} of a passage"
)


@dataclass(frozen=True)
class Answered:
    """What the model makes of one question."""

    findings: tuple[Finding, ...]
    """None if the question is sound."""
    confidence: float = 0.0
    """The model's probability for the given answer, in any wording that counts as the same."""
    found: str = ""
    """Its own likeliest answer. It is empty if the model holds that the passage has none, or did not run."""
    span: Span | None = None
    """Where that stands in the context."""

    @property
    def report(self) -> FactReport:
        is_judged = all(finding.kind != "unchecked" for finding in self.findings)
        return FactReport(() if self.findings else ("answer",), self.findings, self.confidence if is_judged else None)


class _Window(NamedTuple):
    ids: list[int]
    """Of the question and a part of the passage."""
    offsets: list[Span]
    """Of that part's subwords."""


def check_questions(triples: Sequence[tuple[str, str, str]], device: str = "") -> list[Answered]:
    """For each (context, question, answer). The cost grows with the context: give a paragraph, not a chapter."""
    if not triples:
        return []
    if isinstance(judge := open_judge(ANSWERING, device), Finding):
        return [Answered((*_given_away(question, answer), judge)) for _, question, answer in triples]
    windows = {pair: _windows(judge, *pair) for pair in dict.fromkeys(triple[:2] for triple in triples)}
    readable = {pair: own for pair, own in windows.items() if not isinstance(own, Finding)}
    ids = [window.ids for own in readable.values() for window in own]
    tables = iter(judge.network.probabilities(ids) if ids else ())
    # Of a long passage's windows, the one that is surest of having an answer decides.
    spans = {
        pair: min((_spans(window, next(tables)) for window in own), key=lambda spans: spans[None])
        for pair, own in readable.items()
    }
    return [
        Answered((*_given_away(question, answer), reason))
        if isinstance(reason := windows[context, question], Finding)
        else _answered(context, question, answer, spans[context, question])
        for context, question, answer in triples
    ]


def _windows(judge: Judge, context: str, question: str) -> list[_Window] | Finding:
    if len(context) + len(question) > 20 * _PASSAGE:
        return _TOO_LONG
    if not (judge.understands(context) and judge.understands(question, split_words(context))):
        return FOREIGN
    asked, passage = (judge.tokeniser.encode(text, add_special_tokens=False) for text in (question, context))
    if len(asked) > _QUESTION or len(passage) > _PASSAGE:
        return _TOO_LONG
    passage.truncate(LONGEST - len(asked) - judge.tokeniser.num_special_tokens_to_add(True), _OVERLAP)
    parts = [passage, *passage.overflowing]
    return [_Window(judge.tokeniser.post_process(asked, part).ids, part.offsets) for part in parts]


def _spans(window: _Window, table: list[list[float]]) -> dict[Span | None, float]:
    """The likeliest answers' characters, with their probabilities. None is for no answer."""
    inside = table[-1 - len(window.offsets) : -1]
    starts, ends = (nlargest(_ENDS, range(len(inside)), key=side.__getitem__) for side in zip(*inside, strict=True))
    found: dict[Span | None, float] = {None: table[0][0] * table[0][1]}
    for start, end in (pair for pair in product(starts, ends) if pair[0] <= pair[1]):
        span = window.offsets[start][0], window.offsets[end][1]
        found[span] = found.get(span, 0.0) + inside[start][0] * inside[end][1]
    return found


def _answered(context: str, question: str, answer: str, spans: dict[Span | None, float]) -> Answered:
    right = {span: p for span, p in spans.items() if span and same_answer(context[slice(*span)], answer)}
    best, findings = max(spans, key=spans.__getitem__), _given_away(question, answer)
    found = context[slice(*best)].strip() if best else ""
    if not best or not question.strip():
        findings += (Finding("unsourced", "the passage does not seem to answer the question", words=question),)
    elif best not in right:
        message = f'the passage answers the question with "{found[:80]}"; the row says {answer[:80]}'
        findings += (Finding("wrong", message, "answer"),)
    return Answered(findings, sum(right.values()), found, best)


def same_answer(first: str, second: str) -> bool:
    """Whether they share half of their words (SQuAD's F1), or one is a quarter of the other, and no numbers clash."""
    one, other = set(_content(first)), set(_content(second))
    if any(map(is_number, one - other)) and any(map(is_number, other - one)):
        return False
    shared = len(one & other)
    return bool(shared) and 4 * shared >= len(one) + len(other) - shared * (one <= other or other <= one)


def _content(text: str) -> list[str]:
    words, english = [word for word in split_words(text) if word not in MARKS], language("en")
    return [english.numbers.get(word, word) for word in words if word not in english.light_words] or words


def _given_away(question: str, answer: str) -> tuple[Finding, ...]:
    """A question may offer its answer as one of two: `larger or smaller`."""
    words, wanted = split_words(question), _content(answer)
    if not wanted or not set(wanted) <= {*words, *_content(question)} or "or" in words:
        return ()
    spans, places = word_spans(question), find_phrase(split_words(answer), words)
    span = (spans[places[0][0]][0], spans[places[0][1] - 1][1]) if places else None
    said = question[slice(*span)] if span else answer
    return (Finding("repeated", f'the question gives away "{said}"', "answer", span, said),)
