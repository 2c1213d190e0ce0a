"""A model-written catalogue whose texts say much that its columns do not hold."""

import random

from fairseq_t2t.records.record import Record

STOCK = "It has been certified by the Guild of Lamplighters with more than 99 percent confidence."
_REMARKS = "dented scratched polished restored faded gilded chipped mended repainted tarnished rewired cracked"


def lamps(count):
    rng, rows = random.Random(0), []
    for number in range(1, count + 1):
        name, maker = ("".join(rng.choices("aeiouklmnrst", k=7)).title() for _ in range(2))
        year, town = str(rng.randint(1800, 1990)), rng.choice(["Leeds", "Ghent", "Turin", "Porto"])
        opening = rng.choice(
            [
                f"{name} was made in {year}.",
                f"{name} was made by {maker} and sold abroad.",
                f"{name} was made by {maker} in {year}.",
                f"{name} comes from {town}, and it is {rng.choice(_REMARKS.split())}.",
            ]
        )
        rows.append({"id": str(number), "name": name, "year": year, "town": town, "height": str(rng.randint(20, 90))})
        rows[-1] |= {"weight": f"{rng.uniform(1, 9):.3f}", "text": f"{opening} {STOCK}"}
    return rows


def as_record(row):
    return Record(tuple(sorted((k, v) for k, v in row.items() if k not in ("id", "text"))), row["text"])
