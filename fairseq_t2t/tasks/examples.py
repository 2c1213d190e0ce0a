"""A record in tokens, before any vocabulary is applied."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import group_numbers, with_groups
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.tokens import detokenise, spans, tokenise, tokenise_target, word_numbers

MAX_WORDS = 4096
"""The most tokens in a target, or in a source after shortening."""
MAX_POSITION = 30
"""Positions within a value count from 1 and stop here (Shahidi et al. 2020)."""

Place = tuple[int, int, int]
"""Where a source token is: its field's number in the record, and its span in that field's value."""


@dataclass(frozen=True)
class Feature:
    """A side input that is embedded beside each source word.

    `field`, `position` and `position_from_end` follow from an example's values. Any other name is a key of its labels.
    """

    name: str
    dim: int


GROUP = Feature("group_number", 16)
"""It follows from an example's `groups`. Only a model that was trained on groups has it."""


@dataclass(frozen=True)
class Example:
    fields: list[str]
    values: list[list[str]]
    """Each field's tokens. An empty value is one empty token, which can be attended to but not copied."""
    labels: dict[str, list[str]] = field(default_factory=dict)
    """The task's own side inputs, one label for each source word."""
    targets: list[list[str]] = field(default_factory=list)
    shortened: bool = False
    fillers: dict[str, list[str]] = field(default_factory=dict)
    """For each placeholder token, the tokens that it stands for."""
    record: Fields = ()
    """For an item, the whole record as it was typed, which its texts are checked against."""
    groups: list[int] = field(default_factory=list)
    """Each field's group, or 0; empty for a flat record. A triple is the fields `subject`, `property` and `object`."""
    record_groups: list[int] = field(default_factory=list)
    """Likewise for `record`, whose pairs lose theirs in the cache."""

    @property
    def whole_record(self) -> Fields:
        return with_groups(self.record, self.record_groups)

    @property
    def words(self) -> list[str]:
        return list(chain.from_iterable(self.values))

    def filled(self, tokens: list[str]) -> list[str]:
        """With each placeholder's tokens in its place."""
        return [part for token in tokens for part in self.fillers.get(token, [token])] if self.fillers else tokens

    def text(self, tokens: list[str]) -> str:
        return detokenise(self.filled(tokens))

    def word_numbers(self, tokens: list[str]) -> list[int]:
        """For each token, the space-separated word of `text(tokens)` at which it starts."""
        numbers = word_numbers(self.filled(tokens)) or [0]
        starts = accumulate((len(self.fillers.get(token, [token])) for token in tokens), initial=0)
        return [numbers[min(start, len(numbers) - 1)] for start in starts][:-1]

    def splice(self, values: Sequence[list[str]]) -> "Example":
        """Give each field new tokens, or drop it by giving none. A value of another length keeps its first label."""
        labels: dict[str, list[str]] = {name: [] for name in self.labels}
        start = 0
        for old, new in zip(self.values, values, strict=True):
            for name, column in self.labels.items():
                same_length = len(old) == len(new)
                labels[name] += column[start : start + len(old)] if same_length else [column[start]] * len(new)
            start += len(old)
        fields = [name for name, value in zip(self.fields, values, strict=True) if value]
        groups = [group for group, value in zip(self.groups, values, strict=False) if value]
        return replace(self, fields=fields, values=[value for value in values if value], labels=labels, groups=groups)


def table_example(fields: Fields, max_words: int, whole_runs: bool = False) -> Example:
    """One token per word of each value. A table past the limit loses the ends of its longest values."""
    names, groups = [name for name, _ in fields], group_numbers(fields)
    values = [tokenise(value, whole_runs) or [""] for _, value in fields]
    lengths = list(map(len, values))
    if sum(lengths) <= max_words:
        return Example(names, values, groups=groups)
    caps = range(1, max_words + 1)
    cap = max(1, bisect_right(caps, max_words, key=lambda cap: sum(min(length, cap) for length in lengths)))
    values = [value[:cap] for value in values[:max_words]]
    return Example(names[:max_words], values, shortened=True, groups=groups[:max_words])


def table_places(fields: Fields, example: Example) -> list[Place]:
    """The place of each source token. The example may lack some of the fields, and the ends of values."""
    places: list[Place] = []
    numbered = enumerate(fields)
    for name, tokens in zip(example.fields, example.values, strict=True):
        number, value = next((number, value) for number, (field, value) in numbered if field == name)
        found = [(0, len(value))] if tokens[0] in example.fillers else spans(value, tokens)
        places += [(number, *span) for span in found]
    return places


def with_placeholders(example: Example, fields: Sequence[str]) -> Example:
    """Stand one token in for each of these fields' values, as in Chen's abstract variant."""
    marks = {name: f"<field {name}>" for name in fields if example.fields.count(name) <= 1}
    pairs = list(zip(example.fields, example.values, strict=True))
    fillers = {mark: dict(pairs).get(name, []) for name, mark in marks.items()}
    return replace(example.splice([[marks[f]] if f in marks else value for f, value in pairs]), fillers=fillers)


def with_targets(example: Example, rows: Sequence[Record], whole_runs: bool = False) -> Example:
    """Add the texts of an item's rows."""
    words = set(chain(*example.values, *example.fillers.values()))
    targets = []
    for row in rows:
        for reference in row.references:
            target = tokenise_target(reference, words, whole_runs)
            check_length(len(target), "text", row.place)
            for mark, value in sorted(example.fillers.items(), key=lambda pair: -len(pair[1])):
                while value and (starts := occurrences(value, target)):
                    target[starts[0] : starts[0] + len(value)] = [mark]
            targets.append(target)
    return replace(example, targets=targets)


def check_length(length: int, what: str, place: str) -> None:
    if length > MAX_WORDS:
        raise InputError(f"{place}: the {what} has {length:,} tokens, over the limit of {MAX_WORDS:,}; shorten it")


def occurrences(value: list[str], target: list[str]) -> list[int]:
    """Where the value stands word for word in the target."""
    if value[0] not in target:
        return []
    return [i for i, word in enumerate(target) if word == value[0] and target[i : i + len(value)] == value]
