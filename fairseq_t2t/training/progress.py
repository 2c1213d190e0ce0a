"""Lines in the training log that a person can read: time left, validation BLEU and sample texts."""

import logging
import time
from collections.abc import Mapping
from datetime import timedelta

from fairseq_t2t.tasks.examples import Example

logger = logging.getLogger(__name__)

_SAMPLES = 3
_EVERY = 60  # seconds


class Progress:
    def __init__(self) -> None:
        self.total: int | None = None  # updates, if the run has an end
        self._samples: list[tuple[Example, str]] = []
        self._done = 0
        self._start: tuple[float, int] | None = None
        self._said = time.monotonic()

    def wrote(self, samples: list[tuple[Example, str]]) -> None:
        self._samples = (self._samples + samples)[:_SAMPLES]

    def updated(self, done: int) -> None:
        self._done, now = done, time.monotonic()
        self._start = self._start or (now, done)
        if now - self._said > _EVERY:
            self._say("")

    def validated(self, stats: Mapping[str, float]) -> None:
        figures = f", BLEU {stats['bleu']}, {stats['false_texts']:.1%} of texts false" if "bleu" in stats else ""
        self._say(f"; validation loss {stats['loss']}{figures}")
        for example, text in self._samples:
            source = ", ".join(
                f"{name}[{value}]" for name, value in (example.record if example.groups else sorted(example.record))
            )
            logger.info(f"  {source if len(source) <= 160 else source[:157] + '...'}\n    -> {text}")
        self._samples.clear()

    def _say(self, news: str) -> None:
        self._said = time.monotonic()
        where = f"update {self._done:,}"
        if self.total and self._start and self._done > self._start[1]:
            pace = (self._said - self._start[0]) / (self._done - self._start[1])
            where += (
                f" of {self.total:,}, about {timedelta(seconds=round(pace * max(0, self.total - self._done)))} left"
            )
        logger.info(where + news)
