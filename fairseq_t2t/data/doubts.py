"""Warnings about a user's file."""

import logging
from functools import lru_cache

logger = logging.getLogger(__name__)


@lru_cache(maxsize=4096)
def warn_once(message: str) -> None:
    """A file is read several times over, to split it and to group its rows, and each pass meets the same doubts."""
    logger.warning(message)
