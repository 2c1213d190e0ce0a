"""Model files: exports, old formats, and files that are damaged or hostile."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from fairseq.models import ARCH_MODEL_REGISTRY

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.cli import main
from tests.toy import ADAM, ROOT, TINY, lines, read_checkpoint, read_csv

DEMO = ROOT / "examples/demo"
RECORDS = [row["mr"] for row in read_csv(DEMO / "new.csv")]
TRAIN = f"{DEMO} --task e2e_nlg {ADAM} {TINY} --valid-bleu-items 0"


def texts(path, **options):
    return [result.text for result in fairseq_t2t.load(path, **options).generate(RECORDS)]


def test_every_interface_loads_an_export(demo, fairseq, tmp_path):
    path, expected = tmp_path / "model.safetensors", texts(demo.path)
    assert main(["export", str(demo.path), str(path)]) == 0
    args = f"{demo.data} --task e2e_nlg --path {path}"
    assert texts(path, ema=True) == texts(f"{path}:{demo.path}") == expected
    assert lines(fairseq(f"interactive {args}", "\n".join(RECORDS)), "H") == expected
    assert lines(fairseq(f"generate {args} --gen-subset new"), "H") == expected
    assert ARCH_MODEL_REGISTRY["lstm_copy"].from_pretrained(str(tmp_path), path.name).translate(RECORDS) == expected
    assert str(ROOT).encode() not in path.read_bytes()
    with pytest.raises(InputError, match="plain weights"):
        fairseq_t2t.load(path, ema=False)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/formats").glob("*/model.*")), ids=lambda p: f"{p.parent.name}-{p.name}"
)
def test_files_of_every_released_format_give_their_texts(path):
    assert texts(path, precision="float32") == path.with_name("texts.txt").read_text(encoding="utf-8").splitlines()


def test_a_run_resumes_under_format_1s_name_for_its_criterion(train, data):
    checkpoint, old = train("run", "--max-update 1"), torch.load(ROOT / "tests/formats/1/model.pt", weights_only=False)
    checkpoint["optimizer_history"][-1]["criterion_name"] = old["optimizer_history"][-1]["criterion_name"]
    torch.save(checkpoint, data / "old.pt")
    assert train("later", f"--max-update 2 --restore-file {data}/old.pt")["optimizer_history"][-1]["num_updates"] == 2


def test_a_run_of_format_1_that_cannot_resume_says_why_and_fine_tunes(fairseq, data):
    old = ROOT / "tests/formats/1/model.pt"
    sizes = {name: value for name, value in read_checkpoint(old)["cfg"]["model"].items() if isinstance(value, int)}
    flags = " ".join(f"--{name.replace('_', '-')} {size}" for name, size in sizes.items() if size > 1)
    flags += " --feature-embed-dims field=8,position=2,position_from_end=2"
    line = f"train {data} --task e2e_nlg {ADAM} {flags} --valid-bleu-items 0 --max-update 1 --save-dir {data}/run"
    with pytest.raises(InputError, match=r"cannot be resumed.*release 0\.1\.0.*--finetune-from-model"):
        fairseq(f"{line} --restore-file {old}")
    assert "fine-tuning" in fairseq(f"{line} --finetune-from-model {old}")


class Payload:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return os.mkdir, (str(self.marker),)


def hostile(kind, checkpoint, marker):
    from argparse import Namespace

    code = f"__import__('os').mkdir({str(marker)!r})"
    if kind == "pickle":
        checkpoint["extra_state"] = Payload(marker)
    elif kind == "fconv":
        checkpoint["cfg"]["model"] = Namespace(_name="fconv", arch="fconv", encoder_layers=code, decoder_layers=code)
    elif kind == "task":
        checkpoint["cfg"]["task"]["_name"] = checkpoint["task_state"]["task"] = "translation"
    else:
        checkpoint["cfg"]["model"] = Namespace(
            _name=kind, criterion="adaptive_loss", adaptive_softmax_cutoff=code, encoder_xformers_att_config=code
        )
    return checkpoint


@pytest.mark.parametrize("kind", ["pickle", "fconv", "task", "lstm", "transformer"])
def test_a_model_file_runs_no_code(demo, fairseq, tmp_path, kind):
    path, marker = tmp_path / "hostile.pt", tmp_path / "ran"
    torch.save(hostile(kind, read_checkpoint(demo.path), marker), path)
    with pytest.raises(InputError):
        fairseq_t2t.load(path)
    for command in ("generate", "validate"):
        with pytest.raises(InputError):
            fairseq(f"{command} {demo.data} --task e2e_nlg --path {path} --batch-size 8")
    assert not marker.exists()


@pytest.mark.parametrize("kind", ["cut", "empty", "pickle", "foreign", "tensor", "newer"])
def test_a_cut_off_or_foreign_file_gets_a_clear_error(demo, tmp_path, kind):
    path = tmp_path / "model.pt"
    written = {"cut": demo.path.read_bytes()[:9999], "empty": b"", "pickle": pickle.dumps([1])}
    saved = {"foreign": {"model": {}}, "tensor": torch.ones(1), "newer": {"task_state": {"t2t_format": 99, "task": ""}}}
    path.write_bytes(written[kind]) if kind in written else torch.save(saved[kind], path)
    with pytest.raises(InputError, match=r"model.pt: .*(cut off|not trained with|newer)"):
        fairseq_t2t.load(path)


def test_weights_that_are_not_numbers_get_a_clear_error(demo, tmp_path, capsys):
    checkpoint = read_checkpoint(demo.path)
    checkpoint["model"]["average.head.output.bias"] = checkpoint["model"]["average.head.output.bias"] * torch.nan
    torch.save(checkpoint, tmp_path / "model.pt")
    assert main(["generate", f"{tmp_path}/model.pt", f"{DEMO}/new.csv"]) == 1
    assert "error: the model gave a probability of NaN" in capsys.readouterr().err


def start_training(folder, flags, **options):
    command = (
        f"{Path(sys.executable).with_name('fairseq-train')} {TRAIN} --user-dir fairseq_t2t --save-dir {folder} {flags}"
    )
    return subprocess.Popen(command.split(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_being_stopped_while_saving_damages_nothing(fairseq, tmp_path, how):
    process = start_training(tmp_path, "--save-interval-updates 1 --disable-validation --max-epoch 5")
    while process.poll() is None and not ((tmp_path / "checkpoint_last.pt").exists() and list(tmp_path.glob(".*.tmp"))):
        time.sleep(0.0002)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode
    assert all(read_checkpoint(path) for path in tmp_path.glob("*.pt"))
    assert "Loaded checkpoint" in fairseq(f"train {TRAIN} --max-update 1 --save-dir {tmp_path}")


def test_a_full_disk_leaves_the_last_checkpoint(fairseq, tmp_path):
    fairseq(f"train {TRAIN} --max-update 1 --save-dir {tmp_path}")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    process = start_training(
        tmp_path, "--max-update 2", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000,) * 2)
    )
    errors = process.communicate()[1]
    assert "disk may be full" in errors
    assert "Traceback" not in errors
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_loss_that_is_not_finite_stops_training_and_leaves_the_last_checkpoint(fairseq, tmp_path):
    line = f"train {TRAIN} --optimizer sgd --clip-norm 0 --save-dir {tmp_path}"
    fairseq(f"{line} --max-update 1")
    before = (tmp_path / "checkpoint_last.pt").read_bytes()
    with pytest.raises(FloatingPointError, match="lower --lr"):
        fairseq(f"{line} --max-update 9 --lr 1e38 --reset-lr-scheduler")
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == before


def test_threads_can_share_a_model(demo):
    model = fairseq_t2t.load(demo.path)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda record: model.generate([record])[0].text, RECORDS * 3))
    assert found == texts(demo.path) * 3
