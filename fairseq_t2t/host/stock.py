"""fairseq's own `lstm` and `transformer` as baselines. They read the source's words alone and cannot copy."""

import copy
from argparse import Namespace
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.models.lstm import LSTMEncoder, LSTMModel
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn

from fairseq_t2t.bundle.vocabulary import BOS, PAD, SPECIALS, UNK, Vocabulary
from fairseq_t2t.codecs.words import Batch, Source
from fairseq_t2t.networks.head import NEVER, Decoded
from fairseq_t2t.networks.model import CopyModel

_EVALUATED = ("adaptive_softmax_cutoff", "xformers_att_config")  # fairseq passes these options to `eval`.


class StockLstm(CopyModel):
    default_lr = 0.001


class StockTransformer(CopyModel):
    default_lr, default_warmup_updates = 0.0005, 1000
    leaves_weights_unused = True  # Each encoder layer has a second copy of its weights.


_HOLDERS = {LSTMModel: StockLstm, TransformerModel: StockTransformer}


def is_stock(name: str | None) -> bool:
    return ARCH_MODEL_REGISTRY.get(name) in _HOLDERS


def stock_model(options: Any, vocabulary: Vocabulary, from_checkpoint: bool) -> CopyModel:
    unset = _EVALUATED + ("embed_path",) * from_checkpoint
    args = Namespace(**copy.deepcopy(vars(options) if isinstance(options, Namespace) else dict(options)))
    vars(args).update({name: None for name in vars(args) if name.endswith(unset)}, criterion="cross_entropy")
    words = _dictionary(vocabulary.words)
    task = SimpleNamespace(source_dictionary=words, target_dictionary=words)
    model = ARCH_MODEL_REGISTRY[args._name].build_model(args, task)
    for module in model.modules():
        if hasattr(module, "can_use_fastpath"):
            module.can_use_fastpath = False  # It reads copies of the weights that the average does not update.
    network: Any = StockNetwork(model, vocabulary.outputs)
    return _HOLDERS[type(model)](SimpleNamespace(), network)


def _dictionary(words: Sequence[str]) -> Dictionary:
    dictionary = Dictionary()
    for word in words[len(SPECIALS) :]:
        dictionary.add_symbol(word)
    return dictionary


class StockNetwork(nn.Module):
    """What the loss and search call on a `CopyNetwork`, for a fairseq encoder and decoder. It is its own head."""

    def __init__(self, model: Any, outputs: int) -> None:
        super().__init__()
        self.encoder, self.decoder, self.outputs = model.encoder, model.decoder, outputs

    @property
    def head(self) -> "StockNetwork":
        return self

    def start(self, source: Source) -> tuple[dict[str, Tensor], dict[str, Any]]:
        unsorted = {"enforce_sorted": False} if isinstance(self.encoder, LSTMEncoder) else {}
        encoded = self.encoder(source["src_tokens"], src_lengths=source["src_lengths"], **unsorted)
        rows = torch.arange(len(source["copy_ids"]), device=source["copy_ids"].device)
        return {"copy_ids": source["copy_ids"]}, {"rows": rows[:, None], "fairseq": (encoded, {}, None)}

    def advance(
        self, previous: Tensor, memory: dict[str, Tensor], state: dict[str, Any]
    ) -> tuple[Decoded, dict[str, Any]]:
        """fairseq keeps its own caches. `rows` follows search's choices, and says how to reorder them."""
        (encoded, cache, history), rows = state["fairseq"], state["rows"].flatten()
        encoded = self.encoder.reorder_encoder_out(encoded, rows)
        self.decoder.reorder_incremental_state_scripting(cache, rows)
        words = previous.flatten(1).t().where(previous.flatten(1).t() < self.outputs, UNK)
        history = words if history is None else torch.cat([history[rows], words], 1)
        logits, extra = self.decoder(
            history, encoder_out=encoded, incremental_state=cache if len(previous) == 1 else None
        )
        attention = extra["attn"][0] if isinstance(extra, dict) else extra
        if attention is None:  # fairseq's lstm returns none while it trains.
            attention = logits.new_zeros(*words.shape, memory["copy_ids"].size(1))
        hidden, attention = (
            x.transpose(0, 1).unflatten(1, previous.shape[1:]) for x in (logits[..., : self.outputs], attention)
        )
        decoded = Decoded(hidden, attention.float().log(), torch.full_like(previous, -NEVER, dtype=torch.float32))
        return decoded, {
            "rows": torch.arange(len(rows)).to(rows).view(previous.shape[1:]),
            "fairseq": (encoded, cache, history),
        }

    def log_probs(self, decoded: Decoded, copy_ids: Tensor, width: int) -> Tensor:
        return F.pad(
            decoded.hidden[-1].log_softmax(-1, dtype=torch.float32), (0, width - self.outputs), value=-torch.inf
        )

    def forward(self, batch: Batch) -> tuple[Tensor, Decoded]:
        gold = batch["target"].t()[..., None]
        gold = gold.where(gold < self.outputs, UNK)
        decoded, _ = self.advance(
            torch.cat([torch.full_like(gold[:1], BOS), gold[:-1]]), *self.start(batch["net_input"])
        )
        log_probs = decoded.hidden.log_softmax(-1, dtype=torch.float32).gather(-1, gold[..., None])[..., 0]
        return log_probs.where(gold != PAD, 0.0)[..., 0].t(), decoded
