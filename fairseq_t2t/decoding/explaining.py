"""For each word of a text, whether it was copied, from where, and with what probability."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_t2t.decoding.texts import Text, Trace
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.tokens import spans
from fairseq_t2t.tasks.examples import Example, Place


@dataclass(frozen=True)
class SourceWord:
    text: str
    field: str
    span: tuple[int, int]
    """Its characters in the field's value."""
    field_number: int
    """The field's place in `record.fields`."""


@dataclass(frozen=True)
class Word:
    text: str
    span: tuple[int, int]
    """Its characters in the generated text."""
    probability: float
    """That the model writes it here, either way."""
    copy_probability: float
    """That it was copied and not generated, given that it was written."""
    source: SourceWord
    """Where it was most likely copied from or, for a generated word, the source word with the most attention."""
    attention: tuple[float, ...]
    """On each source word."""
    aligned: bool = False
    """From a model with no way to copy: whether it is the same word as its `source`."""

    @property
    def copied(self) -> bool:
        return self.copy_probability > 0.5


def sources_at(fields: Fields, places: Sequence[Place]) -> tuple[SourceWord, ...]:
    return tuple(SourceWord(fields[i][1][start:end], fields[i][0], (start, end), i) for i, start, end in places)


def explain_words(example: Example, text: Text, trace: Trace, sources: Sequence[SourceWord]) -> tuple[Word, ...]:
    words, source_tokens = [], example.words
    pieces = iter(spans(text.text, example.filled(text.tokens)))
    copies = trace.attention * 0 if trace.copying is None else trace.copying
    for token, log_prob, attention, copying in zip(
        text.tokens, trace.log_probs, trace.attention.tolist(), copies.tolist(), strict=False
    ):
        if not (own := [next(pieces) for _ in example.filled([token])]):
            continue
        start, end = own[0][0], own[-1][1]
        holders = [i for i, source in enumerate(source_tokens) if source == token]
        probability = math.exp(log_prob)
        share = min(1.0, sum(copying[i] for i in holders) / max(probability, 1e-30))
        aligned = trace.copying is None and bool(holders) and any(map(str.isalnum, text.text[start:end]))
        best = max(holders if share > 0.5 or aligned else range(len(sources)), key=attention.__getitem__)
        words.append(
            Word(text.text[start:end], (start, end), probability, share, sources[best], tuple(attention), aligned)
        )
    return tuple(words)
