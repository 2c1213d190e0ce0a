import random
from datetime import date, timedelta

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from fairseq_t2t.records.spellings import Spellings

RNG = random.Random(0)
DAYS = [date(1975, 1, 1) + timedelta(RNG.randrange(18_000)) for _ in range(80)]
NUMBERS = [RNG.randrange(10 ** RNG.randint(2, 8)) for _ in range(80)]
ORDINALS = {1: "1st", 2: "2nd", 3: "3rd", 21: "21st", 22: "22nd", 23: "23rd", 31: "31st"}


def spelled(values, cell, written, frame="Zed got 7 marks for {} in 2031."):
    """What half of the values teach of the others."""
    spellings = Spellings.learn(((("x", cell(value)),), frame.format(written(value))) for value in values[:40])
    return [spellings.apply((("x", cell(value)),))[0][1] for value in values[40:]]


@pytest.mark.parametrize("cell", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y-%m-%d 00:00:00", "%d %b %Y"])
@pytest.mark.parametrize(
    ("pattern", "locale"),
    [
        ("d MMMM y", "en"),
        ("EEEE, MMM d, y", "en"),
        ("MMMM y", "en"),
        ("y", "en"),
        ("dd-MM-y", "en"),
        ("d. MMMM y", "de"),
        ("d 'de' MMMM 'de' y", "es"),
        ("y年M月d日", "zh"),
    ],
)
def test_a_date_is_written_as_the_texts_write_it(cell, pattern, locale):
    def written(day):
        return format_date(day, pattern, locale)

    found = spelled(DAYS, lambda day: day.strftime(cell), written)
    assert [own + "日" * (locale == "zh") for own in found] == list(map(written, DAYS[40:]))


def test_days_take_their_ordinals():
    def written(day):
        return f"{ORDINALS.get(day.day, f'{day.day}th')} of {day:%B %Y}"

    assert spelled(DAYS, str, written) == list(map(written, DAYS[40:]))


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        (str, "{:,}".format),
        (str, lambda n: f"{n:,}".replace(",", ".")),
        (str, lambda n: f"{n:,}".replace(",", "\u202f")),
        ("{:,}".format, str),
        ("{}.0".format, "{:,}".format),
        (lambda n: str(n / 100), lambda n: f"{n / 100:,.2f}"),
        (lambda n: f"{n / 100:.2f}", lambda n: f"{n / 100:.2f}".replace(".", ",")),
        ("{} km".format, "{:,} km".format),
    ],
)
def test_a_number_is_grouped_as_the_texts_group_it(cell, written):
    assert spelled(NUMBERS, cell, written) == list(map(written, NUMBERS[40:]))


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("Port_{}_Hall", "Port {} Hall"),
        ("PORT_{}", "Port {}"),
        ("Part {}", "part {}"),
        ("A_{} | in | Z", "A_{} | in | Z"),
    ],
)
def test_a_name_takes_the_texts_spaces_and_capitals(cell, written):
    assert spelled(range(80), cell.format, written.format) == list(map(written.format, range(40, 80)))


def test_a_text_is_matched_with_whichever_spelling_it_uses():
    texts = [f"Open since {format_date(day, 'd MMMM y', 'en') if i % 4 == 0 else day}." for i, day in enumerate(DAYS)]
    spellings = Spellings.learn(((("x", str(day)),), text) for day, text in zip(DAYS, texts, strict=True))
    fields = (("x", "2022-03-04"),)
    assert spellings.apply(fields) == spellings.apply(fields, "Since 3 April 2022.") == fields
    assert spellings.apply(fields, "Since 4 March 2022.") == (("x", "4 March 2022"),)


def test_a_number_is_never_rounded():
    spellings = Spellings.learn(((("x", f"{n}.5"),), f"It is {n}.50 now.") for n in range(20))
    assert [spellings.apply((("x", cell),))[0][1] for cell in ("3.5", "3.456", "007.5")] == ["3.50", "3.456", "007.5"]


@pytest.mark.parametrize("words", [("yes", "no"), ("TRUE", "FALSE"), ("ja", "nein"), ("1", "0")])
def test_any_word_for_yes_or_no_means_trainings_own(words):
    spellings = Spellings.learn(((("x", word),), "A text.") for word in words * 3)
    cells = ["Y", "true", "Yes", "No", "FALSE", "N", "false", "maybe"]
    assert [spellings.apply((("x", cell),))[0][1] for cell in cells] == [words[0]] * 3 + [words[1]] * 4 + ["maybe"]


@given(st.text("0123456789-/., _Maych{}", max_size=14))
def test_any_cell_can_be_learned_from_and_spelled(cell):
    rows = [((("x", str(day)),), f"{day.day} {day:%B %Y} {cell}") for day in DAYS[:6]] + [
        ((("x", cell),), cell[::-1])
    ] * 3
    assert isinstance(Spellings.learn(rows).apply((("x", cell),), cell)[0][1], str)
