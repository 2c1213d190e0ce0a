"""What `fairseq-interactive` reads and `fairseq-generate --results-path` writes, treated like our other files."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from fairseq_t2t.data.readers.text import STANDARD_INPUT, read_lines
from fairseq_t2t.files import atomic_path


class Line(str):
    """A line that knows where it was read."""

    place: str


def buffered_lines(name: str, size: int) -> Iterator[list[Line]]:
    """The lines that are not empty, `size` at a time. The name `-` is the standard input."""
    lines = _lines(STANDARD_INPUT if name == "-" else Path(name))
    return iter(lambda: list(islice(lines, size)), [])


def _lines(path: Path) -> Iterator[Line]:
    for number, text in enumerate(read_lines(path), 1):
        if line := Line(text.strip()):
            line.place = f"{path}, line {number}"
            yield line


@contextmanager
def open_results(path: str, mode: str, **options: Any) -> Iterator[IO[str]]:
    """fairseq empties the earlier results before it has read its input."""
    with atomic_path(Path(path)) as partial, partial.open(mode, **options) as file:
        yield file
