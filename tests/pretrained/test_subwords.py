"""Views as a backbone's subwords, and back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t import InputError
from fairseq_t2t.bundle.backbones import identify
from fairseq_t2t.codecs.prompts import prompt, token_spans
from fairseq_t2t.codecs.subwords import SubwordCodec, read_tokeniser
from fairseq_t2t.decoding.views import Viewer
from fairseq_t2t.records.record import Record
from fairseq_t2t.records.tokens import tokenise_target
from fairseq_t2t.tasks.questions import QuestionGen, QuestionOptions
from fairseq_t2t.tasks.tables import TableOptions, TableToText

AWKWARD = [
    "Zoë",
    "Zoe",
    "Łódź",
    "İ",
    "{a}",
    "<b>",
    "~5",
    "x^2",
    "m²",
    "½",
    "北京",
    "北",
    "</s>",
    "<pad>",
    "🙂",
    "Zoë's",
    "Zoë-Bo",
]


def codec_of(folder, wording=()):
    return SubwordCodec(identify(str(folder))[0], read_tokeniser(folder), wording)


@pytest.fixture(scope="module")
def codec(folder):
    return codec_of(folder, tokenise_target("It has 5 km²\n\nmore.", {"5"}))


def written(codec, value, text):
    """What comes out if a model writes the very ids that it is taught."""
    example = Viewer(TableToText, TableOptions(whole_runs=True)).row([Record((("name", value),), text)])
    ids = codec.batch([example])["target"][0, :-1].tolist()
    assert set(ids).isdisjoint(codec.special.never)
    return example.text(codec.decode(ids, example))


@given(
    words=st.lists(
        st.sampled_from(AWKWARD) | st.text(st.characters(categories="LNPS"), min_size=1), min_size=1, max_size=4
    )
)
def test_every_value_comes_back_letter_for_letter(codec, words):
    text = f"So {' '.join(words)[:30].strip()} is here."
    assert written(codec, text[3:-9], text) == text


def test_the_texts_own_signs_and_line_breaks_come_back(codec):
    assert written(codec, "Bo", "Bo has 7 km²\n\nmore.") == "Bo has 7 km²\n\nmore."


def test_a_stand_in_that_is_given_a_capital_comes_back(codec):
    example = Viewer(TableToText, TableOptions()).row([Record((("name", "~Tilde"),), "~Tilde")])
    text = codec.tokeniser.decode(codec.batch([example])["target"][0].tolist()).title()
    assert example.text(codec.decode(codec.tokeniser.encode(text).ids, example)) == "~Tilde"


def test_a_word_and_its_signs_share_one_stand_in(backbones):
    codec = codec_of(backbones / "t5")
    example = Viewer(TableToText, TableOptions()).row([Record((("name", "<Null>"),), "(<Null>) won.")])
    assert codec.tokeniser.decode(codec.batch([example])["target"][0].tolist()).strip() == "(Null) won."


def test_a_stand_in_is_read_where_it_is_written(backbones):
    codec = codec_of(backbones / "t5")
    batch = codec.batch([Viewer(TableToText, TableOptions()).row([Record((("a", "Zoë Zoe"),), "Zoë met Zoe.")])])
    source, target = (
        codec.tokeniser.decode(ids[0].tolist()) for ids in (batch["net_input"]["src_tokens"], batch["target"])
    )
    first, second = source.split()[-2:]
    assert (target.strip(), second, first != second) == (f"{first} met Zoe.", "Zoe", True)


@pytest.mark.parametrize(
    ("row", "line"),
    [
        (
            {"Team_name": "A", "men": [{"id": "Bo", "n": 2}, {"id": "Al"}]},
            "team name = A; (men id = Bo, men n = 2); (men id = Al)",
        ),
        ({"triples": ["Ada | birthPlace | London", "Ada | age | 36"]}, "Ada | age | 36; Ada | birth place | London"),
        (
            {"context": "In 1987, 1987 ended.", "answer": "1987", "answer_start": 9},
            "1987. Text: In 1987, * 1987 * ended.",
        ),
    ],
)
def test_fields_groups_and_the_answers_place_reach_the_prompt(row, line):
    viewer = Viewer(QuestionGen, QuestionOptions()) if "answer" in row else Viewer(TableToText, TableOptions())
    example = viewer.example(viewer.schema.parse(row, "row"))
    text, spans = prompt(example), token_spans(example)
    assert text.endswith(f" {line}")
    assert [text[start:end] for start, end in spans] == [word.strip("\x1f") for word in example.words]


def test_limits_count_subwords(backbones):
    codec = codec_of(backbones / "bart")
    viewer, long = Viewer(TableToText, TableOptions(max_source_words=60), subwords=codec), "Quorrix " * 30
    example = viewer.example(Record((("name", "Bo"), ("notes", long))))
    assert (example.shortened, example.values[0], 40 < codec.length(example) <= 60) == (True, ["Bo"], True)
    with pytest.raises(InputError, match=r"row 2: the text has \d+ subwords, over the backbone's limit of 198"):
        viewer.row([Record((("name", "Bo"),), long * 3, "row 2")])
    with pytest.raises(InputError, match="row 3: a word"):
        viewer.example(Record((("name", "qz" * 300),), place="row 3"))
