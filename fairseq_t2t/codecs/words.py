"""Examples as padded tensors. Shapes: B examples, S source tokens, T target tokens.

Targets and hypotheses use the *extended vocabulary*. An id below `vocabulary.outputs` is a word that can be generated.
The id `outputs + i` is the word that first occurs at position i of this example's source, and can only be copied.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.bundle.vocabulary import BOS, EOS, PAD, UNK, Vocabulary
from fairseq_t2t.tasks.examples import MAX_POSITION, Example

POSITIONS = ("position", "position_from_end")


class Source(TypedDict):
    src_tokens: Tensor  # [B, S] ids to embed, padded on the right
    src_lengths: Tensor  # [B]
    copy_ids: Tensor  # [B, S] ids in the extended vocabulary
    continues: Tensor  # [B, S] whether the token is in the same value as the one before
    features: dict[str, Tensor]  # [B, S] each


class Batch(TypedDict):
    net_input: Source
    target: Tensor  # [B, T] ids in the extended vocabulary, ending in EOS
    origins: Tensor  # [B, T] the source position that the token must be copied from, or -1
    ntokens: int
    nsentences: int


def source_batch(examples: Sequence[Example], vocabulary: Vocabulary) -> Source:
    return _source(examples, vocabulary)[0]


def batch(examples: Sequence[Example], vocabulary: Vocabulary, origins: Sequence[list[int]] = ()) -> Batch:
    """Each example with its first target."""
    source, copyable = _source(examples, vocabulary)
    ids, outputs = vocabulary.word_ids, vocabulary.outputs
    targets = [
        [own.get(word) or (ids[word] if ids.get(word, outputs) < outputs else UNK) for word in example.targets[0]]
        + [EOS]
        for example, own in zip(examples, copyable, strict=True)
    ]
    target = _padded(targets, PAD)
    return {
        "net_input": source,
        "target": target,
        "origins": _padded([[*row, -1] for row in origins], -1) if origins else torch.full_like(target, -1),
        "ntokens": sum(map(len, targets)),
        "nsentences": len(examples),
    }


def spell(ids: Sequence[int], source_words: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    """The tokens behind ids in the extended vocabulary."""
    return [vocabulary.words[i] if i < vocabulary.outputs else source_words[i - vocabulary.outputs] for i in ids]


def _source(examples: Sequence[Example], vocabulary: Vocabulary) -> tuple[Source, list[dict[str, int]]]:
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
        else:
            columns = (e.labels.get(name) or [""] * length for e, length in zip(examples, lengths, strict=True))
            features[name] = np.array([label_ids.get(label, 0) for column in columns for label in column])
    source: Source = {
        "src_tokens": _scattered(tokens, inside, PAD),
        "src_lengths": torch.from_numpy(lengths),
        "copy_ids": _scattered(copy_ids, inside, PAD),
        "continues": _scattered(from_start, inside, 0) > 1,
        "features": {name: _scattered(column, inside, 0) for name, column in features.items()},
    }
    return source, copyable


def _padded(rows: Sequence[list[int]], fill: int) -> Tensor:
    lengths = np.array([len(row) for row in rows])
    return _scattered(list(chain.from_iterable(rows)), np.arange(lengths.max()) < lengths[:, None], fill)


def _scattered(flat: Sequence[int] | np.ndarray, inside: np.ndarray, fill: int) -> Tensor:
    table = np.full(inside.shape, fill, dtype=np.int64)
    table[inside] = flat
    return torch.from_numpy(table)
