"""The training examples of each epoch, and their order."""

from random import Random

import numpy as np

from fairseq_t2t.codecs.base import Batch, Codec
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.cache import CachedSplit
from fairseq_t2t.training.swapping import Swapper

_BAND = 512  # rows of like target length, which are then sorted by source length
_SMALL_POOL = 48  # rows of a small split that are sorted together, where padding is costly: for a backbone
_POOL = 32 * _BAND  # rows that are sorted together


class Epochs:
    """Rows for training. Their swaps and their batches are new each epoch, and follow from the seed."""

    def __init__(self, split: CachedSplit, codec: Codec, swapper: Swapper, seed: int) -> None:
        self.split, self.codec, self.swapper, self.seed = split, codec, swapper, seed
        self.lengths = np.array([split.index.source_lengths, split.index.target_lengths])
        self.sizes = self.lengths.max(0) + 1
        self.set_epoch(1)

    def __len__(self) -> int:
        return len(self.sizes)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        random = np.random.default_rng([self.seed, epoch])
        chance = self.swapper.swap_rate * max(self.swapper.copy_rates.values(), default=0) ** 2 / 2
        self.growth = (random.random(len(self)) < chance) * random.geometric(0.5, len(self)).clip(max=8)
        self._shuffled = random.permutation(len(self))

    def ordered_indices(self) -> np.ndarray:
        """Rows of like lengths side by side, so that batches hold little padding."""
        source, target = self.lengths + self.growth
        place = np.arange(len(self))
        if len(self) <= 2 * _BAND:
            pools = place // (1 if self.codec.special.word_starts is None else _SMALL_POOL)
            return self._shuffled[np.lexsort(((source + 2 * target)[self._shuffled], pools))]
        order = self._shuffled[np.lexsort((target[self._shuffled], place // _POOL))]
        return order[np.lexsort((source[order], place // _BAND))]

    def __getitem__(self, index: int) -> tuple[Example, list[int]]:
        random = Random(hash((self.seed, self.epoch, int(index))))
        return self.swapper(self.split[index], int(self.growth[index]), random)

    def collater(self, samples: list[tuple[Example, list[int]]]) -> Batch | dict:
        return self.codec.batch(*zip(*samples, strict=True)) if samples else {}
