"""Time our generation through the Python API: `drive_ours.py FOLDER LENGTH ROWS PRECISION [breakdown]`."""

import json
import logging
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

from breakdown import row
from timing import MODES, UNCHECKED, time_generation
from workloads import rows_to_generate

import fairseq_t2t
from fairseq_t2t.scoring.facts import FactChecker, FactReport

logging.disable(logging.WARNING)  # Every text is cut at its length on purpose.
folder, length, count, precision = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
model = fairseq_t2t.load(folder / "ours/checkpoint_last.pt", precision=precision)
rows = rows_to_generate(folder, model.schema, count)
plain = {"no_rerank": True, "no_repeat_ngram_size": 0, "min_len": length - 1, "max_len_b": length - 1}  # and the end
if "breakdown" in sys.argv[5:]:
    for mode, (size, beam) in MODES.items():
        print("BREAKDOWN |", mode, row(partial(model.generate, rows[:size], beam=beam, **plain)))
else:
    rates = time_generation(partial(model.generate, **plain), rows)
    with patch.object(FactChecker, "check", lambda *_: FactReport()):  # The peer checks no facts.
        bare = time_generation(partial(model.generate, **plain), rows, UNCHECKED)
    print(json.dumps(rates | {f"{mode}, unchecked": rate for mode, rate in bare.items()}))
