"""Teach copying by changing training examples so that only copying can explain their texts.

A model that has seen every training name many times can recite them, and then fails on a new one. So values that a
text repeats word for word are sometimes swapped, on both sides, for random ones, and single words are hidden.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from fairseq_t2t.records.tokens import bare
from fairseq_t2t.tasks.examples import Example, occurrences

_PARTS = re.compile(r"\b[A-Z][A-Za-z]+|[0-9]+")  # names and numbers
_USUALLY = 0.5  # A field that at least this share of texts repeat is one that the model must copy, not recite.


@dataclass(frozen=True)
class Swapper:
    copy_rates: Mapping[str, float]
    """For each field, the share of training texts that repeat its value word for word."""
    words: Sequence[str]
    swap_rate: float
    hide_rate: float
    force_copy: bool
    lookalikes: bool = False
    """For a backbone, which knows a name from a number: a swapped value keeps its shape, and no word is hidden."""

    def __call__(self, example: Example, growth: int, random: Random) -> tuple[Example, list[int]]:
        """The changed example, and for each target token the source position to copy it from, or -1.

        One value grows by up to `growth` tokens. The caller draws that, so that it can batch by the final length.
        """
        target = example.targets[0]
        starts = _value_starts(example, target) if self.swap_rate or self.force_copy else {}
        rates = {i: self.copy_rates.get(example.fields[i], 0.0) for i in sorted(set(starts.values()))}
        values = list(example.values)
        # Squared, to spare fields that are often paraphrased: swapping takes away only their literal uses.
        weights = [rate * rate for rate in rates.values()]
        swapped = {i: 0 for i, weight in zip(rates, weights, strict=True) if random.random() < self.swap_rate * weight}
        if growth and any(weights):
            swapped[random.choices(list(rates), weights)[0]] = growth
        for i, extra in swapped.items():
            length = len(values[i]) + extra if extra or random.random() < 0.6 else random.randint(1, len(values[i]))
            if self.lookalikes:
                new = [_PARTS.sub(lambda part: _lookalike(part[0], random), word) for word in values[i]]
            else:
                new = self._random_value(length, values[i], example, random)
            values = [new if old == example.values[i] else own for old, own in zip(example.values, values, strict=True)]

        offsets = [0]
        for value in values:
            offsets.append(offsets[-1] + len(value))
        text: list[str] = []
        copy_from: list[int] = []
        end = 0
        for start, i in sorted(starts.items()):
            forced = (
                self.force_copy
                and (i in swapped or rates[i] >= _USUALLY)
                and example.values.count(example.values[i]) == 1
            )
            text += target[end:start] + values[i]
            copy_from += [-1] * (start - end) + [p if forced else -1 for p in range(offsets[i], offsets[i + 1])]
            end = start + len(example.values[i])
        text += target[end:]
        copy_from += [-1] * (len(target) - end)

        shared = [] if self.lookalikes else sorted(set(text).intersection(word for value in values for word in value))
        hidden = {
            word: _new_word(random) for word in shared if bare(word)[:1].isalnum() and random.random() < self.hide_rate
        }
        if hidden:
            values = [[hidden.get(word, word) for word in value] for value in values]
            text = [hidden.get(word, word) for word in text]
        return replace(example.splice(values), targets=[text]) if swapped or hidden else example, copy_from

    def _random_value(self, length: int, old: list[str], example: Example, random: Random) -> list[str]:
        """Mostly unknown words, mixed with the known ones that real names hold and that could mislead."""
        value: list[str] = []
        for _ in range(length):
            pool = random.choices([None, old, example.targets[0], self.words, value], [10, 3, 3, 3, 1])[0]
            value.append(random.choice(pool) if pool else _new_word(random))
        return value


def _value_starts(example: Example, target: list[str]) -> dict[int, int]:
    """Target position -> the value that starts there. Longer values come first.

    One that two fields of a flat record hold is left out. Groups share theirs, as triples do a subject.
    """
    starts: dict[int, int] = {}
    taken: set[int] = set()
    for i, value in sorted(enumerate(example.values), key=lambda pair: -len(pair[1])):
        for start in occurrences(value, target):
            span = range(start, start + len(value))
            if taken.isdisjoint(span):
                taken.update(span)
                if example.groups or example.values.count(value) == 1:
                    starts[start] = i
    return starts


def _lookalike(part: str, random: Random) -> str:
    if part.isdigit():
        return part[0] + "".join(random.choices("0123456789", k=len(part) - 1)) if len(part) > 1 else part
    made = "".join(random.choice("aeiou" if i % 2 else "bcdfghjklmnprstvwz") for i in range(len(part)))
    return made.upper() if part.isupper() else made.title()


def _new_word(random: Random) -> str:
    return f"new {random.getrandbits(30)}"  # No real token holds a space.
