"""Finished text from the Treebank tokens that some corpora come in."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

from rapidfuzz.distance import Levenshtein

from fairseq_t2t.decoding.explaining import Word
from fairseq_t2t.environment import environment_kept
from fairseq_t2t.scoring.facts import Finding
from fairseq_t2t.scoring.treebank import tokenize_once

Marked = TypeVar("Marked", Word, Finding)

# Moses knows none of these: alone, it leaves 627 of 682 WikiBio sentences unfinished.
_SIGNS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_SIGNS |= {"``": '"', "''": '"', "`": "'", "--": "–"}


def finished(text: str) -> str:
    """`bo -lrb- 1950 -rrb- is n't here .` as `bo (1950) isn't here.`, unless a scorer would then find other tokens."""
    # For outputs, not for readers: the round trip changes 1.5% of WikiBio's texts and 13% of WikiTableText's.
    result = _moses()([_SIGNS.get(word, word) for word in text.replace(" n't", "n't").split()], unescape=False)
    return result if "\n" not in text and tokenize_once(result) == tokenize_once(text) else text


def moved(marks: Sequence[Marked], text: str, new: str) -> tuple[Marked, ...]:
    """Words or findings of a text, with their spans in its finished form."""
    if text == new:
        return tuple(marks)
    edits = Levenshtein.opcodes(text, new)
    places = [min(e.dest_start + i, e.dest_end) for e in edits for i in range(e.src_end - e.src_start)] + [len(new)]
    return tuple(replace(m, span=(places[m.span[0]], places[m.span[1]])) if m.span else m for m in marks)


@cache
def _moses() -> Callable[..., str]:
    with environment_kept():
        from sacremoses import MosesDetokenizer  # Here, since it takes 0.25 s.

    return MosesDetokenizer().detokenize
