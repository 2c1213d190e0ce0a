"""The weights that a run starts from: random, pretrained vectors, or another model's."""

import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.networks.embedder import Embedding
from fairseq_t2t.networks.model import CopyModelConfig
from fairseq_t2t.networks.network import CopyNetwork
from fairseq_t2t.training.vectors import read_vectors

logger = logging.getLogger(__name__)


def initialise(network: CopyNetwork, cfg: CopyModelConfig) -> None:
    """Apply the options for a start from scratch."""
    if cfg.xavier_init:
        for matrix in filter(lambda weight: weight.dim() > 1, network.parameters()):
            torch.nn.init.xavier_normal_(matrix)
    tables = network.embedder.words, network.decoder.words
    for table, vectors in zip(tables, (cfg.encoder_embed_path, cfg.decoder_embed_path), strict=True):
        if vectors:
            _load_vectors(table, Path(vectors))


@torch.no_grad()
def _load_vectors(table: Embedding, path: Path) -> None:
    vectors = read_vectors(path, table.rows, table.embedding_dim)
    found = torch.from_numpy(np.stack(list(vectors.values())))
    table.weight.normal_(std=found.std().item())  # so that the other words are on the same scale
    table.weight[list(vectors)] = found
    logger.info(f"{path} has vectors for {len(vectors):,} of {len(table.rows):,} words")


@torch.no_grad()
def inherit(network: CopyNetwork, parent: CopyNetwork) -> None:
    """Copy the parent's weights into a network of the same sizes whose vocabulary holds the parent's."""
    weights = network.state_dict()  # with buffers, such as a BatchNorm's statistics
    for name, old in parent.state_dict().items():
        owner = name.rpartition(".")[0]
        new: Tensor = weights[name]
        if rows := getattr(parent.get_submodule(owner), "rows", None):
            places = {row: i for i, row in enumerate(network.get_submodule(owner).rows)}  # type: ignore[arg-type]
            new[[places[row] for row in rows]] = old
        else:
            new.copy_(old)
