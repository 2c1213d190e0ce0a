"""`lstm_copy`, and a preset of it for each published set-up."""

from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass
from functools import partial
from typing import Any

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.networks.attention import AdditiveAttention
from fairseq_t2t.networks.cells import Cell, GRUCell, LSTMCell
from fairseq_t2t.networks.copy_model import CopyArchitecture, CopyOptions
from fairseq_t2t.networks.copying import CopyNetwork
from fairseq_t2t.networks.decoder import RecurrentDecoder, Wiring
from fairseq_t2t.networks.embedder import Embedding, SourceEmbedder
from fairseq_t2t.networks.encoder import GRULayer, LSTMLayer, RecurrentEncoder
from fairseq_t2t.networks.stepping import RecurrentNetwork
from fairseq_t2t.options import option, same_option
from fairseq_t2t.tasks.examples import Feature


@dataclass
class LstmOptions(CopyOptions):
    cell: str = option("lstm", "the recurrent cell", choices=("lstm", "gru"))
    encoder_hidden_size: int = option(128, "encoder state size, per direction", least=1)
    encoder_layers: int = option(1, "number of encoder layers", least=1)
    decoder_hidden_size: int = option(256, "decoder state size", least=1)
    decoder_layers: int = option(1, "number of decoder layers", least=1)
    decoder_out_embed_dim: int = option(0, "size of the layer before the vocabulary; 0 is the state size", least=0)
    attention_dim: int = option(0, "size of the attention's hidden layer; 0 is the decoder's state size", least=0)
    step_order: str = option(
        "plain",
        "plain: step, then attend. shahidi: likewise, with a linear map before the cell and the LSTM's cell in the "
        "query. chen: attend with the state from before the step, and start from the backward encoder alone",
        choices=("plain", "shahidi", "chen"),
    )
    coverage: str = option("on", "give attention the attention paid so far", choices=("on", "off"))
    continuation: str = option("on", "after copying part of a value, favour its next word", choices=("on", "off"))


class LstmCopy(CopyArchitecture[LstmOptions]):
    """A bidirectional recurrent encoder and a recurrent decoder with additive attention, coverage and copying."""

    options = LstmOptions

    @classmethod
    def build_cell(cls, cfg: LstmOptions, input_dim: int, hidden: int) -> Cell:
        return LSTMCell(input_dim, hidden) if cfg.cell == "lstm" else GRUCell(input_dim, hidden)

    @classmethod
    def build_attention(cls, cfg: LstmOptions, source_dim: int, query_dim: int) -> AdditiveAttention:
        return AdditiveAttention(
            query_dim, source_dim, cfg.attention_dim or cfg.decoder_hidden_size, cfg.coverage == "on"
        )

    @classmethod
    def build_network(cls, cfg: LstmOptions, vocabulary: Vocabulary, features: Sequence[Feature]) -> CopyNetwork:
        embedder = SourceEmbedder(vocabulary, cfg.encoder_embed_dim, features)
        layer = LSTMLayer if cfg.cell == "lstm" else GRULayer
        encoder = RecurrentEncoder(layer, embedder.dim, cfg.encoder_hidden_size, cfg.encoder_layers, cfg.dropout)
        chen, shahidi = cfg.step_order == "chen", cfg.step_order == "shahidi"
        decoder = RecurrentDecoder(
            Embedding(vocabulary.words, cfg.decoder_embed_dim),
            partial(cls.build_cell, cfg),
            partial(cls.build_attention, cfg, encoder.dim),
            source_dim=encoder.dim,
            hidden=cfg.decoder_hidden_size,
            depth=cfg.decoder_layers,
            dim=cfg.decoder_out_embed_dim or cfg.decoder_hidden_size,
            dropout=cfg.dropout,
            wiring=Wiring(
                attend_first=chen,
                backward_start=chen,
                merge_input=shahidi,
                query_cell=shahidi,
                continuation=cfg.continuation == "on",
            ),
        )
        return RecurrentNetwork(vocabulary, embedder, encoder, decoder)


def _preset(embed: int, hidden: int, lr: float = 0.001, **defaults: object) -> type[LstmCopy]:
    """A preset is a model with other defaults, not an architecture function, so that hydra can select it too."""
    sizes = {"encoder_embed_dim": embed, "decoder_embed_dim": embed, "continuation": "off"}
    sizes |= {"encoder_hidden_size": hidden, "decoder_hidden_size": hidden}
    fields = [(key, type(value), same_option(LstmOptions, key, value)) for key, value in (sizes | defaults).items()]
    options = make_dataclass("PresetOptions", fields, bases=(LstmOptions,))
    return type("LstmPreset", (LstmCopy,), {"options": options, "default_lr": lr})


_SHAHIDI: dict[str, Any] = {"step_order": "shahidi", "coverage": "off"}
_SQUAD: dict[str, Any] = _SHAHIDI | {"encoder_layers": 2, "feature_embed_dims": "answer=1"}
_CHEN: dict[str, Any] = {"cell": "gru", "step_order": "chen", "dropout": 0.5}

PRESETS = {
    "lstm_copy_wikibio": _preset(
        400, 500, 0.0005, dropout=0.0, feature_embed_dims="field=50,position=5,position_from_end=5", **_SHAHIDI
    ),
    "lstm_copy_squad_du": _preset(300, 350, dropout=0.1, **_SQUAD),
    "lstm_copy_squad_zhou": _preset(300, 512, dropout=0.3, **_SQUAD),
    # Chen does not give the hidden size.
    "lstm_copy_e2e": _preset(512, 256, feature_embed_dims="field=512,position=0,position_from_end=0", **_CHEN),
}
