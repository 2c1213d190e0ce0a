"""The model file that a run starts from, and whether the run fits it."""

from dataclasses import dataclass

from fairseq_t2t.bundle.files import ModelFile
from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.errors import InputError
from fairseq_t2t.networks.model import Model
from fairseq_t2t.options import flag


@dataclass(frozen=True)
class Parent:
    file: ModelFile
    architecture: type[Model]
    resumed: bool
    """Whether its run goes on. If not, it is fine-tuned."""

    def check_same_data(self, data: tuple[str, int, int], vocabulary: Vocabulary) -> None:
        """A fine-tuned run has its parent's words too, so the run's own need only be among the checkpoint's."""
        stored = self.file.manifest
        if stored.data[0] != data[0]:
            cause = "on other data, or with another split or other text options"
            if self.file.version == 1:
                cause = "by release 0.1.0, which repaired and spelled rows differently (or else on other data)"
        elif stored.data != data or not set(vocabulary.words) <= set(stored.vocabulary.words):
            cause = "with another vocabulary"
        else:
            return
        raise InputError(
            f"{self.file.path} cannot be resumed, as it was trained {cause}; choose a new --save-dir, and add "
            "--finetune-from-model to start from its weights"
        )

    def check_same_model(self, architecture: type[Model], options: object) -> None:
        path, saved = self.file.path, self.file.cfg["model"]
        if architecture is not self.architecture:
            raise InputError(f"{path} was trained with --arch {self.file.architecture}; give the same")
        for name, value in vars(options).items() if architecture.copies else ():
            free = name in ("_name", "dropout", "xavier_init") or name.endswith(("_embed_path", "_freeze_embed"))
            if not free and saved.get(name, value) != value:
                raise InputError(f"{path} was trained with {flag(name)} {saved[name]!r}, not {value!r}; give the same")
