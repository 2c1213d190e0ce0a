"""Search's steps through a recurrent decoder of one layer. Shapes: B sources of S tokens, N hypotheses in all.

It is `RecurrentDecoder.forward` rearranged. Whatever reads the context is linear in it, so it is applied once to the
source's states, and attention mixes the results. That spares a third of a step's arithmetic.
"""

from typing import cast

import torch
from torch import Tensor

from fairseq_t2t.networks.attention import AdditiveAttention, Bags
from fairseq_t2t.networks.base import Stepper, flat_parents
from fairseq_t2t.networks.cells import GRUCell, LSTMCell
from fairseq_t2t.networks.copying import CopyNetwork, Memory, State
from fairseq_t2t.networks.decoder import LARGEST_TABLE, RecurrentDecoder
from fairseq_t2t.networks.fast import Multiplier, filled, lowered, remembered

_OWN = ("mask", "pull", "continues", "copy_ids")  # the parts of the memory that each hypothesis has a copy of


class RecurrentNetwork(CopyNetwork):
    decoder: RecurrentDecoder

    def stepper_from(self, memory: Memory, state: State, width: int) -> Stepper:
        (cell, *upper), attention = self.decoder.cells, self.decoder.attention
        if upper or self.training or type(cell) not in (LSTMCell, GRUCell) or type(attention) is not AdditiveAttention:
            return super().stepper_from(memory, state, width)
        return RecurrentStepper(self, memory, state, width)


class _Products:
    """The decoder's weights, regrouped by what they read."""

    def __init__(self, network: RecurrentNetwork) -> None:
        decoder = network.decoder
        from_input, input_bias, from_hidden, hidden_bias = _cell(decoder).weights()
        size, from_word, from_context = from_hidden.size(1), decoder.word_input.weight, from_input
        if (merged := decoder.context_input) is not None:
            from_word, from_context = from_input @ from_word, from_input @ merged.weight
            input_bias = input_bias + from_input @ merged.bias
        heads, query = torch.cat([decoder.readout.weight, decoder.gate.weight]), decoder.attention.query.weight
        self.sizes = [len(heads) - 1, 1, len(query)]  # readout, gate, query
        self.of_output = _product(torch.cat([heads[:, :size], query[:, :size]]))
        self.of_cell = _product(query[:, size:]) if query.size(1) > size else None
        self.of_context = _product(heads[:, size:], torch.cat([decoder.readout.bias, decoder.gate.bias]))
        self.context_to_cell, self.output_to_cell = _product(from_context), _product(from_hidden, hidden_bias)
        self.logits = network.head.output.prepared()
        self.word_to_cell, self.words = _product(from_word, input_bias), decoder.words.weight
        self.word_gates = (self.words * decoder.word_gate.weight).sum(1, keepdim=True, dtype=torch.float32)
        small = len(self.words) * len(from_word) <= LARGEST_TABLE
        self.table = self.word_to_cell(lowered(self.words)) if small else None

    def drives(self, words: Tensor) -> Tensor:
        if self.table is None:
            return self.word_to_cell(lowered(self.words.index_select(0, words)))
        return self.table.index_select(0, words)


def _cell(decoder: RecurrentDecoder) -> LSTMCell | GRUCell:
    return cast(LSTMCell | GRUCell, decoder.cells[0])


def _product(weight: Tensor, bias: Tensor | None = None) -> Multiplier:
    return Multiplier(lowered(weight.detach()).contiguous(), None if bias is None else lowered(bias.detach()))


class RecurrentStepper:
    shares_sources = True

    def __init__(self, network: RecurrentNetwork, memory: Memory, state: State, width: int) -> None:
        decoder, self.head, self.width = network.decoder, network.head, width
        self.products = products = remembered(network, lambda: _Products(network)) or _Products(network)
        self.stepped, self.attend_first = _cell(decoder).stepped, decoder.wiring.attend_first
        self.continuation, states, tokens = decoder.continuation, lowered(memory["states"]), memory["src_tokens"]
        self.bags = Bags(decoder.attention, memory["keys"], products.of_context(states))
        self.inputs = products.context_to_cell(states).flatten(0, 1)
        self.memory = {name: memory[name].flatten(0, -2) for name in _OWN if name in memory}
        # A copied word is embedded as it is in the source.
        known = torch.arange(self.head.outputs, device=tokens.device).expand(len(tokens), -1)
        self.words = torch.cat([known, tokens], 1)
        self.state = [state[name][:, 0] for name in ("attention", "coverage", *decoder.state_names[0])]
        self.sources, self.beam = torch.arange(len(tokens), device=tokens.device), 1
        self.picks: Tensor | None = self.sources  # each hypothesis's row of the state, unless that is its own number
        self.owners: Tensor | None = None  # each hypothesis's source, once it is settled

    def step(self, previous: Tensor) -> Tensor:
        products, bags, count, shape = self.products, self.bags, previous.numel(), previous.shape
        if self.owners is None:
            self.owners = filled(self.sources.repeat_interleave(self.beam))
            self.own = {name: value.index_select(0, self.owners) for name, value in self.memory.items()}
            bags.aim(self.owners)
        if self.picks is not None:
            picks, self.picks = filled(self.picks), None
            self.state = [part.index_select(0, picks) for part in self.state]
        (attention, coverage, *before), own, previous = self.state, self.own, filled(previous.reshape(-1))
        words = self.words[self.owners, previous]

        from_input = bags.mixed(attention, self.inputs).add_(products.drives(words))
        state = self.stepped(from_input, products.output_to_cell(before[0]), before[-1])
        hidden, gate, queries = products.of_output(state[0]).split_with_sizes(products.sizes, 1)
        if self.attend_first:
            queries = products.of_output(before[0])[:, -products.sizes[2] :]
        elif products.of_cell is not None:
            queries = products.of_cell(state[1]).add_(queries)
        scores = bags.scores(queries, coverage)[0] + own["mask"]
        gate = products.word_gates.index_select(0, words).add_(gate)
        if self.continuation is not None:
            pending = self.continuation.next_positions(attention, own["copy_ids"] == previous.unsqueeze(1), own)
            scores.addcmul_(pending, own["pull"])
            gate.addcmul_(pending.sum(1, keepdim=True), self.continuation.gate)
        attention = scores.softmax(-1)
        read, gated = bags.mixed(attention, bags.values).split_with_sizes(products.sizes[:2], 1)
        self.state = [attention, coverage + attention, *state]
        logits = products.logits(hidden + read)
        table = self.head.mixture(logits, attention, gate.add_(gated), own["copy_ids"], self.width)
        return table[:count].view(*shape, -1)

    def keep_hypotheses(self, parents: Tensor) -> None:
        picks = flat_parents(parents, self.beam)
        self.picks = picks if self.picks is None else self.picks[picks]
        if parents.size(1) != self.beam:
            self.owners, self.beam = None, parents.size(1)

    def keep_sources(self, rows: Tensor) -> None:
        picks = torch.arange(len(self.sources) * self.beam, device=rows.device) if self.picks is None else self.picks
        self.picks, self.sources, self.owners = picks.view(-1, self.beam)[rows].view(-1), self.sources[rows], None
