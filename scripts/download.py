"""Download public corpora from their makers, each into a folder that works as DATA.

    python scripts/download.py e2e viggo --to data

docs/corpora.md lists the corpora.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.request import urlretrieve

import pooch

from fairseq_t2t.errors import InputError

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Corpus:
    credit: str
    licence: str
    files: Mapping[str, str | None]
    """Addresses with their checksums: a SHA-256, or `git:` and the file's id in its makers' repository."""
    unpack: Callable[[Sequence[Path], Path], None] | None = None
    """Makes the corpus's folder from the downloaded files. Without it, they are kept as they are."""
    contents: str | None = None
    """The finished folder's checksum, for an archive that GitHub packs on request and whose own bytes may change."""


def under(base: str, files: Mapping[str, str]) -> dict[str, str]:
    return {f"{base}/{name}": checksum for name, checksum in files.items()}


def unzip(members: Sequence[str], parts: Sequence[Path], folder: Path) -> None:
    """Join the parts of an archive, unpack it in the scratch folder, and keep what has a path that ends as given."""
    with parts[0].open("ab") as whole:
        whole.writelines(part.read_bytes() for part in parts[1:])
    pooch.Unzip(extract_dir="unpacked")(str(parts[0]), "download", None)
    for member in members:
        found = list(parts[0].with_name("unpacked").rglob(member))
        if len(found) != 1:
            raise ValueError(f"expected one {member} in the archive and found {len(found)}")
        found[0].replace(folder / found[0].name)


def wikitabletext_row(line: str) -> dict[str, str]:
    """A line holds a count, headers, cells and a sentence. `_||_` separates cells, and `_$$_` joins words."""
    _, headers, cells, text = (" ".join(part.split()) for part in line.replace("_$$_", " ").split("\t"))
    row, uses = {}, Counter()
    for header, cell in zip(headers.split("_||_"), cells.split("_||_"), strict=True):
        if cell.strip():
            name = "_".join(header.split())
            name = "table_text" if name == "text" else name  # `text_2` would be a second reference.
            uses[name] += 1
            row[name if uses[name] == 1 else f"{name}_{uses[name]}"] = cell.strip()
    return row | {"text": text}


def convert_wikitabletext(files: Sequence[Path], folder: Path) -> None:
    for path, split in zip(files, ("train", "valid", "test"), strict=True):
        with path.open(encoding="utf-8") as lines, (folder / f"{split}.jsonl").open("w", encoding="utf-8") as output:
            output.writelines(json.dumps(wikitabletext_row(line), ensure_ascii=False) + "\n" for line in lines)


def convert_rel2text(files: Sequence[Path], folder: Path) -> None:
    """An input is `<head> subject <rel> property <tail> object`."""
    for path, split in zip(files, ("train", "valid", "test"), strict=True):
        rows = (
            {"triples": [[part.strip() for part in re.split("<(?:head|rel|tail)>", row["in"])[1:]]], "text": row["out"]}
            for row in json.loads(path.read_text(encoding="utf-8"))["data"]
        )
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (folder / f"{split}.jsonl").write_text(lines, encoding="utf-8")


WIKIBIO_PARTS = """
    81bee223780f07a407e702b12aeda1f9916b5531 b13639cb6d9d1eaa2cc78c1484ef101302609e30
    3b35dd69c1e2269c08919a61affab451212107ad 13fd8f09dddca04c29acba418cd22dda5d05edae
    bd3abaae0dc96c8a655c9508c8ab8054daf6bd3e b44306d1e619679ec55f801fb2b85e921de26b23
    1160dd084ac51d7127baaec9f0a0f4de82b29193 a5042ba2ae73f7c5b97ac8bbcb9d9dd3f070d277
    818c99fa386cd1e22df51262a2d8695757c5ca17 49bfa16179e53a5e1c0ee1a9b157e76027797986
    3ab26c36dd8bbe996275d275acbfad8fb9fdf157 dad61932b158e786d914283702eeb84ffc7716ef
    e3ad19dc0047bba143868912cc7dc93f90277468 ebeef12b9c8a5366047ca9bf2d7b6f4b1083aeac
    8b3bd706b38a00121b3a691456555a9f78012c42 068dfc4fb3c58d6d02df6a5b04cf6fffb6f1738d
"""
WIKIBIO_KINDS = ("box", "sent", "nb", "title", "id", "url", "contributors")
ZHOU_STEMS = ("train/train.txt", "dev/dev.txt.shuffle.dev", "test/dev.txt.shuffle.test")
CORPORA = {
    "e2e": Corpus(
        "Novikova, Dušek and Rieser 2017",
        "CC BY-SA 4.0",
        under(
            f"{GITHUB}/tuetschek/e2e-dataset/ab0d967dd5729ce455ef14ba9ffafc456a335264",
            {
                "trainset.csv": "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6",
                "devset.csv": "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9",
                "testset.csv": "9b90c8f88feae14d9e1ef37350b14d17294c5958e90a3f1a7846590ee97bdbb9",
                "testset_w_refs.csv": "edc8db685e39bb9824d5bd70c18b1c9b0412d14b527aa960e2d1c8251ee15ccd",
            },
        ),
    ),
    "e2e-cleaned": Corpus(
        "Dušek, Howcroft and Rieser 2019",
        "CC BY-SA 4.0",
        under(
            f"{GITHUB}/tuetschek/e2e-cleaning/164acdf986146d76f18893b3de9488725deda4c2/cleaned-data",
            {
                "train-fixed.no-ol.csv": "12a4f59ec85ddd2586244aaf166f65d1b8cd468b6227e6620108baf118d5b325",
                "devel-fixed.no-ol.csv": "bb88df2565826a463f96e93a5ab69a8c6460de54f2e68179eb94f0019f430d4d",
                "test-fixed.csv": "99b43c2769a09d62fc5d37dcffaa59d4092bcffdc611f226258681df61269b17",
            },
        ),
    ),
    "viggo": Corpus(
        "Juraska, Bowden and Walker 2019",
        "CC BY-SA 4.0",
        under(
            f"{GITHUB}/jjuraska/data2text-nlg/0f1fbbd8ac623cdb602e3f35f32e49f35dd1db5b/data/video_game",
            {
                "train.csv": "bff4ce77f71feb6790b4f5b62150027573423ebd8673cc7b2517e0f53c616505",
                "valid.csv": "f3b9601448fb886589cb8adf708050f2b2a0654eb8c51ac3e2005eb88768ea14",
                "test.csv": "e052ec0ef0896bb965e305083d04087d177937c13a643f2f2346f906ef3f2be8",
            },
        ),
    ),
    "wikibio": Corpus(
        "Lebret, Grangier and Auli 2016",
        "CC BY-SA 3.0",
        under(
            f"{GITHUB}/DavidGrangier/wikipedia-biography-dataset/d0d6c789815142dcfb88a97f9fe9ed3dcd02ffcd",
            {f"wikipedia-biography-dataset.z{i:02}": f"git:{blob}" for i, blob in enumerate(WIKIBIO_PARTS.split())},
        ),
        partial(unzip, [f"{split}.{kind}" for split in ("train", "valid", "test") for kind in WIKIBIO_KINDS]),
    ),
    "wikitabletext": Corpus(
        "Bao et al. 2018",
        "none stated",
        under(
            f"{GITHUB}/msra-nlc/Table2Text/369ef53fd28f93dd956b9043cf27ccac08a78e25",
            {
                "MSRA_NLC.Table2Text.train": "9d19f48e1383f2ed04b6b7019fffa828424481dafa3e44aa74e7387cc73c8a61",
                "MSRA_NLC.Table2Text.dev": "5519b4f66c0a09d8619b05e3eed36fef8c56534fed9386f4be9aea0117439bbc",
                "MSRA_NLC.Table2Text.test": "825814c7d67ba51160b51050e8b5c47de458086ece9f175ff0ed0cd406721007",
            },
        ),
        convert_wikitabletext,
    ),
    "webnlg": Corpus(
        "Gardent et al. 2017",
        "CC BY-NC-SA 4.0",
        {"https://github.com/fuzihaofzh/webnlg-dataset/archive/1c777e22cc3f3f8c50ecd791c72756a53663cea8.zip": None},
        partial(unzip, [f"webnlg_challenge_2017/{split}" for split in ("train", "dev", "test")]),
        "f4d18d93c4d6ed346301bf258681e6a82ade5d9490682315042be37ce6a6313c",
    ),
    "rel2text": Corpus(
        "Kasner, Konstas and Dušek 2023",
        "Apache-2.0",
        under(
            f"{GITHUB}/kasnerz/rel2text/fdc510fbf2f6a85425cd5739d5451224262bb448/data/full/rel2text",
            {
                "train.json": "git:142b0568046f6c9d44cbca9113fda2450fecefb9",
                "dev.json": "git:17c45532e9b6c83362edd89f18b39eb6295a7c5b",
                "test.json": "git:dfc2a60a54f60531c60524dcfaf8b2e974fc38fc",
            },
        ),
        convert_rel2text,
    ),
    "rnnlg": Corpus(
        "Wen et al. 2015 and 2016",
        "Apache-2.0",
        {"https://github.com/shawnwun/RNNLG/archive/61ac6fd1304c9dcf29ea894452e685652718f6f8.zip": None},
        partial(unzip, ["original/laptop", "original/restaurant"]),
        "07ba732135ec2cdc22f98c4c19b385f5e76a068e8cb460fe97edd5f2d59fadd7",
    ),
    "squad": Corpus(
        "Rajpurkar et al. 2016, with the split of Du, Shao and Cardie 2017",
        "CC BY-SA 4.0",
        under(
            "https://rajpurkar.github.io/SQuAD-explorer/dataset",
            {
                "train-v1.1.json": "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
                "dev-v1.1.json": "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
            },
        )
        | under(
            f"{GITHUB}/xinyadu/nqg/8211129a3e97d29f3e4563e35f65e4a892f70ef0/data",
            {
                "doclist-train.txt": "2c99082b23fcfb6c0d9c12fe6140eedd1690d581b1e7c8d38b36eeca4677d998",
                "doclist-dev.txt": "9f8220717484ad975348e913fde4616dc47ee1f6bd079a694c8c441c68b3f06d",
                "doclist-test.txt": "2a2b79a476e04276f2fdecbbb991db2ee2a712ecc4ef2f02629d46681f8bd108",
            },
        ),
    ),
    "squad-zhou": Corpus(
        "Rajpurkar et al. 2016, as split and tagged by Zhou et al. 2017",
        "CC BY-SA 4.0",
        {"https://res.qyzhou.me/redistribute.zip": None},
        partial(
            unzip, [f"QG/{stem}.{kind}" for stem in ZHOU_STEMS for kind in ("source.txt", "target.txt", "bio", "pos")]
        ),
    ),
    "glove": Corpus(
        "Pennington, Socher and Manning 2014",
        "PDDL",
        under(
            "https://nlp.stanford.edu/data",
            {"glove.6B.zip": "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb"},
        ),
        partial(unzip, [f"glove.6B.{size}d.txt" for size in (50, 100, 200, 300)]),
    ),
}


def folder_checksum(folder: Path) -> str:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return hashlib.sha256("".join(f"{pooch.file_hash(folder / n)}  {n}\n" for n in names).encode()).hexdigest()


def fetch(url: str, path: Path, checksum: str | None) -> None:
    print(f"  {url}", flush=True)
    git = checksum and checksum.startswith("git:")  # pooch knows neither git's ids nor file: addresses.
    web = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16, timeout=60)
    downloader = (lambda url, file, _: urlretrieve(url, file)) if url.startswith("file:") else web
    try:
        pooch.retrieve(url, None if git else checksum, path.name, path.parent, downloader=downloader)
        if (
            git
            and checksum != "git:" + hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest()
        ):
            raise ValueError(f"its id is not {checksum}, so the file is damaged or has changed")
    except (OSError, ValueError) as error:
        raise InputError(f"{url}: cannot download ({error}); try again, or use --mirror") from error
    path.chmod(path.parent.stat().st_mode & 0o666)  # pooch leaves it readable by its owner only.


def download(name: str, root: Path, mirror: str | None) -> None:
    """Make the folder `root/name`, which appears only once it is complete."""
    corpus, folder = CORPORA[name], root / name
    print(f"{name}: {corpus.credit}. Licence: {corpus.licence}.")
    if folder.is_dir() and any(folder.iterdir()):
        print(f"  Skipped: {folder} is already there. Remove it to download again.")
        return
    if folder.is_file():
        raise InputError(f"{folder}: a file is in the way; move it, or give another folder to --to")
    target = folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{name}-", dir=target.parent) as scratch:
        staged = Path(scratch, name)
        staged.mkdir()
        paths = [Path(scratch if corpus.unpack else staged, PurePosixPath(url).name) for url in corpus.files]
        for path, (url, checksum) in zip(paths, corpus.files.items(), strict=True):
            fetch(f"{mirror.rstrip('/')}/{name}/{path.name}" if mirror else url, path, checksum)
            if not checksum and not corpus.contents:
                print(f"  No checksum is known for {path.name}; this copy's SHA-256 is {pooch.file_hash(path)}")
        try:
            if corpus.unpack:
                corpus.unpack(paths, staged)
            if corpus.contents and corpus.contents != folder_checksum(staged):
                raise ValueError("its files do not match their checksum, so they are damaged or have changed")
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
            raise InputError(f"{paths[0].name}: cannot unpack ({error}); try again, or use --mirror") from error
        staged.replace(target)
    print(f"  Ready: {folder}")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Download public corpora, each into a folder that works as DATA.")
    parser.add_argument("corpora", nargs="+", choices=CORPORA, metavar="CORPUS", help=", ".join(CORPORA))
    parser.add_argument("--to", type=Path, required=True, metavar="DIR", help="each corpus goes into DIR/CORPUS")
    parser.add_argument("--mirror", metavar="URL", help="fetch URL/CORPUS/FILE in place of the makers' addresses")
    options = parser.parse_args(arguments)
    pooch.get_logger().setLevel("WARNING")
    status = 0
    for name in options.corpora:
        try:
            download(name, options.to, options.mirror)
        except (InputError, OSError) as error:
            cure = "; give --to a writable folder with enough room" if isinstance(error, OSError) else ""
            print(f"error: {name}: {error}{cure}", file=sys.stderr)
            status = 1
        except KeyboardInterrupt:
            return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
