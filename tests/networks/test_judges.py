import pytest
import torch
import transformers

from fairseq_t2t.networks.fast import FastPath
from fairseq_t2t.networks.judges import Encoder, RelativeEncoder

SIZES = {"vocab_size": 50, "hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 24}
DEBERTA = {"relative_attention": True, "position_buckets": 8, "norm_rel_ebd": "layer_norm", "share_att_key": True}
DEBERTA |= {"pos_att_type": ["p2c", "c2p"], "position_biased_input": False, "pooler_hidden_size": 16, "num_labels": 3}


@pytest.mark.parametrize("kind", [Encoder, RelativeEncoder])
def test_packed_sequences_get_what_transformers_gives_each_alone(kind):
    torch.manual_seed(0)
    sizes = SIZES | {"max_position_embeddings": 40, "initializer_range": 0.5}
    if kind is Encoder:
        model = transformers.RobertaForQuestionAnswering(transformers.RobertaConfig(**sizes))
    else:
        model = transformers.DebertaV2ForSequenceClassification(transformers.DebertaV2Config(**sizes, **DEBERTA))
    sequences = [torch.randint(2, 50, (length,)) for length in (3, 7, 7, 38, 4)]
    encoder = kind(model.config.to_dict(), model.eval().state_dict(), FastPath(torch.device("cpu"), torch.float32))
    for ids, logits in zip(sequences, encoder([ids.tolist() for ids in sequences]), strict=True):
        out = model(ids[None])
        expected = torch.stack([out.start_logits[0], out.end_logits[0]], 1) if kind is Encoder else out.logits[0]
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)
