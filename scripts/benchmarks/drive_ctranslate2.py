"""Time CTranslate2 at its best: `drive_ctranslate2.py FOLDER float32|int8 [convert]`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from timing import backbone_rates

folder, converts = Path(sys.argv[1]), "convert" in sys.argv
work, converted = json.loads((folder / "work.json").read_text()), folder / "ctranslate2"
sys.path.append(work["peers"])
if not converts:
    sys.modules["torch"] = sys.modules["transformers"] = None  # Their threads would get in its way.

import ctranslate2  # noqa: E402

if converts:
    ctranslate2.converters.TransformersConverter(work["backbone"]).convert(str(converted))
    sys.exit()
if not converted.exists():
    subprocess.run([sys.executable, *sys.argv, "convert"], check=True)
pieces, cores = json.loads((converted / "shared_vocabulary.json").read_text()), os.cpu_count()
# Batches go quickest with a worker for each core, and one row with all cores together.
apart, together = (
    ctranslate2.Translator(str(converted), compute_type=sys.argv[2], inter_threads=n, intra_threads=cores // n)
    for n in (cores, 1)
)
options = {"max_batch_size": 32, "min_decoding_length": work["steps"], "max_decoding_length": work["steps"]}


def generate(sources: list[list[str]], beam: int) -> None:
    (apart if len(sources) > 1 else together).translate_batch(sources, beam_size=beam, **options)


print(json.dumps(backbone_rates(generate, [[pieces[i] for i in ids] for ids in work["sources"]])))
