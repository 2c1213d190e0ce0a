"""Words, with copying. Shapes: B examples, S source tokens, T target tokens.

Targets and hypotheses use the *extended vocabulary*. An id below `vocabulary.outputs` is a word that can be generated.
The id `outputs + i` is the word that first occurs at position i of this example's source, and can only be copied.
"""

import sys
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.bundle.vocabulary import BOS, EOS, PAD, UNK, Vocabulary
from fairseq_t2t.codecs.base import Batch, Source, SpecialIds, padded, scattered
from fairseq_t2t.tasks.examples import GROUP, MAX_POSITION, Example

POSITIONS = ("position", "position_from_end")


class WordSource(Source):
    copy_ids: Tensor  # [B, S] ids in the extended vocabulary
    continues: Tensor  # [B, S] whether the token is in the same value as the one before
    features: dict[str, Tensor]  # [B, S] each


class WordBatch(Batch):
    copy_from: Tensor  # [B, T] the source position that the token must be copied from, or -1


class WordCodec:
    special = SpecialIds(BOS, PAD, EOS, UNK)
    longest = sys.maxsize

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.outputs = vocabulary, vocabulary.outputs

    def readable(self, example: Example) -> Example:
        """Leave out unknown fields if training never met one, since they could only derail the text."""
        known = [name in self.vocabulary.seen_fields for name in example.fields]
        if self.vocabulary.rare_fields or all(known) or not any(known):
            return example
        return example.splice([value if keep else [] for value, keep in zip(example.values, known, strict=True)])

    def length(self, example: Example) -> int:
        return sum(map(len, example.values))

    def source(self, examples: Sequence[Example]) -> WordSource:
        return _source(examples, self.vocabulary)[0]

    def batch(self, examples: Sequence[Example], copy_from: Sequence[list[int]] = ()) -> WordBatch:
        source, copyable = _source(examples, self.vocabulary)
        ids, outputs = self.vocabulary.word_ids, self.outputs
        targets = [
            [own.get(word) or (ids[word] if ids.get(word, outputs) < outputs else UNK) for word in example.targets[0]]
            + [EOS]
            for example, own in zip(examples, copyable, strict=True)
        ]
        target = padded(targets, PAD)
        return {
            "net_input": source,
            "target": target,
            "copy_from": padded([[*row, -1] for row in copy_from], -1) if copy_from else torch.full_like(target, -1),
            "ntokens": sum(map(len, targets)),
            "nsentences": len(examples),
        }

    def choices(self, source: Source) -> int:
        return self.outputs + source["src_tokens"].size(1)

    def decode(self, ids: Sequence[int], example: Example) -> list[str]:
        known, outputs, copyable = self.vocabulary.words, self.outputs, example.words
        return [known[i] if i < outputs else copyable[i - outputs] for i in ids]

    def offsets(self, example: Example) -> tuple[range, range]:
        return range(self.length(example)), range(len(example.targets[0]))


def _source(examples: Sequence[Example], vocabulary: Vocabulary) -> tuple[WordSource, list[dict[str, int]]]:
    ids, outputs = vocabulary.word_ids, vocabulary.outputs
    tokens, copy_ids, copyable = [], [], []
    for example in examples:
        own = {"": BOS}  # Search never writes BOS.
        for position, word in enumerate(example.words):
            number = ids.get(word, outputs)
            tokens.append(ids.get(word, UNK) if word else BOS)
            copy_ids.append(own.setdefault(word, number if number < outputs else outputs + position))
        copyable.append(own)

    lengths = np.array([sum(map(len, example.values)) for example in examples])
    inside = np.arange(lengths.max()) < lengths[:, None]
    sizes = np.array([len(value) for example in examples for value in example.values])
    from_end = np.repeat(sizes.cumsum(), sizes) - np.arange(len(tokens))
    from_start = np.repeat(sizes, sizes) - from_end + 1
    features = dict(zip(POSITIONS, np.minimum([from_start, from_end], MAX_POSITION), strict=True))
    for name, label_ids in vocabulary.label_ids.items():
        if name == "field":
            features[name] = np.repeat([label_ids.get(f, 0) for example in examples for f in example.fields], sizes)
        elif name == GROUP.name:
            # Past the most groups that training had, the numbers begin again.
            groups = (group for example in examples for group in example.groups or [0] * len(example.fields))
            labels = (str((group - 1) % (len(label_ids) - 1) + 1) if group else "" for group in groups)
            features[name] = np.repeat([label_ids.get(label, 0) for label in labels], sizes)
        else:
            columns = (e.labels.get(name) or [""] * length for e, length in zip(examples, lengths, strict=True))
            features[name] = np.array([label_ids.get(label, 0) for column in columns for label in column])
    source: WordSource = {
        "src_tokens": scattered(tokens, inside, PAD),
        "src_lengths": torch.from_numpy(lengths),
        "copy_ids": scattered(copy_ids, inside, PAD),
        "continues": scattered(from_start, inside, 0) > 1,
        "features": {name: scattered(column, inside, 0) for name, column in features.items()},
    }
    return source, copyable
