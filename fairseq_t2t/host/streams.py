"""What `fairseq-interactive` reads and `fairseq-generate --results-path` writes, treated like our other files."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from fairseq_t2t.files import atomic_path
from fairseq_t2t.records.readers.text import input_path, read_lines


class Line(str):
    """A line that knows where it was read."""

    place: str


def buffered_lines(name: str, size: int, encoding: str | None = None) -> Iterator[list[Line]]:
    """The lines that are not empty, `size` at a time. The name `-` is the standard input."""
    lines = _lines(input_path(name), encoding)
    return iter(lambda: list(islice(lines, size)), [])


def _lines(path: Path, encoding: str | None) -> Iterator[Line]:
    for number, text in enumerate(read_lines(path, encoding), 1):
        if line := Line(text.strip()):
            line.place = f"{path}, line {number}"
            yield line


@contextmanager
def open_results(path: str, mode: str, **options: Any) -> Iterator[IO[str]]:
    """fairseq empties the earlier results before it has read its input."""
    with atomic_path(Path(path)) as partial, partial.open(mode, **options) as file:
        yield file
