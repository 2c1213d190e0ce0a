"""Where to copy from. Shapes: T steps, B sources of S tokens, K hypotheses for each."""

import torch
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import PAD
from fairseq_t2t.codecs.words import WordSource
from fairseq_t2t.networks.copying import Memory
from fairseq_t2t.networks.fast import Linear, lowered
from fairseq_t2t.networks.head import NEVER, Decoded

_ELSEWHERE = torch.tensor(0.02)  # Far less attention than this, and the word was generated, not copied.


def padding_mask(source: WordSource) -> Tensor:
    """[B, 1, S], to add to attention scores."""
    return ((source["src_tokens"] == PAD) * NEVER).unsqueeze(1)


class Pointer(nn.Module):
    """Copy attention and a gate for a decoder that has none of its own, for all steps at once."""

    def __init__(self, dim: int, source_dim: int) -> None:
        super().__init__()
        self.key, self.gate, self.readout = (
            Linear(source_dim, dim),
            Linear(dim + source_dim, 1),
            Linear(source_dim, dim),
        )
        self.continuation = Continuation(source_dim)

    def start(self, states: Tensor, source: WordSource) -> Memory:
        keys = self.key(states).transpose(1, 2) * self.key.out_features**-0.5
        memory = {"states": lowered(states), "keys": keys, "mask": padding_mask(source)}
        return memory | self.continuation.start(states, source)

    def forward(self, hidden: Tensor, matches: Tensor, memory: Memory) -> Decoded:
        """From the decoder's states [T, B, K, dim]."""
        hidden = lowered(hidden)
        pending = self.continuation.next_positions(matches.float(), matches, memory)
        scores = torch.einsum("tbkd,bds->tbks", hidden, memory["keys"]) + memory["mask"] + pending * memory["pull"]
        context = torch.einsum("tbks,bsd->tbkd", lowered(scores.softmax(-1)), memory["states"])
        gate = self.gate(torch.cat([hidden, context], -1)).squeeze(-1) + self.continuation.gate * pending.sum(-1)
        return Decoded(hidden + self.readout(context), scores.log_softmax(-1), gate)


class Continuation(nn.Module):
    """Once a value's word is copied, draw attention to the value's next word and turn the gate towards copying.

    Unknown words all look alike to the decoder, so without this it loses its place in a long new name.
    """

    def __init__(self, source_dim: int) -> None:
        super().__init__()
        self.pull = Linear(source_dim, 1)
        self.gate = nn.Parameter(torch.tensor(-3.0))
        nn.init.constant_(self.pull.bias, 5.0)

    def start(self, states: Tensor, source: WordSource) -> Memory:
        return {"pull": self.pull(states).float().transpose(1, 2), "continues": source["continues"][:, None].float()}

    def next_positions(self, attention: Tensor, match: Tensor, memory: Memory) -> Tensor:
        """[B, K, S]: how likely each position is to follow, in the same value, the one just copied."""
        copied = attention.detach() * match
        return copied.div_(copied.sum(-1, keepdim=True).add_(_ELSEWHERE)).roll(1, -1).mul_(memory["continues"])
