"""`--arch pretrained`, through each interface, and against transformers' own numbers."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import huggingface_hub
import pytest
import safetensors.torch
import torch
import transformers
from fairseq.models import ARCH_MODEL_REGISTRY

import fairseq_t2t
from fairseq_t2t import InputError
from fairseq_t2t.bundle.backbones import backbone_folder, identify
from fairseq_t2t.bundle.weights import BackboneWeights
from fairseq_t2t.cli import main
from fairseq_t2t.codecs.subwords import SubwordCodec, read_tokeniser
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.networks.backbone.design import stored_names
from fairseq_t2t.networks.backbone.layers import kept
from fairseq_t2t.networks.backbone.network import BackboneNetwork
from fairseq_t2t.networks.pretrained import Pretrained, PretrainedOptions
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search
from tests.toy import CHECKER, lines, read_csv, write_csv

QUICK = "--arch pretrained --batch-size 16 --max-len-b 6 --beam 2 --valid-bleu-items 0 --precision float32"
EXAMPLES = [
    Example(["food", "name"], [["Thai"], ["The", "Eagle"]], targets=[["The", "Eagle", "serves", "Thai", "food"]]),
    Example(["name"], [["Bo"]], targets=[["Bo"]]),
]
LONGER = [Example(["name"], [["Bo", "Eagle"] * count], targets=[["Bo"]]) for count in (9, 3, 12)]


def _model(folder, rank=0, dtype=torch.float32):
    backbone, _ = identify(str(folder))
    model = Pretrained(PretrainedOptions(), BackboneNetwork(backbone, rank, 0.0)).eval()
    model.precision = dtype
    model.network.load_backbone(BackboneWeights(folder), dtype)
    return model, SubwordCodec(backbone, read_tokeniser(folder))


def test_probabilities_and_gradients_are_transformers_own(folder):
    (model, codec), oracle = _model(folder), transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    found, lead = model(codec.batch(EXAMPLES)), codec.backbone.prefix[1:]
    found.sum().backward()
    for example, row in zip(EXAMPLES, found, strict=True):
        batch = codec.batch([example])
        labels = torch.tensor([lead + batch["target"][0].tolist()])
        logits = oracle(batch["net_input"]["src_tokens"], labels=labels).logits
        expected = logits.log_softmax(-1).gather(-1, labels[..., None])[0, len(lead) :, 0]
        torch.testing.assert_close(row[: len(expected)], expected, atol=1e-3, rtol=1e-4)
        expected.sum().backward()
    theirs = {name.removeprefix("model."): own.grad for name, own in oracle.named_parameters(remove_duplicate=False)}
    for name, weight in model.network.named_parameters():
        if name != "head.bias":  # transformers does not train it.
            expected = torch.cat([theirs[own] for own in stored_names(name, not lead)])
            assert (weight.grad - expected).norm() <= 2e-3 * expected.norm(), name


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 0.25)])
@pytest.mark.parametrize("kind", ["t5", "bart"])
def test_search_with_merged_adapters_agrees_with_training(backbones, kind, dtype, tolerance):
    """Long sources get long texts here, so they move into the places of those that end."""
    (model, codec), examples = _model(backbones / kind, 2, dtype), [*EXAMPLES[::-1], *LONGER]
    for name, weight in model.network.named_parameters():
        if "lora_b" in name:
            torch.nn.init.normal_(weight, std=0.1, generator=torch.Generator().manual_seed(0))
    search = Search(beam=3, max_len_a=0.3, max_len_b=0, min_len=0, no_rerank=True)
    with torch.no_grad():
        found, _ = Generator([model], codec, search, CHECKER)._batch(examples, (), search)
    assert len({len(hypotheses[-1].tokens) for hypotheses in found}) > 2
    for example, hypotheses in zip(examples, found, strict=True):
        ids = torch.tensor([[*hypotheses[-1].tokens, codec.special.end]])
        forced = model(codec.batch([example]) | {"target": ids})[0]
        assert hypotheses[-1].log_probs == pytest.approx(forced.tolist(), abs=tolerance)


def test_dropout_keeps_its_share_and_the_mean():
    first, second = (kept(torch.empty(300, 300), 0.25) for _ in range(2))
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert ((first > 0) & (second > 0)).float().mean() == pytest.approx(0.75**2, abs=0.02)


@pytest.mark.parametrize(("kind", "rank"), [("t5", 2), ("bart", 0)])
def test_a_run_resumes_exactly_and_every_interface_gives_its_texts(train, fairseq, data, backbones, kind, rank):
    backbone = shutil.copytree(backbones / kind, data / "backbone")
    base = f"--task e2e_nlg {QUICK} --backbone {backbone} --lora-rank {rank} --lr 0.001"
    unbroken, _, resumed = (train(name, f"--max-update {n}", base) for name, n in (("a", 8), ("b", 3), ("b", 8)))
    torch.testing.assert_close(resumed["model"], unbroken["model"], rtol=0, atol=0)
    assert all("lora" in name for name in resumed["model"]) == bool(rank)
    name = next(name for name in reversed(resumed["model"]) if name.startswith("average.") and "feed" in name)
    assert not torch.equal(resumed["model"][name], resumed["model"][name.replace("average", "network")])

    path, export, records = data / "a/checkpoint_last.pt", data / "m.safetensors", ["name[Zoë], eatType[pub]"]
    assert main(["export", str(path), str(export)]) == 0
    (result,) = fairseq_t2t.load(path, precision="float32").generate(records)
    assert result.text and not any(word.copied for word in result.words)
    assert fairseq_t2t.load(f"{path}:{export}", precision="float32").generate(records)[0].text == result.text
    args = f"{data} --task e2e_nlg --path {export} --precision float32"
    assert lines(fairseq(f"interactive {args} --print-alignment", records[0]), "H") == [result.text]
    assert len(lines(fairseq(f"generate {args} --gen-subset valid"), "H")) == 8
    assert "| loss " in fairseq(f"validate {args}")
    hub = ARCH_MODEL_REGISTRY["pretrained"].from_pretrained(str(data), export.name, precision="float32")
    assert hub.translate(records) == [result.text]
    still = train("c", f"--finetune-from-model {export} --max-update 1 --lr 0 --stop-min-lr -1", base)["model"]
    torch.testing.assert_close(still[name], resumed["model"][name])

    moved = backbone.rename(data / "moved")
    if not rank:  # A full export needs no backbone, and names no path.
        assert fairseq_t2t.load(export, precision="float32").generate(records)[0].text == result.text
        assert str(data).encode() not in export.read_bytes()
        return
    assert export.stat().st_size < (moved / "model.safetensors").stat().st_size
    with pytest.raises(InputError, match=r"backbone.*is gone.*--backbone"):
        fairseq_t2t.load(export)
    assert fairseq_t2t.load(export, backbone=moved, precision="float32").generate(records)[0].text == result.text
    weights = dict(BackboneWeights(moved))
    safetensors.torch.save_file({name: 2 * weight for name, weight in weights.items()}, moved / "model.safetensors")
    with pytest.raises(InputError, match="not those that the model was trained on"):
        fairseq_t2t.load(export, backbone=moved)


@pytest.mark.parametrize("task", ["table_to_text", "question_gen"])
def test_the_other_tasks_learn_and_their_report_says_aligned(fairseq, tmp_path, backbones, task):
    names = enumerate(["Zoë", "Łódź", "Ann", "Bob"] * 4)
    rows = [{"context": f"{name} {i}", "answer": name, "question": "Is it 0?", "text": "It is 0"} for i, name in names]
    for split in ("train", "valid"):
        write_csv(tmp_path / f"{split}.csv", rows)
    flags = (
        f"--backbone {backbones}/bart --lr 0.02 --max-update 25 --disable-validation --save-interval 99 --max-len-b 9"
    )
    fairseq(f"train {tmp_path} --task {task} {QUICK} {flags} --ignore-fields question --save-dir {tmp_path}")
    page, new = tmp_path / "page.html", write_csv(tmp_path / "new.csv", rows[:1])
    assert main(["explain", f"{tmp_path}/checkpoint_last.pt", str(new), "--output", str(page)]) == 0
    html = page.read_text()
    (row,) = json.JSONDecoder().raw_decode(html, html.index('{"title"'))[0]["rows"]
    assert row["text"] in ("Is it 0?", "It is 0")
    assert [row["text"][start:end] for start, end, *_, origin in row["words"] if origin == "aligned"] == ["0"]


def test_texts_in_a_script_that_the_backbone_cannot_write_are_refused_before_training(train, data, backbones):
    write_csv(data / "train.csv", [row | {"ref": "Это хорошее место."} for row in read_csv(data / "train.csv")])
    with pytest.raises(InputError, match=r"cannot write 100% of the texts' own wording.*--arch lstm_copy"):
        train("run", f"--backbone {backbones}/t5", f"--task e2e_nlg {QUICK}")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda folder: (folder / "config.json").write_text('{"model_type": "pegasus"}'), "kind pegasus"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "no model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "damaged"),
    ],
)
def test_an_unfit_backbone_is_refused_by_name(backbones, tmp_path, change, cause):
    change(shutil.copytree(backbones / "t5", tmp_path / "mine"))
    with pytest.raises(InputError, match=f"backbone .*mine.* {cause}"):
        identify(str(tmp_path / "mine"))


@pytest.mark.parametrize("change", [{"num_layers": 10**9}, {"d_model": "large"}, {"feed_forward_proj": "gated-mish"}])
def test_a_configuration_that_cannot_be_built_is_refused_by_its_option(backbones, change):
    backbone, _ = identify(str(backbones / "t5"))
    with pytest.raises(InputError, match=f"configuration of the backbone .* cannot be used: .*{min(change)}"):
        BackboneNetwork(replace(backbone, config=backbone.config | change), 0, 0.0)


def test_a_download_is_announced_first_and_takes_only_data(backbones, monkeypatch, caplog):
    asked = []

    listed = {"config.json": 1, "model.safetensors": 308_000_000, "pytorch_model.bin": 10**9, "modeling.py": 1}
    siblings = [SimpleNamespace(rfilename=name) for name in listed]
    sized = lambda url: SimpleNamespace(size=listed[url.rpartition("/")[2]])  # noqa: E731
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", sized)
    monkeypatch.setattr(huggingface_hub, "model_info", lambda *_, **__: SimpleNamespace(siblings=siblings))

    def download(name, revision, allow_patterns):
        assert "some/model" in caplog.text and "308 MB" in caplog.text
        asked.append(allow_patterns)
        return backbones / "t5"

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert backbone_folder("some/model") == backbones / "t5"
    assert [pattern.rpartition(".")[2] for pattern in asked] == ["json", "safetensors", "json"]
