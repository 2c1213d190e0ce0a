"""Preparing a corpus: from DATA to the examples that a run trains on, and the manifest that its checkpoints hold."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fairseq_t2t.bundle import backbones
from fairseq_t2t.bundle.manifest import Backbone, Manifest
from fairseq_t2t.bundle.vocabulary import SPECIALS
from fairseq_t2t.codecs.counting import counted_vocabulary, supplied_vocabulary
from fairseq_t2t.codecs.subwords import MOST_UNWRITABLE, SubwordCodec, read_tokeniser
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.groups import group_numbers
from fairseq_t2t.scoring.treebank import is_tokenized
from fairseq_t2t.tasks.base import Task
from fairseq_t2t.tasks.examples import GROUP
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.tasks.search import STORED_NUMBERS, STORED_OWN
from fairseq_t2t.training.cache import CachedSplit
from fairseq_t2t.training.parent import Parent
from fairseq_t2t.training.rehearsal import recall
from fairseq_t2t.training.splits import SplitLoader, shares_for
from fairseq_t2t.training.support import Support
from fairseq_t2t.training.swapping import Swapper

logger = logging.getLogger(__name__)

_WITH_BACKBONE = {"beam": 5, "consensus": 0, "steer": 1.0}
_KEPT = ("whole_runs", "no_blanks")  # A run of format 1 goes on as it began.


@dataclass(frozen=True)
class Plan:
    """What the trainer's options say."""

    task: str
    subset: str
    ema: float
    parent: Parent | None = None
    has_backbone: bool = False
    new_data: bool = False
    """Whether a resumed run may go on with other data."""


@dataclass(frozen=True)
class Corpus:
    task: TrainedTask
    split: CachedSplit
    swapper: Swapper
    support: Support | None


def prepare_corpus(kind: type[Task], options: TaskOptions, plan: Plan) -> Corpus:
    parent, stored = plan.parent, plan.parent.file.manifest if plan.parent else None
    if stored and parent and parent.resumed:
        options = replace(options, **{name: True for name in _KEPT if stored.options.get(name)})  # type: ignore[arg-type]
    backbone, tokeniser, subwords = None, None, None
    if plan.has_backbone:
        backbone, tokeniser = _backbone(options.backbone, stored)
        options, subwords = replace(options, whole_runs=True), SubwordCodec(backbone, tokeniser)
    flat = stored is not None and not subwords and GROUP.name not in stored.vocabulary.labels
    splits = SplitLoader(Viewer(kind, options, subwords=subwords), shares_for(options, stored), flat)
    if options.supported_only:
        splits = splits.supported_by(plan.subset)
    checker, rehearsed = recall(splits.viewer, plan.task, parent, partial(splits.sample, plan.subset))
    split = splits.rows(plan.subset, checker, rehearsed)
    index = split.index
    if options.vocabulary:
        vocabulary = supplied_vocabulary(Path(options.vocabulary), index.counts)
    else:
        vocabulary = counted_vocabulary(
            index.counts, options.max_words, options.min_count, options.generate_copied_words
        )
    texts = [split[i].text(split[i].targets[0]) for i in range(0, len(split), len(split) // 100 + 1)]
    tokenised = sum(map(is_tokenized, texts)) > len(texts) / 2
    search = kind.default_search.changed(detokenise="on") if tokenised else kind.default_search
    if subwords:
        _check_script(subwords, index.counts.uncopied_words)
        search = search.changed(**_WITH_BACKBONE)
    search = options.search(search)
    search = search.changed(max_len_b=options.search_max_len_b or max(search.max_len_b, 2 * max(index.target_lengths)))
    manifest = Manifest(
        task=plan.task,
        options={name: getattr(options, name) for name in kind.stored_options},
        vocabulary=vocabulary,
        search={name: getattr(search, name) for name in STORED_NUMBERS + STORED_OWN},
        facts=index.learned or {},
        ema=plan.ema,
        seed=splits.shares.seed,
        split_by=splits.shares.by,
        data=(index.digest, vocabulary.outputs, len(vocabulary.words)),
        rows=len(split) - index.blanked,
        tokeniser=tokeniser,
        backbone=backbone,
        rehearsed=[(row.fields, row.target or "") for row in rehearsed] if checker else None,
        rehearsed_groups=[group_numbers(row.fields) for row in rehearsed],
    )
    task = TrainedTask(kind, options, _continued(manifest, parent, plan.new_data) if parent else manifest)
    task.notices.shortened(index.shortened)
    vocabulary = task.manifest.vocabulary
    logger.info(f"{len(split):,} training rows; {len(vocabulary.words):,} words, {vocabulary.outputs:,} to generate")
    rates = options.swap_rate, options.hide_rate, not options.no_forced_copy
    return Corpus(
        task,
        split,
        Swapper(index.counts.copy_rates(), vocabulary.words[len(SPECIALS) :], *rates, lookalikes=bool(backbone)),
        splits.support,
    )


def _backbone(name: str, parent: Manifest | None) -> tuple[Backbone, str]:
    """With its tokeniser. A run from another model has that model's, and needs its files only if the model does."""
    if parent and parent.backbone:
        if name or not parent.tokeniser:
            return parent.backbone, read_tokeniser(backbones.find(parent.backbone, name))
        return parent.backbone, parent.tokeniser
    backbone, folder = backbones.identify(name or backbones.DEFAULT)
    return backbone, read_tokeniser(folder)


def _check_script(subwords: SubwordCodec, wording: Mapping[str, int]) -> None:
    if (share := subwords.stand_ins.unwritable_share(wording)) > MOST_UNWRITABLE:
        raise InputError(
            f"the backbone {subwords.backbone.name} cannot write {share:.0%} of the texts' own wording, so it does not "
            "know their script or language; use --arch lstm_copy, or a backbone for that language"
        )


def _continued(manifest: Manifest, parent: Parent, new_data: bool) -> Manifest:
    stored = parent.file.manifest
    if not parent.resumed:
        return replace(manifest, vocabulary=stored.vocabulary.extended(manifest.vocabulary))
    if not new_data:
        parent.check_same_data(manifest.data, manifest.vocabulary)
    return replace(manifest, vocabulary=stored.vocabulary, halving=stored.halving, validation=stored.validation)
