"""References in plain text: one a line, several with tabs between them, in groups of lines, or in parallel files."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from fairseq_t2t.records.fields import compose
from fairseq_t2t.records.readers.text import in_step, read_lines

logger = logging.getLogger(__name__)

_SERIES = re.compile(r"(.*ref.*?)(\d{1,2})(\D*)", re.IGNORECASE)


def parallel_files(path: Path) -> list[Path]:
    """The series that a file of references begins, such as `ref0`, `ref1`, or that a stem such as `ref` names.

    Files of another length are for other inputs.
    """
    if not path.exists():
        first = [file for number in "01" if (file := Path(f"{path}{number}")).is_file()]
        return parallel_files(first[0]) if first else [path]
    found, files = _SERIES.fullmatch(path.name), [path]
    if found and int(found[2]) <= 1 and path.is_file():
        for number in range(int(found[2]) + 1, 100):
            following = path.with_name(f"{found[1]}{number:0{len(found[2])}}{found[3]}")
            if not following.is_file() or _length(following) != _length(path):
                break
            files.append(following)
    if len(files) > 1:
        logger.warning("%s: the references are its lines and those of %s", path, ", ".join(f.name for f in files[1:]))
    return files


def _length(path: Path) -> int:
    return sum(1 for _ in read_lines(path, "latin-1"))


def same_series(first: Path, other: Path) -> bool:
    """Whether two names differ only in their numbers, and are those of references."""
    ours, theirs = _SERIES.fullmatch(first.name), _SERIES.fullmatch(other.name)
    if not ours or not theirs or first == other:
        return False
    return first.parent == other.parent and ours.group(1, 3) == theirs.group(1, 3)


def read_groups(files: Sequence[Path], encoding: str) -> list[list[list[str]]]:
    """Groups of rows, each with its references. In one file, empty lines end groups; in several, they are gaps."""
    if len(files) > 1:
        rows = in_step({file: read_lines(file, encoding) for file in files})
        return [[_references("\t".join(lines)) for _, lines in rows]]
    groups: list[list[list[str]]] = [[]]
    for line in read_lines(files[0], encoding):
        if line.strip():
            groups[-1].append(_references(line))
        elif groups[-1]:
            groups.append([])
    return [group for group in groups if group]


def _references(line: str) -> list[str]:
    return [compose(text) for text in line.split("\t") if text.strip()]
