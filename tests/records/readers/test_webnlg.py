"""WebNLG's XML, and the folders that it comes in."""

import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.records.triples import triples_of

ENTRY = """<entry category="City" eid="Id1">
  <originaltripleset><otriple>Oslo | nation | Norge</otriple></originaltripleset>
  <modifiedtripleset><mtriple>{} | isPartOf | Norway</mtriple></modifiedtripleset>
  <lex lid="Id1">It is in Norway.</lex><lex lid="Id2">Norway has it &amp; more.</lex>
</entry>"""


def write(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<benchmark><entries>{''.join(entries)}</entries></benchmark>", encoding="utf-8")
    return path


def subjects(data, split):
    return [record.fields[0][1] for record in find_split(data, split).read(TableSchema())]


def test_an_entry_is_its_modified_triples_with_all_its_texts(tmp_path):
    (record,) = TableSchema().read(write(tmp_path / "a.xml", ENTRY.format("Tromsø")), need_target=True)
    assert (len(record.fields), triples_of(record.fields)) == (3, [("Tromsø", "is part of", "Norway")])
    assert record.references == ("It is in Norway.", "Norway has it & more.")


@pytest.mark.parametrize(
    ("inner", "whole"),
    [("", "testdata_with_lex"), ("xml", "testdata_with_lex"), ("en", "rdf-to-text-generation-test-data-with-refs-en")],
)
def test_a_release_is_data_as_it_unpacks(tmp_path, inner, whole):
    files = {"train/2triples/a": "B", "train/1triples/a": "A", "dev/1triples/a": "C", f"test/{whole}": "D"}
    for name, subject in (files | {"test/without_texts": "E"}).items():
        write(tmp_path / inner / f"{name}.xml", ENTRY.format(subject))
    assert [subjects(tmp_path, split) for split in ("train", "valid", "test")] == [["A", "B"], ["C"], ["D"]]


def test_a_folder_of_several_releases_is_refused(tmp_path):
    for release in ("v1", "v2"):
        write(tmp_path / release / "train/a.xml", ENTRY.format("A"))
    with pytest.raises(InputError, match="give the folder above one as DATA"):
        find_split(tmp_path, "train")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("<entry><lex>A text.</lex></entry>", "a.xml, entry 2: there is no <mtriple>"),
        (ENTRY.format("A | B"), "a.xml, entry 2, triple 1: .* 4 parts"),
        (ENTRY.format("A & B"), r"a.xml, after entry 1: not valid XML .*line \d+"),
    ],
)
def test_a_fault_names_the_file_and_the_entry(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        list(TableSchema().read(write(tmp_path / "a.xml", ENTRY.format("A"), second)))


@pytest.mark.parametrize(
    ("text", "message"),
    [('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "declares XML entities"), ("<rows><row/></rows>", "has no <entry>")],
)
def test_other_xml_is_refused(tmp_path, text, message):
    (tmp_path / "a.xml").write_text(text)
    with pytest.raises(InputError, match=message):
        list(TableSchema().read(tmp_path / "a.xml"))


def test_the_challenge_of_2017_has_its_published_sizes(corpora):
    assert [len(subjects(corpora / "webnlg", split)) for split in ("valid", "test")] == [872, 1862]
