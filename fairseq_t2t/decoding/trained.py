"""A task as it was trained: all of a model but its network."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import torch

from fairseq_t2t.bundle import backbones
from fairseq_t2t.bundle.files import ModelFile
from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.bundle.vocabulary import SPECIALS
from fairseq_t2t.bundle.weights import BackboneWeights, read_checkpoint
from fairseq_t2t.codecs.base import Codec
from fairseq_t2t.codecs.subwords import SubwordCodec, read_tokeniser
from fairseq_t2t.codecs.words import WordCodec
from fairseq_t2t.decoding.drafting import Drafter
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.decoding.judging import JudgedGenerator
from fairseq_t2t.decoding.notices import Notices
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.model import Model
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import QuestionSchema
from fairseq_t2t.scoring.facts import FactChecker, MeaningChecker
from fairseq_t2t.scoring.facts.loading import checks_meaning
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import MAX_WORDS, Example
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.search import Search
from fairseq_t2t.tasks.tables import takes_any_columns

logger = logging.getLogger(__name__)


class TrainedTask:
    def __init__(self, kind: type[Task], given: TaskOptions, manifest: Manifest) -> None:
        self.kind, self.manifest = kind, manifest
        self.options = options = _restored(given, kind.stored_options, manifest.options)
        vocabulary, subwords = manifest.vocabulary, None
        if manifest.backbone:
            tokeniser = manifest.tokeniser or read_tokeniser(self._backbone_folder)
            subwords = SubwordCodec(manifest.backbone, tokeniser, vocabulary.words[len(SPECIALS) : vocabulary.outputs])
        elif options.backbone:
            raise InputError("--backbone is only for models of --arch pretrained; leave it out")
        self.codec: Codec = subwords or WordCodec(vocabulary)
        self.checker = FactChecker.from_state(manifest.facts).ignoring(listed_names(options.ignore_fields))
        self.viewer = Viewer(kind, options, tuple(sorted(vocabulary.seen_fields)), subwords)
        self.search = options.search(kind.default_search.changed(**manifest.search))
        self.notices = Notices(vocabulary, options.max_source_words, bool(subwords))

    @cached_property
    def _backbone_folder(self) -> Path:
        assert self.manifest.backbone
        return backbones.find(self.manifest.backbone, self.options.backbone)

    def check_ensemble(self, other: Manifest) -> None:
        if len({own.backbone and own.backbone.digest for own in (self.manifest, other)}) > 1:
            raise InputError("the models of an ensemble must all have the same backbone, or none")
        first, second = ((own.task, own.options, own.vocabulary.hidden()) for own in (self.manifest, other))
        if first != second:
            raise InputError(
                "the models of an ensemble have different vocabularies or text settings; "
                "train them on the same data with the same task options"
            )

    def admit(self, record: Record) -> None:
        """Raise what `prepare` would, quickly. Only a long record can have too many tokens."""
        if sum(len(value) for _, value in self.checker.match(record).fields) > min(MAX_WORDS, self.codec.longest // 8):
            self.viewer.example(record)

    def prepare(self, record: Record) -> tuple[Record, Example]:
        """A record that a user gave for generation as the model reads it, and its view."""
        record, example = self.viewer.view(self.checker, record)
        self.notices.shortened([record.place] * example.shortened)
        self.notices.fields(dict.fromkeys(example.fields, record.place))
        return record, self.codec.readable(example)

    def generator(self, models: Sequence[Model], search: Search) -> Generator:
        """Training's own models are never judged by meaning, which would slow validation and need a download."""
        parts, meaning = (models, self.codec, search, self.checker), None
        if not models[0].trains and checks_meaning(self.manifest, search.meaning):
            asks = isinstance(self.viewer.schema, QuestionSchema)
            meaning = MeaningChecker(self.checker, asks, str(models[0].device))
        if takes_any_columns(self.options) and search.nbest == 1 and not (search.sampling or search.no_rerank):
            return Drafter(*parts, meaning)
        return JudgedGenerator(*parts, meaning) if meaning else Generator(*parts)

    def new_model(self, architecture: type[Model], values: Mapping[str, object], fresh: bool) -> Model:
        """`fresh` if it will not take the weights of a model file."""
        cfg = architecture.configured(values)
        model = architecture(cfg, architecture.network_for(cfg, self.manifest, self.kind.features))
        model.precision = None if self.options.precision == "auto" else getattr(torch, self.options.precision)
        model.take_backbone(lambda: BackboneWeights(self._backbone_folder), fresh)
        return model

    def model_to_load(self, architecture: type[Model], values: Mapping[str, object]) -> Model:
        """One that will take the file's averaged weights or its plain ones, as the options ask."""
        with torch.random.fork_rng(devices=[]):  # Loading leaves the caller's random numbers alone.
            model = self.new_model(architecture, values, fresh=False)
        model.trains, model.loads_average = False, bool(self.manifest.ema) and not self.options.no_ema
        averaged = model.loads_average or self.manifest.exported_average
        if self.options.require_ema and not averaged:
            raise InputError("averaged (EMA) weights were asked for, but this model has none or --no-ema is on")
        if self.options.no_ema and averaged:
            raise InputError("--no-ema asks for plain weights, which this export lacks; use the checkpoint")
        log_weights(averaged)
        return model

    def stored_model(self, architecture: type[Model], file: ModelFile) -> Model:
        model = self.model_to_load(architecture, file.cfg["model"])
        model.load_state_dict(read_checkpoint(file)["model"])
        return model.eval()


def log_weights(averaged: bool) -> None:
    logger.info(f"validation and generation use the {'averaged (EMA)' if averaged else 'plain'} weights")


def _restored(given: TaskOptions, names: Sequence[str], stored: Mapping[str, object]) -> TaskOptions:
    """A stored option holds unless the command gives another value. Columns to ignore add up."""
    defaults = vars(type(given)())
    unset = [name for name in names if name not in given.given.split() and getattr(given, name) == defaults[name]]
    ignored = dict.fromkeys(listed_names(f"{stored.get('ignore_fields', '')},{given.ignore_fields}"))
    restored = {**defaults, **stored, "ignore_fields": ",".join(ignored)}
    return replace(given, **{name: restored[name] for name in {*unset, "ignore_fields"}})
