"""What search and scoring yield."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_t2t.networks.base import Traced
from fairseq_t2t.scoring.facts import FactReport
from fairseq_t2t.tasks.examples import Example


@dataclass(frozen=True)
class Text:
    """A hypothesis in words."""

    text: str
    tokens: list[str]
    log_probs: list[float]
    """Of each id that search chose, and then of the end."""
    score: float
    truncated: bool = False
    """Whether the length limit ended it."""
    facts: FactReport | None = None
    """Once search has checked it."""


@dataclass(frozen=True)
class Trace:
    """What the models do when made to write a given text."""

    steps: list[float]
    """The log-probability of each id, and then of the end."""
    log_probs: list[float]
    """Of each token."""
    attention: Tensor  # [tokens, source tokens]
    copying: Tensor | None  # [tokens, source tokens]
    """The probability of copying each source token, if the models can."""


def by_token(row: Traced, example: Example, source: Sequence[int], target: Sequence[int]) -> Trace:
    """One row of a batch, from ids to the view's tokens. `source` and `target` give each id's token, or -1."""
    tokens, width = len(example.targets[0]), len(example.words)
    down, across = torch.tensor(target, dtype=torch.long) % (tokens + 1), torch.tensor(source) % (width + 1)

    def summed(table: Tensor) -> Tensor:
        table = table[: len(target), : len(source)]
        table = table.new_zeros(len(target), width + 1).index_add_(1, across, table)
        return table.new_zeros(tokens + 1, width + 1).index_add_(0, down, table)[:-1, :-1]

    steps = row.log_probs[: len(target) + 1]
    log_probs = steps.new_zeros(tokens + 1).index_add_(0, down, steps[:-1])[:-1]
    copying = None if row.copying is None else summed(row.copying)
    return Trace(steps.tolist(), log_probs.tolist(), F.normalize(summed(row.attention), 1), copying)


def as_targets(examples: Sequence[Example], found: Sequence[Sequence[Text]]) -> list[Example]:
    """One example for each text that was found, with that text as its target, ready to be traced."""
    pairs = zip(examples, found, strict=True)
    return [replace(example, targets=[text.tokens]) for example, texts in pairs for text in texts]
