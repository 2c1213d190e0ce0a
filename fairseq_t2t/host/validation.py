"""Validation as fairseq's trainer runs and logs it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion
from fairseq.logging.meters import MetersDict

from fairseq_t2t.codecs.base import placed
from fairseq_t2t.decoding.trained import TrainedTask
from fairseq_t2t.networks.model import Model
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.loss import DIVERGED
from fairseq_t2t.training.validation import BLEU_COUNTS, FACT_COUNTS, bleu_score, reference_batches, text_counts

CHECKED_LOSS = "checked_loss"
_PRICE = 10  # One false text in ten outweighs a bit of loss for each word.


@torch.no_grad()
def validate(
    task: TrainedTask, sample: Mapping[str, Any], model: Model, criterion: FairseqCriterion
) -> tuple[dict[str, float], list[tuple[Example, str]]]:
    """What to log for a batch of items, and the texts of those that were chosen for generating."""
    examples = list(map(task.codec.readable, sample["examples"]))
    log: Counter[str] = Counter()
    for batch in reference_batches(examples, task.codec):
        log.update({name: float(value) for name, value in criterion(model, placed(batch, model.device))[2].items()})
    if not math.isfinite(log["loss"]):
        raise FloatingPointError(DIVERGED)
    share, numbered = task.options.valid_bleu_items / sample["items"], zip(sample["id"].tolist(), examples, strict=True)
    chosen = {i: example for i, example in numbered if int((i + 1) * share) > int(i * share)}
    counts, texts = text_counts(task.generator([model], task.search.changed(meaning="off")), chosen)
    return {**log, **counts}, list(zip(chosen.values(), texts, strict=True))


def log_bleu(logs: Sequence[Mapping[str, float]]) -> None:
    if _log_sums(logs, BLEU_COUNTS):
        metrics.log_derived("bleu", lambda meters: round(bleu_score({n: meters[n].sum for n in BLEU_COUNTS}).score, 2))


def log_facts(logs: Sequence[Mapping[str, float]]) -> None:
    """The share of texts that are false, and the loss with a price on them, by which the best checkpoint is chosen."""

    def false_texts(meters: MetersDict) -> float:
        judged, false = (meters[name].sum for name in FACT_COUNTS)
        return round(false / max(1, judged), 4)

    if _log_sums(logs, FACT_COUNTS):
        metrics.log_derived("false_texts", false_texts)
        metrics.log_derived(CHECKED_LOSS, lambda meters: round(meters["loss"].avg + _PRICE * false_texts(meters), 4))


def _log_sums(logs: Sequence[Mapping[str, float]], names: Sequence[str]) -> bool:
    logs = [log for log in logs if names[0] in log]
    for name in names if logs else ():
        metrics.log_scalar_sum(name, int(sum(log[name] for log in logs)))
    return bool(logs)
