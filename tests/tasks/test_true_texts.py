"""Small models, trained as a user would, whose texts are judged by parsing the templates."""

import json
import random
import re
from types import SimpleNamespace

import pytest

import fairseq_t2t
from fairseq_t2t.cli import main
from scripts.benchmarks.tables import TABLES, name
from tests.toy import ADAM, ROOT, TINY, lines, read_checkpoint, read_csv, write_csv

JOBS = TABLES["jobs"]
NEW = [{key: row[key] for key in JOBS.columns} for row in JOBS.rows(20, seed=2)]
CONTACTS = [f"contact{i}@example.org" for i in range(12)]
REMOTE = {"yes": " You can work at home.", "no": " You must come to the desk."}


def train(fairseq, folder, rows, epochs, flags=""):
    data = write_csv(folder / "rows.csv", rows)
    rounds = f"--max-epoch {epochs} --validate-interval {epochs} --save-interval {epochs}"
    task = "question_gen" if "context" in rows[0] else "table_to_text"
    log = fairseq(f"train {data} --task {task} {ADAM} {TINY} {rounds} --save-dir {folder} {flags}")
    path = folder / "checkpoint_best.pt"
    return SimpleNamespace(data=data, path=path, log=log, model=fairseq_t2t.load(path))


def job_rows(count, seed):
    rng = random.Random(seed)
    rows = [
        row | {"remote": rng.choice(list(REMOTE)), "contact": rng.choice(CONTACTS)} for row in JOBS.rows(count, seed)
    ]
    return [row | {"text": row["text"] + REMOTE[row["remote"]]} for row in rows]


@pytest.fixture(scope="module")
def jobs(fairseq, tmp_path_factory):
    """Every cell of its table is filled, and the texts respell its dates, numbers and underscores."""
    return train(fairseq, tmp_path_factory.mktemp("jobs"), job_rows(250, seed=1), epochs=12)


def test_a_blank_cell_loses_its_clause_and_values_are_spelled_as_the_texts_spell_them(jobs):
    rows = [row | {key: ""} for key in list(JOBS.columns)[1:] for row in NEW] + NEW
    results = jobs.model.generate(rows)
    true = [JOBS.is_true(row, result.text) for row, result in zip(rows, results, strict=True)]
    assert sum(true) >= 0.95 * len(rows)
    assert [result.text for result, is_true in zip(results, true, strict=True) if result.facts.ok != is_true] == []


def test_a_row_with_no_true_text_is_false_and_says_why(jobs):
    for result in jobs.model.generate([row | {"firm": ""} for row in NEW]):
        assert result.facts.verdict == "false"
        assert "the text says" in result.facts.describe()


def test_every_word_for_no_gives_the_same_text(jobs):
    results = jobs.model.generate([NEW[0] | {"Remote": cell} for cell in ("no", "No", "FALSE", "N", False)])
    (text,) = {result.text for result in results}
    assert text.endswith(REMOTE["no"])


@pytest.mark.parametrize(
    ("cells", "flags", "verdict", "reason"),
    [
        ({}, {}, "true", ""),
        ({"perks": "a van"}, {}, "unchecked", "perks: training never had this column"),
        ({"perks": "a van"}, {"ignore_fields": "perks"}, "true", ""),
        ({}, {"max_len_b": 9}, "false", "the text was cut"),
        ({"contact": "ask " * 600}, {}, "unchecked", "the model did not read all of it"),
    ],
)
def test_every_interface_gives_one_verdict_on_the_whole_row(jobs, fairseq, tmp_path, cells, flags, verdict, reason):
    row = NEW[0] | {"remote": "yes"} | cells
    data, options = write_csv(tmp_path / "test.csv", [row]), [f"--{k.replace('_', '-')}={v}" for k, v in flags.items()]
    model = fairseq_t2t.load(jobs.path, ignore_fields=flags.get("ignore_fields", ()))
    (result,) = model.generate([row], **{key: value for key, value in flags.items() if key != "ignore_fields"})
    if "contact" in cells and result.facts.missing:  # So long a row may throw this small model.
        assert reason in str(result.facts.findings)
        verdict, reason = "false", "the text leaves out"
    assert (result.facts.verdict, result.facts.ok) == (verdict, verdict == "true")
    assert reason in result.facts.describe()

    assert main(["generate", str(jobs.path), str(data), "--output", str(tmp_path / "out.csv"), *options]) == 0
    (written,) = read_csv(tmp_path / "out.csv")
    assert (written["facts_ok"], written["fact_errors"]) == (verdict, result.facts.describe())
    args = f"{tmp_path} --task table_to_text --path {jobs.path} {' '.join(options)}"
    for output in (fairseq(f"generate {args}"), fairseq(f"interactive {args}", json.dumps(row))):
        assert lines(output, "H") == [result.text]
        assert re.findall("^text 0 (.*)", output, re.MULTILINE) == [result.facts.outcome()] * (verdict != "true")


def test_a_renamed_column_is_refused_by_every_command(jobs, fairseq, tmp_path, capsys):
    row = {
        key.replace("salary", "salary ($)"): value for key, value in (NEW[0] | {"remote": "no", "text": "A."}).items()
    }
    data = str(write_csv(tmp_path / "test.csv", [row]))
    for command in (["generate", str(jobs.path), data], ["check", data, "--facts", str(jobs.path)]):
        assert main(command) == 1
        assert 'no column "salary ($)", but it had "salary"' in capsys.readouterr().err
    with pytest.raises(fairseq_t2t.InputError, match='but it had "salary"'):
        fairseq(f"generate {tmp_path} --task table_to_text --path {jobs.path}")


@pytest.mark.parametrize("column", ["generated", "text"])
@pytest.mark.parametrize("source", ["path", "data", None])
def test_check_judges_each_rows_text(jobs, tmp_path, source, column):
    rows = job_rows(40, seed=5)
    rows[1]["text"] = rows[1]["text"].replace("$", "£")
    rows[2]["text"] = ""
    if column == "generated":  # An earlier output, whose verdicts are outdated.
        rows = [
            row | {"text": "A reference.", "generated": row["text"], "facts_ok": "true", "fact_errors": ""}
            for row in rows
        ]
    facts = ["--facts", str(getattr(jobs, source))] if source else ["--meaning", "off"]
    assert (
        main(["check", str(write_csv(tmp_path / "in.csv", rows)), *facts, "--output", str(tmp_path / "out.csv")]) == 0
    )
    checked, sound = read_csv(tmp_path / "out.csv"), "true" if source else "unchecked"
    assert list(checked[0]) == list(rows[0] | {"facts_ok": "", "fact_errors": ""})
    assert [row["facts_ok"] for row in checked] == [
        sound,
        "false",
        "false",
        *[sound] * 37,
    ]
    assert "the text leaves out" in checked[2]["fact_errors"]


def test_validation_prices_false_texts_and_chooses_the_best_checkpoint_by_that(demo):
    pattern = r"subset \| loss ([\d.]+) .*false_texts ([\d.]+) \| checked_loss ([\d.]+)"
    figures = [tuple(map(float, found)) for found in re.findall(pattern, demo.log)]
    assert figures[0][1] > 0
    assert [checked for _, _, checked in figures] == pytest.approx(
        [loss + 10 * share for loss, share, _ in figures], abs=2e-3
    )
    assert read_checkpoint(demo.path)["extra_state"]["best"] == min(checked for _, _, checked in figures)


def test_an_export_shows_no_value_and_writes_the_same_texts(jobs, tmp_path):
    path, rows = tmp_path / "model.safetensors", [row | {"remote": "no", "contact": CONTACTS[0]} for row in NEW]
    assert main(["export", str(jobs.path), str(path)]) == 0
    for value in ("example.org", "contact1", "exeter", "analyst"):
        assert value.encode() in jobs.path.read_bytes().lower()
        assert value.encode() not in path.read_bytes().lower()
    ours, exported = (
        [(r.text, r.score, r.facts) for r in model.generate(rows)] for model in (jobs.model, fairseq_t2t.load(path))
    )
    assert ours == exported


@pytest.mark.parametrize("exported", [False, True])
def test_corrections_of_one_case_keep_the_others_and_their_check(jobs, fairseq, tmp_path, exported):
    parent, better = tmp_path / "parent.safetensors" if exported else jobs.path, " This role is office based."
    assert not exported or main(["export", str(jobs.path), str(parent)]) == 0
    rows = [
        row | {"text": row["text"].replace(REMOTE["no"], better)} for row in job_rows(40, 7) if row["remote"] == "no"
    ]
    tuned = train(fairseq, tmp_path, rows, 8, f"--finetune-from-model {parent}")
    for cell, ending in {"yes": REMOTE["yes"], "no": better}.items():
        results = tuned.model.generate([row | {"remote": cell} for row in NEW])
        assert sum(result.text.endswith(ending) and result.facts.ok for result in results) >= 19
    checker, schema = tuned.model.task.checker, tuned.model.schema
    for row in job_rows(30, seed=8):
        assert checker.check(schema.parse(row, "").fields, row["text"]).verdict == "true"
        flipped = row | {"remote": {"yes": "no", "no": "yes"}[row["remote"]]}
        assert checker.check(schema.parse(flipped, "").fields, row["text"]).verdict == "false"
    assert "Loaded checkpoint" in train(fairseq, tmp_path, rows, 9, f"--finetune-from-model {parent}").log


def test_a_table_in_a_script_without_spaces_is_described(fairseq, tmp_path):
    table = TABLES["手机"]
    rows = table.rows(30, seed=2)
    results = train(fairseq, tmp_path, table.rows(200, seed=1), 10, "--no-blanks").model.generate(rows)
    assert sum(table.is_true(row, r.text) and r.facts.ok for row, r in zip(rows, results, strict=True)) >= 29


def test_questions_in_a_script_without_spaces_are_asked_and_left_unchecked(fairseq, tmp_path):
    rng, rows = random.Random(0), []
    for _ in range(130):
        who, what = ("".join(rng.sample("春夏秋冬江湖山林金石玉竹梅兰", 3)) for _ in range(2))
        year = f"{rng.randint(1900, 2020)}年"
        asked = {who: f"谁写了《{what}》？", year: f"{who}哪一年写了《{what}》？"}
        rows += [{"context": f"{who}在{year}写了《{what}》。", "answer": a, "question": q} for a, q in asked.items()]
    results = train(fairseq, tmp_path, rows[:240], 8).model.generate(rows[240:])
    assert sum(result.text == row["question"] for result, row in zip(results, rows[240:], strict=True)) >= 19
    assert {result.facts.verdict for result in results} == {"unchecked"}


@pytest.mark.parametrize("kind", ["pt", "safetensors"])
def test_a_model_of_format_1_finds_what_it_found_and_calls_nothing_true(kind):
    model = fairseq_t2t.load(ROOT / f"tests/formats/1/model.{kind}")
    row = {"name": name()(random.Random(0)), "eat_type": "pub", "food": "Thai", "Price Range": "£20-25"}
    results = model.generate([row | {"family_friendly": cell} for cell in ("no", False)])
    assert results[0].text == results[1].text
    fields = model.schema.parse(row, "").fields
    sound = model.task.checker.check(fields, f"{row['name']} is a Thai pub. It charges £20-25.")
    assert (sound.verdict, len(sound.stated)) == ("unchecked", 4)
    assert "format 1" in sound.describe()
    assert model.task.checker.check(fields, f"{row['name']} is a Thai pub.").missing == ("pricerange",)
