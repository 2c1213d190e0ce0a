"""The check by meaning: `python -m scripts.benchmarks.meaning CORPORA [ratings] [tables] [questions]`.

Its settings were chosen on the even inputs of the ratings, and on none of these tables.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.record import Fields, Record
from fairseq_t2t.records.schemas import MeaningSchema, QuestionSchema, TableSchema
from fairseq_t2t.records.triples import has_triples
from fairseq_t2t.scoring.facts import FactChecker, MeaningChecker
from fairseq_t2t.scoring.facts.answering import check_questions
from scripts.benchmarks import faults, triples

TEXTS, PLANTED = 60, 20  # for each table: those that are read, and the passing ones that get faults
CLAIMS = ["It won an award.", "It is very popular.", "It is the cheapest of its kind.", "It comes from Canada."]
FLIPPED = {"yes": "no", "no": "yes", "true": "false", "false": "true"}


def spearman(first: Sequence[float], second: Sequence[float]) -> float:
    def ranks(values: Sequence[float]) -> np.ndarray:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        return (counts.cumsum() - counts / 2)[places]

    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def ratings(corpora: Path) -> None:
    folder = corpora / "webnlg-ratings"
    lines = (folder / "triples.txt").read_text("utf-8").splitlines()
    inputs = [TableSchema().parse({"triples": line.split("<br>")}, "a row").fields for line in lines]
    for half, name in enumerate(("even inputs, which chose the settings", "odd inputs")):
        rows, rated = [], []
        for path in sorted((folder / "teams-generations").iterdir()):
            rows += [*zip(inputs, path.read_text("utf-8").splitlines(), strict=True)][half::2]
            rated += [*map(float, (folder / "semantics" / path.name).read_text("utf-8").split())][half::2]
        start = time.process_time()
        reports = MeaningChecker().check_all(rows)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for report, rating in zip(reports, rated, strict=True):
            counts["rated correct" if rating >= triples.CORRECT else "rated incorrect"][report.verdict] += 1
        right = np.mean([own.ok == (rating >= triples.CORRECT) for own, rating in zip(reports, rated, strict=True)])
        graded = spearman([report.confidence or 0 for report in reports], rated)
        coarse = spearman([("false", "unchecked", "true").index(report.verdict) for report in reports], rated)
        print(f"{name}: accuracy {right:.3f}, Spearman {graded:.3f} ({coarse:.3f} of the verdict alone)")
        print(f"{len(rows) / (time.process_time() - start):.1f} texts for a second of CPU time")
        triples.show(counts)


def campsites(count: int, random: Random) -> Iterator[dict[str, str]]:
    """A model-written table with an id, yes and no, blank cells, and a column that no text states."""
    for number in range(count):
        row = {
            "site_id": f"C{number:04}",
            "Site name": f"{random.choice(['Alder', 'Fern', 'Heron', 'Otter', 'Wren'])} "
            + random.choice(["Hollow", "Meadow", "Ridge", "Bank", "Cove", "Wood"]),
            "County": random.choice(["Devon", "Cumbria", "Norfolk", "Powys"]),
            "Pitches": str(random.randint(12, 180)),
            "Price per night": random.choice(["", f"£{random.randint(9, 48)}.50", f"£{random.randint(9, 48)}"]),
            "Distance to beach (km)": random.choice(["", f"{random.randint(1, 9)}.{random.randint(1, 9)}"]),
            "Dogs allowed": random.choice(["yes", "no"]),
            "has_showers": random.choice(["TRUE", "FALSE", ""]),
            "Last audit": f"20{random.randint(20, 25)}-0{random.randint(1, 9)}-1{random.randint(3, 9)}",
        }
        _, name, county, pitches, price, beach, dogs, showers, _ = row.values()
        wordings = [
            [f"{name} in {county} has {pitches} pitches.", f"{name} is a {county} campsite with {pitches} pitches."],
            [f"A night costs {price}.", f"You pay {price} per night."] * bool(price),
            [f"The beach is {beach} km away.", f"It lies {beach} km from the beach."] * bool(beach),
            ["Dogs are welcome.", "You may bring your dog."]
            if dogs == "yes"
            else ["Dogs are not allowed.", "No dogs."],
            {"TRUE": ["There are showers on site."], "FALSE": ["It has no showers."], "": []}[showers],
        ]
        yield row | {"text": " ".join(random.choice(own) for own in wordings if own)}


def planted(row: Record, other: Record, random: Random) -> Iterator[tuple[str, Fields, str]]:
    """Each kind of fault that the row allows, knowing nothing of the check. `other` lends what is foreign to it."""
    own, text = dict(row.fields), row.target or ""
    yield "a claim added", row.fields, f"{text}{'.' * text[-1].isalnum()} {random.choice(CLAIMS)}"
    if has_triples(row.fields):
        for kind, changed, new in triples.plant(row, other, random):
            if "no fault" not in kind:
                yield kind, TableSchema().parse({"triples": changed}, "a row").fields, new
        return
    for kind, fields, new in faults.plant(own, text, random):
        yield "a repeat" if kind.startswith("repeated") else kind, tuple(fields.items()), new
    if flags := [name for name, value in own.items() if value.lower() in FLIPPED]:
        name = random.choice(flags)
        yield "yes for no, or no for yes", tuple((own | {name: FLIPPED[own[name].lower()]}).items()), text
    said = [(name, new) for name, new in other.fields if own.get(name, "\0") in text and own[name] and new not in text]
    if said := [(name, new) for name, new in said if name not in flags]:
        yield "a value replaced", tuple((own | dict([random.choice(said)])).items()), text


def tables(corpora: Path) -> None:
    table, meanings, root = TableSchema(), MeaningSchema(), Path(__file__).parents[2]
    wines = list(table.read(root / "examples/own_table/catalogue.csv"))
    sites = [table.parse(row, "a row") for row in campsites(20 + TEXTS, Random(1))]
    laptops = (list(table.read(corpora / "laptops" / name)) for name in ("catalogue.csv", "new_rows.csv"))
    splits = {
        "laptops": tuple(laptops),
        "ViGGO": tuple(list(find_split(corpora / "viggo", own).read(meanings)) for own in ("train", "valid")),
        "Rel2Text": tuple(list(find_split(corpora / "rel2text", own).read(table)) for own in ("train", "valid")),
        "wines": (wines[TEXTS:], wines[:TEXTS]),
        "campsites": (sites[TEXTS:], sites[:TEXTS]),
    }
    for name, (training, rows) in splits.items():
        rows, alone = Random(1).sample(rows, TEXTS), MeaningChecker()
        alone.survey(rows)
        for way, checker in (
            ("alone", alone),
            ("after the learned check", MeaningChecker(FactChecker.learn(training))),
        ):
            reports, random = checker.check_all([(row.fields, row.target or "") for row in rows]), Random(1)
            passed = [row for row, report in zip(rows, reports, strict=True) if report.ok]
            trials = [trial for row in passed[:PLANTED] for trial in planted(row, random.choice(rows), random)]
            counts = defaultdict(Counter, untouched=Counter(report.verdict for report in reports))
            for (kind, _, _), report in zip(trials, checker.check_all([own[1:] for own in trials]), strict=True):
                for key in ("all faults", kind):
                    counts[key][report.verdict] += 1
            print(f"{name}, {way}")
            triples.show(counts)


def questions(corpora: Path) -> None:
    """People's questions, and the same with the answer of another question on their passage."""
    passages: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for row in find_split(corpora / "squad", "valid").read(QuestionSchema()):
        passages[row.fields[0][1]].append((row.target or "", row.fields[1][1]))
    random, trials = Random(1), defaultdict(list)
    for context in random.sample([context for context, own in passages.items() if len(own) > 1], 200):
        (question, answer), (_, other) = random.sample(passages[context], 2)
        trials["people's questions"].append((context, question, answer))
        trials["with another question's answer"] += [(context, question, other)] * (other != answer)
    answered = iter(check_questions([triple for own in trials.values() for triple in own]))
    triples.show({kind: Counter(next(answered).report.verdict for _ in own) for kind, own in trials.items()})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ratings, tables, questions)}
    for chosen in sys.argv[2:] or parts:
        parts[chosen](Path(sys.argv[1]))
