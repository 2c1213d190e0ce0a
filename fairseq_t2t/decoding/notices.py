"""Telling the user, once, what the model could not take in."""

import logging

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.cache import Index

logger = logging.getLogger(__name__)

_MOST_NAMED = 1000  # unknown fields that are remembered, so that a long-running process does not grow


class Notices:
    def __init__(self) -> None:
        self._named: set[str] = set()

    def split(self, index: Index, vocabulary: Vocabulary, max_words: int) -> None:
        self._shortened(index.shortened, max_words)
        self._unknown(index.fields, vocabulary)

    def example(self, example: Example, place: str, vocabulary: Vocabulary, max_words: int) -> None:
        self._shortened([place] * example.shortened, max_words)
        self._unknown(dict.fromkeys(example.fields, place), vocabulary)

    def _shortened(self, places: list[str], max_words: int) -> None:
        if places:
            others = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
            logger.warning(f"{places[0]}{others}: shortened to {max_words} tokens; --max-source-words sets the limit")

    def _unknown(self, places: dict[str, str], vocabulary: Vocabulary) -> None:
        names = sorted(name for name in places if name not in vocabulary.seen_fields and name not in self._named)
        if names:
            if len(self._named) > _MOST_NAMED:
                self._named.clear()
            self._named.update(names)
            fate = "read by their values alone" if vocabulary.rare_fields else "left out, unless a row has no other"
            listed = ", ".join(f'"{name}"' for name in names)
            logger.warning(f"{places[names[0]]}: fields that training never saw are {fate}: {listed}")
