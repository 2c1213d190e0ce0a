"""The architectures besides `lstm_copy`, ours and other people's, get the whole pipeline."""

import json
import re
from dataclasses import replace

import pytest
import torch

import fairseq_t2t
from fairseq_t2t import extend
from fairseq_t2t.training.weights import inherit
from tests.toy import EXAMPLES, ROOT, lines, random_examples, read_csv, shell, toy_generator, toy_model, write_csv

DEMO, PLUGIN = ROOT / "examples/demo", ROOT / "examples/new_architecture/my_plugin"
RECORD = "name[Zyxwell Oduya], eatType[pub], food[French]"
QUICK = "--optimizer adam --lr 0.005 --batch-size 32 --no-epoch-checkpoints --valid-bleu-items 0 --max-len-b 40"
SMALL = "--encoder-embed-dim 32 --decoder-embed-dim 32"


def check_steps_against_one_pass(generator, examples):
    """Search's reordered caches give each token the probability that one pass over the finished text does."""
    for example, texts in zip(examples, generator.generate(examples, range(len(examples))), strict=True):
        (scored,) = generator.score_references([replace(example, targets=[text.tokens for text in texts])])
        assert len(texts) == 4
        for text, again in zip(texts, scored, strict=True):
            assert text.log_probs == pytest.approx(again.log_probs, abs=1e-4)


def test_incremental_transformer_steps_agree_with_one_pass_and_ignore_neighbours():
    model = toy_model(arch="transformer_copy", model_dim=16, ffn_dim=16)
    check_steps_against_one_pass(toy_generator(model, beam=4, nbest=4, max_len_b=8), EXAMPLES + random_examples(5, 30))


def test_the_average_and_fine_tuning_keep_a_batchnorms_statistics():
    model, child = toy_model(), toy_model(seed=1)
    model.network.norm, child.network.norm = torch.nn.BatchNorm1d(2), torch.nn.BatchNorm1d(2)
    model.start_average()
    model.network.norm(torch.tensor([[10.0, 20.0], [30.0, 60.0]]))  # The running mean moves a tenth of the way.
    model.update_average(0.75)
    assert model.average.norm.running_mean.tolist() == [0.5, 1.0]
    assert model.average.norm.num_batches_tracked == 1
    inherit(child.network, model.network)
    torch.testing.assert_close(child.network.state_dict(), model.network.state_dict())


def test_transformer_copy_learns_to_copy_and_joins_an_ensemble(demo, fairseq, tmp_path):
    sizes = f"{SMALL} --model-dim 64 --ffn-dim 64 --encoder-layers 1 --decoder-layers 1"
    fairseq(f"train {DEMO} --task e2e_nlg --arch transformer_copy {sizes} {QUICK} --max-epoch 5 --save-dir {tmp_path}")
    path = tmp_path / "checkpoint_best.pt"
    for model in (path, f"{path}:{demo.path}"):
        assert "Zyxwell Oduya" in fairseq_t2t.load(model).generate([RECORD])[0].text


@pytest.mark.parametrize("task", ["table_to_text", "question_gen"])
def test_transformer_copy_runs_on_the_other_tasks(fairseq, tmp_path, task):
    rows = [{"context": f"It was {i}.", "answer": str(i), "question": "When?", "text": f"In {i}."} for i in range(30)]
    args = f"{write_csv(tmp_path / 'rows.csv', rows)} --task {task}"
    fairseq(f"train {args} --arch transformer_copy {QUICK} --max-epoch 1 --save-dir {tmp_path}")
    assert len(lines(fairseq(f"generate {args} --path {tmp_path}/checkpoint_best.pt"), "H")) == 3


@pytest.mark.parametrize(
    "arch",
    [
        "lstm --encoder-bidirectional --decoder-out-embed-dim 32",
        "transformer --encoder-layers 1 --decoder-layers 1 --encoder-ffn-embed-dim 32 --decoder-ffn-embed-dim 32",
    ],
)
def test_fairseqs_own_models_train_with_ema_and_do_not_copy(fairseq, tmp_path, arch):
    for epochs in (1, 2):
        log = fairseq(
            f"train {DEMO} --task e2e_nlg --arch {arch} {SMALL} {QUICK} --max-epoch {epochs} --save-dir {tmp_path}"
        )
    assert "averaged (EMA)" in log
    assert float(re.search(r"subset \| loss ([\d.]+)", log)[1]) < 6
    path, records = tmp_path / "checkpoint_best.pt", [RECORD, *(row["mr"] for row in read_csv(DEMO / "new.csv"))]
    model = fairseq_t2t.load(path, precision="float32")
    results = model.generate(records, no_rerank=True)
    assert "Zyxwell" not in results[0].text
    assert "<unk>" not in results[0].text
    assert not any(word.copied for result in results for word in result.words)
    generator = model.task.generator(model.models, model.search.changed(no_rerank=True, nbest=4))
    check_steps_against_one_pass(generator, [model.task.prepare(result.record)[1] for result in results])
    typed = fairseq(
        f"interactive {DEMO} --task e2e_nlg --path {path} --precision float32 --no-rerank", "\n".join(records)
    )
    assert lines(typed, "H") == [result.text for result in results]


def test_someone_elses_architecture_and_task_get_copying_ema_search_and_the_report(tmp_path):
    def row(name, year):
        context = f"{name} left in {year} ."
        return {
            "context": context,
            "answer": str(year),
            "pos": "NNP VBD IN CD .",
            "question": f"When did {name} leave?",
        }

    data = write_csv(tmp_path / "rows.csv", [row(f"N{i}", 1800 + i) for i in range(200)])
    common = f"--user-dir {PLUGIN} --task tagged_questions"
    log = shell(f"fairseq-train {data} {common} --arch conv_copy {QUICK} --max-epoch 8 --save-dir {tmp_path}")
    assert "averaged (EMA)" in log.stdout + log.stderr
    assert re.search(r"\(pos\): Embedding\(6, 16\)", log.stdout + log.stderr)
    path, new = tmp_path / "checkpoint_best.pt", row("Zyxwell", 2031)
    assert lines(shell(f"fairseq-interactive {data} {common} --path {path}", json.dumps(new)).stdout, "H") == [
        new["question"]
    ]
    write_csv(tmp_path / "new.csv", [new])
    shell(f"fairseq-t2t explain {path} new.csv --user-dir {PLUGIN} --output r.html", cwd=tmp_path)
    assert new["question"] in (tmp_path / "r.html").read_text()
    with pytest.raises(fairseq_t2t.InputError, match="--user-dir"):
        fairseq_t2t.load(path)


def test_the_examples_stay_short_and_the_manual_lists_every_public_name():
    assert len((PLUGIN / "conv_copy.py").read_text().splitlines()) < 60
    assert len((PLUGIN / "tagged_questions.py").read_text().splitlines()) < 40
    manual = (ROOT / "docs/extending.md").read_text()
    assert [name for name in extend.__all__ if f"`{name}" not in manual] == []
