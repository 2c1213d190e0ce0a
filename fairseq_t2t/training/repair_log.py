"""Telling the user what training did to her rows."""

import logging
from pathlib import Path

from fairseq_t2t.records.writers import open_writer
from fairseq_t2t.training.cache import Index
from fairseq_t2t.training.lessons import UNSUPPORTED
from fairseq_t2t.training.repair import LEFT_OUT

logger = logging.getLogger(__name__)

NAME = "repairs.csv"


def log_repairs(index: Index, data: Path, save_dir: Path) -> None:
    """List every row that was changed or left out, beside the checkpoints."""
    path = save_dir / NAME
    if index.blanked:
        logger.info(f"{index.blanked:,} training rows are copies of others, with blank cells; --no-blanks adds none")
    if not index.repairs:
        return
    save_dir.mkdir(parents=True, exist_ok=True)
    with open_writer(path, data) as write:
        for repair in index.repairs:
            write(dict(zip(("row", "text", "change", "reason"), repair, strict=True)), {})
    unsupported = [change for _, _, change, reason in index.repairs if reason.startswith(UNSUPPORTED)]
    dropped = sum(change.endswith(LEFT_OUT) for change in unsupported)
    if unsupported:
        logger.warning(
            f"{len(unsupported):,} training texts say things that no column holds: {len(unsupported) - dropped:,} are "
            f"cut to what their rows support, and {dropped:,} are left out; {path} lists each"
        )
    if others := len(index.repairs) - len(unsupported):
        logger.warning(
            f"{others:,} training texts disagree with their records, and {index.dropped - dropped:,} of them are left "
            f"out; {path} lists what was done to each, and --no-repair trains on every row as it is"
        )
