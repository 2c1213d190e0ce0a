import contextlib
import importlib
import io
import logging
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora, which the project does not ship."""
    folder = os.environ.get("T2T_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public corpora: set T2T_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def fairseq():
    """Run `fairseq-NAME ARGS` with the plugin in this process, which saves its start-up, and return what it prints."""

    def run(line, stdin=""):
        from fairseq import checkpoint_utils
        from fairseq_cli import train

        name, *args = line.split()
        main = importlib.import_module(f"fairseq_cli.{name}").cli_main
        for function in (checkpoint_utils.save_checkpoint, train.should_stop_early):
            vars(function).clear()  # fairseq keeps the best score on these.
        output = io.StringIO()
        handler, root = logging.StreamHandler(output), logging.getLogger()
        with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(output):
            patch.setattr(sys, "argv", [name, *args, "--user-dir", "fairseq_t2t"])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode()))))
            patch.setattr(root, "handlers", [handler])
            root.setLevel(logging.INFO)
            main()
        return output.getvalue()

    return run


@pytest.fixture(scope="session")
def demo(fairseq, tmp_path_factory):
    """A small model trained on the demo's data."""
    from tests.toy import ADAM, ROOT, TINY

    data, run = ROOT / "examples/demo", tmp_path_factory.mktemp("demo")
    log = fairseq(f"train {data} --task e2e_nlg {ADAM} {TINY} --max-epoch 4 --save-dir {run}")
    path = run / "checkpoint_best.pt"
    return SimpleNamespace(data=data, path=path, log=log, args=f"{data} --task e2e_nlg --path {path}")


@pytest.fixture
def data(tmp_path):
    """A folder with 96 of the demo's rows to train on, and 8 to validate on."""
    from tests.toy import ROOT, read_csv, write_csv

    rows = read_csv(ROOT / "examples/demo/train.csv")
    write_csv(tmp_path / "train.csv", rows[:96])
    write_csv(tmp_path / "valid.csv", rows[96:104])
    return tmp_path


@pytest.fixture
def train(fairseq, data):
    """Train a tiny model on `data`, in a folder of this name there, and return its last checkpoint."""
    from tests.toy import BASE, read_checkpoint

    def run(name, flags, base=BASE):
        fairseq(f"train {data} {base} --save-dir {data}/{name} {flags}")
        return read_checkpoint(data / name / "checkpoint_last.pt")

    return run
