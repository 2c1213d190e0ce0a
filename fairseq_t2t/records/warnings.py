"""Warnings about a user's file."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

logger = logging.getLogger(__name__)

_recording: ContextVar[dict[str, None] | None] = ContextVar("warnings", default=None)


def warn_once(message: str) -> None:
    """A file is read several times over, to split it and to group its rows, and each pass has the same to say."""
    if (recorded := _recording.get()) is not None:
        recorded[message] = None
    _log_once(message)


@lru_cache(maxsize=4096)
def _log_once(message: str) -> None:
    logger.warning(message)


@contextmanager
def recorded_warnings() -> Iterator[dict[str, None]]:
    """Yield the block's warnings as an ordered set, so that they can be given again when its result is reused."""
    recorded: dict[str, None] = {}
    token = _recording.set(recorded)
    try:
        yield recorded
    finally:
        _recording.reset(token)
