from types import SimpleNamespace

import pytest
import torch

from fairseq_t2t.codecs.words import batch
from fairseq_t2t.host.criterion import CopyCrossEntropy, coverage_loss
from fairseq_t2t.tasks.examples import Example
from tests.toy import EXAMPLES, VOCABULARY, toy_model


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("bias", [100, -100])
def test_loss_and_gradients_are_finite_with_a_saturated_gate(bias, precision):
    model = toy_model()
    model.network.decoder.gate.bias.data.fill_(bias)
    model.precision = precision
    if precision == torch.float16:
        model.half()
    copy_only_and_vocabulary_only = Example(["name"], [["Quorrix"]], targets=[["Quorrix", "a"]])
    criterion = CopyCrossEntropy(SimpleNamespace(), sentence_avg=False, coverage_weight=1.0)
    loss, _, _ = criterion(model, batch([copy_only_and_vocabulary_only, EXAMPLES[0]], VOCABULARY))
    loss.backward()
    assert 90 < loss < 2000
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert model.network.decoder.gate.bias.grad.item() * bias > 0  # It pulls the gate back.


def test_coverage_loss_counts_only_attention_paid_again():
    def loss(steps, real):
        return coverage_loss(torch.tensor(steps).float()[:, None], torch.tensor(real)[:, None]).item()

    assert loss([[1, 0], [0, 1]], [True, True]) == 0
    assert loss([[1, 0], [1, 0]], [True, True]) == 1
    assert loss([[1, 0], [1, 0], [1, 0]], [True, True, False]) == 1


def test_a_forced_copy_counts_only_its_own_position():
    model, example = toy_model(), Example(["name"], [["a", "a"]], targets=[["a"]])
    log_probs, decoded = model(batch([example], VOCABULARY, [[1]]))
    expected = torch.nn.functional.logsigmoid(-decoded.gate[0, 0, 0]) + decoded.attention[0, 0, 0, 1]
    torch.testing.assert_close(log_probs[0, 0], expected)
