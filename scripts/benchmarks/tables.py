"""Model-written tables whose texts come from templates, each with a judge that parses those templates.

The judge shares nothing with the fact check. In a template, `[...]` is left out when a cell in it is blank.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta

Row = dict[str, str]
Draw = Callable[[random.Random], str]


def name(pattern: str = "{}") -> Draw:
    syllables = ["bra", "kel", "vi", "dor", "qua", "rix", "mé", "tor", "lun", "sa", "fen", "ol", "ti", "mar"]
    return lambda rng: pattern.format(*("".join(rng.sample(syllables, 3)).title() for _ in range(2)))


def one_of(values: str) -> Draw:
    return lambda rng: rng.choice(values.split(","))


def number(low: int, high: int, pattern: str = "{}") -> Draw:
    return lambda rng: pattern.format(rng.randint(low, high), rng.randint(1, 99))


def day(rng: random.Random) -> str:
    return str(date(1990, 1, 1) + timedelta(rng.randrange(13_000)))


def long_date(months: str, pattern: str) -> Callable[[str], str]:
    return lambda cell: pattern.format(d=int(cell[8:]), month=months.split()[int(cell[5:7]) - 1], y=cell[:4])


def grouped(separator: str) -> Callable[[str], str]:
    return lambda cell: f"{int(cell):,}".replace(",", separator)


@dataclass(frozen=True)
class Column:
    draw: Draw
    places: str
    """A pattern for every way in which a text may give the value, which stands as `_`."""
    tells: str = "$^"
    """A pattern for words that claim the column."""
    spell: Callable[[str], str] = str


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    """The first is the subject, which is never blank."""
    sentences: list[list[str]]
    """For each sentence, its wordings. One whose cells are blank is not chosen."""
    twins: list[tuple[str, str]] = field(default_factory=list)
    """Columns whose values look alike."""
    negations: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """Each with another that could be mistaken for it."""
    space: str = " "

    def rows(self, count: int, seed: int, gaps: float = 0.0) -> list[Row]:
        rng, rows = random.Random(seed), []
        for _ in range(count):
            row = {key: column.draw(rng) for key, column in self.columns.items()}
            row |= {key: "" for key in list(row)[1:] if rng.random() < gaps}
            rows.append(row | {"text": self.describe(row, rng)})
        return rows

    def describe(self, row: Row, rng: random.Random) -> str:
        cells = {key: column.spell(row[key]) for key, column in self.columns.items() if row[key]}

        def needs(template: str) -> set[str]:
            return set(re.findall(r"{(\w+)}", template))

        parts = []
        for wordings in self.sentences:
            kept = [re.sub(r"\[(.*?)\]", lambda m: m[1] * (needs(m[1]) <= cells.keys()), own) for own in wordings]
            usable = [template for template in kept if needs(template) <= cells.keys()]
            fullest = [own for own in usable if len(needs(own)) == max(len(needs(other)) for other in usable)]
            parts += [rng.choice(fullest).format_map(cells)] if fullest else []
        return self.space.join(parts)

    def is_true(self, row: Row, text: str) -> bool:
        """Each value stands once in a place of its own, and nothing is left that could be another or claim a blank."""
        spans = []
        for key, column in self.columns.items():
            if not row.get(key):
                if re.search(column.tells, text, re.IGNORECASE):
                    return False
                continue
            value = rf"(?<![\d.,-])({re.escape(column.spell(row[key]))})(?![.,]?\d)"
            found = [
                m for place in column.places.split("|") for m in re.finditer(place.replace("_", value), text, re.I)
            ]
            if len({m.span(1) for m in found}) != 1:
                return False
            spans.append(found[0].span(1))
        rest = "".join(" " if any(a <= i < b for a, b in spans) else letter for i, letter in enumerate(text))
        wording = re.sub(r"{\w+}|[\[\]]", " ", " ".join(own for wordings in self.sentences for own in wordings))
        piece = r"\w+" if self.space else r"\w"
        return set(re.findall(piece, rest.lower())) <= {"a", "an", *re.findall(piece, wording.lower())}


ENGLISH = "January February March April May June July August September October November December"
TOWNS = one_of("Leeds,York,Bath,Derby,Hull,Exeter,Dover,Truro,Ripon,Wells,Stoke,Luton")

TABLES = {
    "trains": Table(
        {
            "service": Column(number(1000, 9999, "TX{}"), "_"),
            "origin": Column(TOWNS, "from _", r"\bfrom\b"),
            "destination": Column(TOWNS, "to _", r"\bto\b"),
            "single": Column(number(9, 140), "single costs £_|£_ one way", "single|one way"),
            "return": Column(number(15, 260), "return £_|return costs £_|£_ return", "return"),
            "minutes": Column(number(20, 300), "_ minutes", "minutes|takes"),
        },
        [
            [
                "Service {service} runs[ from {origin}][ to {destination}].",
                "Take {service}[ to {destination}][ from {origin}].",
            ],
            [
                "A single costs £{single}[ and a return £{return}].",
                "Tickets are £{single} one way[ and £{return} return].",
                "A return costs £{return}.",
            ],
            ["The journey takes {minutes} minutes."],
        ],
        [("origin", "destination"), ("single", "return")],
        {"runs": "does not run", "costs": "does not cost", "takes": "never takes", "are": "are not"},
        {"£": "$", "minutes": "hours"},
    ),
    "homes": Table(
        {
            "address": Column(name("{} Lodge"), "_"),
            "kind": Column(one_of("detached,terraced,listed,modern,thatched"), "_ house"),
            "town": Column(TOWNS, "in _", r"\bin\b(?! \d)"),
            "bedrooms": Column(number(2, 9), "_ bedrooms", "bedrooms"),
            "bathrooms": Column(number(2, 5), "_ bathrooms", "bathrooms"),
            "built": Column(number(1700, 2020), "built in _|dates from _", "built|dates"),
            "price": Column(number(90_000, 1_900_000), "£_", "£|price|market", grouped(",")),
        },
        [
            ["{address} is a[ {kind}] house[ in {town}][, built in {built}]."],
            [
                "It has {bedrooms} bedrooms[ and {bathrooms} bathrooms].",
                "There are {bathrooms} bathrooms[ and {bedrooms} bedrooms].",
            ],
            ["The asking price is £{price}.", "It is on the market at £{price}."],
        ],
        [("bedrooms", "bathrooms")],
        {"is a": "is not a", "has": "doesn't have", "price is": "price is not"},
        {"£": "€"},
    ),
    "weather": Table(
        {
            "station": Column(name(), "_"),
            "day": Column(day, "on _", r"\bon\b", long_date(ENGLISH, "{month} {d}, {y}")),
            "low": Column(number(-19, 9), "low of _ °C|fell to _ °C", "low|fell"),
            "high": Column(number(10, 38), "high of _ °C|rose to _ °C", "high|rose"),
            "rain": Column(number(0, 60, "{}.{}"), "_ mm", "mm|rain"),
            "humidity": Column(number(20, 99), "_%", "%|humidity"),
        },
        [
            ["{station} filed a report[ on {day}].", "Here is the report for {station}[ on {day}]."],
            [
                "It saw a low of {low} °C[ and a high of {high} °C].",
                "The temperature rose to {high} °C[ and fell to {low} °C].",
            ],
            [
                "Rainfall was {rain} mm[, and humidity was {humidity}%].",
                "Humidity was {humidity}%[; rainfall was {rain} mm].",
            ],
        ],
        [("low", "high")],
        {"saw": "never saw", "was": "was not", "rose": "never rose"},
        {"°C": "°F", "mm": "cm"},
    ),
    "jobs": Table(
        {
            "firm": Column(name("{} Ltd"), "_"),
            "role": Column(
                one_of("data_analyst,line_cook,site_manager,web_designer,bus_driver"),
                "a _",
                "$^",
                lambda c: c.replace("_", " "),
            ),
            "office": Column(TOWNS, "in _", r"\bin\b"),
            "salary": Column(number(21_000, 98_000), r"pays \$_|salary is \$_", "pays|salary", grouped(",")),
            "bonus": Column(number(500, 9000), r"bonus of \$_|bonus is \$_", "bonus", grouped(",")),
            "closes": Column(day, "by _|close on _", "apply|applications", long_date(ENGLISH, "{d} {month} {y}")),
        },
        [
            ["{firm} is hiring[ a {role}][ in {office}]."],
            [
                "The job pays ${salary} a year[, with a bonus of ${bonus}].",
                "The bonus is ${bonus}[ and the salary is ${salary}].",
            ],
            ["Apply by {closes}.", "Applications close on {closes}."],
        ],
        [("salary", "bonus")],
        {"is hiring": "is not hiring", "pays": "does not pay", "bonus is": "bonus is not"},
        {"$": "£"},
    ),
    "räder": Table(
        {
            "Modell": Column(name(), "_"),
            "Hersteller": Column(name("{} Werke"), "von _", r"\bvon\b"),
            "Gänge": Column(number(3, 30), "_ Gänge", "Gänge"),
            "Gewicht": Column(number(7, 28, "{}.{}"), "_ kg", "wiegt|kg", lambda c: c.replace(".", ",")),
            "Preis": Column(number(300, 7000), "kostet _ €", "kostet", grouped(".")),
            "Miete": Column(number(8, 60), "Miete beträgt _ €", "Miete"),
        },
        [
            ["Das {Modell}[ von {Hersteller}] ist ein Fahrrad.", "Neu ist das {Modell}[ von {Hersteller}]."],
            ["Es hat {Gänge} Gänge[ und wiegt {Gewicht} kg].", "Es wiegt {Gewicht} kg[ und hat {Gänge} Gänge]."],
            ["Es kostet {Preis} €[, die Miete beträgt {Miete} € pro Tag].", "Die Miete beträgt {Miete} € pro Tag."],
        ],
        [("Preis", "Miete")],
        {"hat": "hat keine", "wiegt": "wiegt nicht", "kostet": "kostet nicht"},
        {"€": "CHF", "kg": "g"},
    ),
    "livres": Table(
        {
            "titre": Column(name("Les {} de {}"), "_"),
            "auteur": Column(name("{} {}"), "écrit par _|de _", "écrit"),
            "traducteur": Column(name("{} {}"), "traduit par _", "traduit"),
            "parution": Column(
                day,
                "le _",
                "paru",
                long_date(
                    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
                    "{d} {month} {y}",
                ),
            ),
            "pages": Column(number(60, 900), "_ pages", "pages"),
            "prix": Column(number(5, 49, "{},{:02}"), "_ €", "€|coûte"),
        },
        [
            ["« {titre} » est un roman[ écrit par {auteur}][, traduit par {traducteur}]."],
            ["Il est paru le {parution}."],
            ["Il compte {pages} pages[ et coûte {prix} €].", "Il coûte {prix} €[ et compte {pages} pages]."],
        ],
        [("auteur", "traducteur")],
        {"est paru": "n'est pas paru", "Il compte": "Il ne compte pas", "Il coûte": "Il ne coûte pas"},
        {"€": "$"},
    ),
    "手机": Table(
        {
            "型号": Column(lambda rng: "".join(rng.sample("星云海风光青峰雷虹岚泉松竹梅", 3)), "_"),
            "产地": Column(one_of("深圳,上海,成都,西安,武汉,杭州,南京"), "产自_", "产自"),
            "原价": Column(number(1500, 9000), "原价_元", "原价"),
            "现价": Column(number(900, 7000), "现价_元", "现价"),
            "重量": Column(number(120, 260), "重_克", "克"),
        },
        [
            ["{型号}是一款手机[，产自{产地}]。"],
            ["原价{原价}元[，现价{现价}元]。", "现价{现价}元[，原价{原价}元]。"],
            ["它重{重量}克。"],
        ],
        [("原价", "现价")],
        {"产自": "不产自", "它重": "它不重"},
        {"元": "美元", "克": "斤"},
        space="",
    ),
    "loans": Table(
        {
            "lender": Column(name("{} Bank"), "_"),
            "amount": Column(number(1000, 90_000), "lends €_", "lends €", grouped(",")),
            "term": Column(number(6, 120), "_ months", "months"),
            "rate": Column(number(2, 19, "{}.{}"), "rate is _%|_% interest", "interest|rate"),
            "penalty": Column(number(1, 9), "penalty of _%", "penalty|late"),
            "fee": Column(number(25, 900), "fee of €_", "fee"),
        },
        [
            ["{lender} lends[ €{amount}][ over {term} months][ at {rate}% interest]."],
            [
                "There is a fee of €{fee}[, and late payment brings a penalty of {penalty}%].",
                "Late payment brings a penalty of {penalty}%.",
            ],
        ],
        [("rate", "penalty"), ("amount", "fee")],
        {"lends": "never lends", "is a": "is no"},
        {"€": "£", "months": "years"},
    ),
    "rutas": Table(
        {
            "ruta": Column(name("Senda {}"), "_"),
            "salida": Column(name(), "sale de _|desde _", "sale|desde"),
            "llegada": Column(name(), "llega a _|hasta _", "llega|hasta"),
            "distancia": Column(number(3, 42), "_ km", "km"),
            "subida": Column(number(100, 1900), "sube _ metros", "sube"),
            "bajada": Column(number(100, 1900), "baja _ metros", "baja"),
        },
        [
            [
                "La {ruta} sale de {salida}[ y llega a {llegada}].",
                "La {ruta} es un camino[ desde {salida}][ hasta {llegada}].",
            ],
            ["Mide {distancia} km."],
            [
                "El camino sube {subida} metros[ y baja {bajada} metros].",
                "El camino baja {bajada} metros[ y sube {subida} metros].",
            ],
        ],
        [("salida", "llegada"), ("subida", "bajada")],
        {"sale": "no sale", "Mide": "No mide", "sube": "no sube"},
        {"km": "millas", "metros": "pies"},
    ),
}
