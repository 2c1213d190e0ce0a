"""What search and scoring yield."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from torch import Tensor

from fairseq_t2t.scoring.facts import FactReport
from fairseq_t2t.tasks.examples import Example


@dataclass(frozen=True)
class Text:
    """A hypothesis in words."""

    text: str
    tokens: list[str]
    log_probs: list[float]
    """Of each token as it was searched, and then of the end."""
    score: float
    truncated: bool = False
    """Whether the length limit ended it."""
    facts: FactReport | None = None
    """Once search has checked it."""


@dataclass(frozen=True)
class Trace:
    """What the models do when made to write a given text."""

    log_probs: list[float]
    """Of each token, and then of the end."""
    attention: Tensor  # [tokens, source tokens]
    copying: Tensor  # [tokens, source tokens]
    """The probability of copying each source token: attention times 1 - p_gen."""


def as_targets(examples: Sequence[Example], found: Sequence[Sequence[Text]]) -> list[Example]:
    """One example for each text that was found, with that text as its target, ready to be traced."""
    pairs = zip(examples, found, strict=True)
    return [replace(example, targets=[text.tokens]) for example, texts in pairs for text in texts]
