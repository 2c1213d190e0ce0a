"""Finished text from the Treebank tokens that some corpora come in."""

import os
from collections.abc import Callable
from functools import cache

# Moses knows none of these: alone, it leaves 627 of 682 WikiBio sentences unfinished.
_SIGNS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_SIGNS |= {"``": '"', "''": '"', "`": "'", "--": "–"}


def finished(text: str, scored_as: Callable[[str], list[str]]) -> str:
    """`bo -lrb- 1950 -rrb- is n't here .` as `bo (1950) isn't here.`, unless a scorer would then find other tokens."""
    # For outputs, not for readers: the round trip changes 1.5% of WikiBio's texts and 13% of WikiTableText's.
    result = _moses()([_SIGNS.get(word, word) for word in text.replace(" n't", "n't").split()], unescape=False)
    return result if "\n" not in text and scored_as(result) == scored_as(text) else text


@cache
def _moses() -> Callable[..., str]:
    unset = "KMP_INIT_AT_FORK" not in os.environ
    from sacremoses import MosesDetokenizer  # Here, since it takes 0.25 s.

    if unset:  # joblib, which it imports, sets this in the caller's environment.
        os.environ.pop("KMP_INIT_AT_FORK", None)
    return MosesDetokenizer().detokenize
