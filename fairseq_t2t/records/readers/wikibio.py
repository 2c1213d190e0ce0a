"""WikiBio's infoboxes (Lebret et al. 2016): `name_1:walter<tab>name_2:extra<tab>image:<none>`, one to a line."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import field_name
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.text import companion, in_step, read_lines

BOX = ".box"
_POSITION = re.compile(r"_\d+$")


def wikibio_files(path: Path) -> tuple[Path, ...]:
    """The files that are read for a `.box` file: itself, then `.summary`, or `.sent` and `.nb`, if they are there."""
    if summary := companion(path, BOX, ".summary"):
        return path, summary
    sentences, counts = companion(path, BOX, ".sent"), companion(path, BOX, ".nb")
    if sentences and not counts:
        raise InputError(f"{sentences}: the .nb file that counts each article's sentences is missing; put it beside it")
    return (path, sentences, counts) if sentences and counts else (path,)


def read_wikibio(path: Path, target_field: str, encoding: str | None) -> Iterator[Row | BadRow]:
    """One row for each infobox, with its article's first sentence under `target_field`."""
    _, *targets = wikibio_files(path)
    streams = {file: read_lines(file, encoding) for file in (path, *targets[:1])}
    if len(targets) == 2:
        streams[targets[0]] = _first_sentences(streams[targets[0]], *targets)
    for number, (box, *target) in in_step(streams):
        place = f"{path}, row {number}"
        try:
            cells = _infobox(box, place)
        except InputError as error:
            yield BadRow(place, {}, str(error))
            continue
        if target_field in cells:  # Some infoboxes have a field that happens to be called `text`.
            cells[f"infobox {target_field}"] = cells.pop(target_field)
        if target:
            cells[target_field] = target[0]
        yield Row(place, cells)


@lru_cache(maxsize=65_536)
def _field_of(key: str) -> str:
    return field_name(_POSITION.sub("", key))


def _infobox(line: str, place: str) -> dict[str, str]:
    words: dict[str, list[str]] = {}
    for token in line.split("\t" if "\t" in line else " "):
        key, colon, word = token.partition(":")
        if word and word != "<none>":
            words.setdefault(_field_of(key), []).append(word)
        elif not colon and token.strip():
            raise InputError(
                f'{place}: "{token[:40]}" has no field; write each word as field_1:word, with tabs between'
            )
    return {name: " ".join(value) for name, value in words.items()}


def _first_sentences(sentences: Iterator[str], path: Path, counts: Path) -> Iterator[str]:
    for number, line in enumerate(map(str.strip, read_lines(counts)), 1):
        if not line:
            continue
        if not line.isdecimal() or len(line) > 6:
            raise InputError(f'{counts}, row {number}: "{line[:40]}" is not a number of sentences; fix the row')
        article = list(islice(sentences, int(line)))
        if len(article) < int(line):
            raise InputError(f"{path}: ends before the article in row {number} of {counts.name}; copy the file again")
        yield article[0] if article else ""
    if any(map(str.strip, sentences)):
        raise InputError(f"{path}: has more sentences than {counts.name} counts; use files from the same release")
