"""The words and labels that a model knows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fairseq_t2t.records.hiding import hidden, is_hidden

SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")  # fairseq's order. The tokeniser splits these, so no text holds one.
BOS, PAD, EOS, UNK = range(4)


class _HiddenIds(dict[str, int]):
    def get(self, word: str, default: Any = None) -> Any:
        return self[word] if word in self else super().get(hidden(word), default)


@dataclass(frozen=True)
class Vocabulary:
    """Every word has an embedding. The first `outputs` can be generated; the others can only be copied."""

    words: list[str]
    outputs: int
    labels: dict[str, list[str]]
    """For each side input, its labels. Number 0 stands for any other label."""
    rare_fields: list[str] = field(default_factory=list)
    """Fields that training saw too seldom to embed. They taught the model to read a field that it does not know."""

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return _HiddenIds(_numbered(self.words)) if any(map(is_hidden, self.words)) else _numbered(self.words)

    @cached_property
    def label_ids(self) -> dict[str, dict[str, int]]:
        return {name: _numbered(labels) for name, labels in self.labels.items()}

    @cached_property
    def seen_fields(self) -> frozenset[str]:
        return frozenset(self.labels["field"] + self.rare_fields)

    def hidden(self) -> "Vocabulary":
        """With digests in place of the words that can only be copied."""
        return replace(self, words=[*self.words[: self.outputs], *map(hidden, self.words[self.outputs :])])

    def revealed(self, words: Iterable[str]) -> "Vocabulary":
        """With these words in place of their digests."""
        plain = {hidden(word): word for word in words} if any(map(is_hidden, self.words)) else {}
        return replace(self, words=[plain.get(word, word) for word in self.words])

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """This vocabulary with the other's words and labels added. A trained network cannot gain a side input."""
        outputs = distinct(self.words[: self.outputs], other.words[: other.outputs])
        labels = {name: distinct(own, other.labels.get(name, [])) for name, own in self.labels.items()}
        rare_fields = distinct(self.rare_fields, other.rare_fields)
        return Vocabulary(
            distinct(outputs, self.revealed(other.words).words, other.words), len(outputs), labels, rare_fields
        )


def distinct(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(word for words in lists for word in words))


def _numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words)}
