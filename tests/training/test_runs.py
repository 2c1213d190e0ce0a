"""Averaging, resuming, fine-tuning and the other ways of starting a run."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.bundle.manifest import Halving
from fairseq_t2t.training.parent import Parent
from tests.toy import ADAM, BASE, ROOT, TINY, lines, read_csv, shell, toy_model, write_csv


@pytest.mark.parametrize(("flags", "decay"), [("", 3 / 12), ("--no-ema-warmup --store-ema", 0.9)])
def test_the_average_follows_its_equation(train, flags, decay):
    before, after = (train("run", f"--ema-decay 0.9 {flags} --max-update {n}") for n in (2, 3))
    for name in ("decoder.readout.weight", "embedder.words.weight"):
        expected = decay * before["model"][f"average.{name}"] + (1 - decay) * after["model"][f"network.{name}"]
        torch.testing.assert_close(after["model"][f"average.{name}"], expected)
    assert "ema" not in after["extra_state"]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--optimizer adagrad_accumulator --lr 0.3 --sentence-avg --coverage-loss 1",
        "--optimizer sgd --lr 2 --clip-value 0.01 --halve-lr-after 1 --validate-interval-updates 2",
        "--lr-scheduler reduce_lr_on_plateau --lr-threshold 0.9 --lr-patience 1 --lr-shrink 0.5",
    ],
)
def test_a_resumed_run_ends_where_an_unbroken_one_does(train, flags):
    unbroken = train("unbroken", f"--ema-decay 0.9 --max-update 20 {flags}")
    for updates in (10, 12, 20):  # within an epoch, at the end of one
        resumed = train("resumed", f"--ema-decay 0.9 --max-update {updates} {flags}")
    torch.testing.assert_close(resumed["model"], unbroken["model"], rtol=0, atol=0)
    assert resumed["task_state"] == unbroken["task_state"]


def test_the_rate_halves_only_after_falls_in_a_row():
    halving, scales = Halving(), []
    for bleu in (50, 49, 51, 50, 49, 48, 47):
        halving = halving.after(bleu, 2)
        scales.append(halving.scale)
    assert scales == [1, 1, 1, 1, 0.5, 0.5, 0.25]


def test_clipping_by_value_bounds_every_step(train):
    before, after = (
        train("run", f"--optimizer sgd --lr 1 --clip-value 0.001 --max-update {n}")["model"] for n in (1, 2)
    )
    largest = max((after[name] - before[name]).abs().max() for name in after if name.startswith("network."))
    assert largest.item() == pytest.approx(0.001, rel=1e-3)


def test_decay_zero_keeps_no_average_and_asking_for_it_is_an_error(train, data):
    assert not any(name.startswith("average.") for name in train("run", "--ema-decay 0 --max-update 1")["model"])
    assert fairseq_t2t.load(data / "run/checkpoint_last.pt").generate(["name[A]"])
    with pytest.raises(InputError, match="EMA"):
        fairseq_t2t.load(data / "run/checkpoint_last.pt", ema=True)


def test_half_precision_trains_and_keeps_the_average_in_float32(train):
    weights = train("run", "--fp16 --fp16-init-scale 4 --max-update 3")["model"]
    assert weights["average.head.output.weight"].dtype == torch.float32
    assert all(weight.isfinite().all() for weight in weights.values())


def test_the_best_checkpoint_by_bleu_is_the_highest(train):
    checkpoint = train("run", "--best-checkpoint-metric bleu --max-len-b 40 --max-epoch 3")
    assert checkpoint["cfg"]["checkpoint"]["maximize_best_checkpoint_metric"]
    assert checkpoint["extra_state"]["best"] >= checkpoint["extra_state"]["val_loss"] > 0


@pytest.mark.parametrize(
    ("flags", "cause"), [("--max-words 30", "vocabulary"), ("--cell gru", "--cell"), ("", "other data")]
)
def test_resuming_something_else_is_refused(train, data, flags, cause):
    train("run", "--max-update 1")
    if not flags:
        write_csv(data / "train.csv", read_csv(data / "train.csv")[1:])
    with pytest.raises(InputError, match=cause):
        train("run", f"--max-update 2 {flags}")


@pytest.mark.parametrize("flags", ["--optimizer sgd", "--weight-decay 0.1", "--fp16"])
def test_resuming_with_an_optimiser_that_the_checkpoint_would_override_is_refused(train, flags):
    train("run", "--max-update 1")
    with pytest.raises(InputError, match=f"trained with {flags.split()[0]} .*--reset-optimizer"):
        train("run", f"--max-update 2 {flags}")


def test_a_resumed_run_keeps_its_way_of_choosing_the_best_checkpoint(train):
    train("run", "--max-update 1 --best-checkpoint-metric bleu")
    with pytest.raises(InputError, match=r"--best-checkpoint-metric bleu, not loss.*--reset-meters"):
        train("run", "--max-update 2 --best-checkpoint-metric loss")
    kept = train("run", "--max-update 2")["cfg"]["checkpoint"]
    assert (kept["best_checkpoint_metric"], kept["maximize_best_checkpoint_metric"]) == ("bleu", True)


def test_a_finished_run_trains_no_more_and_refuses_other_settings(train, data):
    train("run", "--max-update 2")
    before = (data / "run/checkpoint_last.pt").read_bytes()
    train("run", "--max-update 2")
    assert (data / "run/checkpoint_last.pt").read_bytes() == before
    for flags in ("--lr 0.002", "--seed 2", "--optimizer sgd", "--dropout 0.5"):
        with pytest.raises(InputError, match=f"trained with {flags.split()[0]} .*finished.*new --save-dir"):
            train("run", f"--max-update 2 {flags}")


def test_a_second_run_in_a_folder_that_is_in_use_is_refused(train, data):
    line = f"{Path(sys.executable).with_name('fairseq-train')} {data} --user-dir fairseq_t2t {BASE}"
    line += " --max-epoch 9999 --save-interval 9999"
    with subprocess.Popen([*line.split(), "--save-dir", data / "run"], stdout=subprocess.PIPE, text=True) as first:
        try:
            next(line for line in first.stdout if "begin training" in line)
            with pytest.raises(InputError, match="another run is training in"):
                train("run", "--max-update 1")
        finally:
            first.kill()
    assert train("run", "--max-update 1")["optimizer_history"][-1]["num_updates"] == 1  # A kill leaves no lock.


def test_a_run_never_overwrites_checkpoints_that_it_does_not_resume(train, data, demo, fairseq):
    fairseq(f"train {data} {BASE} --save-dir {data}/run --max-update 1 --no-last-checkpoints")
    best = (data / "run/checkpoint_best.pt").read_bytes()
    for flags in ("", f"--finetune-from-model {demo.path}", f"--restore-file {demo.path} --reset-dataloader"):
        with pytest.raises(InputError, match=r"checkpoint_best\.pt is from a run that this one does not resume"):
            train("run", f"--max-update 2 {flags}")
    fairseq(f"train {data} {BASE} --save-dir {data}/run --max-update 1 --checkpoint-suffix _b")
    assert (data / "run/checkpoint_best.pt").read_bytes() == best
    assert train("run", f"--max-update 2 --restore-file {data}/run/checkpoint_best.pt")["optimizer_history"][1:]


def test_a_plugins_option_is_checked_even_if_it_ends_like_a_free_one():
    model = toy_model()
    model.cfg.attention_dropout = 0.1
    file = SimpleNamespace(path="a.pt", cfg={"model": {"attention_dropout": 0.2}})
    with pytest.raises(InputError, match="--attention-dropout"):
        Parent(file, type(model), resumed=True).check_same_model(type(model), model.cfg)


def test_resuming_with_other_words_of_the_same_number_is_refused(train, data):
    (data / "words.txt").write_text("is\na\n")
    train("run", f"--vocabulary {data}/words.txt --max-update 1")
    (data / "words.txt").write_text("is\nin\n")
    with pytest.raises(InputError, match="another vocabulary"):
        train("run", f"--vocabulary {data}/words.txt --max-update 2")


def test_changed_validation_data_is_refused_until_the_best_score_is_reset(train, data):
    train("run", "--max-update 1")
    write_csv(data / "valid.csv", read_csv(data / "valid.csv")[1:])
    with pytest.raises(InputError, match=r"valid data has changed.*--reset-meters"):
        train("run", "--max-update 2")
    state = train("run", "--max-update 2 --reset-meters")["extra_state"]
    assert state["best"] == state["val_loss"]
    assert train("run", "--max-update 3")["optimizer_history"][-1]["num_updates"] == 3


def test_patience_runs_out_at_the_same_epoch_after_a_resume(train):
    still = "--lr 0 --stop-min-lr -1 --patience 2 --valid-bleu-items 0"
    train("run", f"{still} --max-epoch 2")
    assert train("run", f"{still} --max-epoch 9")["optimizer_history"][-1]["num_updates"] == 3 * 6


def test_fine_tuning_never_overwrites_its_parent(demo, train, data):
    (data / "run").mkdir()
    parent = shutil.copy(demo.path, data / "run/checkpoint_best.pt")
    with pytest.raises(InputError, match="would be overwritten"):
        train("run", f"--finetune-from-model {parent} --max-update 1")
    assert parent.read_bytes() == demo.path.read_bytes()


def test_xaviers_start_scales_each_matrix_by_its_shape(train):
    weights = train("run", "--xavier-init --lr 0 --stop-min-lr -1 --max-update 1")["model"]
    for name in ("decoder.readout.weight", "embedder.words.weight", "encoder.forwards.0.weight_hh_l0"):
        matrix = weights[f"network.{name}"]
        assert matrix.std().item() == pytest.approx((2 / sum(matrix.shape)) ** 0.5, rel=0.1)


def test_fine_tuning_keeps_what_was_learned_and_takes_new_fields_and_words(demo, fairseq, tmp_path):
    rows = read_csv(demo.data / "train.csv")
    rows = [
        {"mr": f"{row['mr']}, wifi[{n % 9}G]", "ref": f"{row['ref']} Wireless: {n % 9}G."} for n, row in enumerate(rows)
    ]
    data = write_csv(tmp_path / "new.csv", rows[:300])
    line = f"train {data} --task e2e_nlg {ADAM} {TINY} --finetune-from-model {demo.path}"
    fairseq(f"{line} --lr 0 --stop-min-lr -1 --max-update 1 --save-dir {tmp_path}/still")
    records = [row["mr"] for row in read_csv(demo.data / "new.csv")]
    parent, still = (fairseq_t2t.load(path) for path in (demo.path, tmp_path / "still/checkpoint_last.pt"))
    assert [r.text for r in still.generate(records, no_rerank=True)] == [
        r.text for r in parent.generate(records, no_rerank=True)
    ]
    for epochs in (2, 4):  # The second resumes the first.
        fairseq(f"{line} --max-epoch {epochs} --save-dir {tmp_path}/tuned")
    (result,) = fairseq_t2t.load(tmp_path / "tuned/checkpoint_last.pt").generate(
        ["name[Quorrix], eatType[pub], wifi[77G]"]
    )
    assert "Wireless: 77G." in result.text


def test_hydra_trains_a_preset_and_reports_bad_data_plainly(data, fairseq):
    line = (
        f"fairseq-hydra-train --config-dir {ROOT}/examples/hydra --config-name train model._name=lstm_copy_e2e "
        "+model.encoder_hidden_size=8 +model.decoder_hidden_size=8 optimization.max_update=2 +task.search_max_len_b=3 "
        "checkpoint.save_dir=run"
    )
    shell(f"{line} task.data=.", cwd=data)
    assert fairseq_t2t.load(data / "run/checkpoint_last.pt").models[0].cfg.cell == "gru"
    assert (
        len(
            lines(
                fairseq(f"generate {data} --task e2e_nlg --gen-subset valid --path {data}/run/checkpoint_last.pt"), "H"
            )
        )
        == 8
    )
    diverging = "task.data=. checkpoint.save_dir=other optimization.lr=[1e38]"
    for flags, cause in (("task.data=absent", "absent: no such file"), (diverging, "the loss is no longer finite")):
        failed = shell(f"{line} {flags}", cwd=data, check=False)
        assert f"error: {cause}" in failed.stderr.replace(f"{data}/", "")
        assert "Traceback" not in failed.stderr


def test_shards_join_back_in_input_order(demo, fairseq):
    shards = [fairseq(f"generate {demo.args} --batch-size 8 --num-shards 2 --shard-id {i}") for i in (0, 1)]
    assert 0 < len(lines(shards[0], "H")) < 40
    assert lines("".join(shards), "H") == lines(fairseq(f"generate {demo.args}"), "H")
