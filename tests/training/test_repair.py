import random
from datetime import date, timedelta

from fairseq_t2t.records.record import Record
from fairseq_t2t.scoring.facts import FactChecker
from fairseq_t2t.training.repair import Repairer
from tests.toy import ADAM, TINY, read_csv, write_csv

FOODS = ["Thai", "Greek", "French"]
ROWS = [Record((("food", FOODS[i % 3]), ("name", f"N{i}")), f"N{i} serves {FOODS[i % 3]} food.") for i in range(300)]
CHECKER = FactChecker.learn([*ROWS, *(Record(row.fields[1:], f"{row.fields[1][1]} is open.") for row in ROWS[:99])])
FIELDS = (("food", "Thai"), ("name", "Zed"))


def wines(count, remark):
    rng = random.Random(0)
    for i in range(count):
        style, price = rng.choice(["red", "white", "rosé", "sparkling"]), rng.randint(6, 90)
        text = f"W{i} is a {style} wine. It costs £{price}."
        yield Record((("name", f"W{i}"), ("price", str(price)), ("style", style)), remark(text, style, price))


def test_repair_removes_omitted_fields_and_drops_contradictions():
    repair, right = Repairer(CHECKER), Record(FIELDS, "Zed serves Thai food.")
    assert repair(right) == (right, "", "")
    assert repair(Record(FIELDS, "Zed is open.")) == (
        Record(FIELDS[1:], "Zed is open."), "removed food", "food: the text leaves out Thai"
    )  # fmt: skip
    assert repair(Record(FIELDS, "Zed serves Greek food."))[:2] == (None, "left out")


def test_a_field_is_not_removed_while_its_words_stay():
    assert Repairer(CHECKER)(Record(FIELDS, "Zed serves food.")).record is None


def test_repair_overrules_writers_only_where_slips_are_rare_and_rows_many():
    assert Repairer.suited(CHECKER, ROWS * 4).overrules
    assert Repairer.suited(CHECKER, [Record(FIELDS, "Zed serves Greek food.")] * 500 + ROWS * 2) is None
    slip = Record(FIELDS, "Zed serves Greek food.")
    assert Repairer.suited(CHECKER, ROWS)(slip) == (slip, "", "")


def test_a_date_in_another_spelling_keeps_its_field():
    days = [date(2001, 1, 1) + timedelta(7 * i) for i in range(1200)]
    written = [str(day) if i % 4 else f"{day.day} {day:%B %Y}" for i, day in enumerate(days)]
    rows = [
        Record((("name", f"N{i}"), ("opened", str(day))), f"N{i} opened on {written[i]}.") for i, day in enumerate(days)
    ]
    repair = Repairer.suited(FactChecker.learn(rows), rows)
    assert [repair(row).record for row in rows] == rows


def test_a_kind_of_row_that_cannot_be_mended_is_kept():
    rows = list(
        wines(
            1200,
            lambda text, style, price: (
                text.replace("£", f"£{price * 7 + 1000} or £") if style == "rosé" and price > 25 else text
            ),
        )
    )
    repair = Repairer.suited(FactChecker.learn(rows), rows)
    assert {repair(row).change for row in rows} == {"", "kept, since most rows of its kind are like it"}


def test_an_aside_with_a_number_that_the_row_lacks_is_cut_and_every_change_is_listed(fairseq, tmp_path):
    rows = list(wines(200, lambda text, style, price: text + f" Six are £{6 * price}.50." * (style == "sparkling")))
    data = write_csv(tmp_path / "wines.csv", [dict(row.fields) | {"text": row.target} for row in rows])
    write_csv(tmp_path / "valid.csv", read_csv(data.rename(tmp_path / "train.csv"))[:2])
    log = fairseq(
        f"train {tmp_path} --task table_to_text {ADAM} {TINY} --max-update 1 --max-len-b 5 --save-dir {tmp_path}/run"
    )
    expected = {
        f"row {i}": f"the text is now: {row.target.partition(' Six')[0]}"
        for i, row in enumerate(rows, 2)
        if "Six" in row.target
    }
    assert {row["row"].split(", ")[-1]: row["change"] for row in read_csv(tmp_path / "run/repairs.csv")} == expected
    assert f"{len(expected)} training texts disagree" in log
