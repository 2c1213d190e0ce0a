"""Time a pretrained model of ours through the Python API: `drive_backbone.py FOLDER PRECISION plain|search`."""

import json
import logging
import sys
from functools import partial
from pathlib import Path

from timing import backbone_rates, rate

import fairseq_t2t

logging.disable(logging.WARNING)  # Every text is cut at its length on purpose.
folder, precision = Path(sys.argv[1]), sys.argv[2]
work = json.loads((folder / "work.json").read_text())
model = fairseq_t2t.load(folder / "trained/checkpoint_last.pt", precision=precision)
rows = [json.loads(line) for line in (folder / "data/valid.jsonl").read_text().splitlines()]
length = work["steps"] - 1  # and the end
plain = {"no_rerank": True, "meaning": "off", "no_repeat_ngram_size": 0, "min_len": length, "max_len_b": length}
if sys.argv[3] == "plain":
    print(json.dumps(backbone_rates(partial(model.generate, **plain), rows)))
else:
    texts = []
    rates = {
        f"default search, meaning {on}": rate(
            lambda some, on=on: texts.extend(model.generate(some, meaning=on)), [rows[:64]]
        )
        for on in ("off", "on")
    }
    subwords = [len(model.task.codec.tokeniser.encode(found.text, add_special_tokens=False)) + 1 for found in texts]
    print(json.dumps(rates | {"default search, steps": sum(subwords) / len(subwords), "plain, steps": length + 1}))
