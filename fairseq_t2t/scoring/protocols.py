"""Each benchmark's recipe: what an item is, how text is split, and which metrics are reported."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from fairseq_t2t.records.layouts import CATEGORY
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring import treebank
from fairseq_t2t.scoring.scripts import script_tokens, script_words

Tokenizer = Callable[[str], list[str]]
Grouping = Literal["record", "row", "sentence"]

REVISION = 2
"""In every signature. Raise it with any change that can move a score."""
METEOR_TIMEOUT = 60.0

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_PUNCTUATION = {"''", "'", "``", "`", ".", "?", "!", ",", ":", ";", "-", "--", "..."}


@cache
def _mteval() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a  # Here, since every command loads this module.

    return Tokenizer13a()


def mteval_tokens(text: str) -> list[str]:
    """mteval-v13a's tokens. It lower-cases only A to Z."""
    split = _mteval()  # No rule of it reaches across a space, and it remembers what it has split.
    return " ".join([word if word.isalnum() else split(word) for word in text.translate(_ASCII_LOWER).split()]).split()


def coco_tokens(text: str) -> list[str]:
    """The COCO caption scorer's tokens: Treebank tokens without punctuation."""
    return [token for token in treebank.tokenize(text) if token not in _PUNCTUATION]


def word_tokens(text: str) -> list[str]:
    """Ribeiro et al.'s (2021) tokens: every character that is no part of a word stands alone."""
    return [token.lower() for token in re.findall(r"\w+|\S", text)]


def for_other_scripts(published: Tokenizer) -> Tokenizer:
    return script_words if published is coco_tokens else script_tokens


@dataclass(frozen=True)
class Protocol:
    grouping: Grouping
    """Rows that share this are one item with several references."""
    metrics: Mapping[str, Tokenizer]
    """The metrics in the order of printing, each with its tokeniser."""
    settings: str
    """The protocol's part of the signature."""
    most_references: int | None = None
    """An item's references after these are not used."""
    parts: Callable[[Sequence[Record]], Mapping[str, list[bool]]] | None = None
    """From each item's record, the named sets of items that get a BLEU of their own."""


def _seen_and_unseen(records: Sequence[Record]) -> dict[str, list[bool]]:
    """The WebNLG challenge of 2017 kept five of its categories out of training."""
    held_out = ("Artist", "Athlete", "CelestialBody", "MeanOfTransportation", "Politician")
    unseen = [record.cells.get(CATEGORY) in held_out for record in records]
    return {"seen": [not own for own in unseen], "unseen": unseen} if len(set(unseen)) == 2 else {}


_QUESTION_METRICS = dict.fromkeys(["bleu_1_to_4", "meteor", "rouge_l"], treebank.tokenize_once)

PROTOCOLS = {
    "e2e": Protocol(
        "record",
        dict.fromkeys(["bleu_smoothed", "nist"], mteval_tokens)
        | dict.fromkeys(["meteor", "rouge_l", "cider"], coco_tokens),
        "case:lower|tok:13a,ptb-nopunct|smooth:exp",
    ),
    "wikibio": Protocol(
        "record",
        dict.fromkeys(["bleu", "rouge_4", "parent"], treebank.tokenize_once),
        "case:lower|tok:ptb|smooth:none|rouge:f1-porter|lambda:0.5",
    ),
    "webnlg": Protocol("record", {"bleu": word_tokens}, "case:lower|tok:nonword|smooth:none", 3, _seen_and_unseen),
    "squad": Protocol("row", _QUESTION_METRICS, "case:lower|tok:ptb|smooth:none"),
    "squad-grouped": Protocol("sentence", _QUESTION_METRICS, "case:lower|tok:ptb|smooth:none"),
}
