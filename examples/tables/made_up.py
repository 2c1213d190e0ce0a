"""Made-up rows and sets of triples with their texts, from the model-written schemas.txt and values.txt."""

import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import ascii_uppercase

from prose import Fact, Subject, describe, listed

_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "%": "pct", "°C": "C", "°F": "F"}  # as a name in code spells them
_GENDERS = {"male": "he", "m": "he", "female": "she", "f": "she"}


@dataclass(frozen=True)
class Column:
    headers: list[str]
    values: str
    units: list[str]
    phrases: list[str]

    @classmethod
    def parse(cls, line: str) -> "Column":
        headers, values, phrases = (part.strip() for part in line.split("|"))
        values, _, units = values.removesuffix("]").partition(" [")
        return cls(headers.split(", "), values, _parts(units, ", "), _parts(phrases, "; "))


@dataclass(frozen=True)
class Schema:
    nouns: list[str]
    kind: str
    names: str
    columns: list[Column]


def _parts(text: str, separator: str) -> list[str]:
    return text.split(separator) if text else []


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _schemas() -> list[Schema]:
    schemas: list[Schema] = []
    for line in _lines("schemas.txt"):
        if line.startswith("== "):
            nouns, kind, names = line[3:].split(" | ")
            schemas.append(Schema(nouns.split(", "), kind, names, []))
        else:
            schemas[-1].columns.append(Column.parse(line))
    return schemas


*SCHEMAS, ANY = _schemas()
BY_NOUN = {schema.nouns[0]: schema for schema in SCHEMAS}
POOLS = {noun: own.names for noun, own in BY_NOUN.items()} | dict(line.split(": ", 1) for line in _lines("values.txt"))


def bare(value: str) -> str:
    return re.sub("^(the|an?) ", "", value)


def _measured(number: str, unit: str) -> str:
    return unit + number if unit in "$€£" else number + " " * (unit != "%") + unit


def _fitting(column: Column, columns: list[Column], facts: list[Fact]) -> list[str]:
    """Its phrases that can join these facts: a text has one noun for its subject, and one opening."""
    has_noun, may_have_noun = any(f.clause[0] == "§" for f in facts), any(c.phrases[:1] == ["a _"] for c in columns)
    is_opened = len(columns) == 1 or any(fact.clause.endswith(",") for fact in facts)
    barred = {"a _": has_noun, "_ ~": not may_have_noun}
    phrases = [own for own in column.phrases if not barred.get(own, own.endswith(",") and is_opened)]
    return phrases[:1] if phrases and phrases[0] in barred else phrases


class Maker(Random):
    def row(self) -> dict[str, object]:
        schema = self.choice(SCHEMAS)
        size = self.choices(range(1, 14), [4, 8, 13, 15, 15, 12, 9, 7, 5, 4, 3, 2, 2])[0]
        subject = self.subject(schema, self.value(schema.names), size, 0.04, strangers=self.choice([0, 0.1, 0.3, 0.8]))
        if self.random() < 0.4:
            self.shuffle(subject.facts)
        cells = []
        for fact in subject.facts:
            cells.append((fact.header, fact.unit, fact.cell))
            if fact.link:
                cells += [(f"{fact.header} {own.header}", own.unit, own.cell) for own in fact.link.facts]
        place = 0 if self.random() < 0.7 else self.randint(0, len(cells))
        cells[place:place] = [(header, "", cell) for header, cell in self.naming(schema, subject)]
        style = self.choice(["lower", "Sentence", "Title", "Title", "snake", "snake", "snake", "camel", "UPPER"])
        row = {self.styled(header, unit, style): cell for header, unit, cell in cells}
        if len({re.sub(r"[\W_]", "", header.lower()) for header in row}) < len(cells):
            return self.row()
        text = describe(subject, self)
        if self.random() < 0.05:  # Some tables have no capitals.
            for item in sorted(re.split("[,;] ", ", ".join(row.values())), key=len, reverse=True):
                text = re.sub(rf"(?<!\w){re.escape(item)}(?!\w)", lambda found: found[0].lower(), text)
            row = {header: cell.lower() for header, cell in row.items()}
        return row | {"text": text}

    def triples(self) -> dict[str, object]:
        schema = self.choice([own for own in SCHEMAS if own.kind != "log"] + 6 * SCHEMAS[:5])
        size = self.choices(range(1, 7), [3, 5, 5, 4, 2, 1])[0]
        subject = self.subject(schema, self.value(schema.names), size, 0.5, strangers=0.06, graph=True)
        triples = self.linked(subject, self.choice(["camel", "camel", "snake", "lower"]))
        return {"triples": triples, "text": describe(subject, self)} if len(triples) < 9 else self.triples()

    def linked(self, subject: Subject, style: str) -> list[list[str]]:
        triples, space = [], " " if style == "lower" else "_"
        for fact in subject.facts:
            head = [bare(subject.name).replace(" ", space), self.styled(fact.header, fact.unit, style)]
            triples += [[*head, cell.replace(" ", space)] for cell in fact.cell.split("\n")]
            triples += self.linked(fact.link, style) if fact.link else []
        return triples

    def naming(self, schema: Schema, subject: Subject) -> list[tuple[str, str]]:
        """The cells that name the subject. If it gets a number or no name, the text calls it so."""
        noun, chance = schema.nouns[0].removesuffix(" name"), self.random()
        if chance < 0.2:
            subject.name = "this person" if schema.kind == "person" else "this entry"
            return []
        if schema.kind == "log" or chance < 0.24:
            noun = self.choice(schema.nouns) if schema.kind == "log" else noun
            number = subject.name if schema.kind == "log" else self.value("{code}; {1-9999}")
            header = self.choice([f"{noun} ID", f"{noun} ID", f"{noun} no", f"{noun} number", "ID"])
            subject.name = f"{'Entry' if header == 'ID' else noun.capitalize()} {number}"
            return [(header, number)]
        if schema.kind == "person" and chance < 0.38:
            given, family = self.value("{given}"), self.value("{family}")
            subject.name = f"{given} {family}"
            return [("first name", given), (self.choice(["last name", "surname"]), family)]
        return [(self.choice([*schema.nouns, "name", "name", f"{noun} name"]), bare(subject.name))]

    def subject(
        self, schema: Schema, name: str, size: int, linking: float, strangers: float = 0, graph: bool = False
    ) -> Subject:
        """With up to `size` facts. `strangers` is the share from no schema, and `linking` that of links followed."""
        may_open = bool(linking) and not graph  # Only a row's own subject opens a text.
        usable = [own for own in schema.columns if may_open or not any(p.endswith(",") for p in own.phrases)]
        own = min(len(usable), sum(self.random() >= strangers for _ in range(size)))
        columns = [usable[i] for i in sorted(self.sample(range(len(usable)), own))]
        columns += [self.stranger(schema.kind == "person") for _ in range(size - own)]
        subject = Subject(name, "person" if schema.kind == "person" else "it")
        for column in columns:
            fact = self.fact(column, _fitting(column, columns, subject.facts), linking, graph)
            if all(fact.header != other.header for other in subject.facts):
                subject.facts.append(fact)
                if fact.header in ("sex", "gender"):
                    subject.kind = _GENDERS.get(fact.cell.lower(), "it")
        clauses = [fact.clause for fact in subject.facts]
        lacks_noun = any(c.endswith("~") for c in clauses) and not any(c.startswith("§") for c in clauses)
        if lacks_noun or all(c.endswith(",") or c.startswith("the ") for c in clauses):
            return self.subject(schema, name, size, linking, strangers, graph)
        return subject

    def fact(self, column: Column, phrases: list[str], linking: float, graph: bool) -> Fact:
        header, _, words = self.choice(column.headers).partition("=")
        words, values, unit, link = words or header, column.values, "", None
        if values == "?":
            return self.flag(header, self.choice(phrases).replace("@", words))
        if values == "{when}" and re.search("year|date", words):
            values = "{year}" if "year" in words else "{date}"
        pattern = self.choice(values.lstrip("+# ").split("; "))
        cell = bare(said := self.value(pattern))
        if values.startswith("#"):
            header = self.choice([header] * 5 + [f"number of {header}", f"num {header}", f"no. of {header}"])
            phrases = ["has _ " + (re.sub("(?<!s)s$", "", re.sub("ies$", "y", words)) if cell == "1" else words)]
        elif values.startswith("+"):
            items = list(dict.fromkeys(self.value(values[1:]) for _ in range(self.randint(1, 3))))
            separator = "\n" if graph and self.random() < 0.7 else self.choice([", ", ", ", "; "])
            cell, said = separator.join(map(bare, items)), listed(items)
        elif column.units:
            unit = self.choice(column.units)
            unit, place = self.value("{money}") if unit == "money" else unit, self.random()
            if place < 0.2:  # Without a unit, the text adds none.
                unit, phrases = "", [phrase for phrase in phrases if re.match("costs|weighs|earns|.*ed at", phrase)]
            elif place < 0.45:
                cell = said = _measured(cell, unit)
                unit = ""
            else:  # A backbone reads a header's € as EUR.
                said = _measured(cell, _SIGNS[unit] if unit in "€£" else unit)
        elif (schema := BY_NOUN.get(pattern[1:-1])) and self.random() < linking:
            link = self.subject(schema, said, self.choice([1, 1, 1, 2, 2, 3]), linking / 3 * graph, graph=graph)
        is_plural = bool(re.search("[^sui']s$", words)) and not re.search(" (of|in) ", words)
        if not phrases:
            phrases = [f"has {'a ' * (not is_plural)}@ of _"] if re.match(r"[-$€£]?\d", cell) else ["'s @ is _"]
        phrase = self.choice(phrases)
        if not graph and not link and self.random() < 0.01:
            cell = said = self.value("{unknown}")
            phrase = "'s @ is given as _"
        if link and re.match("a _|_ ~", phrase):
            link = None
        phrase = re.sub(r"\ba (?=[_@])", "§ ", phrase.replace("@ is ", "@ are ") if is_plural else phrase)
        phrase = phrase.replace("%", "on" if re.search(r"\d\D+\d", cell) else "in").replace("@", words)
        return Fact(header, cell, phrase.replace("_", said), unit, link)

    def flag(self, header: str, phrase: str) -> Fact:
        yes, _, no = re.sub(r"^has a ", "has § ", phrase).partition(" / ")
        no = no or re.sub("^has ", "does not have ", re.sub("^(is|was) ", r"\1 not ", yes))
        if yes.split()[0] in ("is", "has") and self.random() < 0.4:
            header = f"{yes.split()[0]} {header}"
        truth = self.randrange(2)
        return Fact(header + "?" * (self.random() < 0.08), self.value("{truth}").split("/")[truth], (yes, no)[truth])

    def stranger(self, of_person: bool) -> Column:
        """A column that no schema lists."""
        measure, _, units = self.value("{measure}").partition(" [")
        short, _, long = self.value("{qualifier}").partition("=")
        number = self.choice(
            ["{1-999}", "{0.1-99.9}", "{0.01-9.99}", "{0.001-2.000}", "{1000-99999}", "{0.00001-9.00000}"]
        )
        number += f" [{units}" * bool(units)
        done, feature = self.value("{done}"), self.value("{feature}")
        code = self.value("{letter}{letter}; {letter}{letter}{letter}; {letter}{1-20}; {letter}{letter}{1-9}; {lower}")
        lines = {
            f"{short} {measure}={long or short} {measure}, {measure} | {number} |": 7,
            f"{measure} {short}={long or short} {measure} | {number} |": 1,
            self.value("{long}") + f" | {number.partition(' [')[0]} | 's @ is _": 2,
            self.value("{counted} | # {0-400} |"): 2,
            f"{done} by | {{person}}; {{company}} | was {done} by _": 1,
            f"{done}, {done} date, date {done}, year {done} | {{when}} | was {done} % _": 2,
            f"{done} in, place {done} | {{city}}; {{country}} | was {done} in _": 0.5,
            self.value("{quality} | ? | is @"): 1.5,
            f"{bare(feature)} | ? | has {feature}": 1.5,
            self.value("{thing} {aspect}; {thing} {aspect}; {thing}") + " | {label} | 's @ is _": 5,
            f"{code} | {{0-99}}; {{-9.00-9.00}}; {{word}}; {{letter}} | 's @ is _": 2,
        }
        line = self.choices([*lines], [n * (not of_person or "| was " not in own) for own, n in lines.items()])[0]
        return self.choice(ANY.columns) if self.random() < 0.25 else Column.parse(line)

    def styled(self, header: str, unit: str, style: str) -> str:
        if style in ("snake", "camel", "UPPER"):
            words = re.findall(r"[^\W_]+", f"{header} {_SIGNS.get(unit, unit).replace('/', ' per ')}")
            if style == "camel":
                return words[0] + "".join(word[0].upper() + word[1:] for word in words[1:])
            return "_".join(words).lower() if style == "snake" else "_".join(words).upper()
        if style != "lower":
            header = re.sub(r"\b[a-z](?![A-Z])", lambda letter: letter[0].upper(), header, count=style == "Sentence")
        return header + self.choice([" ({})", " ({})", " ({})", " [{}]", " {}"]).format(unit) * bool(unit)

    def value(self, patterns: str) -> str:
        return re.sub(r"\{(.*?)\}", lambda found: self.drawn(found[1]), self.choice(patterns.split("; ")))

    def drawn(self, name: str) -> str:
        if span := re.fullmatch(r"(-?[\d.]+)-([\d.]+)", name):
            low, high = span.groups()
            if "." in low:
                return f"{self.uniform(float(low), float(high)):.{len(low.partition('.')[2])}f}"
            return str(self.randint(int(low), int(high))).zfill(len(low) * low.startswith("0"))
        if name == "letter":
            return self.choice(ascii_uppercase)
        if name == "lower":
            return self.value("{made}").lower()
        if name == "made":
            return self.value("{syllable}{coda}; {syllable}{syllable}{coda}; {syllable}{syllable}{coda}").title()
        return self.value(POOLS[name])
