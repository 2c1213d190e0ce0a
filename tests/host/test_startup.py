import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import torch

from fairseq_t2t import InputError
from fairseq_t2t.extend import CopyModel
from tests.toy import ADAM, ROOT, TINY, lines, shell


def python(code, *flags):
    return subprocess.run([sys.executable, *flags, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_hook_imports_and_changes_nothing_until_fairseq_is_imported():
    loaded = python("import sys; print(*sys.modules)").split()
    assert "_fairseq_t2t_startup" in loaded
    assert {"fairseq_t2t", "fairseq", "hydra", "torch", "dataclasses"}.isdisjoint(loaded)
    program = "import fairseq, dataclasses as d; print(d.dataclass.__module__, d.dataclass(type('A', (), {})).__hash__)"
    assert python(program).split()[-2:] == ["dataclasses", "None"]


def test_our_own_models_need_no_fairseq_and_leave_the_callers_process_alone(demo, tmp_path):
    program = f"""
import csv, ctypes, logging, os, sys, torch
def settings():
    return [dict(os.environ), csv.field_size_limit(), torch.get_rng_state().tolist(), torch.get_num_threads(),
            torch.is_grad_enabled(), torch.serialization.get_safe_globals()]
before, ctypes.CDLL = settings(), None
import fairseq_t2t, fairseq_t2t.cli
for model in ({str(demo.path)!r}, "{ROOT}/examples/e2e/model.safetensors"):
    assert next(fairseq_t2t.load(model).generate_file("{demo.data}/new.csv")).words
assert not logging.getLogger().handlers
for line in (
    "export {demo.path} {tmp_path}/m.safetensors",
    "generate {tmp_path}/m.safetensors {demo.data}/new.csv --output {tmp_path}/out.csv",
    "check {tmp_path}/out.csv --facts {demo.path} --output {tmp_path}/checked.csv",
    "explain {demo.path} {demo.data}/new.csv --output {tmp_path}/page.html",
):
    assert fairseq_t2t.cli.main(line.split()) == 0
print(settings() == before, sorted({{"fairseq", "hydra", "omegaconf", "transformers"}} & set(sys.modules)))"""
    assert python(program) == "True []\n"


def test_a_checkpoints_fact_check_opens_without_torch(demo):
    program = f"import sys, fairseq_t2t.scoring.facts as f; f.load_checker({str(demo.path)!r}); print(*sys.modules)"
    assert "torch" not in python(program).split()


def test_help_and_version_are_right():
    assert f'version="{shell("fairseq-t2t --version").stdout.split()[1]}"' in (ROOT / "setup.py").read_text()
    for command in ("generate", "score", "explain", "export"):
        assert command in shell("fairseq-t2t --help").stdout
        assert f"usage: fairseq-t2t {command}" in shell(f"fairseq-t2t {command} --help").stdout


def test_training_shows_its_progress_and_logs_to_tensorboard(demo, tmp_path):
    assert " left; validation loss " in demo.log
    assert demo.log.count("\n    -> ") == 4 * 3
    flags = f"--max-update 2 --max-len-b 5 --save-dir {tmp_path} --tensorboard-logdir {tmp_path}"
    shell(f"fairseq-train {demo.data} --user-dir fairseq_t2t --task e2e_nlg {ADAM} {TINY} {flags}")
    assert b"bleu" in next((tmp_path / "valid").iterdir()).read_bytes()


def test_a_python_that_was_running_before_the_install_can_load_a_model(demo):
    program = f"""
import site, sys
site.sethelper()  # fairseq needs the built-in `help`.
sys.path += {[str(ROOT), *sys.path]!r}
import fairseq_t2t
print(fairseq_t2t.load({str(demo.path)!r}).generate(["name[Quorrix]"])[0].text)
print("_fairseq_t2t_startup" in sys.modules)"""
    words = python(program, "-S").split()  # With -S, no `.pth` file is read.
    assert "Quorrix" in words
    assert words[-1] == "False"


def test_a_user_dir_that_is_a_path_means_that_copy(tmp_path):
    copy = shutil.copytree(ROOT / "fairseq_t2t", tmp_path / "other/fairseq_t2t")
    program = f"""
import argparse, sys, fairseq.utils
fairseq.utils.import_user_module(argparse.Namespace(user_dir={str(copy)!r}))
print(sys.modules["fairseq_t2t.plugin"].__file__)"""
    assert python(program).splitlines()[-1] == str(copy / "plugin.py")
    for folder, cause in ((copy, "is already running"), (tmp_path / "fairseq_t2t", "no such package")):
        with pytest.raises(InputError, match=cause):
            CopyModel.from_pretrained("run", user_dir=str(folder))
    failed = shell(f"fairseq-train data --user-dir {tmp_path}/fairseq_t2t", check=False)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "no such package" in failed.stderr


def test_an_unrelated_task_trains_and_loads_its_checkpoints_as_if_we_were_not_there(tmp_path):
    for side in ("de", "en"):
        (tmp_path / f"rows.{side}").write_text("".join(f"{side}{i % 3} {side}\n" for i in range(16)))
    shell(
        "fairseq-preprocess -s de -t en --trainpref rows --validpref rows --testpref rows --destdir bin", cwd=tmp_path
    )
    flags = f"bin --arch lstm {TINY} --decoder-out-embed-dim 8 --optimizer nag --batch-size 8 --num-workers 0"
    shell(f"fairseq-train {flags} --max-epoch 1 --save-dir alone", cwd=tmp_path)
    shell(f"fairseq-train {flags} --max-epoch 1 --save-dir beside --user-dir fairseq_t2t", cwd=tmp_path)
    alone, beside = (torch.load(tmp_path / name / "checkpoint1.pt", weights_only=False) for name in ("alone", "beside"))
    torch.testing.assert_close(beside["model"], alone["model"], rtol=0, atol=0)
    assert beside["cfg"]["optimization"] == alone["cfg"]["optimization"]
    assert (alone["cfg"]["optimization"]["lr"], alone["cfg"]["optimization"]["clip_norm"]) == ([0.25], 0)
    line = "fairseq-generate bin --path alone/checkpoint_best.pt --unkpen 1 --max-len-b 3 --user-dir fairseq_t2t"
    assert len(lines(shell(line, cwd=tmp_path).stdout, "H")) == 16


@pytest.mark.parametrize(("links", "message"), [("none", "set PIP_INDEX_URL"), ("wheels", "checksum differs")])
def test_the_omegaconf_backend_follows_pips_variables_and_names_them(tmp_path, links, message):
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels/omegaconf-2.0.6-py3-none-any.whl", "w") as wheel:
        wheel.writestr("omegaconf-2.0.6.dist-info/METADATA", "Metadata-Version: 2.1\nName: omegaconf\nVersion: 2.0.6\n")
        wheel.writestr("omegaconf-2.0.6.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    offline = {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_FIND_LINKS": str(tmp_path / links)}
    command = [sys.executable, "-B", "-c", f"import repack; repack.build_wheel({str(tmp_path)!r})"]
    done = subprocess.run(
        command, cwd=ROOT / "install/omegaconf", env=os.environ | offline, capture_output=True, text=True
    )
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
