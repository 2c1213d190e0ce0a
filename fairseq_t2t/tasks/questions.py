"""A passage and an answer in it to a question."""

from dataclasses import dataclass

from fairseq_t2t.options import option
from fairseq_t2t.records.passages import answer_sentence, linked_sentences
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import QuestionSchema
from fairseq_t2t.records.tokens import spans, tokenise
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import MAX_WORDS, Example, Feature, Place, check_length
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.search import Search

_PARTS = {"sentence": answer_sentence, "linked": linked_sentences}


@dataclass
class QuestionOptions(TaskOptions):
    max_source_words: int = option(100, "the window around the answer, in tokens", least=1, most=MAX_WORDS)
    passage: str = option(
        "sentence",
        "what the model reads: the answer's sentence, that and those which its pronouns refer to, or all",
        choices=("sentence", "linked", "whole"),
    )


class QuestionGen(Task[QuestionOptions]):
    options = QuestionOptions
    features = (Feature("answer", 32),)
    stored_options = (*Task.stored_options, "passage")
    default_search = Search(no_repeat_ngram_size=3)

    @classmethod
    def schema(cls, cfg: QuestionOptions) -> QuestionSchema:
        return QuestionSchema()

    @classmethod
    def example(cls, cfg: QuestionOptions, record: Record) -> Example:
        words, word_spans, shortened = cls._window(cfg, record)
        start, end = _answer_span(record)
        inside = ["in" if left < end and right > start else "out" for left, right in word_spans]
        return Example(["context"], [words], {"answer": inside}, shortened=shortened)

    @classmethod
    def places(cls, cfg: QuestionOptions, record: Record, example: Example) -> list[Place]:
        return [(0, *span) for span in cls._window(cfg, record)[1]]

    @classmethod
    def _window(cls, cfg: QuestionOptions, record: Record) -> tuple[list[str], list[tuple[int, int]], bool]:
        """The tokens that the model reads, their spans in the context, and whether the limit cut any away.

        The window is centred on the answer, and grows past the limit rather than cut it.
        """
        context = record.fields[0][1]
        offset, stop = (0, len(context)) if cfg.passage == "whole" else _PARTS[cfg.passage](record)
        words = tokenise(context[offset:stop], cfg.whole_runs)
        word_spans = [(offset + left, offset + right) for left, right in spans(context[offset:stop], words)]
        start, end = _answer_span(record)
        answer = [i for i, (left, right) in enumerate(word_spans) if left < end and right > start]
        check_length(len(answer), "answer", record.place)
        size = max(cfg.max_source_words, len(answer))
        first = max(0, min(answer[0] - (size - len(answer)) // 2, len(words) - size))
        return words[first : first + size], word_spans[first : first + size], len(words) > size


def _answer_span(record: Record) -> tuple[int, int]:
    assert record.answer_start is not None
    return record.answer_start, record.answer_start + len(record.fields[1][1])
