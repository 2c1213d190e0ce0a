import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.passages import answer_sentence
from fairseq_t2t.records.schemas import QuestionSchema


def parse(context, answer, start=None):
    return QuestionSchema().parse({"context": context, "answer": answer, "answer_start": start}, "a.csv, row 41")


def sentence(record):
    return record.fields[0][1][slice(*answer_sentence(record))]


@pytest.mark.parametrize(
    ("context", "answer", "given_start", "spelling", "start"),
    [
        ("Ilse Varnok founded Quorrix in 1987.", 1987, None, "1987", 31),
        ("She moved to Paris.", "paris", None, "Paris", 13),
        ("She moved to Paris.", " Paris ", None, "Paris", 13),
        ("A Parisian in paris.", "Paris", None, "paris", 14),
        ("May we go in may?", "may", None, "may", 13),
        ("A Parisian.", "Paris", None, "Paris", 2),
        ("İzmir’s New\u00a0 York", "izmir's new york", None, "İzmir’s New\u00a0 York", 0),
        ("Bo met Bo.", "Bo", None, "Bo", 0),
        ("Bo met Bo.", "Bo", "7.0", "Bo", 7),
        ("Bo met Bo.", "bo", 8, "Bo", 7),
        ("    Bo met Bo.", "Bo", 11, "Bo", 7),
        ("e\u0301" * 4 + " Bo  Bo", "Bo", 9, "Bo", 5),
    ],
)
def test_the_answer_is_found_as_the_context_spells_it(context, answer, given_start, spelling, start):
    record = parse(context, answer, given_start)
    assert (record.fields[1], record.answer_start) == (("answer", spelling), start)


@pytest.mark.parametrize(
    "columns", [{"Answer": "Bo", "Answer Start": 7}, {"answers": {"text": ["Bo"], "answer_start": [7]}}]
)
def test_other_spellings_of_the_offset_are_understood(columns):
    assert QuestionSchema().parse({"context": "Bo met Bo."} | columns, "").answer_start == 7


def test_a_wrong_offset_is_reported_when_there_is_one_occurrence(caplog):
    assert parse("She moved to Paris.", "Paris", 2).answer_start == 13
    assert 'row 41: the answer "Paris" is not at answer_start 2' in caplog.text


@pytest.mark.parametrize(
    ("context", "answer", "start", "message"),
    [
        ("She moved to Paris.", "London", None, 'the answer "London" is not in the context'),
        ("She moved to Paris.", " ", None, "the answer is empty"),
        ("", "Paris", None, "the context is empty"),
        ("Bo has just met Bo.", "Bo", 7, "not at answer_start 7 and occurs 2 times"),
        ("Bo met Bo.", "Bo", -3, 'answer_start is "-3"'),
    ],
)
def test_an_answer_that_cannot_be_placed_names_the_record(context, answer, start, message):
    with pytest.raises(InputError, match=f"a.csv, row 41: .*{message}"):
        parse(context, answer, start)


@pytest.mark.parametrize(
    "expected",
    [
        "Dr. J. A. Varnok of St. Louis paid 3.5 dollars to Quorrix Inc. in Jan. 1987.",
        "Quorrix served the U.S. Army, e.g. Unit No. 5, in the U.S.",
        'She asked "Why Quorrix?" and said "Go."',
        "Quorrix grew.[citation needed]",
    ],
)
def test_abbreviations_initials_and_quotes_do_not_end_the_sentence(expected):
    assert sentence(parse(f"It began! {expected}  The end.", "Quorrix")) == expected


def test_an_answer_across_sentences_gets_them_all():
    assert sentence(parse("One. Two ends. Three starts. Four.", "ends. Three")) == "Two ends. Three starts."


def test_tokenised_lower_case_text_is_split():
    assert sentence(parse("it rained . mr. bo left . we stayed .", "bo")) == "mr. bo left ."


def test_the_last_sentence_of_a_long_passage_is_found():
    assert sentence(parse("This one has five words. " * 600 + "Ilse won in 1987.", "1987")) == "Ilse won in 1987."


@given(st.text('aB .?"\n[]é。', min_size=1, max_size=30).map(str.strip).filter(bool), st.data())
def test_the_sentence_always_covers_the_answer(context, data):
    start = data.draw(st.sampled_from([index for index, letter in enumerate(context) if not letter.isspace()]))
    answer = context[start : data.draw(st.integers(start + 1, len(context)))].strip()
    record = parse(context, answer, start)
    first, last = answer_sentence(record)
    assert record.answer_start == start
    assert 0 <= first <= start < start + len(answer) <= last <= len(context)
