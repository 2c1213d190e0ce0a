"""Splits as fairseq datasets."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.codecs.words import batch
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.cache import TokenisedSplit
from fairseq_t2t.training.swapping import Swapper

_BAND = 512  # rows of like target length, which are then sorted by source length
_POOL = 32 * _BAND  # rows that are sorted together


class _SizedDataset(FairseqDataset):
    sizes: np.ndarray
    # Training's batches are new each epoch, and fairseq-interactive would otherwise keep every line that it was given.
    can_reuse_epoch_itr_across_epochs = False

    def __len__(self) -> int:
        return len(self.sizes)

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]


class ItemDataset(_SizedDataset):
    """Items for validation and generation, in file order. A batch holds examples, since each has several references."""

    def __init__(self, examples: TokenisedSplit | Sequence[Example], lengths: Sequence[int]) -> None:
        self.examples, self.sizes = examples, np.array(lengths)

    def __getitem__(self, index: int) -> tuple[int, Example]:
        return index, self.examples[index]

    def collater(self, samples: list[tuple[int, Example]]) -> dict[str, Any]:
        if not samples:
            return {}
        ids = torch.tensor([number for number, _ in samples])
        return {
            "id": ids,
            "examples": [example for _, example in samples],
            "nsentences": len(samples),
            "items": len(self),
            # fairseq-interactive hands on only these two, so they name the examples.
            "net_input": {"src_tokens": ids[:, None].clone(), "src_lengths": torch.from_numpy(self.sizes[ids.numpy()])},
        }


class TrainingDataset(_SizedDataset):
    """Rows for training. Their swaps and their batches are new each epoch, and follow from the seed."""

    def __init__(self, split: TokenisedSplit, vocabulary: Vocabulary, swapper: Swapper, seed: int) -> None:
        self.split, self.vocabulary, self.swapper, self.seed = split, vocabulary, swapper, seed
        self.lengths = np.array([split.index.source_lengths, split.index.target_lengths])
        self.sizes = self.lengths.max(0) + 1
        self.set_epoch(1)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        random = np.random.default_rng([self.seed, epoch])
        chance = self.swapper.swap_rate * max(self.swapper.copy_rates.values(), default=0) ** 2 / 2
        self.growth = (random.random(len(self)) < chance) * random.geometric(0.5, len(self)).clip(max=8)
        self._shuffled = random.permutation(len(self))

    def ordered_indices(self) -> np.ndarray:
        """Rows of like lengths side by side, so that batches hold little padding. A small split is only shuffled."""
        if len(self) <= 2 * _BAND:
            return self._shuffled
        source, target = self.lengths + self.growth
        place = np.arange(len(self))
        order = self._shuffled[np.lexsort((target[self._shuffled], place // _POOL))]
        return order[np.lexsort((source[order], place // _BAND))]

    def __getitem__(self, index: int) -> tuple[Example, list[int]]:
        random = Random(hash((self.seed, self.epoch, int(index))))
        return self.swapper(self.split[index], int(self.growth[index]), random)

    def collater(self, samples: list[tuple[Example, list[int]]]) -> Any:
        if not samples:
            return {}
        examples, origins = zip(*samples, strict=True)
        return batch(examples, self.vocabulary, origins)
