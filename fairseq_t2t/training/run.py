"""The start of a training run: afresh, resumed, or fine-tuned from another model."""

import logging
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_t2t.bundle.files import FORMAT
from fairseq_t2t.bundle.vocabulary import SPECIALS, Counts, Vocabulary, counted_vocabulary, supplied_vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.host.datasets import TrainingDataset
from fairseq_t2t.host.registry import new_model
from fairseq_t2t.host.stock import is_stock
from fairseq_t2t.host.training import adapt_training, resume_patience
from fairseq_t2t.networks.model import CopyModel, resized
from fairseq_t2t.tasks.search import STORED_NUMBERS, STORED_OWN
from fairseq_t2t.training.cache import TokenisedSplit
from fairseq_t2t.training.optimisers import Halving
from fairseq_t2t.training.parent import Origin, find_origin
from fairseq_t2t.training.rehearsal import recall
from fairseq_t2t.training.repair_log import log_repairs
from fairseq_t2t.training.swapping import Swapper
from fairseq_t2t.training.weights import inherit, initialise

if TYPE_CHECKING:
    from fairseq_t2t.tasks.record_task import RecordTask

logger = logging.getLogger(__name__)

_KEPT = ("whole_runs", "no_blanks")


def start_run(task: "RecordTask", model_cfg: Any) -> CopyModel:
    """Read the training split, fill in the task's state and training set, and build the model."""
    run, stock = task.run, is_stock(getattr(model_cfg, "_name", None))
    if run is None:
        raise InputError("the task has no vocabulary yet; start it with fairseq-train, or load a checkpoint into it")
    adapt_training(run)
    origin = find_origin(run.checkpoint)
    if origin and origin.resumed:  # A run of format 1 goes on as it began.
        task.cfg = replace(task.cfg, **{name: True for name in _KEPT if origin.state["options"].get(name)})
    cfg = _options(task.cfg, run, stock)
    run.checkpoint.finetune_from_model = None  # fairseq's way cannot grow the vocabulary.

    splits, subset = task.splits(task.shares(origin.state if origin else None)), run.dataset.train_subset
    checker, rehearsed = recall(task, origin, partial(splits.sample, subset))
    split = splits.rows(subset, not cfg.no_repair, not cfg.no_blanks, checker, rehearsed)
    state = _state(task, split, _vocabulary(cfg, split.index.counts), origin)
    task.load_state_dict(state | {"rehearsed": [(row.fields, row.target) for row in rehearsed] if checker else None})
    if not run.distributed_training.distributed_rank:
        log_repairs(split.index, Path(cfg.data), Path(run.checkpoint.save_dir))
    vocabulary = task.vocabulary
    task.notices.split(split.index, vocabulary, cfg.max_source_words)
    logger.info(f"{len(split):,} training rows; {len(vocabulary.words):,} words, {vocabulary.outputs:,} to generate")
    words = vocabulary.words[len(SPECIALS) :]
    swapper = Swapper(split.index.counts.copy_rates(), words, cfg.swap_rate, cfg.hide_rate, not cfg.no_forced_copy)
    task.training_set = TrainingDataset(split, vocabulary, swapper, run.common.seed)

    model = new_model(model_cfg, task, from_checkpoint=False)
    if not stock:
        _start_weights(task, model, origin)
    if run.ema.ema_decay:
        model.start_average()
    return model


def _options(cfg: Any, run: Any, stock: bool) -> Any:
    """The task's options, checked against fairseq's. A stock model cannot copy, so nothing teaches it to."""
    if not cfg.valid_bleu_items and (run.checkpoint.best_checkpoint_metric == "bleu" or cfg.halve_lr_after):
        raise InputError("--best-checkpoint-metric bleu and --halve-lr-after need BLEU; raise --valid-bleu-items")
    if stock and (cfg.coverage_loss or run.checkpoint.finetune_from_model):
        raise InputError("--coverage-loss and --finetune-from-model need a copy model; use lstm_copy")
    return replace(cfg, generate_copied_words=True, swap_rate=0.0, hide_rate=0.0) if stock else cfg


def _vocabulary(cfg: Any, counts: Counts) -> Vocabulary:
    if cfg.vocabulary:
        return supplied_vocabulary(Path(cfg.vocabulary), counts)
    return counted_vocabulary(counts, cfg.max_words, cfg.min_count, cfg.generate_copied_words)


def _state(task: "RecordTask", split: TokenisedSplit, vocabulary: Vocabulary, origin: Origin | None) -> dict[str, Any]:
    """What checkpoints store of the task. docs/architecture.md lists it."""
    run, cfg = task.run, task.cfg
    data = [split.index.digest, vocabulary.outputs, len(vocabulary.words)]
    halving, validation = vars(Halving()), {}
    if origin and origin.resumed:
        if not run.checkpoint.reset_dataloader:
            origin.check_same_data(data, vocabulary)
        vocabulary, halving = origin.vocabulary, origin.state["halving"]
        if not (run.checkpoint.reset_meters or run.checkpoint.reset_optimizer):  # With these, fairseq forgets its best.
            validation = origin.state.get("validation", {})
            resume_patience(origin.checkpoint)
    elif origin:
        vocabulary = origin.vocabulary.extended(vocabulary)
    longest = max(task.search.max_len_b, 2 * max(split.index.target_lengths))
    search = task.search.changed(max_len_b=cfg.search_max_len_b or longest)
    return {
        "t2t_format": FORMAT,
        "task": cfg._name,
        "options": {name: getattr(cfg, name) for name in task.stored_options},
        "vocabulary": {declared.name: getattr(vocabulary, declared.name) for declared in fields(vocabulary)},
        "search": {name: getattr(search, name) for name in STORED_NUMBERS + STORED_OWN},
        "facts": split.index.learned,
        "ema": run.ema.ema_decay,
        **task.shares(origin.state if origin else None).state(),
        "data": data,
        "validation": validation,
        "rows": len(split) - split.index.blanked,
        "halving": halving,
    }


def _start_weights(task: "RecordTask", model: CopyModel, origin: Origin | None) -> None:
    """Those of a resumed run are left to fairseq."""
    if origin is None:
        initialise(model.network, model.cfg)
        return
    origin.check_same_model(model)
    if not origin.resumed:
        known = origin.vocabulary.revealed(task.vocabulary.words)
        parent = type(model).build_network(model.cfg, known, resized(task.features, model.cfg.feature_embed_dims))
        prefix = "average." if origin.state["ema"] else "network."
        parent.load_state_dict({name: origin.checkpoint["model"][prefix + name] for name in parent.state_dict()})
        inherit(model.network, parent)
        logger.info(f"fine-tuning {origin.path}, with {len(task.vocabulary.words) - len(known.words):,} new words")
