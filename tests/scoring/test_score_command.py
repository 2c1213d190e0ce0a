"""`fairseq-t2t score` on the files that people have."""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest
from openpyxl import Workbook

from fairseq_t2t.commands import score as command
from fairseq_t2t.errors import InputError
from fairseq_t2t.records.schemas import detect_schema
from fairseq_t2t.records.writers import open_writer
from fairseq_t2t.scoring import score
from fairseq_t2t.scoring.protocols import PROTOCOLS

ROWS = [
    ("name[Aromi], food[Thai]", "Aromi serves Thai food (£20-25)."),
    ("name[Zoë's], area[riverside]", "Zoë's is by the riverside."),
    ("name[Aromi], food[Thai]", "For Thai food, go to Aromi."),
]
OUTPUTS = ["Aromi serves Thai food daily.", "Zoë's is by the river."]
PASSAGE = "Ilse Varnok founded Quorrix in 1987. It makes kites."
QUESTIONS = [("1987", "When was Quorrix founded?"), ("kites", "What is made?"), ("Ilse Varnok", "Who founded Quorrix?")]
FILES = {
    "refs.csv": "mr,ref\n" + "".join(f'"{mr}","{ref}"\n' for mr, ref in ROWS),
    "table.jsonl": "".join(json.dumps({"id": 7, "name": {"x": mr[5:10]}, "text": ref}) + "\n" for mr, ref in ROWS),
    "questions.csv": "context,answer,question\n" + "".join(f"{PASSAGE},{a},{q}\n" for a, q in QUESTIONS),
    "people.box": "name_1:ada\tname_2:lin\tjob:poet\nname_1:bo\timage:<none>\n",
    "people.summary": "ada lin -lrb- born 1950 -rrb- is a poet .\nbo is a `` painter '' .\n",
    "out.txt": "\n".join(OUTPUTS) + "\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write(name, text)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def lines(arguments, protocol="e2e"):
    parser = ArgumentParser()
    command.add_arguments(parser)
    return list(command.run(parser.parse_args(["--protocol", protocol, "--no-meteor", *arguments.split()])))


def result(arguments, protocol="e2e"):
    return json.loads(*lines(f"--json {arguments}", protocol))


def test_command_and_python_agree_and_carry_the_signature():
    expected = score([[ROWS[0][1], ROWS[2][1]], [ROWS[1][1]]], OUTPUTS, protocol="e2e", meteor=False)
    printed = result("refs.csv out.txt")
    assert list(printed) == ["signature", "scores"]
    assert printed["scores"] == pytest.approx(expected.scores, abs=0.005)
    assert printed["signature"] == expected.signature and expected.signature.startswith("e2e|items:2|refs:3|")
    assert lines("refs.csv out.txt") == str(expected).splitlines()
    assert lines("refs.csv out.txt")[0].split() == ["BLEU-4", f"{expected.scores['bleu']:.2f}"]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("rows.txt", "{0}\n{1}\n{0}", "utf-8"),
        ("windows.txt", "{0}\r\n{1}\r\n", "utf-8-sig"),
        ("powershell.out", "{0}\r\n{1}\r\n", "utf-16"),
        ("spare.txt", "{0}\n{1}\n{0}\n\n\n", "utf-8"),
        ("challenge.tsv", 'MR\toutput\r\r\n"{2}"\t"{0}"\r\r\n{3}\t{1} \r\r\n', "utf-8-sig"),
        ("challenge.txt", "MR\toutput\n{2}\t{0}\n{3}\t{1}\n", "utf-8"),
        ("sorted.tsv", "MR\toutput\n{3}\t{1}\n{2}\t{0}\n", "utf-8"),
        ("twice.csv", "Generated;generated_2\nold;{0}\nold;{1}\n", "utf-8"),
    ],
)
def test_outputs_score_the_same_however_they_were_saved(name, text, encoding):
    write(name, text.format(*OUTPUTS, ROWS[0][0], ROWS[1][0]), encoding)
    assert result(f"refs.csv {name}") == result("refs.csv out.txt")


def test_references_score_the_same_however_they_were_saved():
    book = Workbook()
    for row in [("Venue", "Blurb"), *ROWS]:
        book.active.append(row)
    book.save("refs.xlsx")
    write("groups.txt", f"{ROWS[0][1]}\n{ROWS[2][1]}\n\n\n{ROWS[1][1]}\n\n")
    write("flat.txt", "\n".join(ref for _, ref in ROWS))
    write("mrs.txt", "\n".join(mr for mr, _ in ROWS))
    write("excel.txt", "MR\tRef\n" + "".join(f"{mr}\t{ref}\n" for mr, ref in ROWS), "utf-16")
    for given in ["--target-field blurb refs.xlsx", "groups.txt", "--sources mrs.txt flat.txt", "excel.txt"]:
        assert result(f"{given} out.txt") == result("refs.csv out.txt")


FIRST, OTHER, SECOND = (text for _, text in ROWS)
MR, OTHER_MR, _ = (mr for mr, _ in ROWS)


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


LAYOUTS = {
    "columns.csv": f'mr,ref,Ref 2\n"{MR}",{FIRST},"{SECOND}"\n"{OTHER_MR}",{OTHER},\n',
    "numbered.csv": f'name,text1,text2\nAromi,{FIRST},"{SECOND}"\nZoë,,{OTHER}\n',
    "list.jsonl": json_lines({"mr": MR, "ref": [FIRST, SECOND]}, {"mr": OTHER_MR, "ref": OTHER}),
    "gem.jsonl": json_lines(
        {"meaning_representation": MR, "target": FIRST, "references": [FIRST, SECOND]},
        {"meaning_representation": OTHER_MR, "target": OTHER, "references": []},
    ),
    "tabbed.txt": f"{FIRST}\t{SECOND}\n{OTHER}\n",
}


@pytest.mark.parametrize("given", [*LAYOUTS, "ref0 ref1", "ref1 ref0", "ref0", "ref", "a.txt:b.txt"])
def test_every_layout_of_several_references_scores_alike(given):
    for name, text in LAYOUTS.items():
        write(name, text)
    for first, second in (("ref0", "ref1"), ("a.txt", "b.txt")):
        write(first, f"{FIRST}\n{OTHER}\n")
        write(second, f"{SECOND}\n\n")
    assert result(f"{given} out.txt") == result("refs.csv out.txt")
    assert result(f"{given} {write('best.txt', SECOND + chr(10) + OTHER)}")["scores"]["bleu"] == 100


def test_a_numbered_file_of_another_length_is_not_a_parallel_reference():
    write("ref1.txt", f"{FIRST}\n{OTHER}\n")
    write("ref2.txt", f"{SECOND}\n")
    assert "|refs:2|" in result("ref1.txt out.txt")["signature"]
    with pytest.raises(InputError, match="must match row for row"):
        result("ref1.txt ref2.txt out.txt")


def test_the_encoding_is_that_of_the_references():
    write("old.csv", FILES["refs.csv"], "cp1252")
    assert result("old.csv out.txt --encoding windows-1252") == result("refs.csv out.txt")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", ["refs.csv", "table.jsonl", "questions.csv", "people.box"])
def test_what_generate_prints_or_writes_scores_against_its_input(name, protocol):
    records = list(detect_schema(Path(name)).read(Path(name)))
    write("printed.txt", "".join(f"{record.target}\n" for record in records))
    printed = result(f"{name} printed.txt", protocol)
    assert printed["scores"]["bleu"] == 100
    for output in ("written.csv", "written.jsonl"):
        with open_writer(Path(output), Path(name)) as write_row:
            for record in records:
                write_row(record.cells, {"generated": record.target, "missing": ""})
        assert result(f"{name} {output}", protocol) == printed


def test_questions_on_one_sentence_are_one_item_only_when_grouped(caplog):
    write("asked.txt", "Who founded Quorrix?\nWhat is made?\nWho made it?\n")
    single, grouped = (result("questions.csv asked.txt", protocol) for protocol in ("squad", "squad-grouped"))
    assert single["signature"].startswith("squad|items:3|refs:3|group:row")
    assert grouped["signature"].startswith("squad-grouped|items:2|refs:3|group:sentence")
    assert single["scores"]["bleu"] < grouped["scores"]["bleu"] == 100
    assert "each item's first is scored" in caplog.text


def test_an_empty_line_is_an_empty_output():
    write("holed.txt", f"\n{ROWS[1][1]}\n")
    assert result("refs.csv holed.txt")["scores"]["rouge_l"] == 50


def test_outputs_for_other_inputs_are_pointed_out(caplog):
    write("other.tsv", f"MR\toutput\n{ROWS[0][0]}\ta\nname[Other]\tb\n")
    result("refs.csv other.tsv")
    assert "other.tsv, row 3: the input here does not match refs.csv" in caplog.text


def test_ignored_fields_do_not_count_against_parent():
    plain, ignoring = (result(f"table.jsonl out.txt {flag}", "wikibio") for flag in ("", "--ignore-fields id"))
    assert ignoring["scores"]["parent_recall"] > plain["scores"]["parent_recall"]


def test_parent_is_left_out_with_a_reason_when_there_are_no_tables():
    printed = result("people.summary people.summary", "wikibio")
    assert printed["scores"] == {"bleu": 100, "rouge_4": 100}
    assert "give the data file" in printed["skipped"]["parent"]


def test_seeds_and_a_second_system_are_reported():
    write("best.txt", f"{ROWS[0][1]}\n{ROWS[1][1]}\n")
    printed = result("refs.csv out.txt best.txt --against out.txt")
    assert [file["scores"] for file in printed["files"]] == [
        result(f"refs.csv {name}")["scores"] for name in ("out.txt", "best.txt")
    ]
    assert printed["against"] == {"scores": printed["files"][0]["scores"]}
    assert printed["sd"].keys() == printed["p_values"].keys() == printed["scores"].keys()
    header, bleu, *_ = lines("refs.csv out.txt best.txt --against out.txt")
    assert header.split()[-4:] == ["against", "out.txt", "difference", "p"]
    assert f"{printed['scores']['bleu']:.2f} ± {printed['sd']['bleu']:.2f}" in bleu


def test_facts_are_checked_once_for_each_item():
    pairs = [(name, food) for name in ("Aromi", "Cotto", "Zizzi", "Strada") for food in ("Thai", "Greek", "Irish")]
    write("train.csv", "mr,ref\n" + "".join(f'"name[{n}], food[{f}]",{n} serves {f} food.\n' for n, f in pairs * 5))
    write("test.csv", "mr,ref\n" + '"name[Aromi], food[Thai]",Aromi is Thai.\n' * 2)
    write("vague.txt", "Aromi serves food.\n" * 2)
    facts = result("test.csv vague.txt --facts train.csv")["facts"]
    assert (facts["texts"], facts["fields"]["food"]["missing"], facts["fields"]["name"]["stated"]) == (1, 1, 1)
    assert any(line.startswith("food") for line in lines("test.csv vague.txt --facts train.csv"))


@pytest.mark.parametrize(
    ("arguments", "protocol", "message"),
    [
        ("refs.csv one.txt", "e2e", "one.txt: 1 outputs, but refs.csv has 3 rows and 2 items"),
        ("refs.csv out.txt", "squad", "out.txt: 2 outputs, but refs.csv has 3 rows and 3 items"),
        ("refs.csv empty.txt", "e2e", "empty.txt: 0 outputs"),
        ("empty.txt out.txt", "e2e", "empty.txt: there are no references"),
        ("refs.csv absent.txt", "e2e", "absent.txt: no such file"),
        ("refs.csv refs.csv", "e2e", 'refs.csv, row 2: there is no "generated" column'),
        ("unlabelled.csv one.txt", "e2e", 'there is no "ref" column'),
        ("out.txt out.txt", "squad-grouped", "give them with --sources"),
        ("out.txt out.txt --sources one.txt", "squad-grouped", "1 sources for 2 references"),
        ("out.txt out.txt --sources out.txt", "squad", "drop --sources"),
        ("out.txt out.txt --facts refs.csv", "e2e", "no fields to check"),
        ("refs.csv out.txt --ignore-fields id", "e2e", "drop --ignore-fields"),
        ("refs.csv out.txt --meteor-timeout 0", "e2e", "give seconds above 0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, protocol, message):
    write("one.txt", "A pub.\n")
    write("empty.txt", "")
    write("unlabelled.csv", "mr\nname[Aromi]\n")
    with pytest.raises(InputError, match=message):
        lines(arguments, protocol)


@pytest.mark.parametrize(
    ("references", "outputs", "protocol", "message"),
    [
        (["a"], [["a"]], "bleu", "choose one of e2e"),
        (["a"], [], "e2e", "nothing to score"),
        (["a"], [[None]], "e2e", "outputs 1, row 1: expected a text"),
        ([["a"], []], [["a", "b"]], "e2e", "item 2: a reference is empty"),
    ],
)
def test_bad_lists_are_refused_with_their_cause(references, outputs, protocol, message):
    with pytest.raises(InputError, match=message):
        score(references, *outputs, protocol=protocol)


def test_scoring_e2e_loads_no_model_code_or_slow_library():
    program = (
        "import sys, fairseq_t2t.commands.score, fairseq_t2t.scoring as s;"
        "s.score(sys.argv[1], sys.argv[2], protocol='e2e', meteor=False);"
        "print(*{'torch', 'fairseq', 'nltk', 'scipy', 'sacremoses', 'openpyxl'} & set(sys.modules))"
    )
    arguments = [sys.executable, "-c", program, Path("refs.csv").resolve(), Path("out.txt").resolve()]
    assert subprocess.check_output(arguments, cwd=Path(command.__file__).parents[2], text=True).split() == []
