"""Answers, wording and the choice among questions, with no model."""

import pytest

from fairseq_t2t import InputError
from fairseq_t2t.records.documents import Passage
from fairseq_t2t.records.passages import linked_sentences
from fairseq_t2t.records.schemas import QuestionSchema
from fairseq_t2t.tasks.answers import answers_in, may_state_a_fact
from fairseq_t2t.tasks.quiz import Question, make_quiz
from fairseq_t2t.tasks.wording import added_words, echo, faults, stands_alone


def answers(sentence, *emphasised):
    return [sentence[start:end] for _, start, end in answers_in(sentence, emphasised)] * may_state_a_fact(sentence)


@pytest.mark.parametrize(
    ("sentence", "best"),
    [
        ("Water leaves a leaf through small pores called stomata.", "stomata"),
        ("The first lighthouse on the reef was lit on 1 February 1811.", "1 February 1811"),
        ("The theory of drifting continents was proposed by Alfred Wegener.", "Alfred Wegener"),
        ("An adult heart pumps about five litres in a minute.", "about five litres"),
        ("Basalt is a dark rock that forms from lava.", "Basalt"),
    ],
)
def test_the_best_answer_is_a_term_a_date_a_name_or_a_quantity(sentence, best):
    assert answers(sentence)[0] == best


def test_an_answer_is_a_whole_list_and_a_bold_term_comes_first():
    sentence = "Granite is made of quartz, feldspar and mica, and it cools in a pluton."
    assert "quartz, feldspar and mica" in answers(sentence)
    assert "mica" not in answers(sentence)
    assert answers(sentence, "pluton")[0] == "a pluton"


@pytest.mark.parametrize(
    "sentence",
    [
        "Who built the Eiffel Tower in 1889?",
        "Describe the atmosphere of Mars in 1976.",
        "In this chapter we meet Isaac Newton.",
        "New York: Oxford University Press, 1998.",
    ],
)
def test_what_states_no_fact_has_no_answer(sentence):
    assert not answers(sentence)


@pytest.mark.parametrize(
    ("question", "alone"),
    [
        ("When did Marie Curie win her second Nobel Prize?", True),
        ("What do plants take up through their roots?", True),
        ("What is another name for table salt?", True),
        ("When did she win the second Nobel Prize?", False),
        ("In what year did it open to trains?", False),
        ("What does this process release into the air?", False),
        ("What does the article say about whales?", False),
        ("When was the company sold to a rival?", False),
        ("The bridge opened to trains in what", False),
    ],
)
def test_a_question_must_stand_alone(question, alone):
    assert stands_alone(question) == alone


@pytest.mark.parametrize(
    ("question", "answer", "found"),
    [
        ("Who designed a railway bridge over the Tay?", "Thomas Bouch", set()),
        ("When did Thomas Bouch design the bridge for coal trains?", "1871", {"which one"}),
        ("What did Thomas Bouch design a bridge over the Tay for?", "coal trains", set()),
        ("What did Thomas Bouch design a bridge over the Tay?", "coal trains", {"no gap"}),
        ("When did Thomas Bouch designed a bridge for coal trains?", "1871", {"two tenses"}),
        ("Thomas Bouch designed what for coal trains in 1871?", "a railway bridge", {"buried wh-word"}),
        ("When did the Tay design a railway bridge for coal trains?", "1871", {"wrong subject"}),
        ("Who designed a bridge?", "Thomas Bouch", {"short", "very short"}),
        ("Which Thomas designed a railway bridge over the Tay?", "Thomas Bouch", {"hint"}),
        ("Who never designed a railway bridge over the Tay?", "Thomas Bouch", {"denial"}),
    ],
)
def test_faults_of_wording(question, answer, found):
    sentence = "Thomas Bouch designed a railway bridge over the Tay for coal trains in 1871."
    start = sentence.index(answer)
    assert faults(question, sentence, start, start + len(answer)) == found


@pytest.mark.parametrize(
    ("sentence", "question"),
    [
        ("However, a leaf loses water through stomata, which close at night.", "A leaf loses water through what?"),
        ("When a leaf loses water through stomata, the plant wilts.", None),
        ("A leaf loses water through stomata on its lower side.", None),
    ],
)
def test_an_echo_question_is_a_whole_clause(sentence, question):
    start = sentence.index("stomata")
    assert echo(sentence, start, start + len("stomata")) == question


def test_words_that_a_question_invents_are_counted():
    assert added_words("In what year was the wooden bridge built?", "They built the bridge in 1871.") == 1


def test_a_linked_passage_reaches_back_to_the_name():
    context = "Rain fell. Ada was born in London. She studied logic. She died in 1852. Bo left in 1860."
    for answer, read in (("1852", context[11:-17]), ("1860", "Bo left in 1860.")):
        record = QuestionSchema().parse({"context": context, "answer": answer}, "")
        assert context[slice(*linked_sentences(record))] == read


def book(paragraphs, is_row=False):
    texts = (f"The lighthouse at Port{i} was built in {1000 + i}." for i in range(paragraphs))
    return [Passage(str(i), text, is_row=is_row) for i, text in enumerate(texts)]


def asking(tried, question="When was {place} built?", sound=lambda place: True):
    def ask(candidates):
        tried.extend(candidates)
        found = ((own, own.record.place) for own in candidates if own.record.fields[1][1].isdigit())
        return [Question(own, question.format(place=f"Port{i}"), 1.0, int(i)) for own, i in found if sound(int(i))]

    return ask


def test_a_book_costs_what_a_page_does_and_each_part_gets_a_question():
    tried = []
    assert [place // 100 for place in make_quiz(book(1000), 10, asking(tried))] == list(range(10))
    assert len(tried) == 40
    assert all(own.record.fields[0][1][own.record.answer_start :].startswith(own.record.fields[1][1]) for own in tried)


def test_other_parts_make_up_for_one_whose_questions_fail():
    places = make_quiz(book(100), 10, asking([], sound=lambda place: place >= 30))
    assert len(set(places)) == 10
    assert {place // 10 for place in places} == set(range(3, 10))


def test_repeats_are_dropped_and_a_shortfall_is_told_after_bounded_work(caplog):
    tried = []
    assert len(make_quiz(book(1000), 10, asking(tried, "When was the lighthouse built?"))) == 1
    assert "only 1 of the 10 questions" in caplog.text
    assert len(tried) == 80


def test_rows_get_one_each_unless_a_count_is_given():
    assert make_quiz(book(15, is_row=True), None, asking([])) == list(range(15))
    assert len(make_quiz(book(15, is_row=True), 4, asking([]))) == 4
    assert len(make_quiz(book(15), None, asking([]))) == 10
    with pytest.raises(InputError, match="--count cannot be 0"):
        make_quiz(book(1), 0, asking([]))
