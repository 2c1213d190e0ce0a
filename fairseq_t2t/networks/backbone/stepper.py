"""A backbone's decoder, one id at a time. Shapes: B sources of S ids, K hypotheses, L layers, H heads of D numbers.

A source's hypotheses share all their keys. Each step adds K to its C slots, and a mask says which are whose past, so
choosing hypotheses copies no keys. Nor does dropping a source, but for the last one's, which take its place.
"""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_t2t.networks.backbone.layers import Dense, Stack, hiding
from fairseq_t2t.networks.backbone.packing import STEP
from fairseq_t2t.networks.fast import rounded


class BackboneStepper:
    def __init__(
        self,
        words: nn.Embedding,
        decoder: Stack,
        head: Dense,
        memory: Tensor,
        real: Tensor,
        lead: Sequence[int],
        width: int,
    ) -> None:
        """`memory` is [L, 2, B, H, S, D]. The ids of `lead` come before those that search gives."""
        self.words, self.decoder, self.head = words, decoder, head
        self.table = memory.new_empty(0, width, dtype=torch.float32)
        self.memory, self.padding = memory, hiding(real, memory)
        self.past = memory.new_empty(*memory.shape[:4], 0, memory.size(5))  # [L, 2, B, H, C, D]
        self.unseen = memory.new_empty(len(real), 1, 0)  # [B, K, C]
        self.written = real.new_empty(0, dtype=torch.long)  # [C] the step of each slot
        self.steps = self.used = 0
        self.places = self.sources = torch.arange(len(real), device=real.device)  # of each source; in each place
        for word in lead:
            self._decoded(self.places.new_full((len(real), 1), word))

    def step(self, previous: Tensor) -> Tensor:
        hidden = self._decoded(previous[self.sources]).unflatten(0, (len(self.sources), -1))
        with torch.autocast(previous.device.type, enabled=False):
            spare = self.places.new_zeros(len(self.sources) - len(self.places))
            logits = self.head(hidden[torch.cat([self.places, spare])])[: len(previous)]
            if len(self.table) < previous.numel():  # It is kept, since new memory of this size is slow to get.
                self.table = self.table.new_empty(previous.numel(), self.table.size(1))
            table = self.table[: previous.numel()].view(*previous.shape, -1)
            table[..., : logits.size(-1)], table[..., logits.size(-1) :] = logits, -torch.inf
            return torch.log_softmax(table, -1, out=table)

    def _decoded(self, ids: Tensor) -> Tensor:
        (sources, beam), decoder = ids.shape, self.decoder
        start, self.used = self.used, self.used + beam
        if self.used > len(self.written):
            self._grow(-(-(self.used + 3 * beam) // STEP) * STEP - len(self.written))
        self.written[start:] = self.steps
        self.unseen.diagonal(start, 1, 2).zero_()
        heads = decoder.design.heads
        own_bias = (decoder.position_bias(self.written - self.steps)[:, None] + self.unseen[:, None]).flatten(0, 1)
        source_bias = self.padding.repeat_interleave(heads, 0)[:, None]

        def mixed(queries: Tensor, keys_and_values: Tensor, bias: Tensor) -> Tensor:
            keys, values = keys_and_values.flatten(1, 2)
            found = torch.bmm(decoder.attention(queries.reshape(len(keys), beam, -1), keys, bias), values)
            return found.view(sources, heads, beam, -1).transpose(1, 2).reshape(sources * beam, -1)

        def own(past: Tensor, projected: Tensor) -> Tensor:
            parts = projected.view(sources, beam, 3, heads, -1).permute(2, 0, 3, 1, 4)
            past[:, :, :, start : self.used] = parts[1:]
            return mixed(parts[0], past, own_bias)

        def source(memory: Tensor, queries: Tensor) -> Tensor:
            return mixed(queries.view(sources, beam, heads, -1).transpose(1, 2), memory, source_bias)

        attends = [partial(own, past) for past in self.past], [partial(source, memory) for memory in self.memory]
        self.steps += 1
        with torch.autocast(ids.device.type, enabled=False):
            return decoder(self.words(ids.flatten()), self.written[start : start + 1], *attends)

    def _grow(self, slots: int) -> None:
        self.past, self.written = F.pad(self.past, (0, 0, 0, slots)), F.pad(self.written, (0, slots))
        self.unseen = F.pad(self.unseen, (0, slots), value=-torch.inf)

    def keep_hypotheses(self, parents: Tensor) -> None:
        self.unseen = self.unseen.gather(1, parents[self.sources, :, None].expand(-1, -1, self.unseen.size(2)))

    def keep_sources(self, rows: Tensor) -> None:
        places, size = self.places[rows], min(len(self.sources), rounded(len(rows), 1))
        beyond = places >= size
        free = torch.ones_like(self.sources, dtype=torch.bool).index_fill_(0, places, False).nonzero()[:, 0]
        for old, new in zip(places[beyond].tolist(), free.tolist(), strict=False):
            for tensor in (self.memory.movedim(2, 0), self.past.movedim(2, 0), self.padding, self.unseen):
                tensor[new] = tensor[old]
        self.places = places.masked_scatter(beyond, free)
        self.sources = rows.new_zeros(size).index_put_((self.places,), torch.arange(len(rows), device=rows.device))
        self.memory, self.past = self.memory[:, :, :size], self.past[:, :, :size]
        self.padding, self.unseen = self.padding[:size], self.unseen[:size]
