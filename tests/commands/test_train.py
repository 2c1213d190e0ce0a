"""`fairseq-t2t train`, from a spreadsheet to a model."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

import fairseq_t2t
from fairseq_t2t.cli import main
from fairseq_t2t.commands import train
from tests.catalogues import lamps
from tests.toy import TINY, read_csv, write_csv


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [row | {"text": f"{row['text']} {n} were sold."} for n, row in enumerate(lamps(100), 100)]
    return write_csv(Path("my lamps.csv"), texts)


def files():
    return sorted(path.name for path in Path().iterdir())


def test_a_catalogue_that_says_too_much_gives_a_model_that_does_not(rows, capsys):
    flags = (
        f"--output m.safetensors --from-scratch {TINY} --lr 0.02 --max-epoch 4 --validate-interval 4 --save-interval 4"
    )
    assert main(["train", str(rows), *flags.split()]) == 0
    said = capsys.readouterr().out
    command = shlex.split(re.search(r"(?m)^fairseq-train .*", said)[0])
    assert command[1] == str(rows)
    assert {"--supported-only", "id", "0.02"} <= set(command)
    assert re.search(r"(?s)80 training texts say things.* m.repairs.csv lists.*update \d.*BLEU.*pass the fact", said)
    assert said.count("  -> ") == 3
    assert files() == ["m.repairs.csv", "m.safetensors", "m.train.log", str(rows)]
    assert len(read_csv("m.repairs.csv")) == 80
    assert re.search(r"\d valid items have a sentence that their row supports", Path("m.train.log").read_text("utf-8"))
    assert not any("certified" in result.text for result in fairseq_t2t.load("m.safetensors").generate(lamps(5)))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--output m.pt", "end the model's name in .safetensors"),
        ("--output nowhere/m.safetensors", "does not exist"),
        ("--output m.safetensors --save-dir .", "not an empty folder"),
        ("--output m.safetensors --ignore-fields nmae", '"nmae"'),
    ],
)
def test_mistakes_are_told_before_training(rows, capsys, monkeypatch, flags, message):
    monkeypatch.delattr(train, "run_trainer")
    assert main(["train", str(rows), "--from-scratch", *flags.split()]) == 1
    assert message in capsys.readouterr().err
    assert files() == [str(rows)]


@pytest.mark.parametrize(
    ("trainer", "status", "message"),
    [
        ("echo noise; echo 'error: no such thing' >&2; exit 1", 1, "error: no such thing\n"),
        ("kill -KILL $$", 1, "perhaps for lack of memory; see m.train.log\n"),
        ("exit 0", 1, "saved no checkpoint"),
        ("sleep 0.2; kill -TERM $PPID; exec sleep 60", 130, ""),
    ],
)
def test_a_run_that_fails_or_is_stopped_leaves_only_its_log(rows, capsys, monkeypatch, trainer, status, message):
    started, start = [], subprocess.Popen

    def stand_in(_, **options):
        started.append(start(["sh", "-c", trainer], **options))
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", stand_in)
    Path("m.safetensors").write_text("earlier")
    assert main(["train", str(rows), "--from-scratch", "--output", "m.safetensors"]) == status
    assert message in capsys.readouterr().err
    assert started[0].poll() is not None
    assert files() == ["m.safetensors", "m.train.log", str(rows)]
    assert Path("m.safetensors").read_text() == "earlier"
