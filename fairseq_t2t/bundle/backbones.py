"""Finding a pretrained model's files. Only safetensors and JSON are fetched or read, so none of its code can run."""

import json
import logging
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

import safetensors

from fairseq_t2t.bundle.manifest import Backbone
from fairseq_t2t.errors import InputError
from fairseq_t2t.files import digest

logger = logging.getLogger(__name__)

DEFAULT = "google/flan-t5-small"
KINDS = ("t5", "bart")
CONFIG, TOKENISER, _WEIGHTS = "config.json", "tokenizer.json", "model*.safetensors"


def backbone_folder(name: str, revision: str | None = None) -> Path:
    """A folder itself, or a model of the hub in its cache. A download is announced first."""
    cure = "it is no folder here, so check its name and the network, or give a folder as --backbone"
    folder = Path(name) if Path(name).is_dir() else from_hub("backbone", name, revision, cure, _config)
    _config(folder, name)
    for pattern in (TOKENISER, _WEIGHTS):
        if not any(folder.glob(pattern)):
            raise InputError(
                f"the backbone {name} has no {pattern.replace('*', '')}, and no other format is read; write one with "
                "transformers' save_pretrained"
            )
    return folder


def identify(name: str) -> tuple[Backbone, Path]:
    folder, local = backbone_folder(name), Path(name).is_dir()
    try:
        keys = [key for file in weight_files(folder) for key in safetensors.safe_open(file, "numpy").keys()]  # noqa: SIM118
    except safetensors.SafetensorError:
        raise InputError(f"the backbone {name} has damaged weights in {folder}; copy them again") from None
    config, tied = _config(folder, name), "lm_head.weight" not in keys
    known_as = str(folder.resolve()) if local else name
    return Backbone(known_as, None if local else folder.name, _digest(folder), config, tied), folder


def find(backbone: Backbone, given: str) -> Path:
    """The very files that a model was trained on: where they were then, or where `--backbone` says."""
    name = given or backbone.name
    if not (given or backbone.revision or Path(name).is_dir()):
        raise InputError(f"the model's backbone was the folder {name}, which is gone; give its copy as --backbone")
    folder = backbone_folder(name, backbone.revision if name == backbone.name else None)
    if _digest(folder) != backbone.digest:
        raise InputError(
            f"the weights or the tokeniser of {name} are not those that the model was trained on; give a copy of the "
            f"original {backbone.name} as --backbone, or train again"
        )
    return folder


def weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_WEIGHTS))


def _digest(folder: Path) -> str:
    return digest([*weight_files(folder), folder / TOKENISER])


def _config(folder: Path, name: str) -> dict[str, bool | int | float | str | None]:
    try:
        config = dict(json.loads((folder / CONFIG).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise InputError(f"the backbone {name} has no readable {CONFIG}; give a model saved by transformers") from None
    if config.get("model_type") not in KINDS:
        raise InputError(f"the backbone {name} is of the kind {config.get('model_type')}; use a T5, Flan-T5 or BART")
    return {key: value for key, value in config.items() if key[0] != "_" and not isinstance(value, list | dict)}


def from_hub(
    role: str, name: str, revision: str | None, cure: str, vet: Callable[[Path, str], object] = lambda *_: None
) -> Path:
    """A model's folder in the hub's cache. `vet` may refuse it by its configuration, before its weights are fetched."""
    import huggingface_hub as hub  # Only pretrained models need the hub.

    wanted = [CONFIG, TOKENISER, _WEIGHTS]
    try:
        cached = hub.try_to_load_from_cache(name, TOKENISER, revision=revision)
        if isinstance(cached, str) and weight_files(Path(cached).parent):
            return Path(cached).parent
        listed = (file.rfilename for file in hub.model_info(name, revision=revision, timeout=20).siblings)
        files = [file for file in listed if any(fnmatch(file, pattern) for pattern in wanted)]
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision)).size for file in files)
        names = ", ".join(files)
        logger.warning(f"downloading the {role} {name} from the model hub, once: {size / 1e6:,.0f} MB ({names})")
        # The tokeniser comes last, so that it marks a whole download.
        vet(Path(hub.snapshot_download(name, revision=revision, allow_patterns=CONFIG)), name)
        hub.snapshot_download(name, revision=revision, allow_patterns=_WEIGHTS)
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=TOKENISER))
    except InputError:
        raise
    except Exception as error:  # The hub's client and its transport have many.
        raise InputError(
            f"the {role} {name} cannot be fetched from the model hub ({type(error).__name__}); {cure}"
        ) from None
