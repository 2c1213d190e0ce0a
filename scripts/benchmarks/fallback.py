"""The float32 path that other processors get, against the same network on torch's own layers."""

import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import fairseq_t2t
from fairseq_t2t.networks import fast
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.tasks.examples import with_targets
from fairseq_t2t.training.validation import reference_batches

_PATHS = {
    "Without AVX-512, as on Arm": patch.object(fast, "_ONEDNN", False),
    "Plain torch": patch.object(fast.FastPath, "running", lambda _: nullcontext()),
}


def measure(path: Path, data: Path) -> Iterator[str]:
    yield "| Path | Forward and backward, tokens a second | Greedy, rows a second |\n|---|---|---|"
    for name, patched in _PATHS.items():
        model = fairseq_t2t.load(path, precision="float32")
        records = list(find_split(data, "valid").read(model.schema))
        examples = [with_targets(model.task.prepare(record)[1], [record]) for record in records[::4]]
        batches = list(reference_batches(examples, model.task.codec))
        distinct = list({record.fields: record for record in records}.values())
        training, generating = [], []
        with patched:
            for _ in range(3):
                start = time.perf_counter()
                for batch in batches:
                    model.models[0].train()(batch).sum().backward()
                middle = time.perf_counter()
                model.models[0].eval()
                list(model.stream(distinct, beam=1))
                training.append(sum(batch["ntokens"] for batch in batches) / (middle - start))
                generating.append(len(distinct) / (time.perf_counter() - middle))
        yield f"| {name} | {max(training):,.0f} | {max(generating):,.0f} |"
