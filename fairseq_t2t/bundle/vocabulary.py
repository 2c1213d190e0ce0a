"""The words and labels that a model knows, and the counts that they are chosen from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.hiding import hidden, is_hidden
from fairseq_t2t.records.readers.text import read_lines
from fairseq_t2t.records.tokens import bare
from fairseq_t2t.tasks.examples import Example, occurrences

SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")  # fairseq's order. The tokeniser splits these, so no text holds one.
BOS, PAD, EOS, UNK = range(4)
_FEW_WORDS = 1000  # Up to this many words to write, or labels, even those seen once are kept.
_MOST_LABELS = 4000


@dataclass
class Counts:
    """In how many training examples each thing occurs."""

    words: Counter[str] = field(default_factory=Counter)
    target_words: Counter[str] = field(default_factory=Counter)
    uncopied_words: Counter[str] = field(default_factory=Counter)
    """Target words that are not in their source."""
    copied_fields: Counter[str] = field(default_factory=Counter)
    """Fields whose value stands word for word in the target."""
    labels: dict[str, Counter[str]] = field(default_factory=dict)

    def add(self, example: Example) -> None:
        source, target = set(example.words), example.targets[0]
        self.words.update(source.union(target))
        self.target_words.update(set(target))
        self.uncopied_words.update(set(target) - source)
        pairs = zip(example.fields, example.values, strict=True)
        self.copied_fields.update({name for name, value in pairs if occurrences(value, target)})
        for name, column in {"field": example.fields, **example.labels}.items():
            self.labels.setdefault(name, Counter()).update(set(column))

    def merge(self, other: "Counts") -> None:
        for name in ("words", "target_words", "uncopied_words", "copied_fields"):
            getattr(self, name).update(getattr(other, name))
        for name, column in other.labels.items():
            self.labels.setdefault(name, Counter()).update(column)

    def copy_rates(self) -> dict[str, float]:
        return {name: count / self.labels["field"][name] for name, count in self.copied_fields.items()}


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

    def readable(self, example: Example) -> Example:
        """Leave out unknown fields if training never met one, since they could only derail the text."""
        known = [name in self.seen_fields for name in example.fields]
        if self.rare_fields or all(known) or not any(known):
            return example
        return example.splice([value if keep else [] for value, keep in zip(example.values, known, strict=True)])

    def hidden(self) -> "Vocabulary":
        """With digests in place of the words that can only be copied."""
        return replace(self, words=[*self.words[: self.outputs], *map(hidden, self.words[self.outputs :])])

    def revealed(self, words: Iterable[str]) -> "Vocabulary":
        """With these words in place of their digests."""
        plain = {hidden(word): word for word in words} if any(map(is_hidden, self.words)) else {}
        return replace(self, words=[plain.get(word, word) for word in self.words])

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """This vocabulary with the other's words and labels added."""
        outputs = _distinct(self.words[: self.outputs], other.words[: other.outputs])
        labels = {
            name: _distinct(self.labels.get(name, []), other.labels.get(name, []))
            for name in _distinct(self.labels, other.labels)
        }
        rare_fields = _distinct(self.rare_fields, other.rare_fields)
        return Vocabulary(
            _distinct(outputs, self.revealed(other.words).words, other.words), len(outputs), labels, rare_fields
        )


def counted_vocabulary(counts: Counts, max_words: int, min_count: int, generate_copied: bool) -> Vocabulary:
    """A word that training could always copy is not generated, unless `generate_copied`.

    That keeps the output layer small, and leaves the model no way to name something that its record lacks.
    """
    written = counts.target_words if generate_copied else counts.uncopied_words
    outputs = _frequent(written, min_count or (1 if len(written) <= _FEW_WORDS else 2))[:max_words]
    words = _distinct(outputs, _frequent(counts.words, min_count or 2))[:max_words]
    return _with_labels(words, len(outputs), counts)


def supplied_vocabulary(path: Path, counts: Counts) -> Vocabulary:
    """The first word on each line of a file, for both sides. Counts or vectors may follow it."""
    listed = _distinct(line.split(None, 1)[0] for line in read_lines(path) if line.strip())
    if not listed:
        raise InputError(f"{path}: the vocabulary file is empty; list one word on each line")
    allowed = set(listed).difference(SPECIALS)
    joined = [token for token in _frequent(counts.words, 1) if bare(token) in allowed or bare(token).isspace()]
    words = _distinct([word for word in listed if word in allowed], joined)
    return _with_labels(words, len(words), counts)


def _with_labels(words: list[str], outputs: int, counts: Counts) -> Vocabulary:
    labels = {
        name: ["", *_frequent(column, 1 if len(column) <= _FEW_WORDS else 2)[:_MOST_LABELS]]
        for name, column in counts.labels.items()
    }
    rare_fields = sorted(counts.labels["field"].keys() - labels["field"])
    return Vocabulary([*SPECIALS, *words], len(SPECIALS) + outputs, labels, rare_fields)


def _frequent(counts: Mapping[str, int], min_count: int) -> list[str]:
    kept = [word for word, count in counts.items() if count >= min_count and word]
    return sorted(kept, key=lambda word: (-counts[word], word))


def _distinct(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(word for words in lists for word in words))


def _numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words)}
