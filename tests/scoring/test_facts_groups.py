"""The fact check on triples and on lists of objects: each value is held to its own subject."""

import json

import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.record import one_text_each
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.scoring.facts import FactChecker
from scripts.benchmarks.triples import measure
from tests.graphs import matches, people

BORN = ["Anna_Berg | birthPlace | Oslo", "Tom_Hill | birthPlace | Lima"]
LIFE = ["Tom_Hill | birthPlace | Lima", "Tom_Hill | deathPlace | Oslo"]


def record(row):
    return TableSchema().parse(row, "row 1")


def learned(rows):
    """As an export holds it."""
    checker = FactChecker.learn(map(record, rows))
    shown = ["was born in died works for and scored goals played"]
    return FactChecker.from_state(json.loads(json.dumps(checker.hiding(shown).state())))


@pytest.fixture(scope="module")
def graph():
    return learned(people(120))


@pytest.fixture(scope="module")
def teams():
    return learned(matches(150))


def kinds(checker, row, text):
    report = checker.check(checker.match(record(row)).fields, text)
    return report.verdict, {finding.kind for finding in report.findings}


@pytest.mark.parametrize(
    ("triples", "text"),
    [
        (BORN, "Anna Berg was born in Oslo. Tom Hill was born in Lima."),
        (BORN, "Tom Hill was born in Lima and Anna Berg was born in Oslo."),
        (BORN, "Born in Oslo, Anna Berg was. Hill was born in Lima."),
        (BORN, "Anna Berg and Tom Hill were born in Oslo and Lima."),
        (LIFE, "Tom Hill died in Oslo. He was born in Lima."),
        ([*LIFE, "Oslo | employer | Acme"], "Tom Hill died in Oslo, which works for Acme, and was born in Lima."),
        (["Tom_Hill | birthPlace | Lima,_Peru"], "Tom Hill was born in Lima."),
        (["Tom_Hill | employer | United_Nations"], "Tom Hill works for the U.N."),
        (["Tom_Hill | birthDate | 1931-03-15"], "Tom Hill's birth date is March 15, 1931."),
        (["Tom_Hill | shoeSize | 44.0"], "The shoe size of Tom Hill is 44."),
    ],
)
def test_a_faithful_text_about_triples_is_true(graph, triples, text):
    assert kinds(graph, {"triples": triples}, text) == ("true", set())


@pytest.mark.parametrize(
    ("triples", "text", "kind"),
    [
        (BORN, "Tom Hill was born in Oslo and was born in Lima", "misplaced"),
        (BORN, "Tom Hill was born in Oslo. Anna Berg was born in Lima.", "misplaced"),
        (BORN, "Anna Berg was born. Tom Hill was born in Lima and was born in Oslo.", "misplaced"),
        (BORN, "Anna Berg and Tom Hill were born in Lima and Oslo.", "misplaced"),
        (LIFE, "Tom Hill was born in Oslo and died in Lima.", "misplaced"),
        (LIFE, "He was born in Lima and died in Oslo.", "missing"),
        (LIFE, "Tom Hill was born in Lima.", "missing"),
        ([BORN[0], "Tom_Hill | birthPlace | Oslo"], "Anna Berg was born in Oslo. Tom Hill was born.", "missing"),
        (["Oslo_Airport | employer | Oslo"], "Oslo Airport works.", "missing"),
        (["Tom_Hill | birthDate | 1931-03-15"], "Tom Hill's birth date is May 15, 1931.", "missing"),
        (LIFE, "Tom Hill was born in Lima and died in Oslo in 1950.", "unsourced"),
        (BORN[:1], "Anna Holm was born in Oslo.", "unsourced"),
        (BORN[:1], "Anna Berg was not born in Oslo.", "negated"),
        (BORN[:1], "Anna Berg was born in Oslo and was born in Oslo.", "repeated"),
    ],
)
def test_a_fault_in_a_text_about_triples_makes_it_false(graph, triples, text, kind):
    verdict, found = kinds(graph, {"triples": triples}, text)
    assert verdict == "false"
    assert kind in found


@pytest.mark.parametrize("triples", [BORN[:1], ["Anna_Berg | favouriteCity | Oslo"]])
def test_a_text_with_another_property_is_not_true(graph, triples):
    assert kinds(graph, {"triples": triples}, "Anna Berg died in Oslo.") == ("unchecked", {"unfamiliar"})


def test_a_finding_names_both_subjects(graph):
    report = graph.check(record({"triples": BORN}).fields, "Tom Hill was born in Oslo and was born in Lima")
    assert 'birth place: the text says "Oslo" of Tom Hill; the row says it of Anna Berg' in report.describe()


def test_a_check_of_triples_refuses_a_table_and_a_check_of_tables_cannot_vouch_for_triples(graph, teams):
    with pytest.raises(InputError, match="training had triples"):
        graph.match(record({"name": "Anna Berg"}))
    assert teams.check(record({"triples": BORN[:1]}).fields, "Anna Berg was born in Oslo.").verdict == "unchecked"


def test_a_field_beside_the_triples_is_required_if_texts_state_it():
    rows = [row | {"year": 1900 + i, "id": f"r{i}x"} for i, row in enumerate(people(40))]
    checker = learned([row | {"text": f"In {row['year']}, {row['text']}"} for row in rows])
    row = {"triples": BORN[:1], "year": 1850, "id": "zz9"}
    assert kinds(checker, row, "In 1850, Anna Berg was born in Oslo.") == ("true", set())
    assert kinds(checker, row, "Anna Berg was born in Oslo.") == ("false", {"missing"})


def test_corrections_add_to_what_was_known_of_triples(graph):
    rows = [{"triples": [[f"P{i}", "spouse", f"Q{i}"]], "text": f"P{i} married Q{i}."} for i in range(10)]
    later = FactChecker.learn(map(record, rows + people(10, seed=3)), graph)
    row = {"triples": [BORN[0], "Anna_Berg | spouse | Tom_Hill"]}
    assert kinds(graph, row, "Anna Berg was born in Oslo and married Tom Hill.")[0] == "unchecked"
    assert kinds(later, row, "Anna Berg was born in Oslo and married Tom Hill.")[0] == "true"


@pytest.mark.parametrize(
    ("goals", "text", "verdict"),
    [
        ((2, None), "Ann scored 2 goals and Bo played", "true"),
        ((2, None), "Bo played and Ann scored 2 goals", "true"),
        ((None, 2), "Ann scored 2 goals and Bo played", "false"),
        ((2, 3), "Ann scored 2 goals and Bo scored 3 goals", "true"),
        ((3, 2), "Ann scored 2 goals and Bo scored 3 goals", "false"),
        ((2, 2), "Ann scored 2 goals and Bo scored 2 goals", "true"),
        ((2, 2), "Ann scored 2 goals and Bo played", "false"),
        ((2, None), "Ann scored 2 goals and Bo scored 2 goals", "false"),
    ],
)
def test_goals_must_go_to_their_own_player(teams, goals, text, verdict):
    players = [{"name": name, "goals": own} for name, own in zip(("Ann", "Bo"), goals, strict=True)]
    assert kinds(teams, {"team": "Reds", "players": players}, f"For Reds, {text}.")[0] == verdict


def test_new_rows_of_lists_pass(teams):
    assert {kinds(teams, row, row["text"])[0] for row in matches(60, seed=5)} == {"true"}


def test_webnlg_texts_mostly_pass_and_swapped_subjects_do_not(corpora):
    train, valid = (
        list(one_text_each(find_split(corpora / "webnlg", s).read(TableSchema()))) for s in ("train", "dev")
    )
    counts = measure(FactChecker.learn(train[::20]), valid[::20])
    assert counts["untouched"]["false"] < 0.2 * counts["untouched"].total()
    swapped = counts["two texts joined, and subjects swapped between them"]
    assert swapped["false"] > 0.95 * swapped.total() > 50
