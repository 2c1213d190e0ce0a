"""fairseq's optimisers and schedulers, in full and half precision."""

import pytest
import torch
from fairseq import metrics

PLATEAU = "--lr-scheduler reduce_lr_on_plateau --lr-shrink 0.5"


def rate(checkpoint):
    return checkpoint["last_optimizer_state"]["param_groups"][0]["lr"]


def first_steps(train, name, flags):
    """How far the second update moves each weight."""
    before, after = (train(name, f"{flags} --disable-validation --max-update {n}")["model"] for n in (1, 2))
    return torch.cat([(after[k].float() - before[k].float()).flatten() for k in after if k.startswith("network.")])


def test_a_plateau_lowers_adams_rate(train):
    never_better = f"{PLATEAU} --lr-threshold 0.9 --valid-bleu-items 0"
    assert rate(train("run", f"{never_better} --max-epoch 4")) == 0.01 / 4  # after epochs 2 and 3
    assert rate(train("run", f"{never_better} --max-epoch 5 --lr 0.02")) == 0.02


def test_a_rising_bleu_is_no_plateau(train, monkeypatch):
    scores = iter(range(1, 100))
    monkeypatch.setattr("fairseq_t2t.host.validation.log_bleu", lambda _: metrics.log_scalar("bleu", next(scores)))
    assert rate(train("run", f"{PLATEAU} --best-checkpoint-metric bleu --max-epoch 3")) == 0.01


def test_half_precision_clips_the_same_gradients_as_float32(train):
    flags = "--optimizer sgd --lr 1 --clip-value 0.01 --dropout 0"
    full, half = (
        first_steps(train, "a", f"{flags} --precision float32"),
        first_steps(train, "b", f"{flags} --fp16 --fp16-init-scale 8"),
    )
    assert half.norm().item() == pytest.approx(full.norm().item(), rel=0.05)
    assert half.abs().max().item() == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize("optimiser", ["sgd --lr 0.5", "adam"])
def test_amp_unscales_once(train, monkeypatch, optimiser):
    """With the CPU's scaler in place of the GPU's, which is off here."""
    monkeypatch.setattr(torch.cuda.amp, "GradScaler", lambda **options: torch.amp.GradScaler("cpu", **options))
    flags = f"--optimizer {optimiser} --cpu --precision float32 --max-update 2 --disable-validation"
    torch.testing.assert_close(train("a", f"{flags} --amp")["model"], train("b", flags)["model"])


def test_half_precision_never_asks_an_optimiser_for_flat_weights(train, monkeypatch):
    monkeypatch.setattr("fairseq_t2t.host.trainer.on_cuda", lambda _: True)
    checkpoint = train("run", "--optimizer adagrad_accumulator --fp16 --max-update 1 --disable-validation")
    assert len(checkpoint["last_optimizer_state"]["state"]) > 1


def test_an_overflow_on_a_cpu_gets_a_message(train):
    with pytest.raises(FloatingPointError, match="loss scale"):
        train("run", "--fp16 --fp16-init-scale 1000000 --max-update 1")


def test_the_old_adam_is_used_when_asked_for_and_agrees_with_the_fused_one(train):
    flags = "--max-update 2 --disable-validation --precision float32 --weight-decay 0.1 --adam-eps 1e-12"
    fused, old = train("a", flags), train("b", f"{flags} --use-old-adam")
    assert ["fused" in c["last_optimizer_state"]["param_groups"][0] for c in (fused, old)] == [True, False]
    name = "network.head.output.weight"
    torch.testing.assert_close(fused["model"][name], old["model"][name], atol=1e-3, rtol=0)
