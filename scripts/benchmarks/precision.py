"""Validation BLEU and speed for each precision of generation, with int8 as a trial."""

import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path
from unittest.mock import patch

import sacrebleu
import torch

import fairseq_t2t
from fairseq_t2t.networks import fast
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.record import group_rows


def _int8_product(self: fast.Multiplier, x: torch.Tensor) -> torch.Tensor:
    """torch's dynamic quantisation: int8 weights with a scale for each row, and one scale for a batch's inputs."""
    if not hasattr(self, "int8"):
        scales = self.weight.abs().amax(1).clamp(min=1e-8) / 127
        weight = torch.quantize_per_channel(self.weight, scales, torch.zeros_like(scales).long(), 0, torch.qint8)
        self.int8 = torch.ops.quantized.linear_prepack(weight, self.bias)
    return torch.ops.quantized.linear_dynamic(x, self.int8)


def measure(path: Path, data: Path) -> Iterator[str]:
    yield "| Precision | BLEU | Rows a second | One row, ms | Of 100 texts, changed when alone |\n|---|---|---|---|---|"
    for name in ("float32", "bfloat16", "int8"):
        model = fairseq_t2t.load(path, precision=name.replace("int8", "float32"))
        items = group_rows(find_split(data, "valid").read(model.schema))
        records, references = (
            [rows[0] for rows in items],
            zip_longest(*([row.target for row in rows] for rows in items)),
        )
        with patch.object(fast.Multiplier, "__call__", _int8_product) if name == "int8" else nullcontext():
            start = time.perf_counter()
            texts = [result.text for result in model.stream(records)]
            middle = time.perf_counter()
            alone = [next(model.stream([record])).text for record in records[:100]]
            end = time.perf_counter()
        bleu = sacrebleu.corpus_bleu(texts, list(references), lowercase=True).score
        changed = sum(map(str.__ne__, texts, alone))
        yield f"| {name} | {bleu:.2f} | {len(texts) / (middle - start):.0f} | {(end - middle) * 10:.0f} | {changed} |"
