"""The fact check on the public corpora. `pytest -s` prints the figures that docs/facts.md gives."""

import csv
import random
from collections import Counter, defaultdict
from functools import cache

import pytest

from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.schemas import TableSchema, detect_schema
from fairseq_t2t.scoring import score
from fairseq_t2t.scoring.facts import load_checker, summarise
from scripts.benchmarks.faults import plant

learned = cache(load_checker)


def validation(folder):
    split = find_split(folder, "valid")
    return list(split.read(detect_schema(split.files[0]), need_target=True))


def test_e2e_error_rates_are_close_to_the_official_scripts(corpora):
    with (corpora / "e2e-outputs/measured_slot_errors.tsv").open() as file:
        official = {row["system"]: float(row["SER_percent"]) for row in csv.DictReader(file, delimiter="\t")}
    references, checker = corpora / "e2e/testset_w_refs.csv.gz", learned(corpora / "e2e")
    ours = {}
    for system in official:
        result = score(references, corpora / f"e2e-outputs/{system}.tsv", protocol="e2e", facts=checker, meteor=False)
        ours[system] = round(100 * result.facts.error_rate, 2)
    print(ours)
    assert len(ours) == 8
    assert ours == pytest.approx(official, abs=0.5)


@pytest.mark.parametrize(
    ("corpus", "error_rate", "failed"),
    [("e2e", 0.08, 0.3), ("viggo", 0.045, 0.15), ("wikitabletext", 0, 0.1), ("wikibio", 0, 0.6), ("squad", 0, 0.1)],
)
def test_references_mostly_pass_or_lack_only_a_source(corpora, corpus, error_rate, failed):
    checker = learned(corpora / corpus)
    summary = summarise(checker.check(record.fields, record.target) for record in validation(corpora / corpus))
    print(corpus, summary.lines()[0])
    assert summary.error_rate <= error_rate
    assert summary.failed <= failed * summary.texts


@pytest.mark.parametrize(("corpus", "alarms"), [("e2e", 0.304), ("viggo", 0.152), ("laptops", 0.286)])
def test_faults_planted_in_peoples_texts_are_caught(corpora, corpus, alarms):
    if corpus == "laptops":
        checker = learned(corpora / "laptops/catalogue.csv")
        records = list(TableSchema().read(corpora / "laptops/new_rows.csv"))
    else:
        checker, records = learned(corpora / corpus), validation(corpora / corpus)
    sound = [record for record in records if checker.check(record.fields, record.target).ok]
    rng, tried, caught = random.Random(0), Counter(), Counter()
    for record in sound * (1 + 1000 // len(sound)):
        for kind, fields, text in plant(dict(record.fields), record.target, rng):
            tried[kind] += 1
            caught[kind] += checker.check(tuple(fields.items()), text).verdict == "false"
    print(
        corpus,
        f"{1 - len(sound) / len(records):.1%} not true;",
        {k: f"{caught[k] / n:.1%} of {n}" for k, n in tried.items()},
    )
    assert len(sound) >= (1 - alarms) * len(records)
    assert len(tried) >= 6
    assert min(caught[kind] / count for kind, count in tried.items()) >= 0.9


def test_viggo_references_fail_against_altered_records(corpora):
    checker, records, rng = learned(corpora / "viggo"), validation(corpora / "viggo"), random.Random(0)
    assert "act" not in checker.required
    values = defaultdict(set)
    for field, value in (pair for record in records for pair in record.fields):
        if value and field != "act":
            values[field].add(value)
    tried, caught = Counter(), Counter()
    for record in records:
        if not checker.check(record.fields, record.target).ok:
            continue
        fields = dict(record.fields)
        for field in values:
            if fields.get(field) == "":
                continue
            other = rng.choice(sorted(values[field] - {fields.get(field)}))
            report = checker.check(tuple((fields | {field: other}).items()), record.target)
            kind = "changed" if field in fields else "inserted"
            tried[kind] += 1
            caught[kind] += field in report.missing + report.wrong
            if field in fields:
                rest = tuple(pair for pair in record.fields if pair[0] != field)
                tried["removed"] += 1
                caught["removed"] += field in checker.check(rest, record.target).added
    print({kind: f"{caught[kind] / count:.1%} of {count}" for kind, count in tried.items()})
    for kind, rate in {"changed": 0.97, "inserted": 0.99, "removed": 0.93}.items():
        assert caught[kind] >= rate * tried[kind] > 0


def test_wikitabletext_references_fail_with_another_rows_value(corpora):
    checker, records = learned(corpora / "wikitabletext"), validation(corpora / "wikitabletext")
    latest, caught = {}, []
    for record in records:
        passes = not checker.check(record.fields, record.target).errors
        for field, value in record.fields:
            if passes and f" {value} " in f" {record.target}" and latest.get(field, value) != value:
                text = f" {record.target}".replace(f" {value} ", f" {latest[field]} ")
                caught.append(bool(checker.check(record.fields, text).unsourced))
            latest[field] = value
    print(f"{sum(caught) / len(caught):.1%} of {len(caught)}")
    assert sum(caught) >= 0.9 * len(caught)
