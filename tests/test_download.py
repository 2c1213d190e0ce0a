"""The download script, against a server on this machine only."""

import gzip
import hashlib
import importlib.util
import io
import json
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.schemas import MeaningSchema, QuestionSchema, TableSchema

spec = importlib.util.spec_from_file_location("download", Path(__file__).parents[1] / "scripts/download.py")
script = importlib.util.module_from_spec(spec)
spec.loader.exec_module(script)

SPLITS = ("train", "valid", "test")
WEBNLG = Path(*script.CORPORA["webnlg"].files).name


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path not in self.server.files:
            self.send_error(404)
            return
        body = self.server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.withheld = {}, [], 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def run(server, data):
    return lambda *names: script.main([*names, "--to", str(data), "--mirror", f"http://127.0.0.1:{server.server_port}"])


@pytest.fixture
def serve(server, monkeypatch):
    """Serve stand-ins for a corpus's files, in order, and put their checksums in place of the real ones."""

    def serve(name, *bodies):
        files = {}
        for (url, checksum), body in zip(script.CORPORA[name].files.items(), bodies, strict=True):
            server.files[f"/{name}/{Path(url).name}"] = body
            git_id = "git:" + hashlib.sha1(f"blob {len(body)}\0".encode() + body).hexdigest()
            files[url] = checksum and (git_id if checksum.startswith("git:") else hashlib.sha256(body).hexdigest())
        monkeypatch.setitem(script.CORPORA, name, replace(script.CORPORA[name], files=files))

    return serve


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def webnlg_archive(files):
    """As GitHub packs a commit, with the repository's other releases beside the challenge."""
    top = f"webnlg-dataset-{Path(WEBNLG).stem}"
    members = {f"{top}/webnlg_challenge_2017/{name}": body for name, body in files.items()}
    return zipped(members | {f"{top}/release_v2/xml/train/other.xml": ""})


def meanings(*targets):
    return [f"mr,ref\nname[Quorrix],{target}\n".encode() for target in targets]


def zhou_members():
    stems = ("train/train.txt", "dev/dev.txt.shuffle.dev", "test/dev.txt.shuffle.test")
    return {
        f"redistribute/QG/{stem}.{kind}": line + "\n"
        for stem, split in zip(stems, SPLITS, strict=True)
        for kind, line in {"source.txt": "ilse won", "bio": "B O", "pos": "NNP VBD", "target.txt": split}.items()
    }


def assert_works_as_data(folder, schema):
    """Each stand-in has one row in each split, whose target is the split's name."""
    assert [record.target for split in SPLITS for record in find_split(folder, split).read(schema)] == list(SPLITS)


@pytest.mark.parametrize(
    ("name", "targets"), [("e2e", ("train", "valid", "", "test")), ("e2e-cleaned", SPLITS), ("viggo", SPLITS)]
)
def test_plain_files_work_as_data_and_are_credited(name, targets, serve, run, data, capsys):
    serve(name, *meanings(*targets))
    assert run(name) == 0
    assert_works_as_data(data / name, MeaningSchema())
    assert list(data.iterdir()) == [data / name]
    assert (data / name).stat().st_mode == data.stat().st_mode
    (data / "plain").touch()
    assert {path.stat().st_mode for path in (data / name).iterdir()} == {(data / "plain").stat().st_mode}
    assert f"{script.CORPORA[name].credit}. Licence: CC BY-SA 4.0" in capsys.readouterr().out


def test_wikibio_is_joined_from_its_parts(serve, run, data):
    lines = dict.fromkeys(("nb", "title", "id", "url", "contributors"), "1") | {"box": "name_1:ilse"}
    archive = zipped(
        {
            f"wikipedia-biography-dataset/{split}/{split}.{kind}": line + "\n"
            for split in SPLITS
            for kind, line in (lines | {"sent": split}).items()
        }
    )
    size = len(archive) // 16 + 1
    serve("wikibio", *(archive[part * size : (part + 1) * size] for part in range(16)))
    assert run("wikibio") == 0
    assert_works_as_data(data / "wikibio", TableSchema())


def test_wikitabletext_becomes_flat_rows(serve, run, data):
    line = "5\thome_$$_side_||_note_||_score_||_score_||_text\tfc_$$_lünd_||__||_3_||_0_||_a\t {} \r\n"
    serve("wikitabletext", *(line.format(split).encode() for split in SPLITS))
    assert run("wikitabletext") == 0
    assert_works_as_data(data / "wikitabletext", TableSchema())
    row = json.loads((data / "wikitabletext/valid.jsonl").read_bytes())
    assert row == {"home_side": "fc lünd", "score": "3", "score_2": "0", "table_text": "a", "text": "valid"}


def test_squad_is_split_by_the_article_lists(serve, run, data):
    def squad(*titles):
        answers = [{"text": "Ilse", "answer_start": 0}]
        articles = [
            {"title": title, "paragraphs": [{"context": "Ilse won.", "qas": [{"question": title, "answers": answers}]}]}
            for title in titles
        ]
        return json.dumps({"data": articles}).encode()

    serve("squad", squad("test", "train"), squad("valid"), b"train\n", b"valid\n", b"test\n")
    assert run("squad") == 0
    assert_works_as_data(data / "squad", QuestionSchema())


def test_an_archive_without_a_checksum_says_so_and_cannot_choose_its_paths(serve, run, data, tmp_path, capsys):
    members = {f"../../{name}": text for name, text in zhou_members().items()}
    serve("squad-zhou", zipped(members | {"../../stray.txt": "x", str(tmp_path / "stray.txt"): "x"}))
    assert run("squad-zhou") == 0
    assert_works_as_data(data / "squad-zhou", QuestionSchema())
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {data / "squad-zhou" / Path(name).name for name in members}
    assert "No checksum is known" in capsys.readouterr().out


def test_glove_is_unpacked(serve, run, data):
    members = {f"glove.6B.{size}d.txt": "the" + " 0.1" * size for size in (50, 100, 200, 300)}
    serve("glove", zipped(members))
    assert run("glove") == 0
    assert {path.name: path.read_text() for path in (data / "glove").iterdir()} == members


def test_a_corpus_that_is_there_is_skipped_but_an_empty_folder_is_filled(serve, run, server, data):
    serve("viggo", *meanings(*SPLITS))
    (data / "viggo").mkdir(parents=True)
    assert run("viggo") == run("viggo") == 0
    assert len(server.requests) == 3
    assert_works_as_data(data / "viggo", MeaningSchema())


@pytest.mark.parametrize(
    ("name", "files", "withheld", "cause"),
    [
        ("e2e", {}, 0, "404"),
        ("e2e", {"trainset.csv": b"mr,ref\n"}, 0, "does not match the known hash"),
        ("wikibio", {"wikipedia-biography-dataset.z00": b"PK"}, 0, "its id is not git:81bee"),
        ("squad-zhou", {"redistribute.zip": b"PK"}, 9, "2 bytes read, 9 more expected"),
        ("squad-zhou", {"redistribute.zip": b"<html>Moved</html>"}, 0, "not a zip file"),
        ("squad-zhou", {"redistribute.zip": zipped({"README": ""})}, 0, "expected one QG/train/train.txt.source.txt"),
        ("webnlg", {WEBNLG: webnlg_archive(dict.fromkeys(("train/a", "dev/a", "test/a"), ""))}, 0, "their checksum"),
    ],
    ids=["missing", "changed", "changed part", "cut short", "web page", "other archive", "changed contents"],
)
def test_a_fault_is_named_leaves_nothing_and_spares_the_next_corpus(
    name, files, withheld, cause, run, server, data, capsys
):
    server.files = {f"/{name}/{file}": body for file, body in files.items()}
    server.withheld = withheld
    (data / "viggo").mkdir(parents=True)
    (data / "viggo/train.csv").touch()
    assert run(name, "viggo") == 1
    output = capsys.readouterr()
    assert cause in output.err
    assert "Skipped" in output.out
    assert list(data.iterdir()) == [data / "viggo"]


def test_rel2text_becomes_triples(serve, run, data):
    entries = ({"data": [{"in": "<head> Ada <rel> born in <tail> Ely", "out": split}]} for split in SPLITS)
    serve("rel2text", *(json.dumps(own).encode() for own in entries))
    assert run("rel2text") == 0
    assert_works_as_data(data / "rel2text", TableSchema())
    assert json.loads((data / "rel2text/test.jsonl").read_text())["triples"] == [["Ada", "born in", "Ely"]]


def test_the_real_rnnlg_matches_its_checksum(corpora, run, server, data):
    files = {}
    for path in (corpora / "rnnlg").glob("*/*.json*"):
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        files[f"RNNLG/data/original/{path.parent.name}/{path.name.removesuffix('.gz')}"] = body
    server.files[f"/rnnlg/{Path(*script.CORPORA['rnnlg'].files).name}"] = zipped(files)
    assert run("rnnlg") == 0
    assert (data / "rnnlg/laptop/train.json").is_file()


def test_a_folder_serves_as_a_mirror(data, tmp_path, capsys):
    arguments = ["squad-zhou", "--to", str(data), "--mirror", (tmp_path / "my copies").as_uri()]
    assert script.main(arguments) == 1
    assert "redistribute.zip: cannot download" in capsys.readouterr().err
    (tmp_path / "my copies/squad-zhou").mkdir(parents=True)
    (tmp_path / "my copies/squad-zhou/redistribute.zip").write_bytes(zipped(zhou_members()))
    assert script.main(arguments) == 0
    assert_works_as_data(data / "squad-zhou", QuestionSchema())


def test_an_interrupted_download_leaves_nothing(serve, run, data, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    serve("viggo", *meanings(*SPLITS))
    monkeypatch.setattr(script.pooch.HTTPDownloader, "__call__", interrupt)
    assert run("viggo") == 130
    assert not list(data.iterdir())


def test_a_destination_that_is_a_file_is_refused_before_any_request(run, server, data, capsys):
    data.touch()
    assert run("e2e") == 1
    assert "give --to a writable folder" in capsys.readouterr().err
    assert not server.requests


@pytest.mark.parametrize("name", ["e2e", "e2e-cleaned"])
def test_the_real_files_match_their_checksums(name, corpora, run, server, data):
    for path in (corpora / name).glob("*.csv*"):
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        server.files[f"/{name}/{path.name.removesuffix('.gz')}"] = body
    assert run(name) == 0
    assert len(list(find_split(data / name, "test").read(MeaningSchema()))) == 4693


def test_the_real_webnlg_matches_its_checksum_and_keeps_its_folders(corpora, run, server, data, capsys):
    files = {}
    for path in (corpora / "webnlg").rglob("*.xml*"):
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        files[path.relative_to(corpora / "webnlg").as_posix().removesuffix(".gz")] = body
    server.files[f"/webnlg/{WEBNLG}"] = webnlg_archive(files)
    assert run("webnlg") == 0
    assert {path.relative_to(data / "webnlg").as_posix(): path.read_bytes() for path in data.rglob("*.xml")} == files
    assert "No checksum" not in capsys.readouterr().out
