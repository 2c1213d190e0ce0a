"""Time transformers at its best on a CPU: `drive_transformers.py FOLDER PRECISION training|adapters|generation`."""

import json
import sys
import time
from pathlib import Path

import torch
import transformers
from timing import backbone_rates
from torch.nn.utils.rnn import pad_sequence

work, dtype = json.loads(Path(sys.argv[1], "work.json").read_text()), getattr(torch, sys.argv[2])


def loaded(attention: str, stored: torch.dtype) -> transformers.PreTrainedModel:
    kind = transformers.AutoModelForSeq2SeqLM
    return kind.from_pretrained(work["backbone"], attn_implementation=attention, dtype=stored)


def inputs(sources: list[list[int]]) -> dict[str, torch.Tensor]:
    ids = pad_sequence(list(map(torch.tensor, sources)), batch_first=True, padding_value=-1)
    return {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long()}


def training(adapters: bool) -> float:
    model = loaded("eager", torch.float32).train()  # With dropout, it is quicker than sdpa.
    if adapters:
        sys.path.append(work["peers"])
        import peft

        peft.inject_adapter_in_model(peft.LoraConfig(r=16, target_modules="all-linear"), model)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    adam = torch.optim.AdamW(weights, 1e-4, fused=True)
    for _ in range(2):
        start = time.perf_counter()
        for batch in work["batches"]:
            labels = pad_sequence([torch.tensor(target) for _, target in batch], batch_first=True, padding_value=-100)
            with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
                loss = model(**inputs([source for source, _ in batch]), labels=labels, use_cache=False).loss
            loss.backward()
            adam.step()
            adam.zero_grad()
    return sum(map(len, work["batches"])) / (time.perf_counter() - start)


def generation() -> dict[str, float]:
    model, steps = loaded("sdpa", dtype), work["steps"]
    options = {"min_new_tokens": steps, "max_new_tokens": steps, "no_repeat_ngram_size": 0}

    def generate(sources: list[list[int]], beam: int) -> None:
        ordered = sorted(sources, key=len)
        for start in range(0, len(ordered), 32):
            model.generate(**inputs(ordered[start : start + 32]), num_beams=beam, **options)

    return backbone_rates(generate, work["sources"])


job = sys.argv[3]
print(json.dumps(generation() if job == "generation" else {job: training(job == "adapters")}))
