from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.bundle.vocabulary import SPECIALS
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.tokens import bare, detokenise, spans, tokenise, tokenise_target, word_numbers
from fairseq_t2t.tasks.examples import Example, occurrences, table_example, with_placeholders, with_targets
from fairseq_t2t.training.swapping import Swapper

TEXTS = st.text() | st.text("ab1 .,'s-(£)\"\x1f北é\u0301<>_")


@given(TEXTS, TEXTS)
def test_tokens_give_back_the_text(text, source):
    for tokens in (tokenise(text), tokenise_target(text, set(tokenise(source) + list(text[::2])))):
        assert detokenise(tokens) == " ".join(text.split())
        words = [bare(token).strip() for token in tokens]  # A space between characters is a token too.
        assert [text[start:end].strip() for start, end in spans(text, tokens)] == words
        assert all(word in text.split()[i] for word, i in zip(words, word_numbers(tokens), strict=True))


@pytest.mark.parametrize(
    "value",
    [
        "McDonald's",
        "£20-25",
        "3.5",
        "Zoë",
        "O'Neill & Sons",
        "AB-007/x",
        "C++",
        "Yum!",
        "-5",
        "St. John's (Old)",
        "दिल्ली",
    ],
)
@pytest.mark.parametrize("frame", ["{}", "Try {}.", 'It is "{}", or ({}).', "{}'s menu"])
def test_a_value_has_the_same_tokens_in_its_text(value, frame):
    tokens = tokenise(value)
    assert occurrences(tokens, tokenise_target(frame.format(value, value), set(tokens)))


@pytest.mark.parametrize(("value", "text"), [("12.5", "12.5kg"), ("Paris", "Paris-based")])
def test_a_value_inside_a_word_can_be_copied(value, text):
    assert value in tokenise_target(text, {value})


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("北京", "他在北京工作。"),
        ("1985年", "他于1985年 创办"),
        ("ภูเก็ต", "ร้านอยู่ที่ภูเก็ตและขาย"),
        ("iPod ミニ", "iPod ミニです"),
    ],
)
def test_a_value_in_a_script_without_spaces_has_the_same_tokens_in_its_text(value, text):
    tokens = tokenise(value)
    assert len(tokens) > 1
    assert occurrences(tokens, tokenise_target(text, set(tokens)))


def test_a_model_of_format_1_still_reads_whole_runs():
    assert tokenise("他在 北京", whole_runs=True) == ["他在", "北京"]


def test_no_text_holds_a_special_token():
    assert set(SPECIALS).isdisjoint(tokenise(" ".join(SPECIALS)))


def test_a_long_table_loses_the_end_of_its_longest_value_only():
    example = table_example((("a", "x " * 50), ("b", "y z"), ("c", "")), 10)
    assert (example.values, example.shortened) == ([["x"] * 7, ["y", "z"], [""]], True)


def test_an_endless_target_is_refused_with_its_row():
    with pytest.raises(InputError, match=r"t.csv, row 9"):
        with_targets(Example(["a"], [["x"]]), [Record((("a", "x"),), "x " * 5000, "t.csv, row 9")])


def test_placeholders_are_filled_back_in():
    row = Record((("food", "Thai"), ("name", "The Eagle")), "The Eagle's Thai food is at The Eagle.")
    example = with_targets(with_placeholders(table_example(row.fields, 99), ["name", "near"]), [row])
    assert "Eagle" not in example.words + example.targets[0]
    assert example.text(example.targets[0]) == row.target
    assert list(map(example.text, example.values)) == ["Thai", "The Eagle"]


@given(st.integers(0, 10_000), st.integers(0, 4))
def test_swapping_changes_source_and_target_alike(seed, growth):
    values, target = [["The", "Eagle"], ["Eagle"], ["no"]], ["The", "Eagle", "is", "near", "Eagle", "."]
    example = Example(["name", "near", "kids"], values, {"tag": list("abcd")}, [target])
    swapper = Swapper({"name": 1.0, "near": 1.0}, ["word"], swap_rate=0.5, hide_rate=0.0, force_copy=True)
    swapped, origins = swapper(example, growth, Random(seed))
    name, near, kids = swapped.values
    assert (swapped.targets[0], kids) == ([*name, "is", "near", *near, "."], ["no"])
    assert [swapped.words[i] for i in origins if i >= 0] == name + near
    assert len(swapped.labels["tag"]) == len(swapped.words) <= 4 + growth
