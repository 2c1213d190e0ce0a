"""The fact check on made-up corpora, where the right answer is known."""

import csv
import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.bundle import format1
from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker, FactReport, Finding, load_checker, pairs, summarise
from fairseq_t2t.scoring.facts.words import find_phrase

WORDING = {
    "cuisine": {"Indian": ["serves Indian food"], "Greek": ["serves Greek food"], "Thai": ["serves Thai food"]},
    "cost": {
        "cheap": ["is cheap", "is inexpensive"],
        "under 20": ["charges under 20", "is cheap"],
        "high": ["has high prices", "is expensive"],
        "fair": ["has fair prices"],
    },
    "score": {"high": ["has high ratings", "is acclaimed"], "low": ["has low ratings"], "mixed": ["has mixed ratings"]},
    "dogs": {"yes": ["allows pets", "is open to pets"], "no": ["never allows pets", "is not open to pets"]},
    "near": {"Raja Indian Grill": ["is by Raja Indian Grill"], "Oak Hall": ["is by Oak Hall"]},
}


def made_up_name(rng):
    return "".join(rng.choice("bdgklmnrstvz") + rng.choice("aeiou") for _ in range(4)).title()


def venues(count, noise=0.08):
    """Texts that leave out some fields by mistake, for records in which a high cost comes with a high score."""
    rng = random.Random(0)
    for row in range(count):
        values = {field: rng.choice(list(options)) for field, options in WORDING.items()}
        if values["cost"] == "high":
            values["score"] = "high"
        values = {field: value for field, value in values.items() if rng.random() < 0.7}
        clauses = [rng.choice(WORDING[field][value]) for field, value in values.items() if rng.random() > noise]
        rng.shuffle(clauses)
        name = made_up_name(rng)
        text = " ".join([f"{name} is a venue.", *(f"It {clause}." for clause in clauses)])
        yield Record((("id", str(7000 + row)), ("name", name), *values.items()), text)


def learn(rows):
    return FactChecker.learn(Record(tuple(fields.items()), text) for fields, text in rows)


def check(checker, text, **fields):
    return checker.check(tuple(fields.items()), text)


def faults(report):
    kinds = ("missing", "wrong", "added", "repeated", "unsourced")
    return "; ".join(f"{kind}: {', '.join(getattr(report, kind))}" for kind in kinds if getattr(report, kind))


@pytest.fixture(scope="module", params=[240, 2000])
def checker(request):
    return FactChecker.learn(venues(request.param))


@pytest.mark.parametrize(
    ("fields", "text", "finding"),
    [
        ({"cuisine": "Thai", "dogs": "yes"}, "It serves Thai food. It allows pets.", ""),
        ({"cuisine": "Thai", "dogs": "yes"}, "It allows pets.", "missing: cuisine"),
        ({"cuisine": "Thai"}, "It serves greek food.", "wrong: cuisine"),
        ({"cuisine": "Thai"}, "It serves thai and greek food.", "wrong: cuisine"),
        ({}, "It allows pets.", "added: dogs"),
        ({"dogs": "no"}, "It is not open to pets.", ""),
        ({"dogs": "no"}, "It is open to pets.", "wrong: dogs"),
        ({"dogs": "yes"}, "It never allows pets.", "wrong: dogs"),
        ({"dogs": "no"}, "There is no doubt.", "missing: dogs"),
        ({"cost": "high"}, "It is expensive.", ""),
        ({"cost": "high", "score": "high"}, "It is expensive.", "missing: score"),
        ({"cost": "high", "score": "high"}, "It has high ratings.", "missing: cost"),
        ({"cost": "under 20"}, "It is inexpensive.", ""),
        ({"cost": "cheap"}, "It charges under 20.", ""),
        ({"cost": "fair"}, "It is inexpensive.", "wrong: cost"),
        ({"near": "Raja Indian Grill"}, "It is by Raja Indian Grill.", ""),
        ({"near": "Raja Indian Grill", "cuisine": "Indian"}, "It is by Raja Indian Grill.", "missing: cuisine"),
        ({"near": "Greek Corner"}, "It is by Greek Corner.", ""),
        ({"near": "Quorrix Bridge"}, "It is by Quorrix Bridge.", ""),
        ({"near": "Quorrix Bridge"}, "It is by Quorrix.", "missing: near"),
        ({"near": "Zoë Bridge"}, "It is by ZOE BRIDGE.", ""),
        ({"near": "Quorrix Bridge"}, "It is by Oak Hall.", "wrong: near; unsourced: Oak Hall"),
        ({"cuisine": "Basque"}, "It serves Basque food.", ""),
        ({"near": "Oak"}, "It is by Oak Hall.", "wrong: near; unsourced: Hall"),
        ({"cuisine": ""}, "It serves thai food.", ""),
        ({"cuisine": ""}, "It is a venue.", ""),
        ({"id": "12", "unseen": "thing"}, "It is a venue.", ""),
        ({}, "It opened in 1987 under Ilse Varnok.", "unsourced: 1987, Ilse Varnok"),
        ({}, "Wonderful. Ilse Varnok runs it.", "unsourced: Ilse Varnok"),
    ],
)
def test_finding(checker, fields, text, finding):
    assert faults(check(checker, f"Zyxwell is a venue. {text}", name="Zyxwell", **fields)) == finding


def test_a_column_that_texts_never_mention_is_not_required(checker):
    assert checker.required == {"name", *WORDING}


def test_a_name_must_be_whole_and_in_order(checker):
    assert check(checker, "Oduya Zyxwell is a venue.", name="Zyxwell Oduya").missing == ("name",)
    assert check(checker, "It is by Oduya Bridge.", name="Oduya", near="Oduya Bridge").missing == ("name",)


def test_an_empty_text_misses_every_required_field(checker):
    assert check(checker, "", id="1", name="Zyxwell", dogs="no").missing == ("name", "dogs")


@pytest.mark.parametrize(
    ("value", "written", "ok"),
    [
        ("1200.50", "1,200.5", True),
        ("8.00", "8", True),
        ("８．５０", "8.5", True),
        ("3.5", "3.55", False),
        ("3.5", "5.3", False),
        ("100", "1", False),
        ("-4", "4", False),
        ("4", "-4", False),
    ],
)
def test_numbers_are_compared_by_value(value, written, ok):
    checker = learn(({"reading": f"{n}.25"}, f"The reading is {n}.25.") for n in range(30))
    report = check(checker, f"The reading is {written}.", reading=value)
    assert (report.ok, not report.wrong, not report.unsourced) == (ok, ok, ok)


def test_lists_are_checked_by_element():
    rng = random.Random(0)
    lists = [rng.sample(["PC", "Xbox", "Switch", "Amiga", "Vita"], rng.randint(1, 3)) for _ in range(200)]
    checker = learn(({"on": ", ".join(items)}, f"It runs on {' and '.join(items[::-1])}.") for items in lists)
    assert check(checker, "It runs on Zune, PC and Xbox.", on="PC, Xbox, Zune").ok
    assert check(checker, "It runs on PC.", on="PC, Xbox").missing == ("on",)
    assert check(checker, "It runs on PC and Vita.", on="PC").wrong == ("on",)


def test_switches_that_every_record_has():
    rng = random.Random(0)
    rows = []
    for _ in range(240):
        name, safe, vegan = made_up_name(rng), rng.random() < 0.6, rng.random() < 0.3
        fields = {"name": name, "ovensafe": str(safe), "diet": "yes" if vegan else "no"}
        rows.append((fields, f"{name} is {'' if safe else 'not '}oven safe." + " It suits vegans." * vegan))
    checker = learn(rows)

    def finding(text, safe, diet):
        return faults(check(checker, text, name="Zyx", ovensafe=safe, diet=diet))

    assert finding("Zyx is not oven safe.", "False", "no") == ""
    assert finding("Zyx is oven safe. It suits vegans.", "True", "yes") == ""
    assert finding("Zyx is oven safe.", "False", "yes") == "missing: diet; wrong: ovensafe"
    assert finding("Zyx is not oven safe. It suits vegans.", "True", "no") == "wrong: ovensafe, diet"


def test_where_writers_select_fields_only_unsourced_words_are_errors():
    rng = random.Random(0)
    rows = []
    for _ in range(300):
        fields = {field: made_up_name(rng).lower() for field in ("club", "coach", "town")}
        fields["year"] = str(rng.randrange(1900, 2000))
        first, second = rng.sample(list(fields.values()), 2)
        rows.append((fields, f"{first} was linked with {second} ."))
    checker = learn(rows)
    fields = {"club": "quorrix", "coach": "ilse varnok", "town": "oduya", "year": "1950"}
    sound = check(checker, "quorrix was linked with 1950 .", **fields)
    assert (sound.stated, sound.verdict) == (("club", "year"), "unchecked")
    assert faults(check(checker, "zyx well was linked with 1951 .", **fields)) == "unsourced: zyx well, 1951"


def test_a_question_needs_neither_its_context_nor_its_answer():
    rng = random.Random(0)
    names = [(made_up_name(rng), made_up_name(rng)) for _ in range(50)]
    checker = learn(({"context": f"{a} founded {b} long ago.", "answer": a}, f"Who founded {b}?") for a, b in names)
    fields = {"context": "Ilse Varnok founded Quorrix in 1987.", "answer": "1987"}
    assert check(checker, "When did Varnok establish Quorrix?", **fields).verdict == "unchecked"
    assert check(checker, "Which firm did Oduya found in 1988?", **fields).unsourced == ("Oduya", "1988")


def test_state_is_json_and_restores_the_same_checker(checker):
    state = checker.state()
    assert json.loads(json.dumps(state)) == state
    restored = FactChecker.from_state(state)
    assert restored.state() == state
    records = list(venues(200))
    for record, other in zip(records, records[1:] + records[:1], strict=True):
        assert restored.check(record.fields, other.target) == checker.check(record.fields, other.target)
    with pytest.raises(InputError, match="format 99"):
        FactChecker.from_state(state | {"version": 99})


def test_threads_share_a_checker(checker):
    records = list(venues(400, noise=0.5))
    jobs = [record.fields for record in records], [record.target for record in records]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(checker.check, *jobs)) == list(map(checker.check, *jobs))


@given(
    st.lists(st.tuples(st.dictionaries(st.sampled_from("abc"), st.text(max_size=6), min_size=1), st.text(min_size=1)))
)
def test_any_pairs_can_be_learned_and_checked(rows):
    rows = [*rows * 4, ({"a": "x"}, "x")]
    checker = FactChecker.from_state(learn(rows).state())
    for fields, text in rows:
        report = check(checker, text, **fields)
        found = report.stated + report.missing + report.wrong
        assert len(set(found)) == len(found)
        assert set(found) <= fields.keys()
        assert fields.keys().isdisjoint(report.added)


def test_records_without_texts_are_refused():
    with pytest.raises(InputError, match="none has one"):
        FactChecker.learn([Record((("name", "Zyx"),))])


def test_a_large_corpus_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_CHARACTERS", 10_000)
    rows = [int(fields[0][1]) - 7000 for fields, _ in pairs.sample_rows(venues(3000))]
    assert 30 < len(rows) < 150
    assert min(rows) < 300 < 2700 < max(rows)


def test_summary_counts_by_field():
    kinds = {"missing": "area", "negated": "food", "added": "near", "unsourced": ""}
    findings = tuple(Finding(kind, "", field, words="1987") for kind, field in kinds.items())
    summary = summarise([FactReport(("name", "food")), FactReport(("name",), findings)])
    assert summary.error_rate == 3 / 5
    assert summary.as_dict()["fields"]["food"] == {"stated": 1, "missing": 0, "wrong": 1, "added": 0}
    assert summary.lines()[0].startswith("fact errors: 60.00% of fields; 1 of 2 texts fail the check, 1 with")
    assert summary.lines()[-1].split() == ["all", "fields", "3", "1", "1", "1"]
    assert summarise([]).error_rate == 0


@pytest.fixture
def training_file(tmp_path):
    with (tmp_path / "train.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", "name", *WORDING, "blurb"])
        writer.writeheader()
        writer.writerows({**dict(record.fields), "blurb": record.target} for record in venues(240))
    return tmp_path / "train.csv"


def test_a_file_and_its_folder_give_the_same_checker(training_file):
    checker = load_checker(training_file, "blurb")
    assert checker.required == {"name", *WORDING}
    assert load_checker(training_file.parent, "blurb").state() == checker.state()


def test_a_model_gives_its_stored_checker(checker, tmp_path):
    import torch

    stored = open_model_file(Path(__file__).parents[1] / "formats/2/model.pt")
    state = replace(stored.manifest, facts=checker.state()).state()
    torch.save({"task_state": state, "cfg": stored.cfg}, tmp_path / "model.pt")
    assert load_checker(tmp_path / "model.pt").state() == checker.state()


def test_a_state_of_version_2_still_opens(checker):
    known = checker.state()["known"]
    earlier = {name: own for name, own in known.items() if name not in ("requirements", "naming", "graph")}
    state = checker.state() | {"version": 2, "known": earlier | {"duties": known["requirements"]}}
    assert FactChecker.from_state(state).state() == checker.state()


def test_learning_is_the_same_in_every_process_and_loads_no_torch(training_file):
    program = (
        "import json, sys; from fairseq_t2t.scoring.facts import load_checker; assert 'numpy' not in sys.modules;"
        "print(json.dumps(load_checker(sys.argv[1], 'blurb').state())); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", program, training_file]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


@pytest.mark.parametrize(
    ("phrase", "spans"), [("a", [(0, 1), (2, 3), (3, 4), (4, 5)]), ("a a", [(2, 4)]), ("a b", [(4, 6)]), ("b a", [])]
)
def test_a_phrase_is_found_as_whole_words(phrase, spans):
    assert find_phrase(tuple(phrase.split()), ("a", "ab", "a", "a", "a", "b")) == spans


def test_a_check_of_format_1_never_respells_a_word_that_its_model_may_have_been_trained_on():
    lexicon = {"facts": [["dogs", "no"], ["dogs", "yes"]], "cues": [], "switches": ["dogs"], "polarity": {}}
    state = {
        "lexicon": lexicon | {"verbatim": [], "common": []},
        "required": [],
        "silent": [],
        "ordinary": "",
        "cased": True,
    }
    checker = FactChecker.from_state(format1.migrate(state, ["dogs"], ["No", "no", "yes"]))
    cells = {"no": "no", "No": "No", "FALSE": "no", "Y": "yes"}
    assert {cell: checker.respelled(Record((("dogs", cell),))).fields[0][1] for cell in cells} == cells
