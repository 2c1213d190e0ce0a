"""The one place where a file, gzipped or not, becomes text."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import zip_longest
from pathlib import Path
from typing import Any

import webencodings

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.limits import MAX_DOCUMENT_SIZE, MAX_ROW_CHARACTERS

STANDARD_INPUT = Path("standard input")
"""This very object stands for it, and not a file of the same name."""

_CHUNK_BYTES = 1 << 16
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # Bytes that could not be decoded arrive as lone surrogates.
_SAVE = 'save the file as UTF-8 (in Excel, choose "CSV UTF-8") or as xlsx'


def input_path(name: str) -> Path:
    """A file that a command was given, where `-` is the standard input."""
    return STANDARD_INPUT if name == "-" else Path(name)


def plain_name(path: Path) -> str:
    """The file's name in lower case and without `.gz`, for telling its format."""
    return path.name.lower().removesuffix(".gz")


def companion(path: Path, own_ending: str, ending: str) -> Path | None:
    """The file beside `path`, gzipped or not, whose name has `ending` in place of `own_ending`."""
    name = path.name[: len(plain_name(path)) - len(own_ending)] + ending
    found = [file for file in (path.with_name(name), path.with_name(name + ".gz")) if file.is_file()]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} could both go with {path.name}; remove one")
    return found[0] if found else None


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file, unpacking it if it is gzipped. Faults in opening and in reading become `InputError`s."""
    try:
        opened: Any = nullcontext(sys.stdin.buffer) if path is STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
        with opened as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut off ({error}); copy the file again") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); give a readable file") from None


def _codec(encoding: str) -> webencodings.Encoding:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f'there is no encoding "{encoding}"; give a name such as windows-1252 or shift_jis') from None
    return webencodings.Encoding(encoding, codecs.lookup(encoding))


def read_chunks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Pieces of text, with every kind of line end turned into a newline. A byte order mark overrules `encoding`.

    Without an encoding the text is UTF-8, and the user has no option to name another.
    """
    line, codec = 1, _codec(encoding or "utf-8")
    cure = _SAVE + ", or name its encoding, as in --encoding windows-1252" * bool(encoding)
    undecodable = f"this is not {codec.name.upper()} text; {cure}"
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    with open_bytes(path) as file:
        try:
            chunks, _ = webencodings.iter_decode(iter(lambda: file.read1(_CHUNK_BYTES), b""), codec, "surrogateescape")
            for chunk in map(newlines.decode, chunks):
                if fault := _NOT_TEXT.search(chunk):
                    line += chunk.count("\n", 0, fault.start())
                    cause = "holds a NUL character, so " if fault[0] == "\0" else ""
                    raise InputError(f"{path}, line {line}: {cause}{undecodable}")
                line += chunk.count("\n")
                yield chunk
        except UnicodeError:
            raise InputError(f"{path}, at or after line {line}: {undecodable}") from None
    yield newlines.decode("", final=True)


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Stream a file's lines, empty ones included, without their line ends."""
    count, rest = 0, ""
    for chunk in read_chunks(path, encoding):
        lines = (rest + chunk).split("\n")
        if len(lines[0]) > MAX_ROW_CHARACTERS:  # Only a line that spans chunks can be this long.
            raise InputError(
                f"{path}, line {count + 1}: longer than the limit of {MAX_ROW_CHARACTERS:,} characters; "
                "put each record on a line of its own"
            )
        rest = lines.pop()
        count += len(lines)
        yield from lines
    if rest:
        yield rest


def whole_text(path: Path, pieces: Iterable[str]) -> str:
    """A whole file from its pieces, for formats that cannot be streamed."""
    chunks, size = [], 0
    for chunk in pieces:
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_DOCUMENT_SIZE:
            raise InputError(
                f"{path}: longer than the limit of {MAX_DOCUMENT_SIZE:,} characters for a file that is read whole; "
                "save it as JSON Lines (.jsonl), which has no such limit"
            )
    return "".join(chunks)


def in_step(streams: Mapping[Path, Iterator[str]]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Numbered rows from files that hold one part of a row each. Rows that are empty in all of them are left out."""
    for number, parts in enumerate(zip_longest(*streams.values()), 1):
        if not any(part and not part.isspace() for part in parts):
            continue
        if None in parts:
            short = next(path for path, part in zip(streams, parts, strict=True) if part is None)
            long = next(path for path, part in zip(streams, parts, strict=True) if part is not None)
            raise InputError(f"{short}: ends before row {number} of {long.name}; the files must match row for row")
        yield number, parts
