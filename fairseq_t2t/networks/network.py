"""Embedder, encoder, decoder and copy head, joined. Shapes: T steps, B sources of S tokens, K hypotheses for each."""

import torch
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import BOS, PAD, Vocabulary
from fairseq_t2t.codecs.words import Batch, Source
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.head import CopyHead, Decoded

Memory = dict[str, Tensor]
"""What depends on the source alone, as [B, ...] tensors. Search keeps one copy for all hypotheses."""
State = dict[str, Tensor]
"""What a hypothesis carries from step to step, as [B, K, ...] tensors."""


class Decoder(nn.Module):
    """The interface between an architecture and the rest: the loss, EMA and search need nothing more."""

    words: Embedding
    dim: int

    def start(self, states: Tensor, source: Source) -> tuple[Memory, State]:
        """From the encoder's states [B, S, dim], the memory and the first state, with K = 1."""
        raise NotImplementedError

    def forward(self, words: Tensor, matches: Tensor, memory: Memory, state: State) -> tuple[Decoded, State]:
        """Take T steps: all of them in training, one in search.

        `words` [T, B, K] are the previous words, as ids to embed, and `matches` [T, B, K, S] marks where the source
        holds them.
        """
        raise NotImplementedError


class CopyNetwork(nn.Module):
    def __init__(self, vocabulary: Vocabulary, embedder: SourceEmbedder, encoder: nn.Module, decoder: Decoder) -> None:
        super().__init__()
        self.embedder, self.encoder, self.decoder = embedder, encoder, decoder
        self.head = CopyHead(decoder.dim, vocabulary.words[: vocabulary.outputs])

    def start(self, source: Source) -> tuple[Memory, State]:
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

    def forward(self, batch: Batch) -> tuple[Tensor, Decoded]:
        """The log-probability of each target token [B, T], zero for padding, and the decoder's steps."""
        gold, origins = batch["target"].t()[..., None], batch["origins"].t()[..., None]
        memory, state = self.start(batch["net_input"])
        decoded, _ = self.advance(torch.cat([torch.full_like(gold[:1], BOS), gold[:-1]]), memory, state)
        log_probs = self.head.gold_log_probs(decoded, memory["copy_ids"], gold, origins)
        return log_probs.where(gold != PAD, 0.0)[..., 0].t(), decoded
