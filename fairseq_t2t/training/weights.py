"""The weights that a run starts from: random, pretrained vectors, or another model's."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fairseq_t2t.bundle.weights import one_set, read_checkpoint
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.networks.base import Network
from fairseq_t2t.networks.copy_model import CopyOptions
from fairseq_t2t.networks.copying import CopyNetwork
from fairseq_t2t.networks.embedder import Embedding
from fairseq_t2t.networks.model import Model
from fairseq_t2t.training.parent import Parent
from fairseq_t2t.training.vectors import read_vectors

logger = logging.getLogger(__name__)


def start_weights(model: Model, task: TrainedTask, parent: Parent | None) -> None:
    """Those of a resumed run are left to the trainer."""
    if parent and not parent.resumed and model.has_backbone:
        weights = one_set(read_checkpoint(parent.file)["model"], average=bool(parent.file.manifest.ema))
        model.load_state_dict({f"network.{name}": weight for name, weight in weights.items()})
        logger.info(f"fine-tuning {parent.file.path}")
    elif parent and not parent.resumed:
        stored, words = parent.file.manifest, task.manifest.vocabulary.words
        known = replace(stored, vocabulary=stored.vocabulary.revealed(words))
        earlier = type(model)(model.cfg, model.network_for(model.cfg, known, task.kind.features))
        earlier.loads_average = bool(stored.ema)
        earlier.load_state_dict(read_checkpoint(parent.file)["model"])
        inherit(model.network, earlier.network)
        logger.info(f"fine-tuning {parent.file.path}, with {len(words) - len(known.vocabulary.words):,} new words")
    elif not parent and isinstance(model.network, CopyNetwork):
        _initialise(model.network, model.cfg)
    if task.manifest.ema:
        model.start_average()


def _initialise(network: CopyNetwork, cfg: CopyOptions) -> None:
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
def inherit(network: Network, parent: Network) -> None:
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
