"""fairseq's own `lstm` and `transformer` as baselines. They read the source's words alone and cannot copy."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from copy import deepcopy
from types import SimpleNamespace
from typing import ClassVar

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.models.lstm import LSTMEncoder, LSTMModel
from fairseq.models.transformer import TransformerModel
from torch import Tensor

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.bundle.vocabulary import BOS, PAD, SPECIALS, UNK
from fairseq_t2t.codecs.base import Batch, Source
from fairseq_t2t.host.model import HostedModel
from fairseq_t2t.networks.base import Network, Traced, flat_parents
from fairseq_t2t.tasks.examples import Feature

_EVALUATED = ("adaptive_softmax_cutoff", "xformers_att_config")  # fairseq passes these options to `eval`.


class StockNetwork(Network):
    def __init__(self, model: FairseqEncoderDecoderModel, outputs: int) -> None:
        super().__init__()
        self.encoder, self.decoder, self.outputs = model.encoder, model.decoder, outputs

    def encode(self, source: Source) -> object:
        unsorted = {"enforce_sorted": False} if isinstance(self.encoder, LSTMEncoder) else {}
        return self.encoder(source["src_tokens"], src_lengths=source["src_lengths"], **unsorted)

    def trace(self, batch: Batch) -> Traced:
        gold = batch["target"].where(batch["target"] < self.outputs, UNK)
        logits, extra = self.decoder(F.pad(gold[:, :-1], (1, 0), value=BOS), self.encode(batch["net_input"]))
        log_probs = logits[..., : self.outputs].log_softmax(-1, dtype=torch.float32).gather(-1, gold[..., None])
        attention = extra["attn"][0] if isinstance(extra, dict) else extra  # The lstm has none while it trains.
        return Traced(
            log_probs[..., 0].where(gold != PAD, 0.0), torch.empty(0) if attention is None else attention.float()
        )

    def stepper(self, source: Source, width: int) -> "StockStepper":
        return StockStepper(self, source, width)


class StockStepper:
    """fairseq keeps its own caches, with a row for each hypothesis."""

    def __init__(self, network: StockNetwork, source: Source, width: int) -> None:
        self.network, self.width, self.encoded, self.beam = network, width, network.encode(source), 1
        self.history, self.cache = source["src_tokens"][:, :0], dict[str, object]()

    def step(self, previous: Tensor) -> Tensor:
        self.history = torch.cat([self.history, previous.reshape(-1, 1)], 1)
        logits, _ = self.network.decoder(self.history, self.encoded, incremental_state=self.cache)
        log_probs = logits[:, -1, : self.network.outputs].log_softmax(-1, dtype=torch.float32)
        return F.pad(log_probs, (0, self.width - log_probs.size(1)), value=-torch.inf).unflatten(0, previous.shape)

    def keep_hypotheses(self, parents: Tensor) -> None:
        self._keep(flat_parents(parents, self.beam))
        self.beam = parents.size(1)

    def keep_sources(self, rows: Tensor) -> None:
        self._keep((rows[:, None] * self.beam + torch.arange(self.beam, device=rows.device)).flatten())

    def _keep(self, rows: Tensor) -> None:
        self.history, self.encoded = self.history[rows], self.network.encoder.reorder_encoder_out(self.encoded, rows)
        self.network.decoder.reorder_incremental_state_scripting(self.cache, rows)


class StockLstm(HostedModel[Namespace]):
    stock: ClassVar[type[FairseqEncoderDecoderModel]] = LSTMModel
    copies, default_lr = False, 0.001

    @classmethod
    def configured(cls, values: Mapping[str, object]) -> Namespace:
        options = {name: None if name.endswith(_EVALUATED) else deepcopy(values[name]) for name in values}
        return Namespace(**options | {"criterion": "cross_entropy"})

    @classmethod
    def network_for(cls, cfg: Namespace, manifest: Manifest, features: Sequence[Feature]) -> StockNetwork:
        words = Dictionary()
        for word in manifest.vocabulary.words[len(SPECIALS) :]:
            words.add_symbol(word)
        model = cls.stock.build_model(cfg, SimpleNamespace(source_dictionary=words, target_dictionary=words))
        for module in model.modules():
            if hasattr(module, "can_use_fastpath"):
                module.can_use_fastpath = False  # It reads copies of the weights that the average does not update.
        return StockNetwork(model, manifest.vocabulary.outputs)


class StockTransformer(StockLstm):
    stock, default_lr, default_warmup_updates = TransformerModel, 0.0005, 1000
    leaves_weights_unused = True  # Each encoder layer has a second copy of its weights.


STOCK = {LSTMModel: StockLstm, TransformerModel: StockTransformer}
