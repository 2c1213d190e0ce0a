"""The check by meaning. All rows and texts are model-written."""

from dataclasses import replace

import huggingface_hub
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairseq_t2t
from fairseq_t2t.bundle.manifest import Backbone
from fairseq_t2t.cli import main
from fairseq_t2t.decoding.judging import JudgedGenerator
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.scoring.facts import FactChecker, FactReport, Finding, MeaningChecker, judges
from fairseq_t2t.scoring.facts.answering import check_questions, same_answer
from fairseq_t2t.scoring.facts.entailment import Odds
from fairseq_t2t.scoring.facts.inquiry import Inquiry
from fairseq_t2t.scoring.facts.loading import checks_meaning
from fairseq_t2t.scoring.facts.presence import Presence
from fairseq_t2t.scoring.facts.statements import statements
from tests.toy import ROOT, read_csv, write_csv

PUB = {"name": "Oak Inn", "eatType": "pub"}
SHOE = {"id": "17", "name": "Fell X2", "weight_kg": "0.28", "price": "$120", "waterproof": "no", "colour": ""}
SHOE_TEXT = "The Fell X2 weighs 0.28 kg and costs $120. It is not waterproof."
PUPIL = {"name": "Ada Hill", "born": "1950-03-04", "rank": "4", "grade": "A+", "code": "AB-007"}
PUPIL_TEXT = "Ada Hill, born on March 4, 1950, has rank 4, grade A+ and code AB-007."
TEAM = {"players": [{"name": "Ann", "goals": 2}, {"name": "Bo", "goals": 3}]}
PASSAGE = "Ada Hill was born in Leeds in 1950. She studied chemistry with Omar Reyes."


def fields(row):
    return TableSchema().parse(row, "a row").fields


def kinds(report):
    return {finding.kind for finding in report.findings} - {"doubtful"}


def needs(source):
    if isinstance(judges.open_judge(source, ""), Finding):
        pytest.skip(f"needs {source.name} from the model hub")


@pytest.fixture
def offline(monkeypatch):
    """No model is cached, and the hub cannot be reached. It lists the models that were asked for."""
    asked = []

    def fail(name, **_):
        asked.append(name)
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "model_info", fail)
    judges.open_judge.cache_clear()
    yield asked
    judges.open_judge.cache_clear()


@pytest.mark.parametrize(
    ("row", "text", "old", "new", "kind"),
    [
        (SHOE, SHOE_TEXT, "kg", "lb", "wrong"),
        (SHOE, SHOE_TEXT, "$120", "£120", "wrong"),
        (SHOE, SHOE_TEXT, "$120", "120 euros", "wrong"),
        (SHOE, SHOE_TEXT, " and costs $120", "", "missing"),
        (SHOE, SHOE_TEXT, " It is not waterproof.", "", "missing"),
        (SHOE, SHOE_TEXT, "proof.", "proof and has 2 laces, from 35 shops.", "unsourced"),
        (SHOE, SHOE_TEXT, "proof.", "proof. Its price is 0.28.", "repeated"),
        (SHOE, SHOE_TEXT, "proof.", "proof. It is not waterproof.", "repeated"),
        (SHOE | {"waterproof": "yes"}, SHOE_TEXT.replace("not ", ""), "It is", "It is not", "negated"),
        (PUPIL, PUPIL_TEXT, "Hill", "Hall", "wrong"),
        (PUPIL, PUPIL_TEXT, "Ada Hill", "Ada Hill Ada Hill", "repeated"),
        (PUPIL, PUPIL_TEXT, "AB-007", "AB-7", "wrong"),
        (PUPIL, PUPIL_TEXT, "code AB", "costs £AB", "misplaced"),
        (PUPIL, PUPIL_TEXT, "A+", "A-", "missing"),
        (PUPIL, PUPIL_TEXT, "March", "May", "missing"),
    ],
)
def test_a_check_that_has_learned_nothing_goes_by_the_words_and_calls_nothing_true(row, text, old, new, kind):
    blank = FactChecker.blank()
    assert kinds(blank.check(fields(row), text)) == {"unchecked"}
    assert kind in kinds(blank.check(fields(row), text.replace(old, new)))


def test_texts_of_any_table_are_judged_in_both_directions():
    needs(judges.ENTAILMENT)
    cases = [
        (PUB, "There is a pub called Oak Inn.", set()),
        (PUB, "Oak Inn is a reasonably priced pub.", {"unsourced"}),
        (PUB, "Oak Inn is not a pub.", {"negated"}),
        (PUB | {"familyFriendly": "yes"}, "Oak Inn is a kid friendly pub.", set()),
        (PUB | {"priceRange": "cheap"}, "Oak Inn is an inexpensive pub.", set()),
        (SHOE, SHOE_TEXT, set()),
        (SHOE, SHOE_TEXT.replace("not ", ""), {"negated"}),
        (PUPIL, PUPIL_TEXT, set()),
        ({"name": "Ada", "born": "1950", "died": "2011"}, "Ada was born in 2011 and died in 1950.", {"misplaced"}),
        (TEAM, "Ann scored 2 goals and Bo scored 3.", set()),
        ({"triples": ["Ann | follows | Bo"]}, "Ann follows Bo.", set()),
        ({"triples": ["Ann | follows | Bo"]}, "Bo follows Ann.", {"missing"}),
        (PUB, "Oak Inn ist ein Pub.", {"unchecked"}),
        (PUB, "Oak Inn — это pub.", {"unchecked"}),
        (PUB, "Oak Inn is a pub" + " and a good place" * 150, {"unchecked"}),
    ]
    reports = MeaningChecker().check_all([(fields(row), text) for row, text, _ in cases])
    assert [(text, kinds(report)) for (_, text, _), report in zip(cases, reports, strict=True)] == [
        c[1:] for c in cases
    ]
    assert reports[1].describe() == 'the text says "reasonably priced", which does not follow from the row'
    assert reports[1].findings[0].span == (13, 30)
    assert reports[0].confidence > reports[1].confidence
    assert MeaningChecker().check(fields(TEAM), "Ann scored 3 goals and Bo scored 2.").verdict == "false"


def test_meaning_vouches_where_too_few_rows_were_learned_from():
    needs(judges.ENTAILMENT)
    rows = [PUB | {"name": name, "text": f"{name} is a pub."} for name in ("Elm Inn", "The Swan", "Zed")]
    learned = FactChecker.learn(TableSchema().parse(row, "a row") for row in rows)
    texts = ["Oak Inn is a pub.", "Oak Inn is a reasonably priced pub."]
    assert [learned.check(fields(PUB), text).verdict for text in texts] == ["unchecked"] * 2
    assert [MeaningChecker(learned).check(fields(PUB), text).verdict for text in texts] == ["true", "false"]


def test_meaning_finds_a_value_in_words_that_training_never_showed():
    needs(judges.ENTAILMENT)
    rows = [
        {"name": f"Inn {n}", "price": own, "text": f"Inn {n} is {own}."} for n, own in enumerate(["cheap", "dear"] * 6)
    ]
    learned, row = FactChecker.learn(TableSchema().parse(row, "a row") for row in rows), fields(rows[2])
    texts = ["Inn 2 is inexpensive.", "Inn 2 is open."]
    assert [learned.check(row, text).missing for text in texts] == [("price",)] * 2
    assert [MeaningChecker(learned).check(row, text).verdict for text in texts] == ["true", "false"]


def test_check_needs_no_examples_and_names_the_columns_that_texts_pass_over(tmp_path, caplog):
    needs(judges.ENTAILMENT)
    rows = [{"name": "Oak Inn", "rooms": n, "audit": "B", "text": f"Oak Inn has {n} rooms."} for n in range(20, 32)]
    rows[1]["text"], rows[2]["text"] = "Oak Inn has rooms.", "Oak Inn has 22 rooms. It won an award."
    assert main(["check", str(write_csv(tmp_path / "in.csv", rows)), "--output", str(tmp_path / "out.csv")]) == 0
    assert [row["facts_ok"] for row in read_csv(tmp_path / "out.csv")] == ["true", "false", "false", *["true"] * 9]
    assert 'most texts do not spell out "audit"' in caplog.text


def test_a_question_must_lead_to_its_answer_and_not_give_it_away(tmp_path):
    needs(judges.ANSWERING)
    long = "It rained all day. " * 110 + PASSAGE
    cases = [
        (PASSAGE, "Where was Ada Hill born?", "Leeds", set()),
        (PASSAGE, "When was Ada Hill born?", "Leeds", {"wrong"}),
        (PASSAGE, "In which city, Leeds, was Ada Hill born?", "Leeds", {"repeated"}),
        (PASSAGE, "What did Omar Reyes eat?", "chemistry", {"unsourced"}),
        ("Ada wurde in Leeds geboren.", "Wo wurde Ada geboren?", "Leeds", {"unchecked"}),
        (long * 9, "Where was Ada Hill born?", "Leeds", {"unchecked"}),
        (long, "Who did Ada study with?", "Omar Reyes", set()),
    ]
    answered = check_questions([case[:3] for case in cases])
    assert [kinds(own.report) for own in answered] == [case[3] for case in cases]
    assert (answered[1].found, long[slice(*answered[-1].span)]) == ("1950", "Omar Reyes")
    assert answered[0].confidence > 0.5 > answered[1].confidence
    quiz = [dict(zip(("context", "generated", "answer"), case, strict=False)) for case in cases[:2]]
    assert main(["check", str(write_csv(tmp_path / "in.csv", quiz)), "--output", str(tmp_path / "out.csv")]) == 0
    assert [row["facts_ok"] for row in read_csv(tmp_path / "out.csv")] == ["true", "false"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("the Nile", "Nile", True),
        ("six", "6 days", True),
        ("May 1987", "May 1988", False),
        ("the sea", "the sun", False),
    ],
)
def test_answers_are_the_same_by_their_telling_words(first, second, same):
    assert same_answer(first, second) == same_answer(second, first) == same


def test_without_the_models_nothing_is_true_and_a_model_from_scratch_asks_only_by_a_flag(offline):
    model, row = fairseq_t2t.load("e2e"), PUB | {"food": "French", "area": "riverside"}
    (plain,) = model.generate([row])
    assert plain.facts.ok and not offline
    for search in ({}, {"no_rerank": True}, {"beam": 1}, {"sampling": True, "sampling_topk": 1}):
        (result,) = model.generate([row], meaning="on", **search)
        assert result.facts.verdict == "unchecked" and "could not be fetched" in result.facts.describe()
    assert model.generate([row], meaning="on")[0].text == plain.text
    assert offline == [judges.ENTAILMENT.name]
    assert check_questions([(PASSAGE, "Where was Ada born?", "Leeds")])[0].report.verdict == "unchecked"


def test_it_is_the_default_for_a_real_backbone_and_never_judges_a_model_in_training():
    model = fairseq_t2t.load("e2e")
    task, scratch = model.task, model.task.manifest
    toy, real = (replace(scratch, backbone=Backbone("b", None, "", {"vocab_size": n}, True)) for n in (500, 32_128))
    assert [checks_meaning(own) for own in (scratch, toy, real)] == [False, False, True]
    assert checks_meaning(scratch, "on") and not checks_meaning(real, "off")
    assert isinstance(task.generator(model.models, task.search.changed(meaning="on")), JudgedGenerator)
    model.models[0].trains = True
    assert not isinstance(task.generator(model.models, task.search.changed(meaning="on")), JudgedGenerator)


def test_fairseqs_commands_take_the_flag(fairseq, offline):
    line = f"interactive {ROOT}/examples/demo --task e2e_nlg --path {ROOT}/examples/e2e/model.safetensors --meaning on"
    assert "is unchecked (the entailment model is not here" in fairseq(
        line, "name[Oak Inn], eatType[pub], food[Thai]\n"
    )


def test_search_has_its_texts_judged_in_turn_until_one_is_true(monkeypatch):
    model, row, read = fairseq_t2t.load("e2e"), PUB | {"food": "French", "area": "riverside"}, []
    (best,) = model.generate([row], nbest=4)
    texts = [own.text for own in (best, *best.alternatives)]

    def judge(_, rows):
        read.extend(text for _, text in rows)
        return [FactReport(findings=(Finding("unsourced", "no"),) * (text != texts[2])) for _, text in rows]

    monkeypatch.setattr(MeaningChecker, "check_all", judge)
    (result,) = model.generate([row], meaning="on")
    assert (result.text, result.facts.verdict, result.alternatives, read) == (texts[2], "true", (), texts[:3])
    assert "cut" in kinds(model.generate([row], meaning="on", max_len_b=3)[0].facts)


SIGNS = "Oak a of is not no yes 0 1 -5 2.50 £ $ % A+ AB-007 2020-03-04 3 March kg It ? . , - _ ( ½ İ 中 ﬁ name"
PIECES = SIGNS.split()
phrases = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(" ".join)


@given(st.dictionaries(phrases, phrases, min_size=1, max_size=4), st.booleans(), st.data())
def test_any_row_and_text_get_findings_that_point_into_the_text(row, as_triples, data):
    """Whatever the model answers."""
    try:
        own = fields({"triples": [[key, key, value] for key, value in row.items()]} if as_triples else row)
    except fairseq_t2t.InputError:
        return
    words = data.draw(st.lists(st.sampled_from([*PIECES, *row, *row.values(), *row.values()]), max_size=12))
    text, random = " ".join(words), data.draw(st.randoms(use_true_random=False))
    inquiry = Inquiry(Presence(statements(own), text), lambda _: random.random() < 0.8, (), False).run()
    with pytest.raises(StopIteration) as end:
        pairs = next(inquiry)
        while True:
            pairs = inquiry.send({pair: Odds(p := random.choice((0.01, 0.2, 0.99)), 1 - p) for pair in pairs})
    for report in (end.value.value, FactChecker.blank().check(own, text)):
        assert all(text[slice(*found.span)] == found.words for found in report.findings if found.span)
    assert 0 <= end.value.value.confidence <= 1
