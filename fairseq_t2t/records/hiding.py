"""Words that a model must recognise and cannot write. An export holds their digests, so nobody can read them in it."""

from functools import lru_cache
from hashlib import blake2b

_MARK = "#:"  # The tokenisers split it off, so no word starts with it.


def is_hidden(word: str) -> bool:
    return word.startswith(_MARK)


@lru_cache(maxsize=1 << 14)
def hidden(word: str) -> str:
    return word if is_hidden(word) else _MARK + blake2b(word.encode(errors="replace"), digest_size=8).hexdigest()
