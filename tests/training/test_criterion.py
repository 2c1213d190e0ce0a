import pytest
import torch

from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.training.loss import coverage_loss, losses
from tests.toy import CODEC, EXAMPLES, toy_model


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("bias", [100, -100])
def test_loss_and_gradients_are_finite_with_a_saturated_gate(bias, precision):
    model = toy_model()
    model.network.decoder.gate.bias.data.fill_(bias)
    model.precision = precision
    if precision == torch.float16:
        model.half()
    copy_only_and_vocabulary_only = Example(["name"], [["Quorrix"]], targets=[["Quorrix", "a"]])
    loss, _ = losses(model, CODEC.batch([copy_only_and_vocabulary_only, EXAMPLES[0]]), coverage_weight=1.0)
    loss.backward()
    assert 90 < loss < 2000
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert model.network.decoder.gate.bias.grad.item() * bias > 0  # It pulls the gate back.


def test_coverage_loss_counts_only_attention_paid_again():
    assert coverage_loss(torch.tensor([[[1.0, 0], [0, 1]]])) == 0
    assert coverage_loss(torch.tensor([[[1.0, 0], [1, 0]]])) == 1
    model = toy_model()
    together, *alone = (losses(model, CODEC.batch(rows), 1.0)[0] for rows in (EXAMPLES, EXAMPLES[:1], EXAMPLES[1:]))
    torch.testing.assert_close(together, sum(alone))  # Padding pays none.


def test_a_forced_copy_counts_only_its_own_position():
    model, example = toy_model(), Example(["name"], [["a", "a"]], targets=[["a"]])
    traced = model(CODEC.batch([example], [[1]]), trace=True)
    torch.testing.assert_close(traced.log_probs[0, 0].exp(), traced.copying[0, 0, 1])
