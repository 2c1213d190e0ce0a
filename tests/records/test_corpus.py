import pytest

from fairseq_t2t.bundle.files import open_model_file
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.schemas import QuestionSchema, TableSchema, detect_schema
from fairseq_t2t.records.shares import Shares
from tests.toy import ROOT

SPLITS = ("train", "valid", "test")


def touch(folder, *names):
    for name in names:
        (folder / name).touch()


@pytest.mark.parametrize(
    ("names", "split", "expected"),
    [
        (["Train.CSV", "train.md", "~$train.xlsx"], "train", "Train.CSV"),
        (["dev.jsonl.gz"], "valid", "dev.jsonl.gz"),
        (["valid.xlsx"], "validation", "valid.xlsx"),
        (["testset.csv", "testset_w_refs.csv"], "test", "testset_w_refs.csv"),
        (["testset.csv"], "test", "testset.csv"),
        (["test.csv", "hard.tsv"], "hard", "hard.tsv"),
    ],
)
def test_a_split_is_found_by_its_usual_names(tmp_path, names, split, expected):
    touch(tmp_path, *names)
    assert find_split(tmp_path, split).files == (tmp_path / expected,)


def test_a_missing_or_ambiguous_split_is_refused(tmp_path):
    touch(tmp_path, "dev.csv", "valid.jsonl")
    for data, name, message in [
        (tmp_path, "valid", r"dev\.csv and .*valid\.jsonl"),
        (tmp_path, "train", 'no file for the split "train"'),
        (tmp_path / "nowhere", "train", "no such file or folder"),
        (tmp_path / "dev.csv", "hard", 'no split "hard"'),
    ]:
        with pytest.raises(InputError, match=message):
            find_split(data, name)


def test_the_shards_of_a_split_are_read_in_order_and_must_all_be_there(tmp_path):
    (tmp_path / "data").mkdir()
    for part in range(2):
        (tmp_path / f"data/validation-0000{part}-of-00002.jsonl").write_text(f'{{"a": {part}}}')
    assert [record.fields for record in find_split(tmp_path, "valid").read(TableSchema())] == [
        (("a", n),) for n in "01"
    ]
    (tmp_path / "data/validation-00000-of-00002.jsonl").unlink()
    with pytest.raises(InputError, match="has 2 parts and 1 are here"):
        find_split(tmp_path, "valid")


def shares(path, header, rows, schema=None, rule=None):
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    splits = (find_split(path, name, rule).read(schema or TableSchema(), True) for name in SPLITS)
    return [sorted(record.target for record in records) for records in splits]


@pytest.mark.parametrize(
    ("schema", "header", "row"),
    [(TableSchema(), "name,text", "n{0},{0}{1}"), (QuestionSchema(), "context,answer,question", "a b {0},{1},{0}{1}")],
)
def test_one_file_is_split_by_record_with_the_seed(tmp_path, schema, header, row):
    path, rows = tmp_path / "all.csv", [row.format(number, letter) for letter in "ab" for number in range(50)]
    parts = shares(path, header, rows, schema)
    assert [len(part) for part in parts] == [80, 10, 10]
    assert [len({target[:-1] for target in part}) for part in parts] == [40, 5, 5]
    assert len({target for part in parts for target in part}) == 100
    assert shares(path, header, rows[::-1], schema) == parts
    assert shares(path, header, rows, schema, Shares(2)) != parts
    assert len({repr(find_split(path, name, Shares(seed))) for name in SPLITS for seed in (1, 2)}) == 6


def test_equal_texts_stay_on_one_side_and_a_stock_text_is_trained_on(tmp_path):
    rows = [f"{copy}{n},n{n},{text} {n}." for n in range(50) for copy, text in enumerate(["It is", "it  is"])]
    parts = shares(tmp_path / "a.csv", "id,name,text", rows + [f"x{n},m{n},Sold out." for n in range(30)])
    assert [len(part) for part in parts] == [110, 10, 10]
    assert [len({text.split()[-1] for text in part}) for part in parts] == [41, 5, 5]
    assert parts[0].count("Sold out.") == 30


def test_changing_the_columns_moves_no_row(tmp_path):
    path, rows = tmp_path / "a.csv", [f"n{n},Text {n}." for n in range(50)]
    parts = shares(path, "name,text", rows)
    assert shares(path, "name,text,city", [f"{row},c{n % 7}" for n, row in enumerate(rows)]) == parts
    assert shares(path, "title,text", [f"new {row}" for row in rows]) == parts


def test_a_model_of_format_1_keeps_the_split_that_it_was_trained_with(tmp_path):
    rule, rows = (
        Shares(2, open_model_file(ROOT / "tests/formats/1/model.pt").manifest.split_by),
        [f"n{n},t{n}" for n in range(30)],
    )
    held_out = [["t15", "t5", "t9"], ["t25", "t3", "t6"]]  # As version 0.1.0 splits these rows with --seed 2.
    assert shares(tmp_path / "a.csv", "name,text", rows, rule=rule)[1:] == held_out
    wider = [f"{row},x" for row in rows]
    assert shares(tmp_path / "a.csv", "name,text,new", wider, TableSchema(known_fields=("name",)), rule)[1:] == held_out


def test_no_split_of_one_file_is_empty(tmp_path):
    assert list(map(len, shares(tmp_path / "a.csv", "a,text", ["1,x", "2,y", "3,z"]))) == [1, 1, 1]
    with pytest.raises(InputError, match="at least 3 different records"):
        shares(tmp_path / "a.csv", "a,text", ["1,x", "1,y", "3,z"])


@pytest.mark.parametrize(
    ("corpus", "sizes"),
    [
        ("e2e", {"train": 42_061, "valid": 4_672, "test": 4_693}),
        ("e2e-cleaned", {"train": 33_525, "valid": 4_299, "test": 4_693}),
        ("viggo", {"train": 5_103, "valid": 714, "test": 1_083}),
        ("squad", {"valid": 10_570, "test": 11_877}),
        ("qg-zhou", {"valid": 8_965, "test": 8_964}),
        ("wikitabletext", {"train": 10_000, "valid": 1_318, "test": 2_000}),
    ],
)
def test_public_corpora_are_read_whole_as_they_stand(corpora, corpus, sizes):
    for name, size in sizes.items():
        split = find_split(corpora / corpus, name)
        assert sum(1 for _ in split.read(detect_schema(split.files[0]), need_target=True)) == size


def test_wikibio_gives_a_record_for_each_infobox(corpora):
    split = find_split(corpora / "wikibio", "valid")
    assert sum(1 for _ in split.read(TableSchema(), True)) == split.files[0].read_bytes().count(b"\n")
