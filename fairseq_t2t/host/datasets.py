"""Splits as fairseq datasets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.cache import CachedSplit
from fairseq_t2t.training.epochs import Epochs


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

    def __init__(self, examples: CachedSplit | Sequence[Example], lengths: Sequence[int]) -> None:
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


class TrainingDataset(Epochs, _SizedDataset):
    pass
