"""Embedder, encoder, decoder and copy head, joined. Shapes: T steps, B sources of S tokens, K hypotheses for each."""

from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import BOS, PAD, Vocabulary
from fairseq_t2t.codecs.base import Batch, Source
from fairseq_t2t.codecs.words import WordBatch, WordSource
from fairseq_t2t.networks.base import Network, Stepper, Traced, flat_parents
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.head import CopyHead, Decoded

Memory = dict[str, Tensor]
"""What depends on the source alone, as [B, ...] tensors. Search keeps one copy for all hypotheses."""
State = dict[str, Tensor]
"""What a hypothesis carries from step to step, as [B, K, ...] tensors."""


class Decoder(nn.Module):
    """The interface between an architecture and the rest: a `CopyNetwork` needs nothing more."""

    words: Embedding
    dim: int

    def start(self, states: Tensor, source: WordSource) -> tuple[Memory, State]:
        """From the encoder's states [B, S, dim], the memory and the first state, with K = 1."""
        raise NotImplementedError

    def forward(self, words: Tensor, matches: Tensor, memory: Memory, state: State) -> tuple[Decoded, State]:
        """Take T steps: all of them in training, one in search.

        `words` [T, B, K] are the previous words, as ids to embed, and `matches` [T, B, K, S] marks where the source
        holds them.
        """
        raise NotImplementedError


class CopyNetwork(Network):
    def __init__(self, vocabulary: Vocabulary, embedder: SourceEmbedder, encoder: nn.Module, decoder: Decoder) -> None:
        super().__init__()
        self.embedder, self.encoder, self.decoder = embedder, encoder, decoder
        self.head = CopyHead(decoder.dim, vocabulary.words[: vocabulary.outputs])

    def start(self, source: WordSource) -> tuple[Memory, State]:
        if getattr(self.encoder, "takes_distinct", False):
            rows, where = self.embedder.distinct(source)
            states = self.encoder(rows, source["src_lengths"], where)
        else:
            states = self.encoder(self.embedder(source), source["src_lengths"])
        memory, state = self.decoder.start(states, source)
        return memory | {"src_tokens": source["src_tokens"], "copy_ids": source["copy_ids"]}, state

    def advance(self, previous: Tensor, memory: Memory, state: State) -> tuple[Decoded, State]:
        """Feed the previous words [T, B, K], as ids in the extended vocabulary."""
        matches = memory["copy_ids"].unsqueeze(1) == previous.unsqueeze(-1)
        # A copied word is embedded as it is in the source, where it has the same id at each of its positions.
        copied = (memory["src_tokens"].unsqueeze(1) * matches).amax(-1)
        return self.decoder(previous.where(previous < self.head.outputs, copied), matches, memory, state)

    def log_likelihood(self, batch: Batch) -> Tensor:
        return self._forced(cast(WordBatch, batch))[0]

    def trace(self, batch: Batch) -> Traced:
        log_probs, decoded = self._forced(cast(WordBatch, batch))
        attention = decoded.attention[:, :, 0].transpose(0, 1).exp() * (batch["target"] != PAD)[..., None]
        return Traced(log_probs, attention, attention * F.sigmoid(-decoded.gate).transpose(0, 1))

    def stepper(self, source: Source, width: int) -> Stepper:
        return self.stepper_from(*self.start(cast(WordSource, source)), width)

    def stepper_from(self, memory: Memory, state: State, width: int) -> Stepper:
        return CopyStepper(self, memory, state, width)

    def _forced(self, batch: WordBatch) -> tuple[Tensor, Decoded]:
        gold, copy_from = batch["target"].t()[..., None], batch["copy_from"].t()[..., None]
        memory, state = self.start(cast(WordSource, batch["net_input"]))
        decoded, _ = self.advance(torch.cat([torch.full_like(gold[:1], BOS), gold[:-1]]), memory, state)
        log_probs = self.head.gold_log_probs(decoded, memory["copy_ids"], gold, copy_from)
        return log_probs.where(gold != PAD, 0.0)[..., 0].t(), decoded


class CopyStepper:
    def __init__(self, network: CopyNetwork, memory: Memory, state: State, width: int) -> None:
        self.network, self.memory, self.state, self.width = network, memory, state, width

    def step(self, previous: Tensor) -> Tensor:
        decoded, self.state = self.network.advance(previous.unsqueeze(0), self.memory, self.state)
        return self.network.head.log_probs(decoded, self.memory["copy_ids"], self.width)

    def keep_hypotheses(self, parents: Tensor) -> None:
        picks = flat_parents(parents, next(iter(self.state.values())).size(1))
        for name, value in self.state.items():
            self.state[name] = value.flatten(0, 1).index_select(0, picks).unflatten(0, parents.shape)

    def keep_sources(self, rows: Tensor) -> None:
        for tensors in (self.memory, self.state):
            for name, value in tensors.items():
                tensors[name] = value.index_select(0, rows)
