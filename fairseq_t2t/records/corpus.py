"""Which rows of DATA, a folder or a single file, make up a split."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import field_name
from fairseq_t2t.records.readers.formats import ENDINGS, files_read
from fairseq_t2t.records.readers.row import refusing_bad
from fairseq_t2t.records.readers.text import plain_name, read_lines
from fairseq_t2t.records.readers.webnlg import xml_files
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.schemas import Schema
from fairseq_t2t.records.shares import Shares

_SHARD = re.compile(r"-\d{5}-of-(\d{5})(-[\da-f]+)?(?=\.\w+$)")  # As in train-00000-of-00002.parquet.
_NAMES = {
    "train": ("train", "training"),
    "valid": ("valid", "dev", "validation", "devel", "val"),
    "test": ("test",),
}
# File stems in the public corpora: E2E, cleaned E2E, ViGGO, SQuAD and Zhou et al.
_PUBLIC_STEMS = {
    "train": ("trainset", "train-fixed.no-ol", "viggo-train", "train-v1.1", "train-v2.0", "train.txt"),
    "valid": ("devset", "devel-fixed.no-ol", "viggo-valid", "dev-v1.1", "dev-v2.0", "dev.txt.shuffle.dev"),
    "test": ("testset_w_refs", "test-fixed", "viggo-test", "dev.txt.shuffle.test"),
}
_DU_SPLITS = {
    "train": ("doclist-train", "train-v1.1"),
    "valid": ("doclist-dev", "dev-v1.1"),
    "test": ("doclist-test", "train-v1.1"),
}


class _NoSplit(InputError):
    pass


@dataclass(frozen=True)
class Split:
    """All the rows of a file. The `repr` of a split says what it reads."""

    files: tuple[Path, ...]
    """Every file that is read, the one with the records first."""

    def read(self, schema: Schema, need_target: bool = False) -> Iterator[Record]:
        return schema.read(self.files[0], need_target)


@dataclass(frozen=True)
class ArticleSplit(Split):
    """The questions on those articles of a SQuAD file that the last file lists (Du et al. 2017)."""

    def read(self, schema: Schema, need_target: bool = False) -> Iterator[Record]:
        titles = {field_name(unquote(line)): line for line in read_lines(self.files[-1]) if line.strip()}
        if not titles:
            raise InputError(f"{self.files[-1]}: the file is empty; list one article's title on each line")
        unseen = dict(titles)
        for record in super().read(schema, need_target):
            title = field_name(unquote(str(record.cells.get("title"))))
            if title in titles:
                unseen.pop(title, None)
                yield record
        if unseen:
            raise InputError(
                f'{self.files[-1]}: the article "{min(unseen.values())}" is not in {self.files[0].name}; '
                "use the official SQuAD 1.1 files"
            )


@dataclass(frozen=True)
class ShardedSplit(Split):
    """All the rows of several files, one after another."""

    def read(self, schema: Schema, need_target: bool = False) -> Iterator[Record]:
        return refusing_bad(chain.from_iterable(schema.scan(file, need_target) for file in self.files))


@dataclass(frozen=True)
class SeededSplit(Split):
    """A share of a single file."""

    name: str
    """Or several, joined by `+`."""
    shares: Shares

    def read(self, schema: Schema, need_target: bool = False) -> Iterator[Record]:
        names = self.shares.deal(super().read(schema, need_target), schema.known_fields, self.files[0])
        rows = zip(super().read(schema, need_target), names, strict=True)
        yield from (record for record, name in rows if name in self.name.split("+"))


def find_split(data: Path, name: str, shares: Shares | None = None) -> Split:
    """The split called `name`: train, valid or test; of a file also `train+valid`; in a folder, any file's stem."""
    data = Path(data)
    if data.is_file():
        parts = [_usual_name(part) or "" for part in name.split("+")]
        if not all(parts):
            raise InputError(f'{data}: a single file has no split "{name}"; ask for train, valid or test')
        return SeededSplit(files_read(data), "+".join(parts), shares or Shares())
    split = _usual_name(name)
    if not data.is_dir():
        raise InputError(f"{data}: no such file or folder; give a folder with train, valid and test files, or one file")
    if split is None:
        paths = _find(data, (name.lower(),), (name.lower(), "data"))
    else:
        articles, squad = (_find(data, (stem,)) for stem in _DU_SPLITS[split])
        if articles and squad:
            return ArticleSplit((squad[0], articles[0]))
        paths = _find(data, _NAMES[split] + _PUBLIC_STEMS[split], (*_NAMES[split], "data"))
        if articles and not paths:
            raise InputError(f"{articles[0]}: lists articles of {_DU_SPLITS[split][1]}.json; put that file beside it")
        if split == "test" and not paths:
            paths = _find(data, ("testset",))  # E2E's inputs alone.
    paths = paths or _find_xml(data, _NAMES[split] if split else (name.lower(),))
    if not paths:
        raise _NoSplit(
            f'{data}: there is no file for the split "{name}"; add {name}.csv (or .tsv, .jsonl, .xlsx, .parquet), '
            "or give a single file as DATA to have it split"
        )
    return Split(files_read(paths[0])) if len(paths) == 1 else ShardedSplit(tuple(paths))


def has_split(folder: Path, name: str) -> bool:
    try:
        find_split(folder, name)
    except _NoSplit:
        return False
    return True


def _find_xml(data: Path, names: tuple[str, ...]) -> list[Path]:
    """WebNLG's files for a split. Its releases keep the splits' folders at the top, or under a format or a language."""
    for pattern in ("*", "*/*", "*/*/*"):
        folders = sorted(path for path in data.glob(pattern) if path.name.lower() in names and path.is_dir())
        if len(found := {folder: files for folder in folders if (files := xml_files(folder))}) > 1:
            first, second, *_ = found
            raise InputError(f"{first} and {second} could both be the same split; give the folder above one as DATA")
        if found:
            return found.popitem()[1]
    return []


def _usual_name(name: str) -> str | None:
    return next((split for split, names in _NAMES.items() if name.lower() in names), None)


def _find(folder: Path, stems: tuple[str, ...], subfolders: tuple[str, ...] = ()) -> list[Path]:
    """The one readable file with any of these stems, or all its shards, in the folder or in the named subfolders."""
    try:
        entries = sorted(folder.iterdir())
        for subfolder in [entry for entry in entries if entry.name.lower() in subfolders and entry.is_dir()]:
            entries += sorted(subfolder.iterdir())
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be listed ({error.strerror}); give a readable folder") from None
    names = {stem + ending for stem in stems for ending in ENDINGS}
    sets: dict[Path, list[Path]] = {}
    for entry in entries:
        whole = _SHARD.sub("", plain_name(entry))
        in_data = entry.parent != folder and entry.parent.name.lower() == "data"  # Hugging Face's place for shards.
        if whole in names and entry.is_file() and (whole != plain_name(entry) or not in_data):
            sets.setdefault(entry if whole == plain_name(entry) else entry.with_name(f"-{whole}"), []).append(entry)
    found, *others = sets.values() or [[]]
    if others:
        raise InputError(f"{found[0]} and {others[0][0]} could both be the same split; move or rename one")
    if found and (shard := _SHARD.search(plain_name(found[0]))) and int(shard[1]) != len(found):
        raise InputError(f"{found[0]}: the split has {int(shard[1])} parts and {len(found)} are here; copy them again")
    return found
