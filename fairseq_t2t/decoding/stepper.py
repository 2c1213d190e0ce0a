"""An ensemble of networks as the step function that search needs. Shapes: B sources, K hypotheses for each."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_t2t.codecs.words import Source
from fairseq_t2t.decoding.search import BLOCK
from fairseq_t2t.networks.network import CopyNetwork, Memory, State


class EnsembleStepper:
    def __init__(self, networks: Sequence[CopyNetwork], source: Source) -> None:
        self.networks = networks
        started = [network.start(source) for network in networks]
        self.memories: list[Memory] = [memory for memory, _ in started]
        self.states: list[State] = [state for _, state in started]
        self.width = math.ceil((networks[0].head.outputs + source["copy_ids"].size(1)) / BLOCK) * BLOCK

    def step(self, previous: Tensor) -> Tensor:
        tables = []
        for i, (network, memory) in enumerate(zip(self.networks, self.memories, strict=True)):
            decoded, self.states[i] = network.advance(previous.unsqueeze(0), memory, self.states[i])
            tables.append(network.head.log_probs(decoded, memory["copy_ids"], self.width))
        return mean_probability(tables)

    def keep_hypotheses(self, parents: Tensor) -> None:
        rows = torch.arange(len(parents), device=parents.device)[:, None]
        for state in self.states:
            picks = (parents + rows * next(iter(state.values())).size(1)).flatten()
            for name, value in _tensors(state):
                state[name] = value.flatten(0, 1).index_select(0, picks).unflatten(0, parents.shape)

    def keep_sources(self, rows: Tensor) -> None:
        for tensors in self.memories + self.states:
            for name, value in _tensors(tensors):
                tensors[name] = value.index_select(0, rows)


def _tensors(state: State) -> list[tuple[str, Tensor]]:
    return [(name, value) for name, value in state.items() if isinstance(value, Tensor)]


def mean_probability(log_probs: Sequence[Tensor]) -> Tensor:
    """The log of the models' mean probability."""
    if len(log_probs) == 1:
        return log_probs[0]
    return torch.stack(list(log_probs)).logsumexp(0) - math.log(len(log_probs))
