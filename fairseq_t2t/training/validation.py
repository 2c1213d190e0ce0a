"""Validation: the loss on every reference, and counts for BLEU and facts that add up over batches and processes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sacrebleu.metrics import BLEU
from sacrebleu.metrics.bleu import BLEUScore

from fairseq_t2t.codecs.base import Batch, Codec, by_length
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.scoring.metrics.base import Segment
from fairseq_t2t.scoring.metrics.bleu import bleu
from fairseq_t2t.scoring.protocols import mteval_tokens
from fairseq_t2t.scoring.scripts import in_other_script, script_tokens
from fairseq_t2t.tasks.examples import Example

_ROWS = 64
_CELLS = 1 << 20  # rows times source tokens times target tokens
BLEU_COUNTS = [*(f"_bleu_{kind}_{n}" for kind in ("correct", "total") for n in range(4)), "_bleu_sys", "_bleu_ref"]
FACT_COUNTS = ("_facts_judged", "_facts_false")


def reference_batches(examples: Sequence[Example], codec: Codec) -> Iterator[Batch]:
    rows = [replace(example, targets=[target]) for example in examples for target in example.targets]
    for chosen in by_length([(len(row.targets[0]), codec.length(row)) for row in rows], _ROWS, _CELLS):
        yield codec.batch([rows[i] for i in chosen])


def text_counts(generator: Generator, items: Mapping[int, Example]) -> tuple[dict[str, int], list[str]]:
    """The counts for the items' generated texts, and those texts."""
    examples = list(items.values())
    found = [texts[0] for texts in generator.generate(examples, list(items))]
    # Where texts need state no field, the check has too little to go by to choose a checkpoint.
    verdicts = (
        [report.verdict for report in map(generator.check, examples, found)] if generator.checker.required else []
    )
    texts, references = [text.text for text in found], [list(map(e.text, e.targets)) for e in examples]
    facts = dict(zip(FACT_COUNTS, (len(verdicts), verdicts.count("false")), strict=True))
    return facts | (bleu_counts(texts, references) if items else {}), texts


def bleu_counts(texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, int]:
    """The counts behind lower-cased sacrebleu against all of each text's references."""
    items = [[text, *own] for text, own in zip(texts, references, strict=True)]
    items = [[" ".join(script_tokens(text)) for text in item] if in_other_script(item[1:]) else item for item in items]
    tokens = [[mteval_tokens(text.lower().rstrip().replace("-\n", "")) for text in item] for item in items]
    length, closest, *counts = bleu([Segment(item[1:], item[:1]) for item in tokens]).counts.sum((0, 1)).tolist()
    return dict(zip(BLEU_COUNTS, map(int, [*counts, length, closest]), strict=True))


def bleu_score(counts: Mapping[str, float]) -> BLEUScore:
    *values, length, closest = [int(counts[name]) for name in BLEU_COUNTS]
    # The effective order matters only where no text has four words, and spares those as long as their references.
    return BLEU.compute_bleu(values[:4], values[4:8], length, closest, "exp", effective_order=length >= closest)
