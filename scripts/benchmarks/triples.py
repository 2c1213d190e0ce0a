"""The fact check on WebNLG: `python -m scripts.benchmarks.triples CORPORA`. Faults are planted in the records."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from fairseq_t2t.records.corpus import find_split
from fairseq_t2t.records.record import Record, one_text_each
from fairseq_t2t.records.schemas import TableSchema
from fairseq_t2t.records.triples import Triple, triples_of
from fairseq_t2t.scoring.facts import FactChecker

CORRECT = 2.5  # The mean rating, of 3, from which Dušek and Kasner (2020) take a text as correct.


def verdict(checker: FactChecker, triples: Sequence[object], text: str) -> str:
    return checker.check(TableSchema().parse({"triples": triples}, "a row").fields, text).verdict


def plant(row: Record, other: Record, random: Random) -> Iterator[tuple[str, list[Triple], str]]:
    """Each kind of fault that the row allows, knowing nothing of the check. `other` lends what is foreign to it."""
    own, theirs = (random.sample(triples, len(triples)) for triples in map(triples_of, (row.fields, other.fields)))
    first, foreign, text = own[0], theirs[0], row.target or ""
    things, their_things = ({part for s, _, o in triples for part in (s, o)} for triples in (own, theirs))

    def exchanged(triples: list[Triple], one: Triple, two: Triple, part: str) -> list[Triple]:
        swapped = [a._replace(**{part: getattr(b, part)}) for a, b in ((one, two), (two, one))]
        return [triple for triple in triples if triple not in (one, two)] + swapped

    if things.isdisjoint(their_things):
        both = exchanged(own + theirs, first, foreign, "subject")
        yield "two texts joined, with no fault", own + theirs, f"{text} {other.target}"
        yield "two texts joined, and subjects swapped between them", both, f"{text} {other.target}"
        yield "an object replaced", [first._replace(object=foreign.object), *own[1:]], text
        yield "a triple added", [*own, foreign._replace(subject=first.subject)], text
    if foreign.property not in {triple.property for triple in own}:
        yield "a property replaced", [first._replace(property=foreign.property), *own[1:]], text
    if own[1:] and first.object not in {part for s, _, o in own[1:] for part in (s, o)}:
        yield "a triple taken out", own[1:], text
    for second in own[1:]:
        if len({first.subject, first.object, second.subject, second.object}) == 4:
            yield "subjects swapped within a record", exchanged(own, first, second, "subject"), text
            break
    for second in own[1:]:
        if first.subject == second.subject and first.property != second.property and first.object != second.object:
            yield "one subject's objects swapped", exchanged(own, first, second, "object"), text
            break


def measure(checker: FactChecker, rows: Sequence[Record]) -> dict[str, Counter[str]]:
    """The verdicts on people's texts, and on those that pass once a fault is planted."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    verdicts = [checker.check(row.fields, row.target or "").verdict for row in rows]
    counts["untouched"].update(verdicts)
    passed, random = [row for row, own in zip(rows, verdicts, strict=True) if own == "true"], Random(1)
    for row in passed:
        for kind, triples, text in plant(row, random.choice(passed), random):
            counts[kind][verdict(checker, triples, text)] += 1
    return counts


def against_ratings(checker: FactChecker, folder: Path) -> dict[str, Counter[str]]:
    """The verdicts on systems' texts, by whether people rated their meaning correct."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    inputs = (folder / "triples.txt").read_text("utf-8").splitlines()
    for path in sorted((folder / "teams-generations").iterdir()):
        ratings = (folder / "semantics" / path.name).read_text("utf-8").split()
        for triples, text, rating in zip(inputs, path.read_text("utf-8").splitlines(), ratings, strict=True):
            kind = "rated correct" if float(rating) >= CORRECT else "rated incorrect"
            counts[kind][verdict(checker, triples.split("<br>"), text)] += 1
    return counts


def show(counts: dict[str, Counter[str]]) -> None:
    for kind, own in counts.items():
        shares = "  ".join(f"{name} {own[name] / own.total():6.1%}" for name in ("false", "unchecked", "true"))
        print(f"{kind:52}{own.total():6}  {shares}")


def main(corpora: Path) -> None:
    def read(name: str, split: str) -> list[Record]:
        return list(one_text_each(find_split(corpora / name, split).read(TableSchema())))

    for name in ("webnlg", "rel2text"):
        start = time.process_time()
        checker = FactChecker.learn(read(name, "train"))
        print(f"{name}: read and learned in {time.process_time() - start:.1f} s")
        show(measure(checker, read(name, "valid")))
        if name == "webnlg":
            show(rated := against_ratings(checker, corpora / "webnlg-ratings"))
            correct, incorrect = rated["rated correct"], rated["rated incorrect"]
            agreed = correct["true"] + incorrect.total() - incorrect["true"]
            print(f"agreement with the ratings: {agreed / (correct.total() + incorrect.total()):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
