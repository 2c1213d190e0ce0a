"""What fairseq's trainer calls on a task."""

import logging
import math
from collections import Counter
from itertools import count
from typing import Any

import torch
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.utils import move_to_cuda

from fairseq_t2t.errors import InputError
from fairseq_t2t.host.criterion import DIVERGED, CopyCrossEntropy
from fairseq_t2t.host.defaults import LEAST_GAIN, choose_defaults
from fairseq_t2t.host.optimisers import step
from fairseq_t2t.host.processes import on_cuda
from fairseq_t2t.host.registry import new_model
from fairseq_t2t.host.resuming import plan_resuming
from fairseq_t2t.host.training import discount_small_gain
from fairseq_t2t.networks.model import CopyModel
from fairseq_t2t.tasks.record_task import RecordTask
from fairseq_t2t.training import optimisers, validation
from fairseq_t2t.training.progress import SAMPLES
from fairseq_t2t.training.run import start_run

logger = logging.getLogger(__name__)


class TrainingHooks(RecordTask):
    def __init__(self, cfg: Any) -> None:
        super().__init__(cfg)
        self._validated = count()
        self._chosen: dict[str, Any] = {}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> CopyModel:
        if not self.stored:
            model = start_run(self, cfg)
            assert self.training_set is not None
            self._chosen = choose_defaults(self.run, model, self.stored["rows"], self.training_set.sizes)
            plan_resuming(self.run)
            if model.leaves_weights_unused:
                self.run.distributed_training.find_unused_parameters = True
            averaged = model.average is not None
        else:
            model = new_model(cfg, self, from_checkpoint=True)
            model.loads_average = bool(self.stored["ema"]) and not self.cfg.no_ema
            averaged = model.loads_average or self.stored.get("exported_average", False)
            if self.cfg.require_ema and not averaged:
                raise InputError("averaged (EMA) weights were asked for, but this model has none or --no-ema is on")
            if self.cfg.no_ema and averaged:
                raise InputError("--no-ema asks for plain weights, which this export lacks; use the checkpoint")
        model.precision = None if self.cfg.precision == "auto" else getattr(torch, self.cfg.precision)
        if self.run is not None and self.run.common.amp and on_cuda(self.run):
            model.precision = model.precision or torch.float16
        logger.info(f"validation and generation use the {'averaged (EMA)' if averaged else 'plain'} weights")
        return model

    def build_criterion(self, cfg: Any) -> Any:
        if cfg._name == "cross_entropy":
            return CopyCrossEntropy(self, cfg.sentence_avg, self.cfg.coverage_loss)
        if not issubclass(CRITERION_REGISTRY.get(cfg._name, object), CopyCrossEntropy):
            raise InputError(f"--criterion {cfg._name} cannot score copied words; leave the flag out")
        return super().build_criterion(cfg)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        step(optimizer, self.stored["halving"]["scale"], self.cfg.clip_value)
        self.progress.updated(update_num + 1)
        decay = self.stored["ema"]
        model.update_average(decay if self.cfg.no_ema_warmup else min(decay, (update_num + 1) / (update_num + 10)))

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> tuple[Any, int, dict[str, Any]]:
        if not sample:  # fairseq-validate's filling for a rank that has run out of batches
            return 0, 0, {}
        model.eval()
        examples = list(map(self.vocabulary.readable, sample["examples"]))
        log: Counter[str] = Counter()
        with torch.no_grad():
            for batch in validation.reference_batches(examples, self.vocabulary):
                _, _, part = criterion(model, move_to_cuda(batch) if model.device.type == "cuda" else batch)
                log.update({name: float(value) for name, value in part.items()})
        share, numbered = self.cfg.valid_bleu_items / sample["items"], zip(sample["id"].tolist(), examples, strict=True)
        chosen = {i: example for i, example in numbered if int((i + 1) * share) > int(i * share)}
        if not math.isfinite(log["loss"]):
            raise FloatingPointError(DIVERGED)
        reports = []
        if chosen:
            generator = self.generator([model], self.search)
            found = generator.generate(list(chosen.values()), list(chosen))
            if self.checker.required:  # Otherwise the check has too little to go by to choose a checkpoint.
                reports = list(map(generator.check, chosen.values(), (texts[0] for texts in found)))
            references = [list(map(example.text, example.targets)) for example in chosen.values()]
            log.update(validation.bleu_counts([texts[0].text for texts in found], references))
            for example, texts in zip(chosen.values(), found[: SAMPLES - len(self.progress.samples)], strict=False):
                self.progress.samples.append((validation.describe(example), texts[0].text))
        return log["loss"], log["sample_size"], dict(log) | validation.fact_counts(reports)

    def post_validate(self, model: Any, stats: dict[str, Any], _: Any) -> None:
        self.progress.validated(stats)
        metric = self.run.checkpoint.best_checkpoint_metric
        if metric not in stats:
            raise InputError(f"--best-checkpoint-metric cannot be {metric}; validation gives {', '.join(stats)}")
        if next(self._validated) % len(self.run.dataset.valid_subset.split(",")):
            return  # fairseq tracks the best value only for the first validation set, and so does this.
        if "patience" in self._chosen:
            discount_small_gain(stats[metric], LEAST_GAIN)
        if self.cfg.halve_lr_after:
            halving = optimisers.Halving(**self.stored["halving"])
            halving.observe(stats["bleu"], self.cfg.halve_lr_after)
            self.stored["halving"] = vars(halving)

    @staticmethod
    def logging_outputs_can_be_summed(criterion: Any) -> bool:
        """Not in validation, where ranks log different keys: one may hold no item whose text is generated."""
        return criterion.training and criterion.logging_outputs_can_be_summed()

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        validation.log_bleu(logging_outputs)
        validation.log_facts(logging_outputs)
