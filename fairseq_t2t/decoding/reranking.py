"""Choosing among finished texts: first by their facts, then by what the model's own samples agree on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from fairseq_t2t.decoding.texts import Text
from fairseq_t2t.scoring.facts import FactReport

Faults = tuple[int, int]
"""A text's fact errors, and then its warnings."""
Tokens = list[str]

_ORDERS = 4
_MARGIN = 0.15  # in score. A few samples can favour an unlikely text by chance, and those have more unseen faults.


class Candidates:
    """A record's distinct texts, best score first. Checking costs more than search, so it waits until it is needed."""

    def __init__(self, check: Callable[[Text], FactReport], warnings: Callable[[Text, FactReport], int]) -> None:
        self.check, self.warnings = check, warnings
        self.texts: list[Text] = []
        self._checked: dict[str, tuple[Faults, FactReport]] = {}

    def add(self, texts: Sequence[Text]) -> None:
        distinct: dict[str, Text] = {}
        for text in sorted([*texts, *self.texts], key=lambda text: -text.score):
            distinct.setdefault(text.text, text)
        self.texts = list(distinct.values())

    def faults(self, text: Text) -> Faults:
        if text.text not in self._checked:
            report = self.check(text)
            self._checked[text.text] = (report.errors, self.warnings(text, report)), report
        return self._checked[text.text][0]

    def fewest(self) -> Faults:
        return self.faults(self._best(1)[0])

    def rivals(self) -> list[Text]:
        """Those that are not known to have more faults than the best, and are nearly as likely if it has none."""
        fewest = self.fewest()
        least = -np.inf if any(fewest) else self._best(1)[0].score - _MARGIN
        likely = (text for text in self.texts if text.score >= least)
        return [text for text in likely if text.text not in self._checked or self.faults(text) == fewest]

    def favourite(self, gains: dict[str, float], among: int) -> Text:
        """Of the first `among` rivals, the one with the most gain. One that proves worse makes room for the next."""
        while self.faults(text := max(self.rivals()[:among], key=lambda text: gains[text.text])) != self.fewest():
            pass
        return text

    def ranked(self, count: int, first: Text | None = None) -> list[Text]:
        """By faults and then by score, each with its report."""
        texts = [*filter(None, [first]), *(text for text in self._best(count) if text is not first)]
        return [replace(text, facts=self._checked[text.text][1]) for text in texts[:count]]

    def _best(self, count: int) -> list[Text]:
        clean = list(islice((text for text in self.texts if not any(self.faults(text))), count))
        return clean if len(clean) == count else sorted(self.texts, key=self.faults)[:count]


def agreement(texts: Sequence[Sequence[Tokens]], samples: Sequence[Sequence[Tokens]]) -> list[list[float]]:
    """For each record's texts, the expected n-gram precision against its samples: minimum Bayes risk, for BLEU.

    The likeliest text is one exact wording. The one with the most agreement has the phrases that most wordings share.
    """
    groups = [*texts, *samples]
    every, judged = list(chain(*groups)), sum(map(len, texts))
    tokens, lengths = list(chain.from_iterable(every)), np.array(list(map(len, every)), int)
    lowered: dict[str, int] = {}
    numbers = {token: lowered.setdefault(token.lower(), len(lowered)) for token in set(tokens)}
    words = np.fromiter(map(numbers.__getitem__, tokens), int, len(tokens))
    owners = np.repeat(np.arange(len(every)), lengths)
    places, ends = np.arange(len(tokens)), lengths.cumsum()[owners]
    grams = np.repeat(np.tile(np.arange(len(texts)), 2), list(map(len, groups)))[owners]  # Each begins as its record.
    gains = np.zeros(judged)
    for order in range(_ORDERS):
        fits = places + order < ends[places]
        keys = grams[fits] * len(lowered) + words[places[fits] + order]
        by_key = keys.argsort(kind="stable")
        places, grams = places[fits][by_key], _run_starts(keys[by_key])
        # A text's nth use of an n-gram has a number of its own, so that a repeat matches only a repeat.
        own = owners[places]
        uses = grams + np.arange(len(grams)) - np.maximum(grams, _run_starts(own))
        expected = np.bincount(uses[own >= judged], minlength=len(uses))
        matches = np.bincount(own, expected[uses], len(every))[:judged]
        gains += np.log((matches + 1e-3) / np.maximum(1, lengths[:judged] - order))
    flat = iter(gains.tolist())
    return [list(islice(flat, len(own))) for own in texts]


def _run_starts(values: np.ndarray) -> np.ndarray:
    """For each value, where its run of equal values begins."""
    return np.maximum.accumulate(np.arange(len(values)) * (np.diff(values, prepend=-1) != 0))
