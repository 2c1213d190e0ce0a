"""Embeddings of source words and their side inputs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.codecs.words import POSITIONS, WordSource
from fairseq_t2t.networks.fast import filled, lowered
from fairseq_t2t.tasks.examples import MAX_POSITION, Feature


class Embedding(nn.Embedding):
    """A table that knows what its rows stand for, so that they can move to a model with another vocabulary."""

    def __init__(self, rows: Sequence[str], dim: int) -> None:
        super().__init__(len(rows), dim)
        self.rows = rows

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.3)


class SourceEmbedder(nn.Module):
    """[word; feature; feature; ...] for each source token, from the task's declared features."""

    def __init__(self, vocabulary: Vocabulary, word_dim: int, features: Sequence[Feature]) -> None:
        super().__init__()
        positions = {name: list(map(str, range(MAX_POSITION + 1))) for name in POSITIONS}
        labels = positions | vocabulary.labels
        self.words = Embedding(vocabulary.words, word_dim)
        self.features = nn.ModuleDict({f.name: Embedding(labels[f.name], f.dim) for f in features})
        self.dim = word_dim + sum(feature.dim for feature in features)

    def forward(self, source: WordSource) -> Tensor:
        """[B, S, dim]"""
        return self._embed(self._columns(source))

    def distinct(self, source: WordSource) -> tuple[Tensor, Tensor]:
        """The embedding of each distinct input [N, dim], and which of them each token has [B, S]."""
        columns = self._columns(source)
        where = torch.zeros_like(columns[0])
        for column in columns:
            keys, where = (where * (column.max() + 1) + column).unique(return_inverse=True)
        return self._embed(
            [filled(torch.zeros_like(keys)).scatter_(0, where.flatten(), c.flatten()) for c in columns]
        ), where

    def _columns(self, source: WordSource) -> list[Tensor]:
        return [source["src_tokens"], *(source["features"][name] for name in self.features)]

    def _embed(self, columns: list[Tensor]) -> Tensor:
        tables = (self.words, *self.features.values())
        return torch.cat([lowered(table(column)) for table, column in zip(tables, columns, strict=True)], -1)
