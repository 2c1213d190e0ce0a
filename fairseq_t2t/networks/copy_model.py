"""What the architectures that copy words share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.copying import CopyNetwork
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import option
from fairseq_t2t.tasks.examples import GROUP, Feature


@dataclass
class CopyOptions:
    encoder_embed_dim: int = option(128, "size of source word embeddings", least=1)
    decoder_embed_dim: int = option(128, "size of target word embeddings", least=1)
    feature_embed_dims: str = option(
        "", "sizes of side inputs where they differ from the task's, as in field=50,position=5; 0 leaves one out"
    )
    encoder_embed_path: str = option("", "start source embeddings from this file of vectors, in GloVe's text format")
    decoder_embed_path: str = option("", "start target embeddings from this file of vectors")
    encoder_freeze_embed: bool = option(False, "do not train source word embeddings")
    decoder_freeze_embed: bool = option(False, "do not train target word embeddings")
    xavier_init: bool = option(False, "start every matrix from Xavier's normal distribution, as Chen does")
    dropout: float = option(0.2, "dropout probability", least=0, most=0.99)


Options = TypeVar("Options", bound=CopyOptions)


class CopyArchitecture(Model[Options]):
    @classmethod
    def build_network(cls, cfg: Options, vocabulary: Vocabulary, features: Sequence[Feature]) -> CopyNetwork:
        raise NotImplementedError

    @classmethod
    def network_for(cls, cfg: Options, manifest: Manifest, features: Sequence[Feature]) -> CopyNetwork:
        features = [*features, *[GROUP] * (GROUP.name in manifest.vocabulary.labels)]
        network = cls.build_network(cfg, manifest.vocabulary, _resized(features, cfg.feature_embed_dims))
        network.embedder.words.requires_grad_(not cfg.encoder_freeze_embed)
        network.decoder.words.requires_grad_(not cfg.decoder_freeze_embed)
        return network


def _resized(features: Sequence[Feature], sizes: str) -> list[Feature]:
    dims = {feature.name: feature.dim for feature in features}
    for entry in filter(None, sizes.replace(" ", "").split(",")):
        name, _, dim = entry.partition("=")
        if name not in dims or not dim.isdecimal():
            raise InputError(
                f"--feature-embed-dims: cannot use '{entry}'; write NAME=SIZE for any of {', '.join(dims)}"
            )
        dims[name] = int(dim)
    return [replace(feature, dim=dims[feature.name]) for feature in features if dims[feature.name]]
