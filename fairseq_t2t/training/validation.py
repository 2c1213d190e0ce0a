"""Validation: the loss on every reference, and corpus BLEU from counts that add up over batches and processes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from fairseq import metrics
from sacrebleu.metrics import BLEU

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.codecs.words import Batch, batch
from fairseq_t2t.scoring.facts import FactReport
from fairseq_t2t.scoring.scripts import in_other_script, script_tokens
from fairseq_t2t.tasks.examples import Example

CHECKED_LOSS = "checked_loss"
_PRICE = 10  # One false text in ten outweighs a bit of loss for each word.
_ROWS = 64
_CELLS = 1 << 20  # rows times source tokens times target tokens
_ORDERS = range(4)
_COUNTS = [*(f"_bleu_{kind}_{n}" for kind in ("correct", "total") for n in _ORDERS), "_bleu_sys", "_bleu_ref"]


def reference_batches(examples: Sequence[Example], vocabulary: Vocabulary) -> Iterator[Batch]:
    rows = [replace(example, targets=[target]) for example in examples for target in example.targets]
    rows.sort(key=lambda row: len(row.targets[0]))
    chosen: list[Example] = []
    widest = 0
    for row in rows:
        widest = max(widest, len(row.words))
        if len(chosen) == _ROWS or (chosen and len(chosen) * widest * len(row.targets[0]) > _CELLS):
            yield batch(chosen, vocabulary)
            chosen, widest = [], len(row.words)
        chosen.append(row)
    if chosen:
        yield batch(chosen, vocabulary)


def describe(example: Example) -> str:
    """A record on one line, for the log. An answer comes before its passage."""
    answer = [word for word, bit in zip(example.words, example.labels.get("answer", ()), strict=False) if bit == "in"]
    fields = [("answer", example.text(answer))] * bool(answer) + list(example.record_fields)
    return ", ".join(f"{name}[{value}]" for name, value in fields)


def bleu_counts(texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, int]:
    """The counts behind lower-cased sacrebleu against all of each text's references."""
    items = [[text, *own] for text, own in zip(texts, references, strict=True)]
    items = [[" ".join(script_tokens(text)) for text in item] if in_other_script(item[1:]) else item for item in items]
    hypotheses, *streams = zip_longest(*items)
    score = BLEU(lowercase=True, force=True).corpus_score(hypotheses, streams)
    return dict(zip(_COUNTS, [*score.counts, *score.totals, score.sys_len, score.ref_len], strict=True))


def bleu_score(counts: Mapping[str, float]) -> Any:
    *values, length, closest = [int(counts[name]) for name in _COUNTS]
    # The effective order matters only where no text has four words, and spares those as long as their references.
    return BLEU.compute_bleu(values[:4], values[4:8], length, closest, "exp", effective_order=length >= closest)


def log_bleu(logging_outputs: Sequence[Mapping[str, Any]]) -> None:
    counts: Counter[str] = Counter()
    for log in logging_outputs:
        counts.update({name: int(log[name]) for name in _COUNTS if name in log})
    for name, count in counts.items():
        metrics.log_scalar_sum(name, count)
    if counts:
        metrics.log_derived("bleu", lambda meters: round(bleu_score({n: meters[n].sum for n in _COUNTS}).score, 2))


def fact_counts(reports: Sequence[FactReport]) -> dict[str, int]:
    return {"_facts_judged": len(reports), "_facts_false": sum(report.verdict == "false" for report in reports)}


def log_facts(logging_outputs: Sequence[Mapping[str, Any]]) -> None:
    """The share of texts that are false, and the loss with a price on them, by which the best checkpoint is chosen."""
    if not any("_facts_judged" in log for log in logging_outputs):
        return
    for name in ("_facts_judged", "_facts_false"):
        metrics.log_scalar_sum(name, int(sum(log.get(name, 0) for log in logging_outputs)))

    def false_texts(meters: Any) -> float:
        return round(meters["_facts_false"].sum / max(1, meters["_facts_judged"].sum), 4)

    metrics.log_derived("false_texts", false_texts)
    metrics.log_derived(CHECKED_LOSS, lambda meters: round(meters["loss"].avg + _PRICE * false_texts(meters), 4))
