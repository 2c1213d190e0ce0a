"""The question generation files of Zhou et al. (2017): sentences, answer tags and questions, line for line."""

import re
from collections.abc import Iterator
from pathlib import Path

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.readers.row import BadRow, Row
from fairseq_t2t.records.readers.text import companion, in_step, read_lines

SOURCE = ".source.txt"
_ONE_ANSWER = re.compile("O*(BI*)O*")


def zhou_files(path: Path) -> dict[str, Path]:
    """The files that are read for a source file, by their endings."""
    found = {ending: companion(path, SOURCE, ending) for ending in (".bio", ".pos", ".target.txt")}
    return {SOURCE: path} | {ending: file for ending, file in found.items() if file}


def read_zhou(path: Path, encoding: str | None) -> Iterator[Row | BadRow]:
    files = zhou_files(path)
    for number, lines in in_step({file: read_lines(file, encoding) for file in files.values()}):
        if ".bio" not in files:
            raise InputError(f"{path}: the .bio file that marks the answers is missing; put it in the same folder")
        line = dict(zip(files, map(str.strip, lines), strict=True))
        try:
            yield _row(files, line, number)
        except InputError as error:
            yield BadRow(f"{path}, row {number}", {"context": line[SOURCE]}, str(error))


def _row(files: dict[str, Path], line: dict[str, str], number: int) -> Row:
    words = [word for word in line[SOURCE].split(" ") if word]
    tags = {ending: tuple(line[ending].split()) for ending in (".bio", ".pos") if ending in line}
    for ending, labels in tags.items():
        if len(labels) != len(words):
            raise InputError(
                f"{files[ending]}, row {number}: {len(labels)} tags for {len(words)} words; give one tag to a word"
            )
    marks = "".join(tags.pop(".bio"))
    answer = _ONE_ANSWER.fullmatch(marks)
    if not answer or len(marks) != len(words):
        raise InputError(f"{files['.bio']}, row {number}: the tags must mark one answer, as in O B I O; fix them")
    first, end = answer.span(1)
    cells = {
        "context": " ".join(words),
        "answer": " ".join(words[first:end]),
        "answer_start": sum(len(word) + 1 for word in words[:first]),
        "question": line.get(".target.txt"),
    }
    return Row(f"{files[SOURCE]}, row {number}", cells, tags={ending[1:]: labels for ending, labels in tags.items()})
