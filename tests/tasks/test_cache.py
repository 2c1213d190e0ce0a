import os

import pytest

from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.records import warnings
from fairseq_t2t.records.shares import Shares
from fairseq_t2t.tasks.tables import TableOptions, TableToText
from fairseq_t2t.training import cache
from fairseq_t2t.training.splits import SplitLoader
from tests.toy import write_csv


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST_CACHED", 0)
    (tmp_path / "data").mkdir()
    write_csv(tmp_path / "data/train.csv", [{"name": f"N{i} x", "text": f"N{i} x is here."} for i in range(50)])

    def load(folder=tmp_path / "cache", **options):
        cfg = TableOptions(data=str(tmp_path / "data"), cache_dir=str(folder), **options)
        return SplitLoader(Viewer(TableToText, cfg), Shares()).rows("train")

    return load


def test_a_second_run_reads_the_cache_and_data_is_never_written(rows, tmp_path, monkeypatch):
    first = rows()
    monkeypatch.setattr(cache, "_write", None)
    second = rows()
    assert (list(second), second.index) == (list(first), first.index)
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["train.csv"]


def test_a_second_run_repeats_the_readers_warnings(rows, tmp_path, monkeypatch, caplog):
    path = tmp_path / "data/train.csv"
    path.write_text("Our shops\n" + path.read_text())
    rows()
    warnings._log_once.cache_clear()  # As in a new process.
    monkeypatch.setattr(cache, "_write", None)
    rows()
    assert caplog.text.count("row 2 is taken as the header") == 2


def test_a_change_is_noticed_even_with_the_same_size_and_time(rows, tmp_path):
    rows()
    path = tmp_path / "data/train.csv"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"N0 ", b"Q0 "))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows()[0].values == [["Q0", "x"]]
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert rows(max_source_words=1)[0].values == [["Q0"]]


@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_cache_is_made_again(rows, tmp_path, kept):
    expected = list(rows())
    (path,) = (tmp_path / "cache").iterdir()
    path.write_bytes(path.read_bytes()[:kept])
    assert list(rows()) == expected


def test_training_goes_on_without_a_place_for_the_cache(rows, tmp_path, caplog):
    assert len(rows(tmp_path / "data/train.csv/cache")) == 50
    assert "--cache-dir" in caplog.text


def test_workers_give_what_one_process_gives(rows, tmp_path, monkeypatch):
    alone = rows()
    monkeypatch.setattr(cache, "_CHUNK", 2)
    shared = rows(tmp_path / "other")
    assert (list(shared), shared.index) == (list(alone), alone.index)
