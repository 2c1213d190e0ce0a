"""Naming and identifying input files, and writing output so that it is whole and readable."""

import hashlib
import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_t2t.errors import InputError


def built_in_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("builtin").glob("*.safetensors"))}


def model_path(model: str | os.PathLike[str]) -> Path:
    """A built-in model's file if `model` is its name, and not that of a file here."""
    return Path(model) if Path(model).is_file() else built_in_models().get(str(model), Path(model))


def model_files(model: str | os.PathLike[str]) -> list[Path]:
    """One file, or several joined by `:`, as are the models of an ensemble and parallel references."""
    return [Path(model)] if Path(model).exists() else list(map(Path, str(model).split(os.pathsep)))


def print_in_utf8() -> None:
    """Texts are printed in UTF-8 whatever the locale, so that a redirected one can be read back."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


@contextmanager
def atomic_path(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty hidden file beside `path`, which replaces `path` if the block succeeds and is removed if not.

    As with a plain write, a link is followed, an earlier file keeps its permissions and a new one obeys the umask.
    A path that cannot be written, or that is one of the `inputs`, is an `InputError` before the block starts.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(8)}.tmp"
    try:
        if not target.parent.is_dir():
            raise InputError(f"{path}: the folder {target.parent} does not exist; create it or choose another path")
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is a folder or a device, not a file; give a file name")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{path}: the file is read-only; change its permissions or choose another path")
        for source in inputs:
            if target.exists() and source.exists() and target.samefile(source):
                raise InputError(f"{path}: the output would overwrite the input, {source}; choose another name")
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write here ({error.strerror}); choose another path") from error
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def digest(files: Iterable[Path], *settings: object) -> str:
    """A name that changes with the files' bytes or the settings."""
    total = hashlib.sha256(repr(settings).encode())
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total.update(block)
        total.update(b"\0")
    return total.hexdigest()[:24]
