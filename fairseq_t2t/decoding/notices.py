"""Telling the user, once, what the model could not take in."""

import logging
from collections.abc import Mapping, Sequence

from fairseq_t2t.bundle.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_MOST_NAMED = 1000  # unknown fields that are remembered, so that a long-running process does not grow


class Notices:
    def __init__(self, vocabulary: Vocabulary, max_words: int, subwords: bool) -> None:
        self.vocabulary, self.subwords = vocabulary, subwords
        self.limit = f"{max_words} {'subwords or fewer' if subwords else 'tokens'}"
        self._named: set[str] = set()

    def shortened(self, places: Sequence[str]) -> None:
        if places:
            others = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
            logger.warning(f"{places[0]}{others}: shortened to {self.limit}; --max-source-words sets the limit")

    def fields(self, places: Mapping[str, str]) -> None:
        vocabulary = self.vocabulary
        names = sorted(name for name in places if name not in vocabulary.seen_fields and name not in self._named)
        if names and any(vocabulary.seen_fields):  # The export of a model for any columns lists none.
            if len(self._named) > _MOST_NAMED:
                self._named.clear()
            self._named.update(names)
            fate = "read by their values alone" if vocabulary.rare_fields else "left out, unless a row has no other"
            fate = "read by their names" if self.subwords else fate
            listed = ", ".join(f'"{name}"' for name in names)
            logger.warning(f"{places[names[0]]}: fields that training never saw are {fate}: {listed}")
