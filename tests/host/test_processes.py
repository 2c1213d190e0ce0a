"""Training and validating in two processes on this machine."""

import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from tests.toy import BASE, read_checkpoint, shell


@pytest.fixture
def two(monkeypatch):
    """Run a command as two ranks, and return the first one's output."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if os.uname().sysname == "Darwin" else "lo")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def run(line):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        line += (
            f" --user-dir fairseq_t2t --cpu --distributed-world-size 2 --distributed-init-method tcp://127.0.0.1:{port}"
        )
        with ThreadPoolExecutor() as pool:
            first, _ = pool.map(shell, [f"{line} --distributed-rank {rank}" for rank in (0, 1)])
        return first.stdout + first.stderr

    return run


def scores(log):
    return re.findall(r"subset \| (loss [\d.]+).*?(bleu [\d.]+)", log)[-1]


def test_two_processes_match_one_and_resume_and_validate_on_uneven_shards(train, data, two, fairseq):
    # Three validation batches, of which only the last has an item for BLEU.
    uneven = "--valid-bleu-items 1 --precision float32"
    same = f"--dropout 0 --optimizer sgd --lr 0.5 --momentum 0.9 --batch-size-valid 3 {uneven}"
    expected = train("one", f"{same} --cpu --update-freq 2 --max-update 6")
    for updates in (3, 6):
        log = two(f"fairseq-train {data} {BASE} {same} --max-update {updates} --save-dir {data}/two")
    found = read_checkpoint(data / "two/checkpoint_last.pt")
    torch.testing.assert_close(found["model"], expected["model"], rtol=1e-3, atol=1e-5)
    assert found["extra_state"]["val_loss"] == pytest.approx(expected["extra_state"]["val_loss"], abs=1e-3)
    line = f"validate {data} --task e2e_nlg --path {data}/two/checkpoint_last.pt --batch-size 3 {uneven}"
    assert scores(two(f"fairseq-{line}")) == scores(log) == scores(fairseq(line))


def test_torchs_ddp_is_told_of_the_stock_transformers_unused_weights(train):
    sizes = " ".join(f"--{side}-{size}" for side in ("encoder", "decoder") for size in ("layers 1", "embed-dim 8"))
    checkpoint = train("run", f"--arch transformer {sizes} --max-update 1 --disable-validation", base="--task e2e_nlg")
    optimiser = checkpoint["last_optimizer_state"]
    assert len(optimiser["state"]) < len(optimiser["param_groups"][0]["params"])  # Some had no gradient.
    assert checkpoint["cfg"]["distributed_training"]["find_unused_parameters"]
