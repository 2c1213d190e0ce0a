import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.schemas import QuestionSchema, TableSchema

BOXES = "name_1:ada\tname_2:-lrb-\timage:<none>\ttime_1:3:15\tname_3:jr\ntext_1:motto\tmanager1_1:bo\n"
WIKIBIO = {"train/train.box": BOXES, "train/train.sent": "ada ran .\nshe won .\nbo led .\n", "train/train.nb": "2\n1\n"}
ZHOU = {
    "train.txt.source.txt": "new york loves new york .\n",
    "train.txt.bio": "O O O B I O\n",
    "train.txt.pos": "NNP NNP VBZ NNP NNP .\n",
    "train.txt.target.txt": "what is loved ?\n",
}


def split(folder, files):
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(content, encoding="utf-8")
    return find_split(folder, "train")


@pytest.mark.parametrize("files", [WIKIBIO, {"train.box": BOXES, "train.summary": "ada ran .\nbo led .\n"}])
def test_wikibio_pairs_each_infobox_with_its_first_sentence(tmp_path, files):
    found = split(tmp_path, files)
    assert set(found.files) == {tmp_path / name for name in files}
    assert [(record.fields, record.target) for record in found.read(TableSchema(), True)] == [
        ((("name", "ada -lrb- jr"), ("time", "3:15")), "ada ran ."),
        ((("infobox text", "motto"), ("manager1", "bo")), "bo led ."),
    ]


def test_infoboxes_alone_serve_generation_but_not_training(tmp_path):
    found = split(tmp_path, {"train.box": "unseen_field_1:quorrix\n"})
    assert [(record.fields, record.target) for record in found.read(TableSchema())] == [
        ((("unseen_field", "quorrix"),), None)
    ]
    with pytest.raises(InputError, match=r"train\.box, row 1: .*\.summary"):
        list(found.read(TableSchema(), True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.nb", None, r"the \.nb file .* is missing"),
        ("train.nb", "2\n2\n", "ends before the article in row 2"),
        ("train.nb", "1\n1\n", "more sentences than"),
        ("train.nb", "3\n", "ends before row 2"),
        ("train.nb", "2\none\n", 'row 2: "one" is not a number'),
        ("train.box", "name_1:ada\nimage:<none>\n", "row 2: the record is empty"),
        ("train.box", "name_1:ada\tlovelace\n", 'row 1: "lovelace" has no field'),
    ],
)
def test_wikibio_files_that_do_not_match_are_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        list(split(tmp_path, WIKIBIO | {f"train/{name}": content}).read(TableSchema()))


WORDS = st.lists(st.text("ab:_1é", min_size=1, max_size=4), min_size=1, max_size=3)


@given(st.dictionaries(st.text("ab_1", min_size=1, max_size=4), WORDS, min_size=1, max_size=4))
def test_any_infobox_is_read_back(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "any.box"
    tokens = [f"{name}_{index}:{word}" for name, words in table.items() for index, word in enumerate(words, 1)]
    path.write_text("\t".join(tokens), encoding="utf-8")
    assert dict(next(TableSchema().read(path)).fields) == {name: " ".join(words) for name, words in table.items()}


def test_zhous_tags_choose_the_answer(tmp_path):
    found = split(tmp_path, ZHOU)
    [record] = found.read(QuestionSchema(), True)
    assert len(found.files) == 4
    assert (record.fields[1], record.answer_start, record.target) == (("answer", "new york"), 15, "what is loved ?")
    assert record.tags == {"pos": ("NNP", "NNP", "VBZ", "NNP", "NNP", ".")}


@pytest.mark.parametrize(
    ("tags", "message"),
    [(None, "is missing"), ("O B", "row 1: 2 tags for 6 words"), ("B O O B I O", "one answer"), ("", "ends before")],
)
def test_zhous_files_need_one_tagged_answer_a_row(tmp_path, tags, message):
    with pytest.raises(InputError, match=message):
        list(split(tmp_path, ZHOU | {"train.txt.bio": tags}).read(QuestionSchema()))


def squad(*titles):
    answers = [{"text": "Bo", "answer_start": 7}, {"text": "met", "answer_start": 3}]
    questions = [{"question": "Whom?", "answers": answers}, {"question": "Why?", "answers": [], "is_impossible": True}]
    paragraphs = [{"context": "Bo met Bo.", "qas": questions}]
    return json.dumps({"data": [{"title": title, "paragraphs": paragraphs} for title in titles]})


@given(before=WORDS, answer=WORDS, after=WORDS)
def test_any_answer_is_read_back_from_zhous_files_and_from_squad(tmp_path_factory, before, answer, after):
    context, text, start = " ".join(before + answer + after), " ".join(answer), len(" ".join(before)) + 1
    tags = "O" * len(before) + "B".ljust(len(answer), "I") + "O" * len(after)
    paragraph = {"context": context, "qas": [{"answers": [{"text": text, "answer_start": start}]}]}
    for files in (
        {"train.txt.source.txt": context, "train.txt.bio": " ".join(tags)},
        {"train.json": json.dumps({"data": [{"paragraphs": [paragraph]}]})},
    ):
        [record] = split(tmp_path_factory.mktemp("any"), files).read(QuestionSchema())
        assert (record.fields, record.answer_start) == ((("context", context), ("answer", text)), start)


def test_squad_gives_the_first_answer_and_reports_questions_without_one(tmp_path, caplog):
    [record] = split(tmp_path, {"train.json": squad("A")}).read(QuestionSchema(), True)
    assert (record.fields[1], record.answer_start, record.target) == (("answer", "Bo"), 7, "Whom?")
    assert "1 of 2 questions have no answer" in caplog.text


def test_damaged_squad_is_refused(tmp_path):
    with pytest.raises(InputError, match='article 1: "qas" is missing'):
        list(split(tmp_path, {"train.json": squad("A").replace("qas", "q")}).read(QuestionSchema()))


def test_dus_lists_divide_the_official_files_by_article(tmp_path):
    lists = {"doclist-train.txt": "A\nC\n", "doclist-test.txt": "Beyoncé\n", "doclist-dev.txt": "D\n"}
    split(tmp_path, lists | {"train-v1.1.json": squad("A", "Beyoncé", "C"), "dev-v1.1.json": squad("D")})
    for name, titles in {"train": ["A", "C"], "valid": ["D"], "test": ["Beyoncé"]}.items():
        assert [record.cells["title"] for record in find_split(tmp_path, name).read(QuestionSchema())] == titles
    with pytest.raises(InputError, match='the article "Z" is not in train-v1'):
        list(split(tmp_path, {"doclist-train.txt": "A\nZ\n"}).read(QuestionSchema()))
