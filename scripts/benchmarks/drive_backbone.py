"""Time a pretrained model of ours through the Python API: `drive_backbone.py FOLDER PRECISION`."""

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
model = fairseq_t2t.load(folder / f"{precision}-16/checkpoint_last.pt", precision=precision)
rows = [json.loads(line) for line in (folder / "data/valid.jsonl").read_text().splitlines()]
length = work["steps"] - 1  # and the end
plain = {"no_rerank": True, "no_repeat_ngram_size": 0, "min_len": length, "max_len_b": length}
print(json.dumps(backbone_rates(partial(model.generate, **plain), rows)))
