"""A fact check from a model, or from training data."""

from pathlib import Path

from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.bundle.manifest import Manifest
from fairseq_t2t.files import model_path
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.fields import listed_names
from fairseq_t2t.records.schemas import detect_schema
from fairseq_t2t.scoring.facts.checker import FactChecker

MODEL_SUFFIXES = (".pt", ".safetensors")
_FEWEST_SUBWORDS = 10_000  # A backbone with fewer is a toy, which has learned no language.


def checks_meaning(manifest: Manifest, choice: str = "") -> bool:
    """Whether a model's texts are checked by meaning. `choice` is `--meaning`, if that was given."""
    choice = choice or str(manifest.search.get("meaning", "auto"))
    subwords = manifest.backbone.config.get("vocab_size") if manifest.backbone else None
    return int(subwords or 0) >= _FEWEST_SUBWORDS if choice == "auto" else choice == "on"


def model_manifest(path: Path) -> Manifest | None:
    """Of a model file or a built-in model. A folder with a built-in model's name is training data."""
    path = path if path.is_dir() else model_path(path)
    return open_model_file(path).manifest if path.suffix.lower() in MODEL_SUFFIXES else None


def load_checker(path: str | Path, target_field: str | None = None, encoding: str = "utf-8") -> FactChecker:
    """Read the check that a model stores, or learn one from a training file or from a DATA folder's training set."""
    path = Path(path)
    if manifest := model_manifest(path):
        checker = FactChecker.from_state(manifest.facts)
        checker.target_field = str(manifest.options.get("target_field", "")) or None
        return checker.ignoring(listed_names(str(manifest.options.get("ignore_fields", ""))))
    if path.is_dir():
        split = find_split(path, "train")
        return FactChecker.learn(split.read(detect_schema(split.files[0], target_field, encoding), need_target=True))
    return FactChecker.learn(detect_schema(path, target_field, encoding).read(path, need_target=True))
