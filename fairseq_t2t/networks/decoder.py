"""The recurrent decoder of both papers. Shapes: T steps, B sources of S tokens, K hypotheses for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from fairseq_t2t.codecs.words import WordSource
from fairseq_t2t.networks.attention import AdditiveAttention, Attending
from fairseq_t2t.networks.cells import Cell, CellState
from fairseq_t2t.networks.copying import Decoder, Memory, State
from fairseq_t2t.networks.embedder import Embedding
from fairseq_t2t.networks.fast import Dropout, Linear, filled, lowered, remembered, together
from fairseq_t2t.networks.head import Decoded
from fairseq_t2t.networks.pointer import Continuation, padding_mask

LARGEST_TABLE = 1 << 23  # numbers, in the projections of all words that generation keeps


@dataclass(frozen=True)
class Wiring:
    """Where the two papers' decoders differ, and what we add."""

    attend_first: bool
    """Query attention with the state before the step (Chen), not after it (Shahidi et al.)."""
    backward_start: bool
    """Start from the backward encoder's last state alone (Chen), not from both directions'."""
    merge_input: bool
    """Pass [previous word; previous context] through a linear map before the cell (Shahidi et al.)."""
    query_cell: bool
    """Query attention with the LSTM's cell as well as its output (Shahidi et al.)."""
    continuation: bool
    """After copying part of a value, favour its next word."""


class RecurrentDecoder(Decoder):
    def __init__(
        self,
        words: Embedding,
        make_cell: Callable[[int, int], Cell],
        make_attention: Callable[[int], AdditiveAttention],
        source_dim: int,
        hidden: int,
        depth: int,
        dim: int,
        dropout: float,
        wiring: Wiring,
    ) -> None:
        super().__init__()
        self.words, self.dim, self.wiring = words, dim, wiring
        word_dim = words.embedding_dim
        sizes = [word_dim if wiring.merge_input else source_dim] + [hidden] * (depth - 1)
        cells = [make_cell(size, hidden) for size in sizes]
        self.cells = nn.ModuleList(cells)
        parts = cells[0].state_parts
        self.state_names = [[f"layer{layer}.{part}" for part in range(parts)] for layer in range(depth)]
        self.bridge = Linear(source_dim // 2 if wiring.backward_start else source_dim, depth * parts * hidden)
        self.word_input = Linear(word_dim, word_dim if wiring.merge_input else cells[0].drive_dim, bias=False)
        self.context_input = Linear(source_dim, word_dim) if wiring.merge_input else None
        self.attention = make_attention(hidden * parts if wiring.query_cell else hidden)
        self.continuation = Continuation(source_dim) if wiring.continuation else None
        self.readout = Linear(hidden + source_dim, dim)
        self.gate = Linear(hidden + source_dim, 1)
        self.word_gate = Linear(word_dim, 1, bias=False)
        self.dropout = Dropout(dropout)

    def start(self, states: Tensor, source: WordSource) -> tuple[Memory, State]:
        memory = {"states": states, "keys": self.attention.keys(states), "mask": padding_mask(source)}
        if self.continuation is not None:
            memory |= self.continuation.start(states, source)
        half = states.size(-1) // 2
        summary = states[:, 0, half:]
        if not self.wiring.backward_start:
            last = states[torch.arange(len(states), device=states.device), source["src_lengths"] - 1]
            summary = torch.cat([last[:, :half], summary], -1)
        names = [name for layer in self.state_names for name in layer]
        state = dict(zip(names, self.bridge(summary[:, None]).tanh().chunk(len(names), -1), strict=True))
        nothing = torch.zeros_like(memory["mask"])
        return memory, state | {"context": torch.zeros_like(states[:, :1]), "coverage": nothing, "attention": nothing}

    def forward(self, words: Tensor, matches: Tensor, memory: Memory, state: State) -> tuple[Decoded, State]:
        drives, word_gates = self._project_words(words)
        layers: list[CellState] = [tuple(state[name] for name in names) for names in self.state_names]
        context, coverage, attention = state["context"], state["coverage"], state["attention"]
        fused = type(self.attention) is AdditiveAttention and words.size(2) == 1
        source = memory["keys"], memory["states"]
        attend = Attending(self.attention, *source) if fused else partial(self.attention.attend, *source)
        steps = []
        for drive, match in zip(drives.unbind(), matches.unbind(), strict=True):
            before = layers[-1]
            layers = self._step(drive, context, layers)
            queried = before if self.wiring.attend_first else layers[-1]
            query = torch.cat(queried, -1) if self.wiring.query_cell else queried[0]
            bias, pending = memory["mask"], None
            if self.continuation is not None:
                pending = self.continuation.next_positions(attention, match, memory)
                bias = torch.addcmul(bias, pending, memory["pull"])
            scores, attention, context, coverage = attend(query, coverage, bias)
            steps.append((layers[-1][0], context, scores, pending))

        outputs, contexts, all_scores, all_pending = zip(*steps, strict=True)
        features = self.dropout(torch.cat([_stacked(outputs), _stacked(contexts)], -1))
        hidden, gate = together(features, self.readout, self.gate)
        gate = word_gates + gate.squeeze(-1)
        if self.continuation is not None:
            gate = gate.addcmul(self.continuation.gate, _stacked(all_pending).sum(-1))
        state = {"context": context, "coverage": coverage, "attention": attention}
        for names, layer in zip(self.state_names, layers, strict=True):
            state.update(zip(names, layer, strict=True))
        return Decoded(hidden, _stacked(all_scores).log_softmax(-1), gate), state

    def _project_words(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Each previous word's share of the cell's input and of the gate, computed once for each distinct word."""

        def project(embedded: Tensor) -> tuple[Tensor, Tensor]:
            embedded = self.dropout(lowered(embedded))
            return self.word_input(embedded), self.word_gate(embedded).float()

        small = self.words.num_embeddings * self.word_input.out_features <= LARGEST_TABLE
        tables = remembered(self, lambda: project(self.words.weight)) if small else None
        if tables is None:
            distinct, words = words.unique(return_inverse=True)
            tables = project(self.words(filled(distinct)))
        return torch.embedding(tables[0], words), torch.embedding(tables[1], words).squeeze(-1)

    def _step(self, drive: Tensor, context: Tensor, layers: list[CellState]) -> list[CellState]:
        stepped: list[CellState] = []
        for cell, layer in zip(self.cells, layers, strict=True):
            if stepped:
                stepped.append(cell(self.dropout(stepped[-1][0]), layer))
            elif self.context_input is None:
                stepped.append(cell(context, layer, drive))
            else:
                stepped.append(cell(drive + self.context_input(context), layer))
        return stepped


def _stacked(steps: Sequence[Tensor]) -> Tensor:
    return steps[0].unsqueeze(0) if len(steps) == 1 else torch.stack(list(steps))
