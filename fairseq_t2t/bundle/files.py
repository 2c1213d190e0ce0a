"""Opening a model file, without torch and without running code from it."""

import json
import pickle
import zipfile
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors

from fairseq_t2t.bundle import format1
from fairseq_t2t.bundle.manifest import FORMAT, Manifest
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import built_in_models, model_path

METADATA = "fairseq_t2t"
"""An export's key for its configuration and manifest."""


@dataclass(frozen=True)
class ModelFile:
    path: Path
    manifest: Manifest
    """In today's format."""
    version: int
    """Of the format that it was written in."""
    architecture: str
    cfg: dict[str, dict[str, object]]
    """fairseq's options for the `task`, the `model` and the `criterion`, without their paths."""


def open_model_file(path: str | Path) -> ModelFile:
    """`path` may be the name of a built-in model."""
    path = model_path(path)
    if not path.is_file():
        raise InputError(
            f"{path}: no such file; give the path of a checkpoint, such as RUN/checkpoint_best.pt, "
            f"or the name of a built-in model: {', '.join(built_in_models())}"
        )
    with undamaged(path):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
                stored = _WithoutTensors(archive.open(name)).load()
        else:
            with safetensors.safe_open(path, "numpy") as file:
                stored = json.loads((file.metadata() or {}).get(METADATA, "{}"))
    try:
        state, version = stored["task_state"], stored["task_state"]["t2t_format"]
        if version > FORMAT:
            raise InputError(f"{path}: a newer fairseq_t2t wrote this file (format {version}); upgrade to open it")
        manifest = msgspec.convert(format1.manifest(state) if version == 1 else state, Manifest)
        cfg = {part: _without_paths(stored["cfg"][part]) for part in ("task", "model", "criterion")}
        if cfg["task"]["_name"] == manifest.task and not stored.get("args"):
            return ModelFile(path, manifest, version, str(cfg["model"]["_name"]), cfg)
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError):
        pass
    raise InputError(f"{path}: this file was not trained with fairseq_t2t; use a checkpoint that was")


@contextmanager
def undamaged(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except Exception:  # Each way of being damaged has an error of its own.
        raise InputError(f"{path}: this is not a model file, or it is cut off; copy it again or use another") from None


def _without_paths(options: Mapping[str, object] | Namespace) -> dict[str, object]:
    named = vars(options) if isinstance(options, Namespace) else options
    paths = ("data", "cache_dir", "vocabulary", "backbone", "encoder_embed_path", "decoder_embed_path")
    return {name: "" if name in paths else value for name, value in named.items()}


class _WithoutTensors(pickle.Unpickler):
    """It imports nothing that a file names. All that belongs to torch becomes None."""

    def find_class(self, module: str, name: str) -> object:
        if module.partition(".")[0] == "torch":
            return lambda *_: None
        return {"argparse.Namespace": Namespace, "collections.OrderedDict": OrderedDict}[f"{module}.{name}"]

    def persistent_load(self, _: object) -> None:
        return None
