"""Steering search by the fact check: towards the values that a text has yet to state, and away from its faults.

Shapes: B sources, K hypotheses for each.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from torch import Tensor

from fairseq_t2t.decoding.search import Hypothesis, normalised
from fairseq_t2t.networks.base import Stepper
from fairseq_t2t.records.record import Fields
from fairseq_t2t.scoring.facts import FactReport

Prefix = tuple[int, ...]
Judge = Callable[[int, Prefix], tuple[str, FactReport, int]]
"""From a source's number and the ids so far, the text, the check's report on it, and its `overused` numbers."""

_ENDING = 4.0  # the cost of ending without a value, in units of the cost of not having it yet
_FAULT = 2.0  # likewise
_INSISTING = 3  # times
_CLAUSE = 3  # ids. Fewer may only finish a phrase.
_NUMBER = re.compile(r"\d[\d.,]*\d")  # A single digit is often wording, as in `5 out of 5`.


def overused(record: Fields, text: str) -> int:
    """How many more times the text gives the record's numbers than the record does.

    The check sees a repeat only of a whole value, and a backbone rewords: `4.5 hour battery, lasting 4.5 hours`.
    """
    held = Counter(number for _, value in record for number in _NUMBER.findall(value))
    said = Counter(number for number in _NUMBER.findall(text) if number in held)
    return (said - held).total()


class Steered:
    """A stepper whose hypotheses each owe a debt for their missing values and their faults.

    A step's log-probabilities carry the change in the debt, so stating a value is paid back at once, and a text that
    ends complete and sound has the score that the model gave it.

    It `insists` where search has found only faulty texts. Faults then cost more, and a sound text is paid to end: given
    fewer fields than training's rows had, a model would sooner repeat itself than stop.
    """

    def __init__(self, stepper: Stepper, end: int, sources: int, judge: Judge, weight: float, insists: bool) -> None:
        self.fault, self.reward = (_INSISTING * _FAULT, 2 * _ENDING) if insists else (_FAULT, 0.0)
        self.stepper, self.end, self.judge, self.weight = stepper, end, judge, weight
        self.rows = list(range(sources))
        self.prefixes: list[list[Prefix]] = []
        self._debts: dict[tuple[int, Prefix], tuple[float, float]] = {}

    def step(self, previous: Tensor) -> Tensor:
        if self.prefixes:
            pairs = zip(self.prefixes, previous.tolist(), strict=True)
            self.prefixes = [[(*ids, last) for ids, last in zip(own, lasts, strict=True)] for own, lasts in pairs]
        else:
            self.prefixes = [[()] for _ in self.rows]
        table = self.stepper.step(previous)
        rows = zip(self.rows, self.prefixes, strict=True)
        going_on, ending = table.new_tensor([[self._costs(row, ids) for ids in own] for row, own in rows]).unbind(-1)
        table -= going_on[..., None]
        table[..., self.end] -= ending - going_on
        return table

    def _costs(self, row: int, ids: Prefix) -> tuple[float, float]:
        """Of any next id, and of the end."""
        if (row, ids) not in self._debts:
            text, report, again = self.judge(row, ids)
            missing = len(report.missing)
            # The last word may be only begun.
            settled = [found for found in report.findings if found.span and found.span[1] <= text.rfind(" ")]
            so_far = missing + self.fault * (FactReport(findings=tuple(settled)).errors + again)
            at_end = _ENDING * missing + self.fault * (report.errors - missing + again)
            self._debts[row, ids] = self.weight * so_far, self.weight * (at_end or -self.reward)
        paid = self._debts[row, ids[:-1]][0] if ids else 0.0
        return self._debts[row, ids][0] - paid, self._debts[row, ids][1] - paid

    def keep_hypotheses(self, parents: Tensor) -> None:
        self.prefixes = [[own[i] for i in picks] for own, picks in zip(self.prefixes, parents.tolist(), strict=True)]
        self.stepper.keep_hypotheses(parents)

    def keep_sources(self, rows: Tensor) -> None:
        kept = rows.tolist()
        self.rows, self.prefixes = [self.rows[i] for i in kept], [self.prefixes[i] for i in kept]
        self.stepper.keep_sources(rows)

    def unsteered(self, found: Sequence[list[Hypothesis]], lenpen: float) -> list[list[Hypothesis]]:
        """With the model's own log-probabilities."""

        def restored(row: int, hypothesis: Hypothesis) -> Hypothesis:
            ids = tuple(hypothesis.tokens)
            steps = [p + self._costs(row, ids[:i])[i == len(ids)] for i, p in enumerate(hypothesis.log_probs)]
            return replace(hypothesis, log_probs=steps, score=normalised(steps, lenpen))

        return [[restored(row, h) for h in self._unpadded(row, own)] for row, own in enumerate(found)]

    def _unpadded(self, row: int, found: list[Hypothesis]) -> list[Hypothesis]:
        """Without texts that go on from a sound one. Kept from repeating, a model invents what the check misses."""
        sound = [h.tokens for h in found if self._debts[row, tuple(h.tokens)][1] < 0]
        return [
            h for h in found if not any(h.tokens[: len(s)] == s and len(h.tokens) >= len(s) + _CLAUSE for s in sound)
        ]
