"""Lists of objects. One field names each object, as `name` does a player, and the others must be said of that name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from fairseq_t2t.records.groups import by_group, is_grouped
from fairseq_t2t.scoring.facts.outline import Outline
from fairseq_t2t.scoring.facts.owners import Link, Named, Owners, Stray
from fairseq_t2t.scoring.facts.words import is_number, split_value

_MOST_TEXTS = 300
_MOST_TRIED = 8  # fields of one list
_NAMING = 0.8  # of the objects must be named in their texts by a value that no other has
_MOST_MISREAD = 0.1  # of the writers' own texts


def list_of(group: Collection[str]) -> str:
    """The name of the list whose object has these fields."""
    return min((name.rpartition(".")[0] for name in group), key=len)


def learn_naming_fields(outlines: Sequence[Outline]) -> dict[str, str]:
    """For each list whose objects the texts name, the field that they name them by."""
    outlines = [outline for outline in outlines if is_grouped(outline.pair.fields)][:_MOST_TEXTS]
    sizes: Counter[str] = Counter()
    naming: dict[str, Counter[str]] = defaultdict(Counter)
    numeric: Counter[str] = Counter()
    for outline in outlines:
        uses, said = Counter(outline.pair.facts), {mention.fact for mention in outline.mentions}
        for group in by_group(outline.pair.fields):
            sizes[own := list_of(group)] += 1
            for name, value in group.items():
                for element in split_value(value)[:1]:
                    naming[own][name] += uses[name, element] == 1 and (name, element) in said
                    numeric[name] += is_number(element[0])
    learned = {}
    for own, counts in naming.items():
        tried = []
        for name, count in counts.most_common(_MOST_TRIED):
            if count >= _NAMING * sizes[own]:
                misread = sum(any(find_strays(outline, {own: name})) for outline in outlines)
                tried += [(2 * numeric[name] > count, misread, -count, name)] * (
                    misread <= _MOST_MISREAD * len(outlines)
                )
        if tried:
            learned[own] = min(tried)[-1]
    return learned


def find_strays(outline: Outline, naming: dict[str, str]) -> Iterator[Stray]:
    """The values that the text gives to another object than their own. Subjects and values are facts."""
    links: list[Link] = []
    latest: dict[str, object] = {}  # For each list, the name of the object that was met last.
    for group in by_group(outline.pair.fields):
        own = list_of(group)
        if not (elements := split_value(group.get(naming.get(own, ""), ""))):
            latest.pop(own, None)
            continue
        latest[own] = subject = (naming[own], elements[0])
        if parent := latest.get(own.rpartition(".")[0]):
            links.append(Link(parent, naming[own], subject))
        facts = [(name, element) for name, value in group.items() for element in split_value(value)]
        links += [Link(subject, fact[0], fact) for fact in facts]
    if len({link.subject for link in links}) > 1:
        # A value that a field outside the list holds too may stand anywhere.
        linked = {link.value for link in links}
        elsewhere = {mention[:2] for mention in outline.mentions if mention.fact not in linked}
        named = {Named(*mention[:3]) for mention in outline.mentions if mention.fact in linked}
        for stray in Owners(outline.words, named, links, outline.language).strays(strict=True):
            if stray.span not in elsewhere:
                yield stray
