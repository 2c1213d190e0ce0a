"""An export: one set of weights with all that generation needs, and no path or value of those that trained it."""

from dataclasses import replace
from pathlib import Path

from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.bundle.weights import export_bytes, one_set, read_checkpoint
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import atomic_path
from fairseq_t2t.scoring.facts import FactChecker


def export(source: Path, output: Path, ema: bool = True, half: bool = False) -> None:
    if output.suffix != ".safetensors":
        raise InputError(f"{output}: end the export's name in .safetensors")
    with atomic_path(output, inputs=[source]) as partial:
        file = open_model_file(source)
        checkpoint, manifest, vocabulary = read_checkpoint(file), file.manifest, file.manifest.vocabulary
        if not isinstance(checkpoint["cfg"]["model"], dict):
            raise InputError(f"{source}: fairseq's own architectures cannot be exported; use the checkpoint")
        if manifest.options.get("any_columns"):
            words, labels = vocabulary.words[: vocabulary.outputs], {name: [""] for name in vocabulary.labels}
            vocabulary = replace(vocabulary, words=words, labels=labels, rare_fields=[])
        averaged = bool(ema and manifest.ema)
        weights = one_set(checkpoint["model"], averaged)
        manifest = replace(
            manifest,
            vocabulary=vocabulary.hidden(),
            facts=FactChecker.from_state(manifest.facts).hiding(vocabulary.words[: vocabulary.outputs]).state(),
            rehearsed=None,
            rehearsed_groups=[],
            ema=0,
            exported_average=averaged or manifest.exported_average,
        )
        if file.cfg["model"].get("lora_rank"):
            manifest = replace(manifest, tokeniser=None)
        elif manifest.backbone and not manifest.backbone.revision:
            manifest = replace(manifest, backbone=replace(manifest.backbone, name=Path(manifest.backbone.name).name))
        cfg = file.cfg | {"task": file.cfg["task"] | {"precision": "auto", "no_ema": False, "require_ema": False}}
        weights = {name: weight.bfloat16() if half and weight.dim() > 1 else weight for name, weight in weights.items()}
        partial.write_bytes(export_bytes(weights, cfg, manifest))
