"""Whether the built-in model `tables` is a better start for some rows than its bare backbone.

The loss before any update would not tell: `tables` is sure of its own style, which it unlearns at once.
"""

from collections.abc import Sequence
from itertools import cycle, islice

import torch

from fairseq_t2t.bundle.files import ModelFile
from fairseq_t2t.bundle.weights import read_checkpoint
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.networks.pretrained import Pretrained
from fairseq_t2t.records.record import Record
from fairseq_t2t.tasks.tables import TableToText

_UPDATES, _BATCH, _RATE = 6, 4, 0.002


def losses(file: ModelFile, rows: Sequence[Record], headers: str) -> tuple[float, float]:
    """From the model and from its backbone: the loss on a third of the rows, after a few updates on the others."""
    task = TrainedTask(TableToText, TableToText.configured({"headers": headers}), file.manifest)
    examples = [task.viewer.row([row]) for row in rows]
    valid, train = task.codec.batch(examples[::3]), [own for i, own in enumerate(examples) if i % 3]

    def loss(fresh: bool) -> float:
        torch.manual_seed(1)
        model, endless = task.new_model(Pretrained, file.cfg["model"], fresh), cycle(train)
        if not fresh:
            model.load_state_dict(read_checkpoint(file)["model"])
        optimiser = torch.optim.Adam([weight for weight in model.parameters() if weight.requires_grad], _RATE)
        for _ in range(_UPDATES):
            optimiser.zero_grad()
            batch = task.codec.batch(list(islice(endless, _BATCH)))
            (-model.train()(batch).sum() / batch["ntokens"]).backward()
            optimiser.step()
        with torch.no_grad():
            return -float(model.eval()(valid).sum()) / valid["ntokens"]

    with torch.random.fork_rng(devices=[]):
        return loss(fresh=False), loss(fresh=True)
