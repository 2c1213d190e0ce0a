"""Our own parsers on damaged input: each gives a result or its own error, and nothing else."""

import json
from collections import Counter
from contextlib import suppress
from datetime import datetime, time, timedelta
from random import Random

import numpy as np
import pytest

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.passages import answer_sentence
from fairseq_t2t.records.readers.number_format import UnsupportedFormat, show_date, show_number
from fairseq_t2t.records.schemas import MeaningSchema, QuestionSchema, TableSchema
from fairseq_t2t.scoring import treebank
from fairseq_t2t.tasks.examples import table_example, table_places, with_targets
from fairseq_t2t.training.vectors import read_vectors

ROUNDS = 200
SOME = 5
"""The fewest rounds that must end each way, so that a parser cannot pass by refusing everything."""
PIECES = [
    *"[](){}\"',;:|\t\n\r \\._#?%/-+0e9²٣İßé\u0301\u200b\ufeff\x1f\x85\u2028",
    *("null", "[]", "{}", "1e999", "NaN", "\\ud800", "9" * 5000, "mr", "text", "B", "I", "<none>", "[h]", "E+0"),
]
CONTEXT = "Dr. Ada left (in 1987). She won."
QUESTION = {"context": CONTEXT, "answer": "1987", "answer_start": 17, "question": "When?"}
QAS = [{"question": "When?", "answers": [{"text": "1987", "answer_start": 17}]}]
SQUAD = {"data": [{"title": "A", "paragraphs": [{"context": CONTEXT, "qas": QAS}]}]}
FILES = {
    "csv": (TableSchema(), {"train.csv": 'Shops\n\nname;price;text\nAda;"1,5";Ada: 1,5kg.\nBo;2;"Bo\nis 2."\n'}),
    "meanings": (MeaningSchema(), {"train.csv": 'mr,ref\n"inform(name[A [b]], x (y)[1, 2])",A.\nname[B],B.\n'}),
    "meaning lines": (MeaningSchema(), {"train.txt": "MR\nname[A], food[Thai]\nrequest(specifier[])\n"}),
    "json lines": (TableSchema(), {"train.jsonl": '{"a": {"b": [1.50, {"c": true}]}, "text": "x"}\n{"a": "é"}\n'}),
    "json": (
        MeaningSchema(),
        {"train.json": '{"rows": [{"mr": {"name": "Aromi"}, "ref": "Aromi is a fine pub."}, {"act": "x", "b": ""}]}'},
    ),
    "questions": (QuestionSchema(), {"train.jsonl": json.dumps(QUESTION)}),
    "squad": (QuestionSchema(), {"train.json": json.dumps(SQUAD)}),
    "wikibio": (TableSchema(), {"train.box": "a_1:x\ta_2:y\tb:<none>\n", "train.sent": "x .\ny\n", "train.nb": "2\n"}),
    "zhou": (QuestionSchema(), {"train.txt.source.txt": "a b c .\n", "train.txt.bio": "O B I O\n"}),
}
FORMATS = ['#,##0.00;[Red](#,##0.00);"-"', "0.0E+00", "[$€-407] 000%", "General", "d mmm yy h:mm:ss.00 AM/PM", "[h]:mm"]


def damaged(text, random):
    for _ in range(random.randint(1, 4)):
        start, other = random.randint(0, len(text)), random.randint(0, len(text))
        piece = random.choice(["", random.choice(PIECES), random.choice(PIECES), text[other : other + 9]])
        text = text[:start] + piece + text[start + random.choice([0, 0, 1, 2, 6]) :]
    return text


def read_all(folder, schema, files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return list(find_split(folder, "train").read(schema))


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_gives_usable_records_or_an_error_that_names_it(tmp_path, kind):
    (schema, files), random = FILES[kind], Random(0)
    whole = [(record.fields, record.target) for record in read_all(tmp_path, schema, files)]
    changed = refused = 0
    for _ in range(ROUNDS):
        chosen = random.choice(list(files))
        try:
            records = read_all(tmp_path, schema, files | {chosen: damaged(files[chosen], random)})
            examples = [with_targets(table_example(record.fields, 512), [record]) for record in records]
        except InputError as error:
            assert str(error).startswith(str(tmp_path))
            refused += 1
            continue
        for record, example in zip(records, examples, strict=True):
            assert len(table_places(record.fields, example)) == len(example.words) > 0
            if record.answer_start is not None:
                assert record.fields[1][1] in record.fields[0][1][slice(*answer_sentence(record))]
        changed += [(record.fields, record.target) for record in records] != whole
    assert min(changed, refused) >= SOME  # Damage to a value is read, and damage to the layout is not.


def test_damaged_vectors_are_finite_or_refused(tmp_path):
    random, found = Random(0), 0
    for _ in range(ROUNDS):
        (tmp_path / "v.txt").write_bytes(damaged("2 2\na 1 -2.5\nb 3e2 4\n", random).encode())
        with suppress(InputError):
            vectors = read_vectors(tmp_path / "v.txt", "ab", 2)
            assert all(np.isfinite(vector).sum() == 2 for vector in vectors.values())
            found += bool(vectors)
    assert found >= SOME


def test_any_number_format_shows_a_cell_or_is_unsupported():
    random, shown = Random(0), Counter()
    moments = [datetime(9999, 12, 31, 23, 59, 59, 999_000), time(0, 1), timedelta(hours=-30)]
    for _ in range(10 * ROUNDS):
        code = damaged(random.choice(FORMATS), random)[:255]  # A spreadsheet allows no longer one.
        for show, values in ((show_number, [0, 7, -1234.5, 1e-9, 1e300]), (show_date, moments)):
            with suppress(UnsupportedFormat):
                shown[show] += any(map(str.isdigit, show(random.choice(values), code)))
    assert min(shown[show_number], shown[show_date]) >= 10 * SOME


def test_the_scorers_tokeniser_takes_any_text():
    random = Random(0)
    for _ in range(ROUNDS):
        tokens = treebank.tokenize(damaged("\"Mr. O'Neill can't pay $3.50 (or £20-25)...\", she said.", random))
        assert tokens
        assert all(token.strip() for token in tokens)
