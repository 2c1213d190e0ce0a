"""Choosing a vocabulary from the counts of a training split."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_t2t.bundle.vocabulary import SPECIALS, Vocabulary, distinct
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.readers.text import read_lines
from fairseq_t2t.records.tokens import bare
from fairseq_t2t.tasks.examples import GROUP, Example, occurrences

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
        if example.groups:
            self.labels.setdefault(GROUP.name, Counter()).update({str(group) for group in example.groups if group})

    def merge(self, other: "Counts") -> None:
        for name in ("words", "target_words", "uncopied_words", "copied_fields"):
            getattr(self, name).update(getattr(other, name))
        for name, column in other.labels.items():
            self.labels.setdefault(name, Counter()).update(column)

    def copy_rates(self) -> dict[str, float]:
        return {name: count / self.labels["field"][name] for name, count in self.copied_fields.items()}


def counted_vocabulary(counts: Counts, max_words: int, min_count: int, generate_copied: bool) -> Vocabulary:
    """A word that training could always copy is not generated, unless `generate_copied`.

    That keeps the output layer small, and leaves the model no way to name something that its record lacks.
    """
    written = counts.target_words if generate_copied else counts.uncopied_words
    outputs = _frequent(written, min_count or (1 if len(written) <= _FEW_WORDS else 2))[:max_words]
    words = distinct(outputs, _frequent(counts.words, min_count or 2))[:max_words]
    return _with_labels(words, len(outputs), counts)


def supplied_vocabulary(path: Path, counts: Counts) -> Vocabulary:
    """The first word on each line of a file, for both sides. Counts or vectors may follow it."""
    listed = distinct(line.split(None, 1)[0] for line in read_lines(path) if line.strip())
    if not listed:
        raise InputError(f"{path}: the vocabulary file is empty; list one word on each line")
    allowed = set(listed).difference(SPECIALS)
    joined = [token for token in _frequent(counts.words, 1) if bare(token) in allowed or bare(token).isspace()]
    words = distinct([word for word in listed if word in allowed], joined)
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
