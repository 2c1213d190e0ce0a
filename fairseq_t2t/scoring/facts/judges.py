"""The pretrained models that the check by meaning asks. Each is fetched and opened when it is first needed."""

import logging
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from safetensors import SafetensorError
from tokenizers import Tokenizer

from fairseq_t2t.bundle.backbones import TOKENISER, from_hub
from fairseq_t2t.errors import InputError
from fairseq_t2t.scoring.facts.languages import is_english
from fairseq_t2t.scoring.facts.report import Finding

if TYPE_CHECKING:
    from fairseq_t2t.scoring.facts.inference import Network

logger = logging.getLogger(__name__)

LONGEST = 512  # subwords in a pair of texts
_SHORT = ("is", "in", "of", "on", "by", "to", "at")
FOREIGN = Finding("unchecked", "the check by meaning knows only English; --meaning off goes by training texts alone")


class Source(NamedTuple):
    role: str
    name: str
    revision: str


ENTAILMENT = Source(
    "entailment model", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
ANSWERING = Source("question-answering model", "deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf")


class Judge:
    def __init__(self, folder: Path, device: str) -> None:
        self.folder, self.device = folder, device
        self.tokeniser = Tokenizer.from_file(str(folder / TOKENISER))
        self.tokeniser.no_truncation()
        self.tokeniser.encode_special_tokens = True  # A user's `[SEP]` stays text.

    @cached_property
    def network(self) -> "Network":
        from fairseq_t2t.scoring.facts.inference import Network  # It imports torch.

        try:
            return Network(self.folder, self.device)
        except SafetensorError:
            raise InputError(
                f"the weights in {self.folder} are damaged; delete that folder to fetch it again"
            ) from None

    def understands(self, text: str, given: Collection[str] = ()) -> bool:
        """Whether the text is in English, apart from the words that it was `given`."""
        return is_english(text, given, self._is_word)

    def split(self, name: str) -> str:
        """`family friendly` for `familyfriendly`, if its subwords are all words."""
        parts = [own.lstrip("▁Ġ") for own in self.tokeniser.encode(name, add_special_tokens=False).tokens] or [""]
        are_words = (
            all(self._is_word(part) and (len(part) > 2 or part in _SHORT) for part in parts) and len(parts[-1]) > 2
        )
        return " ".join(parts) if are_words and name.isalpha() and name.isascii() else name

    def _is_word(self, word: str) -> bool:
        return any(self.tokeniser.token_to_id(sign + word) for sign in "▁Ġ")


@cache
def open_judge(source: Source, device: str = "") -> Judge | Finding:
    """The judge, or why texts are unchecked without it. The device is by default a GPU, if there is one."""
    try:
        return Judge(from_hub(*source, "run once with a network"), device)
    except InputError as error:
        logger.warning(f"no text is checked by meaning: {error}")
        return Finding("unchecked", f"the {source.role} is not here and could not be fetched; run once with a network")
