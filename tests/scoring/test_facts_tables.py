"""The check on tables whose texts come from templates, where a parser of the templates knows the right answer."""

import random
from collections import Counter
from functools import cache

import pytest

from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.scoring.facts import FactChecker, Finding
from scripts.benchmarks.faults import plant
from scripts.benchmarks.tables import TABLES, day, name, number, one_of

RETURN = {"service": "TX1000", "origin": "York", "destination": "Bath", "single": "35", "return": "60", "minutes": "95"}
RUNS, FARES, TAKES = (
    "Service TX1000 runs from York to Bath.",
    "A single costs £35 and a return £60.",
    "The journey takes 95 minutes.",
)


def record(row):
    return TableSchema().parse(row, "a row")


@cache
def learned(table):
    return FactChecker.learn(map(record, TABLES[table].rows(240, seed=1)))


def learn(columns, *templates, rows=120):
    rng = random.Random(0)
    cells = [{key: draw(rng) for key, draw in columns.items()} for _ in range(rows)]
    return FactChecker.learn(record(row | {"text": rng.choice(templates).format(**row)}) for row in cells)


@pytest.mark.parametrize("table", TABLES)
def test_true_texts_pass_and_every_kind_of_planted_fault_is_caught(table):
    own, checker, rng, tried, caught = TABLES[table], learned(table), random.Random(0), Counter(), Counter()
    for row in own.rows(100, seed=2):
        text = row.pop("text")
        assert checker.check(record(row).fields, text).verdict == "true"
        written = {key: own.columns[key].spell(value) for key, value in row.items()}
        for kind, cells, faulty in plant(row, text, rng, written, own.twins, own.negations, own.units):
            tried[kind] += 1
            caught[kind] += checker.check(record(cells).fields, faulty).verdict == "false"
    print(table, dict(tried), dict(tried - caught))
    assert len(tried) == 7
    assert caught == tried


@pytest.mark.parametrize("table", TABLES)
def test_a_cut_leaves_a_true_text_for_the_row_with_that_cell_blank(table):
    own, checker, rng, blanks = TABLES[table], learned(table), random.Random(0), set()
    for row in own.rows(150, seed=3):
        if shorter := checker.blanked(record(row), rng):
            kept = {key: value for key, value in row.items() if key.lower() in dict(shorter.fields)}
            assert own.is_true(kept, shorter.target), shorter.target
            assert not checker.check(shorter.fields, shorter.target).errors
            blanks |= own.columns.keys() - kept.keys()
    assert blanks == set(list(own.columns)[1:])


@pytest.mark.parametrize(
    ("changes", "text", "kind", "words", "message"),
    [
        ({}, f"{RUNS} A single costs £36 and a return £60. {TAKES}", "wrong", "36", "; the row says 35"),
        ({}, f"{RUNS} A single costs $35 and a return £60. {TAKES}", "wrong", "$35", "; the row says 35"),
        ({}, f"{RUNS} {FARES} The journey takes 95 hours.", "wrong", "95 hours", "; the row says 95"),
        ({}, f"Service TX1000 runs from Bath to York. {FARES} {TAKES}", "misplaced", "Bath", " in the place of origin"),
        (
            {},
            f"{RUNS} A single never costs £35 and a return £60. {TAKES}",
            "negated",
            "never costs £35",
            "; the row says 35",
        ),
        ({}, f"{RUNS} {FARES} {TAKES} {TAKES}", "repeated", "95", " again"),
        ({"minutes": ""}, f"{RUNS} {FARES} The journey takes minutes.", "added", "journey", "; the row has no value"),
    ],
)
def test_a_finding_has_its_span_and_a_plain_sentence(changes, text, kind, words, message):
    first = learned("trains").check(record(RETURN | changes).fields, text).findings[0]
    assert (first.kind, text[slice(*first.span)], first.message) == (kind, words, f'the text says "{words}"{message}')


def test_equal_values_in_two_fields_each_need_their_own_place():
    fields = record(RETURN | {"return": "35"}).fields
    assert learned("trains").check(fields, f"{RUNS} A single costs £35 and a return £35. {TAKES}").ok
    assert learned("trains").check(fields, f"{RUNS} A single costs £35. {TAKES}").missing == ("return",)


def test_a_number_of_the_wording_is_not_taken_for_a_value():
    columns = {"name": name(), "stars": number(1, 5), "rooms": number(2, 9)}
    checker = learn(columns, "{name} has {rooms} rooms. Guests give it {stars} out of 5.")
    for stars, rooms in ("55", "45", "54"):
        fields = (("name", "Zed"), ("rooms", rooms), ("stars", stars))
        assert checker.check(fields, f"Zed has {rooms} rooms. Guests give it {stars} out of 5.").ok


@pytest.mark.parametrize(
    ("value", "other"),
    [("A+", "A-"), ("A", "A+"), ("A-", "A"), ("v3.10", "v3.1"), ("AB-007", "AB-7"), ("(-5)", "5"), ("£", "$")],
)
def test_values_that_differ_only_in_a_sign_or_a_zero_are_different(value, other):
    checker = learn({"name": name(), "mark": one_of(f"{value},{other},B,C2,D")}, "{name} is marked {mark} today.")
    for mine, theirs in ((value, other), (other, value)):
        fields = (("mark", mine), ("name", "Zed"))
        assert checker.check(fields, f"Zed is marked {mine} today.").verdict == "true"
        assert checker.check(fields, f"Zed is marked {theirs} today.").verdict == "false"


def test_a_yes_and_a_no_with_no_word_in_common_are_both_claims():
    rng, texts = random.Random(0), {"TRUE": "Entry is free.", "FALSE": "Tickets are required."}
    rows = [{"name": name()(rng), "free": rng.choice(list(texts)), "day": day(rng)} for _ in range(120)]
    checker = FactChecker.learn(record(r | {"text": f"{r['name']} is on {r['day']}. {texts[r['free']]}"}) for r in rows)
    for cell, true_text in (("No", texts["FALSE"]), ("y", texts["TRUE"]), ("", "")):
        fields = record({"name": "Zed", "day": "2020-01-31", "free": cell}).fields
        verdicts = {
            text: checker.check(fields, f"Zed is on 2020-01-31. {text}").verdict for text in (*texts.values(), "")
        }
        assert verdicts == {text: "true" if text == true_text else "false" for text in verdicts}


def test_one_right_sentence_does_not_make_up_for_a_wrong_one():
    rng = random.Random(0)
    rows = [(name()(rng), rng.random() < 0.5) for _ in range(120)]
    checker = FactChecker.learn(
        record({"name": own, "business": flag, "text": f"{own} is {'' if flag else 'not '}for business."})
        for own, flag in rows
    )
    fields = record({"name": "Zed", "business": False}).fields
    assert checker.check(fields, "Zed is for business. It is not for business.").wrong == ("business",)


@pytest.mark.parametrize(
    ("changes", "text", "reason"),
    [
        ({}, f"{RUNS} {FARES} {TAKES} Bicycles travel free.", 'the text says ". Bicycles travel free.", unlike any'),
        ({"platform": "9"}, f"{RUNS} {FARES} {TAKES}", "platform: training never had this column"),
    ],
)
def test_what_the_check_cannot_account_for_is_unchecked(changes, text, reason):
    report = learned("trains").check(record(RETURN | changes).fields, text)
    assert (report.verdict, report.ok, report.errors) == ("unchecked", False, 0)
    assert report.describe().startswith(reason)


def test_an_ignored_column_does_not_leave_a_text_unchecked():
    fields = record(RETURN | {"Platform No": "9"}).fields
    assert learned("trains").ignoring(["platform_no"]).check(fields, f"{RUNS} {FARES} {TAKES}").ok


def test_a_few_texts_are_too_little_to_go_by():
    checker = learn({"name": name(), "rooms": number(2, 9)}, "{name} has {rooms} rooms.", rows=5)
    (finding,) = checker.check((("name", "Zed"), ("rooms", "4")), "Zed has 4 rooms.").findings
    assert finding == Finding("unchecked", "the check was learned from only 5 of the 10 texts that it needs")


def test_a_check_with_its_values_hidden_gives_the_same_findings():
    own, checker = TABLES["trains"], learned("trains")
    hiding = checker.hiding(" ".join(template for wordings in own.sentences for template in wordings).split())
    assert "york" in str(checker.state())
    assert "york" not in str(hiding.state())
    hiding, rows = FactChecker.from_state(hiding.state()), own.rows(60, seed=4)
    for row, other in zip(rows, rows[:30] + rows[:30], strict=True):
        fields = record(row).fields
        assert hiding.check(fields, other["text"]) == checker.check(fields, other["text"])


def test_an_endless_text_is_unchecked():
    report = learned("trains").check(record(RETURN).fields, "York not 35 " * 100_000)
    assert (report.verdict, report.describe()) == ("unchecked", "the text is longer than the limit of 5,000 words")
