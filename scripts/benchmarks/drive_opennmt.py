"""Time OpenNMT-py's generation. It runs in the peers' environment: `drive_opennmt.py FOLDER LENGTH [MODE]`."""

import json
import sys
from functools import partial
from pathlib import Path

import torch
from onmt import inference_engine
from onmt.bin.translate import _get_parser
from onmt.utils.parse import ArgumentParser
from timing import UNCHECKED, time_generation

folder, length = Path(sys.argv[1]), sys.argv[2]
rows = (folder / "test.marked").read_text(encoding="utf-8").splitlines()

# Release 3.5.1 cannot translate with a copy model as shipped: it misplaces the generator's weights, and its
# batches lack the copy vocabulary.
torch.load = partial(torch.load, weights_only=False)
checkpoint = torch.load(next(folder.glob("opennmt_step_*.pt")))
checkpoint["model"] |= {f"generator.{name}": weight for name, weight in checkpoint["generator"].items()}
torch.save(checkpoint | {"generator": {}}, folder / "opennmt.pt")
del checkpoint
inference_engine.build_dynamic_dataset_iter = partial(inference_engine.build_dynamic_dataset_iter, copy=True)

options = _get_parser().parse_args(
    f"-model {folder}/opennmt.pt -src {folder}/test.marked -output {folder}/opennmt.out "
    "-batch_size 64 -batch_type sents "
    f"-transforms inferfeats -n_src_feats 1 -min_length {length} -max_length {length} -max_length_ratio 0".split()
)
ArgumentParser.validate_translate_opts(options)
ArgumentParser._get_all_transform_translate(options)
ArgumentParser._validate_transforms_opts(options)
engine = inference_engine.InferenceEnginePY(options)


def generate(batch: list[str], beam: int) -> None:
    engine.translator.beam_size = beam
    engine.infer_list(batch)


rates = time_generation(generate, rows, sys.argv[3:])
print(json.dumps(rates | {f"{mode}, unchecked": rates[mode] for mode in UNCHECKED if mode in rates}))
