"""What the check learns of triples. It must serve properties and things that training never had."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.records.layouts import PROPERTY
from fairseq_t2t.records.record import Fields
from fairseq_t2t.records.spellings import Spellings
from fairseq_t2t.records.triples import is_role, triples_of
from fairseq_t2t.scoring.facts.languages import Language
from fairseq_t2t.scoring.facts.neighbours import Neighbours
from fairseq_t2t.scoring.facts.pairs import Pair
from fairseq_t2t.scoring.facts.sources import Wording
from fairseq_t2t.scoring.facts.things import Finder, are_alike
from fairseq_t2t.scoring.facts.words import MARKS, split_words

_FEWEST = 4  # texts that show an alias or a claim
_OWN = 0.8  # of an alias's uses are for its thing
_MOST_MEANINGS = 6  # A word that serves more properties than this claims nothing.
_STRAYS = 0.02  # of a claim's uses may be without any of its properties
_USUALLY = 0.65  # of their texts state a field that is required
_ALWAYS = 0.97  # of their texts have a word for a property that is worded


@dataclass(frozen=True)
class Graph:
    """Things, and words that are only ever compared, are kept as digests."""

    texts: int = 0
    wording: Wording = field(default_factory=lambda: Wording(frozenset(), True))
    properties: frozenset[str] = frozenset()
    aliases: dict[str, frozenset[str]] = field(default_factory=dict)
    """Other words for a thing: `American` for the United States."""
    claims: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each word that speaks of only a few properties, as `born` does, those properties."""
    neighbours: Neighbours = field(default_factory=Neighbours)
    worded: frozenset[str] = frozenset()
    """Properties that writers always give a word to: one of their own, or a claim."""
    required: frozenset[str] = frozenset()
    """Fields beside the triples that texts are meant to state."""

    @classmethod
    def learn(cls, pairs: Sequence[Pair], spellings: Spellings, language: Language) -> "Graph":
        found = [find_things(pair.fields, pair.text, spellings, language, {}) for pair in pairs]
        held = [{hidden(triple.property) for triple in triples_of(pair.fields)} for pair in pairs]
        spare = [{word for i, word in enumerate(own.words) if i not in own.taken} - MARKS for own in found]
        unnamed = [_values(pair.fields) - {own.thing for own in f.named} for pair, f in zip(pairs, found, strict=True)]
        aliases = _aliases(pairs, found, unnamed, language)
        claims = _claims([words - language.light_words for words in spare], held)
        neighbours = Neighbours.learn(
            (triple.property, own.neighbours(named))
            for pair, own in zip(pairs, found, strict=True)
            for triple, named in own.objects(triples_of(pair.fields))
        )
        graph = cls(len(pairs), Wording.learn(pairs), frozenset().union(*held), aliases, claims, neighbours)
        uses = Counter(name for names in held for name in names)
        worded = Counter(
            hidden(name)
            for pair, words in zip(pairs, spare, strict=True)
            for name in {triple.property for triple in triples_of(pair.fields)}
            if any(graph.speaks_of(word, name, language) for word in words)
        )
        beside = [
            (f[0], f[1] not in own)
            for pair, own in zip(pairs, unnamed, strict=True)
            for f in pair.fields
            if not is_role(f)
        ]
        filled, stated = Counter(name for name, _ in beside), Counter(name for name, is_stated in beside if is_stated)
        return replace(
            graph,
            worded=frozenset(name for name, count in worded.items() if count >= _ALWAYS * uses[name]),
            required=frozenset(name for name, count in stated.items() if count >= _USUALLY * filled[name]),
        )

    def extended(self, new: "Graph") -> "Graph":
        if not self.texts or not new.texts:
            return self if self.texts else new
        # A word that the earlier texts used freely stays free.
        free = {word if word in self.claims else hidden(word) for word in self.wording.ordinary} - self.claims.keys()
        return Graph(
            self.texts + new.texts,
            self.wording.extended(new.wording),
            self.properties | new.properties,
            _merged(self.aliases, new.aliases),
            _merged(self.claims, {word: own for word, own in new.claims.items() if word not in free}),
            self.neighbours.extended(new.neighbours),
            (self.worded - new.properties) | (new.worded - (self.properties - self.worded)),
            self.required | new.required,
        )

    def speaks_of(self, word: str, name: str, language: Language) -> bool:
        """Whether it is one of the property's own words, or one that writers use for it."""
        if word in language.light_words:
            return False
        return any(are_alike(word, own) for own in split_words(name)) or hidden(name) in self.claims.get(
            hidden(word), ()
        )


def find_things(
    fields: Fields, text: str, spellings: Spellings, language: Language, aliases: Mapping[str, frozenset[str]]
) -> Finder:
    ways: dict[str, dict[str, None]] = defaultdict(dict)
    for given, spelt in zip(fields, spellings.apply(fields, text), strict=True):
        if given[0] != PROPERTY or not is_role(given):
            ways[given[1]] |= {given[1]: None, spelt[1]: None}
    return Finder(text, language, aliases).find(ways)


def _values(fields: Fields) -> set[str]:
    return {field[1] for field in fields if field[0] != PROPERTY or not is_role(field)}


def _aliases(
    pairs: Sequence[Pair], found: Sequence[Finder], unnamed: Sequence[set[str]], language: Language
) -> dict[str, frozenset[str]]:
    """A word with a capital stands for a thing if it comes with that thing, and mostly where that is not named."""
    uses: Counter[str] = Counter()
    beside: Counter[tuple[str, str]] = Counter()
    instead: Counter[tuple[str, str]] = Counter()
    for pair, finder, absent in zip(pairs, found, unnamed, strict=True):
        names = finder.spare_names() - language.light_words
        uses.update(names)
        beside.update((value, word) for value in _values(pair.fields) for word in names)
        instead.update((value, word) for value in absent for word in names)
    aliases = defaultdict(set)
    for (value, word), count in instead.items():
        if count >= max(_FEWEST, beside[value, word] / 3) and beside[value, word] >= _OWN * uses[word]:
            aliases[hidden(value)].add(hidden(word))
    return {value: frozenset(words) for value, words in aliases.items()}


def _claims(texts: Sequence[set[str]], held: Sequence[set[str]]) -> dict[str, frozenset[str]]:
    """For each word, the few properties that account for its uses, if there are such."""
    rows: dict[str, list[set[str]]] = defaultdict(list)
    for words, names in zip(texts, held, strict=True):
        for word in words:
            rows[word].append(names)
    sizes, claims = Counter(name for names in held for name in names), {}
    for word, left in rows.items():
        if len(left) < _FEWEST:
            continue
        strays, meanings = _STRAYS * len(left), set[str]()
        while len(left) > strays and len(meanings) < _MOST_MEANINGS:
            counts = Counter(name for names in left for name in names)
            _, best = max((count * count / sizes[name], name) for name, count in counts.items())
            meanings.add(best)
            left = [names for names in left if best not in names]
        if len(left) <= strays and meanings != sizes.keys():
            claims[hidden(word)] = frozenset(meanings)
    return claims


def _merged(old: Mapping[str, frozenset[str]], new: Mapping[str, frozenset[str]]) -> dict[str, frozenset[str]]:
    return {key: old.get(key, frozenset()) | new.get(key, frozenset()) for key in {*old, *new}}
