"""Tiny backbones with random weights, saved as transformers saves them."""

import string

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from fairseq_t2t import InputError
from fairseq_t2t.bundle.backbones import backbone_folder
from tests.toy import ROOT, read_csv


def _tokeniser(kind):
    """Like the real ones, T5's knows few characters and BART's all bytes."""
    if kind == "t5":
        tokeniser, special = Tokenizer(models.BPE(unk_token="<unk>")), ["<pad>", "</s>", "<unk>"]
        tokeniser.normalizer, alphabet = normalizers.NFKC(), [*string.ascii_letters, *string.digits, *"▁£=;:|*?(),.'-"]
        tokeniser.pre_tokenizer, tokeniser.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        tokeniser.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    else:
        tokeniser, special = Tokenizer(models.BPE()), ["<s>", "<pad>", "</s>", "<unk>"]
        tokeniser.pre_tokenizer, tokeniser.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
        tokeniser.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    texts = [f"Describe this data: {row['ref']}" for row in read_csv(ROOT / "examples/demo/train.csv")[:96]]
    options = {"special_tokens": special, "initial_alphabet": alphabet, "limit_alphabet": len(alphabet)}
    tokeniser.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=500, show_progress=False, **options))
    return tokeniser


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbones")
    torch.manual_seed(0)
    t5 = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    layers = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    bart = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in layers.items()}
    made = {
        "t5": transformers.T5ForConditionalGeneration(transformers.T5Config(vocab_size=510, **t5)),
        "bart": transformers.BartModel(
            transformers.BartConfig(vocab_size=500, d_model=32, max_position_embeddings=200, init_std=0.2, **bart)
        ),
    }
    for kind, model in made.items():
        model.save_pretrained(folder / kind)
        _tokeniser(kind).save(str(folder / kind / "tokenizer.json"))
    return folder


@pytest.fixture(scope="session", params=["t5", "bart", "google-t5/t5-small"])
def folder(request, backbones):
    if "/" not in request.param:
        return backbones / request.param
    try:
        return backbone_folder(request.param)
    except InputError as error:
        pytest.skip(f"needs the model hub: {error}")
