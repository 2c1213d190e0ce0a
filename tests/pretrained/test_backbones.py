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
from fairseq_t2t.bundle.weights import read_backbone
from fairseq_t2t.cli import main
from fairseq_t2t.codecs.subwords import SubwordCodec, read_tokeniser
from fairseq_t2t.decoding.generator import Generator
from fairseq_t2t.networks.backbone import BackboneNetwork
from fairseq_t2t.networks.pretrained import Pretrained, PretrainedOptions
from fairseq_t2t.tasks.examples import Example
from fairseq_t2t.tasks.search import Search
from tests.toy import CHECKER, lines, read_csv, write_csv

QUICK = "--arch pretrained --batch-size 16 --max-len-b 6 --beam 2 --valid-bleu-items 0 --precision float32"
EXAMPLES = [
    Example(["food", "name"], [["Thai"], ["The", "Eagle"]], targets=[["The", "Eagle", "serves", "Thai", "food"]]),
    Example(["name"], [["Bo"]], targets=[["Bo"]]),
]


def test_probabilities_are_transformers_own_and_search_agrees_with_them(folder):
    backbone, _ = identify(str(folder))
    codec, network = SubwordCodec(backbone, read_tokeniser(folder)), BackboneNetwork(backbone, 0, 0.0).eval()
    network.load_backbone(read_backbone(folder))
    model = Pretrained(PretrainedOptions(), network).eval()
    model.precision = torch.float32
    oracle = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    with torch.no_grad():
        for example, found in zip(EXAMPLES, model(codec.batch(EXAMPLES)), strict=True):
            batch = codec.batch([example])
            labels = torch.tensor([backbone.prefix[1:] + batch["target"][0].tolist()])
            logits = oracle(batch["net_input"]["src_tokens"], labels=labels).logits
            expected = logits.log_softmax(-1).gather(-1, labels[..., None])[0, len(backbone.prefix) - 1 :, 0]
            torch.testing.assert_close(found[: len(expected)], expected, atol=1e-3, rtol=1e-4)
        generator = Generator(
            [model], codec, Search(beam=3, max_len_a=0.3, max_len_b=0, min_len=0, no_rerank=True), CHECKER
        )
        for example, hypotheses in zip(EXAMPLES, generator._batch(EXAMPLES, (), generator.search)[0], strict=True):
            ids = torch.tensor([[*hypotheses[-1].tokens, codec.special.end]])
            forced = model(codec.batch([example]) | {"target": ids})[0]
            assert hypotheses[-1].log_probs == pytest.approx(forced.tolist(), abs=1e-3)


@pytest.mark.parametrize(("kind", "rank"), [("t5", 2), ("bart", 0)])
def test_a_run_resumes_exactly_and_every_interface_gives_its_texts(train, fairseq, data, backbones, kind, rank):
    backbone = shutil.copytree(backbones / kind, data / "backbone")
    base = f"--task e2e_nlg {QUICK} --backbone {backbone} --lora-rank {rank} --lr 0.001"
    unbroken, _, resumed = (train(name, f"--max-update {n}", base) for name, n in (("a", 8), ("b", 3), ("b", 8)))
    torch.testing.assert_close(resumed["model"], unbroken["model"], rtol=0, atol=0)
    assert all("lora" in name for name in resumed["model"]) == bool(rank)
    name = next(name for name in reversed(resumed["model"]) if name.startswith("average.") and "weight" in name)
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
    weights = read_backbone(moved)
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


def test_a_stored_configuration_cannot_ask_for_code(backbones):
    backbone, _ = identify(str(backbones / "t5"))
    asks = dict.fromkeys(
        ("attn_implementation", "_attn_implementation", "_attn_implementation_internal"), "some/kernel"
    )
    config = BackboneNetwork(replace(backbone, config=backbone.config | asks), 0, 0.0).model.config
    assert config._attn_implementation == "eager"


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
