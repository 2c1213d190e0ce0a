from dataclasses import replace

import pytest
import torch

from fairseq_t2t.bundle.vocabulary import BOS
from fairseq_t2t.codecs.base import placed
from fairseq_t2t.networks import fast
from fairseq_t2t.networks.attention import AdditiveAttention
from tests.networks.oracle import log_likelihood
from tests.toy import CODEC, EXAMPLES, VOCABULARY, toy_model

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]
VARIANTS = [
    {"cell": cell, "step_order": order, "encoder_layers": depth, "decoder_layers": depth}
    for cell in ("lstm", "gru")
    for order, depth in (("plain", 1), ("shahidi", 1), ("chen", 1), ("shahidi", 2), ("chen", 3))
] + [{"coverage": "off", "continuation": "off"}]


def assert_matches_oracle(model, tolerance, device="cpu"):
    weights = {name: value.detach().double().requires_grad_() for name, value in model.network.named_parameters()}
    expected = torch.stack([log_likelihood(weights, model.cfg, VOCABULARY, example) for example in EXAMPLES])
    expected.sum().backward()
    log_probs = model.to(device)(placed(CODEC.batch(EXAMPLES), device))
    log_probs.sum().backward()
    torch.testing.assert_close(log_probs.sum(1).double().cpu(), expected, rtol=tolerance, atol=0)
    for name, parameter in model.network.named_parameters():
        wanted = weights[name].grad
        assert (parameter.grad.cpu() - wanted).norm() <= 10 * tolerance * (wanted.norm() + 0.01), name


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_outputs_and_gradients_match_the_equations(options, device):
    assert_matches_oracle(toy_model(**options), 1e-5 if device == "cpu" else 1e-3, device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_bfloat16_stays_near_the_equations(cell, device):
    model = toy_model(cell=cell)
    model.precision = torch.bfloat16
    assert_matches_oracle(model, 2e-2, device)


def test_someone_elses_attention_is_called_in_training_and_in_search():
    class Own(AdditiveAttention):
        def forward(self, query, keys, coverage):
            calls.append(query.shape)
            return super().forward(query, keys, coverage)

    model, calls = toy_model(), []
    model.network.decoder.attention.__class__ = Own
    assert_matches_oracle(model, 1e-5)
    with torch.no_grad():
        model.eval().active.stepper(CODEC.source(EXAMPLES), 32).step(torch.full((3, 1), BOS))
    assert len(calls) == CODEC.batch(EXAMPLES)["target"].size(1) + 1


def test_a_processor_without_onednn_gets_float32_and_the_same_numbers(monkeypatch):
    monkeypatch.setattr(fast, "_ONEDNN", False)
    assert fast.fastest_dtype(torch.device("cpu")) == torch.float32
    assert_matches_oracle(toy_model(), 1e-5)


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_stepwise_distribution_sums_to_one_and_agrees_with_the_loss(options):
    model, forced = toy_model(**options).eval(), CODEC.batch(EXAMPLES)
    with torch.no_grad():
        expected = model(forced)
        stepper = model.active.stepper(CODEC.source(EXAMPLES), 32)
        for step in range(3):
            table = stepper.step(forced["target"][:, step - 1, None] if step else torch.full((3, 1), BOS))[:, 0]
            torch.testing.assert_close(table.exp().sum(-1), torch.ones(3))
            torch.testing.assert_close(table.gather(1, forced["target"][:, step, None])[:, 0], expected[:, step])


def test_changed_weights_are_not_served_from_the_prepared_ones():
    model, other, forced = toy_model().eval(), toy_model(seed=1).eval(), CODEC.batch(EXAMPLES)
    with torch.no_grad():
        model(forced)
        model.load_state_dict(other.state_dict())
        assert torch.equal(model(forced), other(forced))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_drops_its_share_evenly_and_keeps_the_mean(dtype):
    torch.manual_seed(0)
    dropped = fast.Dropout(0.3)(torch.ones(50_000, 4, dtype=dtype)).float()
    torch.testing.assert_close((dropped == 0).float().mean(0), torch.full((4,), 0.3), atol=0.01, rtol=0)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_training_reads_nothing_back_from_the_device_inside_the_time_loop():
    def read_backs(length):
        example = replace(EXAMPLES[0], targets=[["a"] * length])
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            toy_model()(CODEC.batch([example])).sum().backward()
        return sum(any(op in event.name for op in ("_local_scalar", "nonzero", "unique")) for event in profile.events())

    assert read_backs(2) == read_backs(20) > 0
