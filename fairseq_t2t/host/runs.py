"""A training run: what is settled before fairseq's trainer starts, and what changes as it goes."""

import logging
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from fairseq.dataclass.configs import FairseqConfig
from fairseq.optim import FairseqOptimizer
from fairseq.tasks import TASK_REGISTRY

from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.decoding.trained import log_weights
from fairseq_t2t.errors import InputError
from fairseq_t2t.host import optimisers
from fairseq_t2t.host.datasets import TrainingDataset
from fairseq_t2t.host.defaults import LEAST_GAIN, choose_defaults
from fairseq_t2t.host.registry import architecture
from fairseq_t2t.host.resuming import find_parent, plan_resuming
from fairseq_t2t.host.run_options import values
from fairseq_t2t.host.trainer import adapt_training, discount_small_gain
from fairseq_t2t.networks.model import Model
from fairseq_t2t.tasks.options import TaskOptions
from fairseq_t2t.training.corpus import Plan, prepare_corpus
from fairseq_t2t.training.progress import Progress
from fairseq_t2t.training.repair_log import log_repairs
from fairseq_t2t.training.weights import start_weights

logger = logging.getLogger(__name__)


class TrainingRun:
    def __init__(self, cfg: FairseqConfig) -> None:
        adapt_training(cfg)
        self.cfg, files, kind = cfg, cfg.checkpoint, TASK_REGISTRY[cfg.task._name]
        self.architecture, self.parent = architecture(cfg.model._name), find_parent(files)
        options = self._fitted(kind.configured(cfg.task))
        model_options = self.architecture.configured(values(cfg.model))
        if self.parent:
            self.parent.check_same_model(self.architecture, model_options)
        files.finetune_from_model = None  # fairseq's way cannot grow the vocabulary.

        plan = Plan(
            cfg.task._name,
            cfg.dataset.train_subset,
            cfg.ema.ema_decay,
            self.parent,
            self.architecture.has_backbone,
            files.reset_dataloader,
        )
        corpus = prepare_corpus(kind, options, plan)
        self.task, self.support = corpus.task, corpus.support
        self.dataset = TrainingDataset(corpus.split, corpus.task.codec, corpus.swapper, cfg.common.seed)
        if not cfg.distributed_training.distributed_rank:
            log_repairs(corpus.split.index, Path(options.data), Path(files.save_dir))

        self.halving, self.progress, self._validations = self.task.manifest.halving, Progress(), count()
        # With these two, fairseq forgets its best score.
        self._digests = {} if files.reset_meters or files.reset_optimizer else dict(self.task.manifest.validation)
        rate = self.architecture.rate(model_options, self.task.manifest)
        self._chosen = choose_defaults(cfg, self.architecture, rate, self.task.manifest.rows, self.dataset.sizes)
        if self.parent and self.parent.resumed:
            plan_resuming(cfg, self.parent)
        if self.architecture.leaves_weights_unused:
            cfg.distributed_training.find_unused_parameters = True

    def _fitted(self, options: TaskOptions) -> TaskOptions:
        """Checked against fairseq's. If the model cannot copy, nothing teaches it to."""
        files = self.cfg.checkpoint
        if not options.valid_bleu_items and (files.best_checkpoint_metric == "bleu" or options.halve_lr_after):
            raise InputError("--best-checkpoint-metric bleu and --halve-lr-after need BLEU; raise --valid-bleu-items")
        if self.architecture.has_backbone and (options.vocabulary or self.cfg.common.fp16 or self.cfg.common.amp):
            raise InputError("a backbone has its own --vocabulary, and overflows in --fp16 and --amp; leave these out")
        if options.backbone and not self.architecture.has_backbone:
            raise InputError("--backbone needs --arch pretrained")
        if self.architecture.copies:
            return options
        if options.coverage_loss or files.finetune_from_model:
            raise InputError("--coverage-loss and --finetune-from-model need a copy model; use lstm_copy")
        return replace(options, generate_copied_words=True, swap_rate=0.0, hide_rate=0.0)

    @property
    def manifest(self) -> Manifest:
        return replace(self.task.manifest, halving=self.halving, validation=self._digests)

    def new_model(self) -> Model:
        model = self.task.new_model(self.architecture, values(self.cfg.model), fresh=not self.parent)
        start_weights(model, self.task, self.parent)
        log_weights(model.average is not None)
        return model

    def check_validation_data(self, split: str, digest: str) -> None:
        if self._digests.setdefault(split, digest) != digest:
            raise InputError(
                f"the {split} data has changed since this run began, so its scores cannot be compared with the best "
                "so far; add --reset-meters to go on and choose the best checkpoint anew, or choose a new --save-dir"
            )

    def begin_epoch(self, batches: int) -> None:
        ends = self.cfg.optimization
        per_epoch = -(-batches // ends.update_freq[-1])
        self.progress.total = min(filter(None, (ends.max_update, ends.max_epoch * per_epoch)), default=None)

    def update(self, optimizer: FairseqOptimizer, model: Model, number: int) -> None:
        options, decay = self.task.options, self.task.manifest.ema
        optimisers.step(optimizer, self.halving.scale, options.clip_value)
        self.progress.updated(number)
        model.update_average(decay if options.no_ema_warmup else min(decay, number / (number + 9)))

    def validated(self, stats: Mapping[str, float]) -> None:
        self.progress.validated(stats)
        metric = self.cfg.checkpoint.best_checkpoint_metric
        if metric not in stats:
            raise InputError(f"--best-checkpoint-metric cannot be {metric}; validation gives {', '.join(stats)}")
        if next(self._validations) % len(self.cfg.dataset.valid_subset.split(",")):
            return  # fairseq tracks the best value only for the first validation set, and so does this.
        if "patience" in self._chosen:
            discount_small_gain(stats[metric], LEAST_GAIN)
        if patience := self.task.options.halve_lr_after:  # A fairseq scheduler follows epochs, not validations.
            before, self.halving = self.halving.scale, self.halving.after(stats["bleu"], patience)
            if self.halving.scale < before:
                logger.info(f"BLEU fell {patience} times in a row; the learning rate is now {before / 2} times --lr")


@dataclass(frozen=True)
class Command:
    """What the launcher tells the task, which fairseq creates."""

    needs_references: bool = False
    training: TrainingRun | None = None


running: ContextVar[Command] = ContextVar("command", default=Command())  # noqa: B039 (it is frozen)
