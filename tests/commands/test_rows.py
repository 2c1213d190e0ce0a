"""`generate`, `check` and `explain` on files with bad rows, and on the standard input."""

import io
import json
import re
import sys

import pandas as pd
import pytest

import fairseq_t2t
from fairseq_t2t.cli import main
from fairseq_t2t.commands import verdicts
from fairseq_t2t.decoding import api
from fairseq_t2t.records.schemas import TableSchema
from tests.toy import read_csv

HEADER = "name,eatType,food,area\n"
GOOD = [f"{name},pub,French,riverside\n" for name in ("Zoë", "Quorrix", "Delmar")]
BAD = "Fish, Chips & Co,pub,English,riverside\n"
MIXED = HEADER + BAD + GOOD[0] + BAD + BAD + GOOD[1] + GOOD[2] + BAD
IS_BAD = [True, False, True, True, False, False, True]


@pytest.fixture
def run(demo, tmp_path, monkeypatch, capsys):
    """Run a command on the text, as the file `in.csv` and on the standard input. It gives the status and the output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "_WINDOW", 2)

    def run(line, text, encoding="utf-8"):
        (tmp_path / "in.csv").write_bytes(text.encode(encoding))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode(encoding)))))
        return main(line.replace("MODEL", str(demo.path)).split()), capsys.readouterr()

    return run


def test_a_bad_row_costs_one_row_and_keeps_its_place(run, caplog):
    status, clean = run("generate MODEL in.csv", HEADER + "".join(GOOD))
    texts = iter(clean.out.splitlines())
    expected = ["" if bad else next(texts) for bad in IS_BAD]
    assert status == 0 and "Delmar" in expected[5]

    status, printed = run("generate MODEL in.csv", MIXED)
    assert (status, printed.out.splitlines()) == (1, expected)
    assert "bad rows: 4 of 7" in printed.err
    assert re.findall(r"in\.csv, row (\d): column 5", caplog.text) == ["2", "4", "5", "8"]

    assert run("generate MODEL in.csv --output out.csv", MIXED)[0] == 1
    rows = read_csv("out.csv")
    assert [row["generated"] for row in rows] == expected
    assert [row["facts_ok"] for row in rows] == ["false" if bad else "true" for bad in IS_BAD]
    assert rows[0]["fact_errors"].startswith('column 5 holds "riverside"')
    assert ",".join(list(rows[0].values())[:5]) == BAD.strip()
    assert run("generate MODEL out.csv --output again.csv", "")[0] == 1
    assert read_csv("again.csv") == rows


def test_check_marks_bad_rows_and_judges_the_others(run):
    good = {"mr": "name[Zoë], eatType[pub]", "generated": "Zoë is a pub."}
    rows = [
        json.dumps(good),
        "{broken",
        json.dumps({"mr": good["mr"]}),
        json.dumps(good | {"generated": "It is a pub."}),
    ]
    status, printed = run("check - --facts MODEL", "\n".join(rows))
    lines = printed.out.splitlines()
    assert (status, [line.split("\t")[0] for line in lines]) == (1, ["true", "false", "false", "false"])
    assert "not valid JSON" in lines[1] and 'no "generated"' in lines[2] and "name" in lines[3]
    assert "bad rows: 2 of 4" in printed.err


def test_a_row_nested_too_deep_to_write_costs_one_row(run):
    text = '{"name": "Zoë", "eatType": "pub"}\n{"name": ' + "[" * 600 + "]" * 600 + "}"
    assert run("generate MODEL - --output out.csv", text)[0] == 1
    good, bad = read_csv("out.csv")
    assert "Zoë" in good["generated"] and "nested deeper" in bad["fact_errors"]


def test_the_report_shows_bad_rows_with_their_reasons(run, tmp_path):
    assert run("explain MODEL in.csv --output out.html", MIXED)[0] == 1
    rows = json.loads(re.search('id="data">(.*)</script>', (tmp_path / "out.html").read_text())[1])["rows"]
    assert [row["place"] for row in rows if row["faults"].startswith("column 5")] == [f"row {n}" for n in (2, 4, 5, 8)]
    assert [row["text"].split()[0] for row in rows if row["text"]] == ["Zoë", "Quorrix", "Delmar"]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (HEADER + GOOD[1] * 9000 + GOOD[0], "cp1252", "line 9002: this is not UTF-8"),
        (HEADER + GOOD[1] * 300 + '"Open,pub,Thai,riverside\n' + GOOD[2], "utf-8", "row 302: a quote is not closed"),
        (HEADER.replace("name", "nmae") + GOOD[1], "utf-8", 'no column "nmae"'),
        (HEADER + BAD, "utf-8", "row 2: column 5"),
    ],
    ids=["encoding", "quote", "column", "no good row"],
)
def test_a_fault_of_the_whole_file_is_found_before_any_work(run, monkeypatch, tmp_path, text, encoding, cause):
    monkeypatch.setattr(api.TextModel, "stream", lambda *_: pytest.fail("work began"))
    status, printed = run("generate MODEL in.csv --output out.csv", text, encoding)
    assert status == 1 and cause in printed.err
    assert not (tmp_path / "out.csv").exists()


def test_only_strict_fails_for_a_text_that_is_not_true(run):
    assert run("generate MODEL in.csv --strict", HEADER + GOOD[0])[0] == 0
    unchecked = "name,eatType,wifi\nZoë,pub,free\n"
    assert run("generate MODEL in.csv", unchecked)[0] == 0
    status, printed = run("generate MODEL in.csv --strict --output out.csv", unchecked)
    assert (status, read_csv("out.csv")[0]["facts_ok"]) == (1, "unchecked")
    assert "--strict: 1 of 1 texts" in printed.err
    false = "name,eatType,generated\nZoë,pub,Zoë is a coffee shop.\n"
    assert [run(f"check in.csv --facts MODEL {flag}", false)[0] for flag in ("", "--strict")] == [0, 1]


def test_every_way_in_and_out_gives_the_same_rows(run, demo, tmp_path):
    text = "name,eatType,food,area\n=Zoë,pub,French,riverside\n+44 Bar,pub,,\n"
    run("generate MODEL in.csv --output first.csv", text)
    expected = [record.cells for record in TableSchema().read(tmp_path / "first.csv")]
    assert "=Zoë" in expected[0]["generated"] and expected[1]["name"] == "+44 Bar"
    for line in ("generate MODEL - --encoding cp1252", "generate MODEL first.csv", "check first.csv --facts MODEL"):
        assert run(f"{line} --output out.xlsx", text, "cp1252")[0] == 0
        assert [record.cells for record in TableSchema().read(tmp_path / "out.xlsx")] == expected
    results = fairseq_t2t.load(demo.path).generate(pd.read_csv(io.StringIO(text)))
    assert [result.text for result in results] == [row["generated"] for row in expected]


def test_a_long_job_logs_its_progress(run, monkeypatch, caplog):
    monkeypatch.setattr(verdicts, "_LOG_SECONDS", 0)
    run("generate MODEL in.csv", HEADER + "".join(GOOD))
    assert re.findall(r"(\d) of 3 rows", caplog.text) == ["1", "2", "3"]
