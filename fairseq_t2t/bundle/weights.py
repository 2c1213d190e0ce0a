"""The tensors of a model file."""

import json
import zipfile
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from fairseq_t2t.bundle.backbones import weight_files
from fairseq_t2t.bundle.files import METADATA, ModelFile, undamaged
from fairseq_t2t.bundle.manifest import Manifest


def read_checkpoint(file: ModelFile) -> dict[str, Any]:
    """All that fairseq's trainer wrote, or an export in that shape."""
    with undamaged(file.path):
        if not zipfile.is_zipfile(file.path):
            return {
                "cfg": dict(file.cfg),
                "task_state": file.manifest.state(),
                "model": safetensors.torch.load_file(file.path),
            }
        # fairseq keeps the options of its older components in a Namespace.
        with torch.serialization.safe_globals([*{Namespace} - set(torch.serialization.get_safe_globals())]):
            return torch.load(file.path, "cpu", weights_only=True, mmap=True) | {"task_state": file.manifest.state()}


class BackboneWeights(Mapping[str, Tensor]):
    """Each is mapped from its file only while it is in use, so that loading holds no second copy of them all."""

    def __init__(self, folder: Path) -> None:
        self.files = {name: file for file in weight_files(folder) for name in safetensors.safe_open(file, "pt").keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> Tensor:
        return safetensors.safe_open(self.files[name], "pt").get_tensor(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)


def one_set(weights: Mapping[str, Tensor], average: bool) -> dict[str, Tensor]:
    """The averaged weights or the plain ones, under their names in the network."""
    prefix = "average." if average else "network."
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}


def export_bytes(weights: Mapping[str, Tensor], cfg: Mapping[str, object], manifest: Manifest) -> bytes:
    metadata = json.dumps({"cfg": cfg, "task_state": manifest.state()}, separators=(",", ":"))
    return safetensors.torch.save({f"network.{name}": w.clone() for name, w in weights.items()}, {METADATA: metadata})
