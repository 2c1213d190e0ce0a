"""Writing and judging the questions that a quiz chooses from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.records.grammar import tagged
from fairseq_t2t.records.passages import answer_sentence, linked_sentences
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts.answering import Answered, check_questions
from fairseq_t2t.scoring.facts.judges import FOREIGN
from fairseq_t2t.scoring.facts.loading import checks_meaning
from fairseq_t2t.tasks.examples import Example, with_targets
from fairseq_t2t.tasks.quiz import Candidate, Question
from fairseq_t2t.tasks.wording import added_words, echo, faults, stands_alone

Written = tuple[Record, Example, Text]

# A question's score is near the log-odds that it is fit to use. The weights started from a logistic regression on
# 304 model-labelled questions about textbooks and news.
_WORTH, _LIKELIHOOD, _CONFIDENCE, _ADDED, _OTHER_SPAN = 0.9, 9.0, 3.0, 0.7, 0.9
_FAULT, _ECHO = 1.0, 0.5
_COSTS = {
    "buried wh-word": 2.5, "two tenses": 2.5, "wrong subject": 2.0, "patched": 2.0, "mere possibility": 1.5,
    "broken": 2.0, "late do": 2.0, "any subject": 0.7, "which one": 0.7, "no anchor": 0.6,
    "loose end": 0.4, "hint": 0.3,
}  # fmt: skip
_USUAL = -0.3  # The built-in model's median text scores above this. A weaker model's are raised to it.


@dataclass(frozen=True)
class Asker:
    """Of search's texts for an answer, only the best worded goes to the check by meaning, which is slow."""

    task: TrainedTask
    generator: Generator

    def __call__(self, candidates: Sequence[Candidate]) -> list[Question[Written]]:
        views = [self.task.prepare(candidate.record) for candidate in candidates]
        found = self.generator.generate([example for _, example in views], range(len(views)))
        lift = _LIKELIHOOD * max(_USUAL - median(texts[0].score for texts in found), 0)
        found = [[*texts, *echoes] for texts, echoes in zip(found, self._echoes(views), strict=True)]
        choices = (list(self._worded(*own, lift)) for own in zip(candidates, views, found, strict=True))
        best = [max(own, key=lambda question: question.score) for own in choices if own]
        if not checks_meaning(self.task.manifest, self.generator.search.meaning):
            return best
        triples = [(own.candidate.context, own.text, own.candidate.answer) for own in best]
        return [
            replace(question, score=question.score - _doubt(answered, question.candidate.answer))
            for question, answered in zip(best, check_questions(triples, str(self.generator.device)), strict=True)
            if not answered.report.errors and FOREIGN not in answered.findings
        ]

    def _echoes(self, views: Sequence[tuple[Record, Example]]) -> list[list[Text]]:
        """Search seldom finds the echo question, which cannot garble its sentence. The model scores it as its own."""
        examples = []
        for record, example in views:
            question = echo(*_in_sentence(record))
            rows = [replace(record, target=question)] if question else []
            examples.append(with_targets(example, rows, self.task.options.whole_runs))
        return Generator.score_references(self.generator, examples)  # Without the check, which comes later.

    def _worded(
        self, candidate: Candidate, view: tuple[Record, Example], texts: Sequence[Text], lift: float
    ) -> Iterator[Question[Written]]:
        record = candidate.record
        source = candidate.context[slice(*linked_sentences(record))]
        for text in texts:
            shown = self.generator.shown(text)
            if stands_alone(shown) and not (text.truncated or self.task.checker.check(record.fields, shown).errors):
                found = faults(shown, *_in_sentence(record), source)
                cost = sum(_COSTS.get(fault, _FAULT) for fault in found) + _ADDED * added_words(shown, source)
                score = (
                    _WORTH * candidate.worth + _LIKELIHOOD * text.score + lift - cost + _ECHO * shown.endswith(" what?")
                )
                yield Question(candidate, shown, score, (*view, text))


def _in_sentence(record: Record) -> tuple[str, int, int]:
    """The answer's sentence, and its span there."""
    (left, right), ((_, context), (_, answer)) = answer_sentence(record), record.fields
    start = (record.answer_start or 0) - left
    return context[left:right], start, start + len(answer)


def _doubt(answered: Answered, answer: str) -> float:
    """The check accepts an answer that is only near the given one, which is then often a piece of the right one."""
    if not answered.found:
        return 0.0
    found, given = (set(tagged(text).stems("NMj9g")) for text in (answered.found, answer))
    return _CONFIDENCE * (1 - answered.confidence) + _OTHER_SPAN * (found != given)
