"""Lines in the training log that a person can read: time left, validation BLEU and sample texts."""

import logging
import time
from datetime import timedelta
from typing import Any

logger = logging.getLogger(__name__)

SAMPLES = 3
_EVERY = 60  # seconds


class Progress:
    def __init__(self) -> None:
        self.total: int | None = None  # updates, if the run has an end
        self.samples: list[tuple[str, str]] = []
        self._done = 0
        self._start: tuple[float, int] | None = None
        self._said = time.monotonic()

    def plan(self, optimization: Any, batches: int) -> None:
        per_epoch = -(-batches // optimization.update_freq[-1])
        self.total = min(filter(None, (optimization.max_update, optimization.max_epoch * per_epoch)), default=None)

    def updated(self, done: int) -> None:
        self._done, now = done, time.monotonic()
        self._start = self._start or (now, done)
        if now - self._said > _EVERY:
            self._say("")

    def validated(self, stats: dict[str, Any]) -> None:
        figures = f", BLEU {stats['bleu']}, {stats['false_texts']:.1%} of texts false" if "bleu" in stats else ""
        self._say(f"; validation loss {stats['loss']}{figures}")
        for source, text in self.samples:
            logger.info(f"  {source if len(source) <= 160 else source[:157] + '...'}\n    -> {text}")
        self.samples.clear()

    def _say(self, news: str) -> None:
        self._said = time.monotonic()
        where = f"update {self._done:,}"
        if self.total and self._start and self._done > self._start[1]:
            pace = (self._said - self._start[0]) / (self._done - self._start[1])
            where += (
                f" of {self.total:,}, about {timedelta(seconds=round(pace * max(0, self.total - self._done)))} left"
            )
        logger.info(where + news)
