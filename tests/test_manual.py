"""The commands that the README and the examples show, and the model that the project ships."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import fairseq_t2t
from fairseq_t2t.records.record import group_rows
from fairseq_t2t.scoring import score
from tests.graphs import people
from tests.pretrained.conftest import backbones  # noqa: F401 (a fixture)
from tests.toy import ROOT, TINY, read_csv, unseen_names, write_csv

SHIPPED = ROOT / "examples/e2e/model.safetensors"
OWN_ENVIRONMENT = pytest.mark.skipif(Path(sys.prefix) != ROOT.resolve() / ".venv", reason="the scripts use .venv")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def run(command, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=cwd, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def test_the_readmes_commands_run(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shown = [block for block in blocks("README.md", "bash") if re.search("fairseq-(t2t )?train", block)]
    # Both are cut short to save minutes, and neither asks the model hub.
    script = "\n".join(shown).replace("--save-dir runs/demo", "--save-dir runs/demo --max-epoch 6 --valid-bleu-items 0")
    quick = f"--from-scratch {TINY} --lr 0.01 --max-epoch 4 --validate-interval 4 --save-interval 4"
    output = run(["bash", "-ec", script.replace("--output wine", f"{quick} --output wine")], tmp_path)
    assert "look like ids, which are left out: id." in output
    assert len(shown) == 2
    assert float(re.search(r"Generate test with beam=8: BLEU = ([\d.]+)", output)[1]) > 50
    assert len(read_csv(tmp_path / "texts.csv")) == 200
    (python,) = blocks("README.md", "python")
    assert run([sys.executable, "-c", python], tmp_path).startswith("Zoë's Café is a")
    assert "Zoë" in run([sys.executable, "-c", *blocks("docs/generating.md", "python")], tmp_path)
    (python,) = blocks("docs/facts.md", "python")
    assert run([sys.executable, "-c", python], tmp_path).strip() == python.rpartition("\n# ")[2].strip()


@OWN_ENVIRONMENT
def test_the_demo_describes_unseen_rows_with_both_models(tmp_path):
    texts = re.findall(r"name\[(.*?)\].*\n  -> (.*)", run(["bash", ROOT / "scripts/demo.sh"], tmp_path))
    assert len(texts) == 12
    assert all(name in text for name, text in texts)


@OWN_ENVIRONMENT
def test_the_example_plugin_runs(tmp_path):
    assert "Ruskolwick" in run(["bash", ROOT / "examples/new_architecture/run.sh", tmp_path], tmp_path)
    assert (tmp_path / "report.html").exists()


def test_a_recipe_runs_over_seeds_and_resumes(tmp_path):
    line = f"{ROOT}/scripts/run_recipe.py {ROOT}/examples/e2e best {ROOT}/examples/demo --seeds 1 2 --no-meteor"
    command = [sys.executable, *line.split(), *["--max-update", "2", "--beam", "1", "--max-len-b", "9"]]
    first = run(command, tmp_path)
    saved = (tmp_path / "runs/demo/best/seed2/checkpoint_best.pt").stat().st_mtime_ns
    assert re.search(r"EMA weights.*BLEU.* ±.*plain weights.*BLEU.* ±", first, re.DOTALL)
    assert run(command, tmp_path) == first
    assert (tmp_path / "runs/demo/best/seed2/checkpoint_best.pt").stat().st_mtime_ns == saved


def test_the_manuals_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_shipped_model_is_small_and_copies_unseen_names():
    names = unseen_names(300, seed=1)
    records = [{"name": name, "eatType": "pub", "food": "French", "area": "riverside"} for name in names]
    results = fairseq_t2t.load(SHIPPED).generate(records)
    assert SHIPPED.stat().st_size <= 5_000_000
    assert sum(name in result.text for name, result in zip(names, results, strict=True)) >= 0.98 * len(names)


def e2e_faults(fields, text):
    """Judged by model-written patterns, which share nothing with the check that search uses."""
    record, faults = dict(fields), []
    for name in ("near", "name"):
        if name in record:
            faults += [name] * (text.count(record[name]) == 0)
            text = text.replace(record[name], "X")
    text, values = text.lower(), " ".join(record.values())
    said = {
        "eattype": r"coffee shop|pub|restaurant",
        "food": r"english|chinese|french|indian|italian|japanese|fast food",
        "area": r"river|cent(?:re|er)",
        "pricerange": r"price|cheap|£|expensive|afford",
        "customer rating": r"\brat(?:ed|ing)|\bstar|review|out of 5",
        "familyfriendly": r"famil|child|kid|adult",
    }
    for name, pattern in said.items():
        found = set(re.findall(pattern, text))
        if name in ("eattype", "food") and name in record:
            faults += [name] * (found != {record[name].lower()})
        else:
            faults += [name] * (bool(found) != (name in record))
    if "familyfriendly" in record:
        denied = re.search(r"(\bno[tn]?|n't)\W+(\w+\W+){0,2}(famil|child|kid)|adult", text)
        faults += ["familyfriendly"] * (bool(denied) != (record["familyfriendly"] == "no"))
    digits = {"one": "1", "three": "3", "five": "5"}
    numbers = [digits.get(word, word) for word in re.findall(r"\d+|\b(?:one|three|five)\b", text)]
    return faults + ["number" for number in numbers if number not in re.findall(r"\d+", values)]


def test_the_patterns_that_judge_the_shipped_model_find_faults():
    fields = (("familyfriendly", "no"), ("food", "French"), ("name", "Zed"))
    assert e2e_faults(fields, "Zed has French food and is not kid friendly.") == []
    assert e2e_faults(fields, "A cheap five star Indian place for kids.") == [
        "name", "food", "pricerange", "customer rating", "familyfriendly", "number"
    ]  # fmt: skip


def test_the_shipped_model_keeps_its_scores(corpora):
    model = fairseq_t2t.load(SHIPPED)
    rows = list(model.schema.read(corpora / "e2e/devset.csv.gz"))
    results = list(model.stream(item[0] for item in group_rows(rows)))
    assert score(rows, [result.text for result in results], protocol="e2e", meteor=False).scores["bleu"] > 70
    faults = [fault for result in results for fault in e2e_faults(result.record.fields, result.text)]
    assert "number" not in faults
    assert len(faults) < 0.005 * sum(len(result.record.fields) for result in results)


def test_the_shipped_model_adds_nothing_to_a_short_record():
    results = fairseq_t2t.load(SHIPPED).generate(
        [{"name": name, "eatType": "pub"} for name in unseen_names(60, seed=2)]
    )
    assert [result.text for result in results if e2e_faults(result.record.fields, result.text)] == []


RECIPES = [
    pytest.param(path.parent.name, recipe["train"], id=f"{path.parent.name}-{name}")
    for path in sorted(ROOT.glob("examples/*/recipes.yaml"))
    for name, recipe in yaml.safe_load(path.read_text()).items()
]


@pytest.mark.parametrize(("example", "flags"), RECIPES)
def test_every_recipe_trains_a_model_that_generates(fairseq, tmp_path, request, example, flags):
    rows = {
        "e2e": read_csv(ROOT / "examples/demo/train.csv")[:30],
        "wikibio": read_csv(ROOT / "examples/own_table/catalogue.csv")[:30],
        "webnlg": people(30),
        "squad": [{"context": f"It began in {n}.", "answer": n, "question": "When did it begin?"} for n in range(30)],
    }
    rows |= {"quiz": rows["squad"], "tables": rows["wikibio"]}
    (tmp_path / "vectors.txt").write_text("it 1 2 3 4\nbegan 4 3 2 1\n")
    flags = (flags if isinstance(flags, str) else " ".join(flags)).format(vectors=tmp_path / "vectors.txt")
    small = "--encoder-embed-dim 4 --decoder-embed-dim 4"
    if "pretrained" in flags:
        small = f"--backbone {request.getfixturevalue('backbones')}/t5"
    quick = f"{small} --max-update 1 --max-len-b 3 --no-epoch-checkpoints"
    fairseq(f"train {write_csv(tmp_path / 'rows.csv', rows[example])} {flags} {quick} --save-dir {tmp_path}")
    assert fairseq_t2t.load(tmp_path / "checkpoint_best.pt").generate(rows[example][:1])[0].text
