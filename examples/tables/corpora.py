"""Rows from the training sets of public corpora, kept only where a text states all of its record and nothing else."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from prose import Fact, Subject, describe

from fairseq_t2t.records.readers.text import read_lines

_FUNCTION = """a an the is are was were be been has have had it its s that which who whose this and or with of in on at
by for from to as also there not no non does called named located"""
_NEUTRAL = """game serves serving offers offering provides found situated near range rated released developed available
runs running uses using comes features weighs costs played size part"""
_PERSON = re.compile(r"[A-Z]\w+( [A-Z]\.?\w*)? [A-Z]\w+")

Row = dict[str, object]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|[%$£€]", text)


def _rest(text: str, values: list[str], headers: str) -> list[str] | None:
    """The words that are not a value, a function word or a header's; or None if a value is not there once."""
    for value in sorted(values, key=len, reverse=True):
        text, found = re.subn(rf"(?<!\w){re.escape(value)}(?!\w)", " ", text)
        if found != 1:
            return None
    known = set(_FUNCTION.split())
    return [word for word in _words(text) if word.lower() not in known and word.lower()[:4] not in headers.lower()]


def _faithful(cells: dict[str, str], text: str) -> Row | None:
    """With the columns in the order of the text. A yes or no is stated by its header's last word."""
    truths = {
        name: value in ("yes", "true") for name, value in cells.items() if value in ("yes", "no", "true", "false")
    }
    values = [item for name, value in cells.items() if name not in truths for item in value.split(", ")]
    rest = _rest(text, values, " ".join(cells))
    if (
        rest is None
        or set(rest) - set(_NEUTRAL.split())
        or not re.fullmatch(r"[A-Z]\S*( [^\s']\S*)* (is|has)( [^\s']\S*)+\.", text)
    ):
        return None
    if len(re.findall(r"\b(?:not|no|non)\b", text)) != list(truths.values()).count(False):
        return None
    places = {
        n: text.lower().find(n[-5:].lower() if n in truths else v.split(", ")[0].lower()) for n, v in cells.items()
    }
    if len(truths) > 1 or -1 in places.values():
        return None
    return {name: cells[name] for name in sorted(cells, key=places.__getitem__)} | {"text": text}


def _lines(folder: Path, pattern: str) -> Iterator[str]:
    if not (paths := sorted(folder.glob(pattern))):
        raise SystemExit(f"{folder}: there is no training file; fetch the corpus with scripts/download.py")
    return read_lines(paths[0])


def meanings(folder: Path) -> Iterator[Row]:
    """E2E's rows, and those of ViGGO's that only inform."""
    for row in csv.DictReader(_lines(folder, "*train*")):
        cells = dict(re.findall(r"(\w[\w ]*)\[(.*?)\]", row["mr"]))
        is_plain = re.match(r"(inform\()?name\[", row["mr"]) and len(cells) == row["mr"].count("[")
        if is_plain and row["ref"].startswith(cells["name"]) and (kept := _faithful(cells, row["ref"])):
            yield kept


def rnnlg(folder: Path) -> Iterator[Row]:
    """Its texts are in lower case and tokenised, which is undone."""
    for domain in ("laptop", "restaurant"):
        lines = _lines(folder / domain, "train.json*")
        for act, text, _ in json.loads("".join(line for line in lines if not line.startswith("#"))):
            cells = dict(re.findall(r"(\w+)='?([^;]*?)'?[;)]", act))
            if act.startswith("inform(") and "name" in cells and "dont" not in act and "none" not in act:
                name = cells["name"].title()
                text = re.sub(r" -(?=s\b|ly\b)| (?=[,.])", "", text.replace(cells["name"], name)).rstrip(".") + "."
                text = re.sub(r"(?:^|\. )[a-z]", lambda found: found[0].upper(), text)
                if kept := _faithful(cells | {"name": name}, text):
                    yield kept


def rel2text(folder: Path) -> Iterator[Row]:
    """A relation may need a word of its own, which must be no name, and must not follow a number as a unit would."""
    for row in map(json.loads, _lines(folder, "train.jsonl")):
        (subject, relation, value), text = row["triples"][0], row["text"]
        rest = _rest(text, [subject, value], relation)
        if rest is None or len(rest) > 1 or not all(map(str.islower, rest)) or not text.endswith("."):
            continue
        if not (rest and re.fullmatch(r"[-+\d.,]+", value) and not text.endswith(f"{value}.")):
            yield row


def joined(singles: list[Row], random: Random) -> Iterator[Row]:
    """Rel2Text's sentences, several at a time: about one subject, and in chains."""
    facts = []
    for row in singles:
        (subject, relation, value), text = row["triples"][0], row["text"]
        name = f"(?:[Tt]he )?{re.escape(subject)}"
        if found := re.fullmatch(rf"{name} ((?:is|was|has|had|\w+s|\w+ed) .*)\.", text):
            facts.append((subject, relation, value, found[1]))
        elif found := re.fullmatch(rf"(?:The (.*) (?:of|for) {name}|{name}'s (.*?)) (is .*)\.", text):
            facts.append((subject, relation, value, f"'s {found[1] or found[2]} {found[3]}"))

    # People's facts are kept apart from things', as far as a name shows which it is.
    kinds = {kind: [f for f in facts if _kind(f[0]) == kind] for kind in ("person", "it")}

    def grown(name: str, size: int, triples: list[list[str]], linking: float) -> Subject:
        subject = Subject(name, _kind(name))
        for _, relation, value, clause in {f[1]: f for f in random.sample(kinds[subject.kind], size)}.values():
            triples.append([name, relation, value])
            links = re.fullmatch(r"[A-Z][^\d,]+", value) and random.random() < linking
            link = grown(value, random.choice([1, 1, 2]), triples, 0) if links else None
            subject.facts.append(Fact(relation, value, clause, link=link))
        return subject

    while True:
        triples: list[list[str]] = []
        subject = grown(random.choice(facts)[0], random.choice([2, 2, 3, 3, 4]), triples, 0.25)
        cells = {"name": subject.name} | {relation: value for _, relation, value in triples}
        if not any(fact.link for fact in subject.facts) and random.random() < 0.5:
            if not {"name", "text"} & {relation.lower() for _, relation, _ in triples}:
                if subject.kind == "it" and random.random() < 0.35:
                    subject.name, _ = "this entry", cells.pop("name")
                yield cells | {"text": describe(subject, random)}
        else:
            yield {"triples": triples, "text": describe(subject, random)}


def _kind(name: str) -> str:
    return "person" if _PERSON.fullmatch(name) else "it"
