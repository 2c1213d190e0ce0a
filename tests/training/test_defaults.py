"""What a run chooses where no flag says. The README's commands show that those choices train a good model."""

import pytest
import torch
from fairseq.optim import build_optimizer
from fairseq.optim.lr_scheduler import build_lr_scheduler

from fairseq_t2t import InputError
from fairseq_t2t.host.task import TextTask
from tests.toy import ROOT, TINY, read_checkpoint, read_csv, shell, write_csv

SHORT = f"--task e2e_nlg --arch lstm_copy {TINY} --max-len-b 4 --beam 1 --no-blanks"
TRANSFORMER = "--task e2e_nlg --arch transformer_copy --no-blanks"


class Configured(Exception):
    pass


@pytest.fixture
def settled(fairseq, data, monkeypatch):
    """The configuration that the trainer is given, without any training."""

    def stop(cfg, *_):
        raise Configured(cfg)

    def run(flags):
        monkeypatch.setattr("fairseq_cli.train.Trainer", stop)
        with pytest.raises(Configured) as stopped:
            fairseq(f"train {data} {flags} --save-dir {data}/run")
        return stopped.value.args[0]

    return run


def test_the_shortest_command_stops_when_validation_levels_off_and_keeps_two_checkpoints(fairseq, data, monkeypatch):
    scores = iter([9, 5, 4.99, 4.98, 4, 3.99, 4.1, 3.98, 1])  # Gains of under 1% do not count.

    def post_validate(task, model, stats, meters):
        stats[task.whole.checkpoint.best_checkpoint_metric] = next(scores)
        stock(task, model, stats, meters)

    stock = TextTask.post_validate
    monkeypatch.setattr(TextTask, "post_validate", post_validate)
    monkeypatch.setattr("fairseq_t2t.host.defaults._GAP", 1)
    write_csv(data / "train.csv", read_csv(data / "train.csv")[:8])
    line = f"train {data} {SHORT} --save-dir {data}/run"
    log = fairseq(line)
    assert "chosen for 8 rows: --batch-size 8 --optimizer adam --lr 0.002 --validate-interval 1" in log
    assert list(scores) == [1]
    assert {path.name for path in data.glob("run/*.pt")} == {"checkpoint_best.pt", "checkpoint_last.pt"}
    best = read_checkpoint(data / "run/checkpoint_best.pt")
    assert (best["extra_state"]["val_loss"], best["last_optimizer_state"]["param_groups"][0]["lr"]) == (3.98, 0.002)
    assert "begin training" not in fairseq(line)


@pytest.mark.parametrize(("rows", "batch", "epochs"), [(24, 8, 25), (240, 16, 5), (900, 32, 3), (5400, 64, 1)])
def test_batches_and_validations_follow_the_amount_of_data(settled, data, rows, batch, epochs):
    write_csv(data / "train.csv", (read_csv(ROOT / "examples/demo/train.csv") * 6)[:rows])
    cfg = settled(f"{SHORT} --no-repair")
    assert (cfg.dataset.batch_size, cfg.dataset.batch_size_valid) == (batch, batch)
    assert (cfg.dataset.validate_interval, cfg.checkpoint.save_interval, cfg.checkpoint.patience) == (epochs, epochs, 3)


@pytest.mark.parametrize(
    ("flags", "lr", "scheduler", "warmup"),
    [
        ("--task e2e_nlg --arch lstm_copy_wikibio", 0.0005, "fixed", 0),
        (f"{SHORT} --optimizer sgd", 0.5, "fixed", 0),
        (f"{SHORT} --lr 0.25", 0.25, "fixed", 0),
        (TRANSFORMER, 0.002, "inverse_sqrt", 100),
        (f"{TRANSFORMER} --lr 0.001 --warmup-updates 7", 0.001, "inverse_sqrt", 7),
        (f"{TRANSFORMER} --warmup-updates 0", 0.002, "fixed", 0),
        (f"{TRANSFORMER} --lr-scheduler fixed", 0.002, "fixed", 0),
        (f"{TRANSFORMER} --optimizer adam --lr 0.005", 0.005, "fixed", 0),
    ],
)
def test_the_rate_and_schedule_are_the_architectures_unless_given(settled, flags, lr, scheduler, warmup):
    cfg = settled(flags)
    optimiser = build_optimizer(cfg.optimizer, [torch.nn.Parameter(torch.zeros(1))])
    assert optimiser.get_lr() == lr
    schedule = build_lr_scheduler(cfg.lr_scheduler, optimiser)
    assert (schedule.cfg._name, schedule.cfg.warmup_updates, schedule.step_update(warmup)) == (
        scheduler,
        warmup,
        pytest.approx(lr),
    )


@pytest.mark.parametrize(
    ("flags", "patience", "interval", "every_epoch"),
    [
        ("--max-epoch 10", -1, 1, False),
        ("--patience -1 --keep-last-epochs -1", -1, 1, True),
        ("--validate-interval 1", 19, 1, False),
        ("--max-update 9 --save-interval 1", -1, 1, True),
    ],
)
def test_a_given_end_or_interval_wins_even_at_fairseqs_default(settled, flags, patience, interval, every_epoch):
    cfg = settled(f"{SHORT} {flags}")
    assert (cfg.checkpoint.patience, cfg.dataset.validate_interval) == (patience, interval)
    assert cfg.checkpoint.no_epoch_checkpoints != every_epoch


def test_a_limit_on_tokens_is_the_only_limit(settled):
    assert settled(f"{SHORT} --max-tokens 500").dataset.batch_size is None


@pytest.mark.parametrize(
    ("flags", "message"), [("--disable-validation", "never end"), ("--optimizer adadelta", "give --lr")]
)
def test_what_has_no_good_default_is_asked_for(train, flags, message):
    with pytest.raises(InputError, match=message):
        train("run", flags, base=SHORT)


def test_hydra_gets_the_defaults_and_its_files_and_overrides_win(data):
    (data / "own.yaml").write_text(
        "# @package _group_\ncommon: {user_dir: fairseq_t2t, tpu: false}\ntask: {_name: e2e_nlg}\n"
        "model: {_name: transformer_copy}\noptimization: {max_update: 1, lr: [0.25]}\n"
    )
    line = f"fairseq-hydra-train --config-dir {data} --config-name own +task.data={data} +task.valid_bleu_items=0"
    shell(f"{line} checkpoint.save_dir={data}/run optimization.clip_norm=0", cwd=data)
    cfg = read_checkpoint(data / "run/checkpoint_last.pt")["cfg"]
    assert (cfg["optimization"]["lr"], cfg["optimization"]["clip_norm"]) == ([0.25], 0)
    assert (cfg["optimizer"]["_name"], cfg["lr_scheduler"]["_name"]) == ("adam", "inverse_sqrt")
    assert (cfg["dataset"]["batch_size"], cfg["dataset"]["num_workers"]) == (8, 0)
    for override, message in (
        ("ema.ema_update_freq=2", "--ema-update-freq is not"),
        ("generation.beam=2", "training does"),
    ):
        failed = shell(f"{line} {override}", cwd=data, check=False)
        assert failed.stderr.startswith(f"error: {message}")
