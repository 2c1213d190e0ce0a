"""Reading a text: which of its record's facts it states, and for which fields it gives other values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise
from typing import NamedTuple, TypedDict

from fairseq_t2t.records.hiding import hidden, is_hidden
from fairseq_t2t.scoring.facts.languages import Language
from fairseq_t2t.scoring.facts.pairs import VERBATIM, Cue, Fact, Pair
from fairseq_t2t.scoring.facts.polarity import Polarity, describe_mention, lean, learn_polarity
from fairseq_t2t.scoring.facts.regression import Features, readable
from fairseq_t2t.scoring.facts.words import MARKS, STOPS, Phrase, PhraseFinder, Span, find_phrase, is_number

_MARGIN = 1.0  # The log-odds against the record's value at which a switch is wrong.
_COMMON = 0.3  # A value may lose the words that this share of texts hold, such as an article.


class Switch(NamedTuple):
    """A field of two values that share their cues."""

    facts: tuple[int, int]
    group: str
    """Switches with the same two values share what is learned about negation."""


class Mention(NamedTuple):
    """Words of a text that state a fact."""

    start: int
    end: int
    fact: Fact
    spelled: bool
    """Whether they are the value's own words, and not a paraphrase."""


class Reading(NamedTuple):
    mentions: list[Mention]
    stated: set[Fact]
    disputed: list[tuple[int, int, str]]
    """Words that give a field a value that the record does not."""
    hinted: list[tuple[int, int, str]]
    """Words that spell a value which the record lacks, and have other uses too."""
    explained: set[int]
    """Positions of the words that belong to the record's facts."""

    def add(self, start: int, end: int, fact: Fact, spelled: bool) -> None:
        self.mentions.append(Mention(start, end, fact, spelled))
        self.stated.add(fact)
        self.explained.update(range(start, end))


@dataclass(frozen=True)
class Copying:
    """How freely writers spell the values that they copy."""

    verbatim: frozenset[str] = frozenset()
    """Fields, such as names and codes, whose values they keep word for word."""
    common: frozenset[str] = frozenset()
    """Words, such as articles, that any other value may lose."""

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "Copying":
        counts = Counter(word for pair in pairs for word in set(pair.words))
        common = (word for word, count in counts.items() if count >= _COMMON * len(pairs) and not is_number(word))
        held = Counter(field for pair in pairs for field, _ in pair.facts)
        kept = Counter(field for pair in pairs for field, value in pair.facts if find_phrase(value, pair.words))
        verbatim = (field for field, count in kept.items() if count >= VERBATIM * held[field])
        return cls(frozenset(verbatim), frozenset(common))


class StoredLexicon(TypedDict):
    """A phrase is stored as its words, with spaces between them."""

    facts: list[tuple[str, str]]
    cues: list[tuple[list[int], str, list[str]]]
    switches: list[str]
    polarity: Polarity
    verbatim: list[str]
    common: list[str]


class Lexicon:
    """Frequent facts, with the phrases that state them. All other values are looked for as they are spelled."""

    def __init__(
        self,
        facts: Sequence[Fact],
        cues: Mapping[Phrase, Cue],
        switches: Iterable[str],
        polarity: Polarity,
        copying: Copying,
        language: Language,
    ) -> None:
        self.language = language
        self.facts, self.cues, self._polarity, self._copying = facts, cues, polarity, copying
        self._ids = {fact: i for i, fact in enumerate(facts)}
        self._spelled: dict[Phrase, list[str]] = defaultdict(list)
        for field, value in facts:
            self._spelled[value].append(field)
        self._lone_values = frozenset(value[0] for value in self._spelled if len(value) == 1)
        self._finder = PhraseFinder(cues)
        self._hidden = frozenset(filter(is_hidden, chain(*cues, *(value for _, value in facts))))
        self._learned = {fact for fact, i in self._ids.items() if fact[1] in cues and i in cues[fact[1]].facts}
        self._switch_fields = frozenset(switches)
        self._switches: dict[int, Switch] = {}
        for field in self._switch_fields:
            first, second = (i for i, fact in enumerate(facts) if fact[0] == field)
            group = " / ".join(" ".join(facts[i][1]) for i in (first, second))
            self._switches[first] = self._switches[second] = Switch((first, second), group)
            self._learned |= {facts[first], facts[second]}
        self._switch_of = {frozenset(switch.facts): switch for switch in self._switches.values()}

    @classmethod
    def learn(cls, pairs: Sequence[Pair], language: Language) -> "Lexicon":
        from fairseq_t2t.scoring.facts.cues import CueLearner  # Only learning needs numpy.

        found = CueLearner(pairs)
        return cls(found.facts, found.cues, found.switches, {}, Copying.learn(pairs[:2000]), language)._tuned(pairs)

    def extended(self, new: "Lexicon", pairs: Sequence[Pair]) -> "Lexicon":
        """With what another lexicon, learned from these pairs, knows and this one does not."""
        new_facts, new_cues = new._reworded(self._masked)
        facts = list(dict.fromkeys([*self.facts, *new_facts]))
        ids = {fact: i for i, fact in enumerate(facts)}
        sizes = Counter(field for field, _ in facts)
        switches = self._switch_fields | (new._switch_fields - {field for field, _ in self.facts})
        switches = frozenset(field for field in switches if sizes[field] == 2)
        cues = dict(self.cues)
        for phrase, cue in new_cues.items():
            meant = frozenset(ids[new_facts[i]] for i in cue.facts)
            if (field := facts[min(meant)][0]) in switches:
                meant = frozenset(i for i, fact in enumerate(facts) if fact[0] == field)
            # A new phrase around a known one would hide it.
            if not self._finder.find(phrase) or phrase == facts[min(meant)][1]:
                cues.setdefault(phrase, Cue(meant, cue.field))
        return Lexicon(facts, cues, switches, self._polarity, self._copying, self.language)._tuned(pairs)

    def restrict(self, fields: frozenset[str]) -> "Lexicon":
        """Forget the other fields, whose values will then be looked for only as they are spelled."""
        facts = [fact for fact in self.facts if fact[0] in fields]
        kept = {self._ids[fact]: i for i, fact in enumerate(facts)}
        cues = {
            phrase: Cue(frozenset(kept[i] for i in cue.facts if i in kept), cue.field if cue.field in fields else "")
            for phrase, cue in self.cues.items()
            if not cue.facts.isdisjoint(kept)
        }
        groups = {switch.group for i, switch in self._switches.items() if i in kept}
        polarity = {group: weights for group, weights in self._polarity.items() if group in groups}
        return Lexicon(facts, cues, self._switch_fields & fields, polarity, self._copying, self.language)

    def hiding(self, shown: frozenset[str]) -> "Lexicon":
        """With digests in place of all other words."""
        polarity = {group: readable(own, shown) for group, own in self._polarity.items()}
        copying = replace(self._copying, common=self._copying.common & shown)
        facts, cues = self._reworded(lambda phrase: tuple(word if word in shown else hidden(word) for word in phrase))
        return Lexicon(facts, cues, self._switch_fields, polarity, copying, self.language)

    def _reworded(self, change: Callable[[Phrase], Phrase]) -> tuple[list[Fact], dict[Phrase, Cue]]:
        facts = [(field, value if field in self._switch_fields else change(value)) for field, value in self.facts]
        return facts, {change(phrase): cue for phrase, cue in self.cues.items()}

    def _masked(self, phrase: Phrase) -> Phrase:
        """With digests for the words that this lexicon holds as digests."""
        return tuple([digest if (digest := hidden(word)) in self._hidden else word for word in phrase])

    def _tuned(self, pairs: Sequence[Pair]) -> "Lexicon":
        """With what these pairs show of how its switches are negated."""
        examples: dict[str, list[tuple[Features, bool]]] = defaultdict(list)
        for pair in pairs[:25_000]:
            held = self._switches.keys() & map(self._ids.get, pair.facts)
            if held:
                for switch, spans in self._group_switches(self._finder.find(pair.words)).items():
                    if not held.isdisjoint(switch.facts):
                        examples[switch.group] += [
                            (describe_mention(pair.words, *span, self.language), switch.facts[1] in held)
                            for span in spans
                        ]
        polarity = learn_polarity(examples, self._polarity)
        return Lexicon(self.facts, self.cues, self._switch_fields, polarity, self._copying, self.language)

    def _group_switches(self, found: Iterable[tuple[int, int, Cue]]) -> dict[Switch, list[Span]]:
        """The mentions of each switch, with neighbouring cues joined."""
        mentions: dict[Switch, list[Span]] = {}
        for start, end, cue in found:
            if switch := self._switch_of.get(cue.facts):
                spans = mentions.setdefault(switch, [])
                if spans and start <= spans[-1][1] + 1:
                    start = spans.pop()[0]
                spans.append((start, end))
        return mentions

    def read(self, facts: Sequence[Fact], words: Phrase) -> Reading:
        masked, keys = words, facts
        if self._hidden:
            masked = self._masked(words)
            keys = [fact if fact in self._ids else (fact[0], self._masked(fact[1])) for fact in facts]
        held = {self._ids[key]: fact for key, fact in zip(keys, facts, strict=True) if key in self._ids}
        found = self._finder.find(masked)
        reading = Reading([], set(), [], [], set())
        rare = (fact for key, fact in zip(keys, facts, strict=True) if key not in self._learned)
        if copies := [(*span, fact) for fact in rare for span in find_phrase(fact[1], words)]:
            found = self._read_copies(masked, copies, found, reading)
        others = []
        for start, end, cue in found:
            if cue.facts.isdisjoint(held):
                others.append((start, end, cue.field))
            elif cue.facts not in self._switch_of:
                for i in sorted(cue.facts.intersection(held)):
                    reading.add(start, end, held[i], spelled := words[start:end] == held[i][1])
                    if not spelled and not self._lone_values.isdisjoint(masked[start:end]):
                        # As in `average restaurant`, it may spell another value too.
                        inner = (self._spelled.get(masked[j : j + 1], ()) for j in range(start, end))
                        reading.hinted.extend((start, end, f) for own in inner if held[i][0] not in own for f in own)
        for switch, spans in self._group_switches(found).items():
            for i in held.keys() & switch.facts:
                self._read_switch(words, switch, i, spans, reading)
        for start, end, field in others:
            if reading.explained.isdisjoint(range(start, end)):
                if field:
                    reading.disputed.append((start, end, field))
                else:
                    reading.hinted.extend((start, end, field) for field in self._spelled.get(masked[start:end], ()))
        if len(reading.stated) < len(facts):
            self._read_loosely(facts, words, found, reading)
        return reading

    def _read_switch(self, words: Phrase, switch: Switch, held: int, spans: list[Span], reading: Reading) -> None:
        """Each sentence is judged apart, so that a right one cannot make up for a wrong one."""
        weights = self._polarity.get(switch.group, {})
        sentences = [spans[:1]]
        for before, span in pairwise(spans):
            if not STOPS.isdisjoint(words[before[0] : span[0]]):
                sentences.append([])
            sentences[-1].append(span)
        for own in sentences:
            score = sum([lean(weights, describe_mention(words, *span, self.language)) for span in own])
            if (score if held == switch.facts[0] else -score) > _MARGIN:
                reading.disputed.append((own[0][0], own[-1][1], self.facts[held][0]))
                reading.explained.update(*(range(*span) for span in own))
            else:
                for span in own:
                    reading.add(*span, self.facts[held], False)

    def _read_copies(
        self,
        words: Phrase,
        copies: list[tuple[int, int, Fact]],
        found: list[tuple[int, int, Cue]],
        reading: Reading,
    ) -> list[tuple[int, int, Cue]]:
        """Note the values that are spelled out, unless inside a longer one. Return the cues outside them."""
        spans = {(start, end) for start, end, _ in copies}
        for start, end, cue in found:
            if words[start:end] in self._spelled and any(self.facts[i][1] == words[start:end] for i in cue.facts):
                spans.add((start, end))
        outer, reached = set(), 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > reached:
                outer.add((start, end))
                reached = end
        for start, end, fact in copies:
            if (start, end) in outer:
                reading.add(start, end, fact, True)
        return [cue for cue in found if cue[:2] in outer or not reading.explained.issuperset(range(*cue[:2]))]

    def _read_loosely(
        self, facts: Sequence[Fact], words: Phrase, found: list[tuple[int, int, Cue]], reading: Reading
    ) -> None:
        """Note the values whose words are all there, in any order: `8 May 1935` for `May 8, 1935`."""
        taken = reading.explained.union(*(range(start, end) for start, end, cue in found if cue.field))
        spare = {word for i, word in enumerate(words) if i not in taken}
        spare.update([word[:-1] for word in spare if len(word) > 4 and not is_number(word)])  # An inflection.
        for fact in facts:
            field, value = fact
            if fact in reading.stated or field in self._switch_fields or field in self._copying.verbatim:
                continue
            needed = [word for word in value if word not in self._copying.common and word not in MARKS]
            if spare.isdisjoint(needed):
                continue
            # Elements of a list share words: `first or third person`.
            shared = [word for other, element in reading.stated if other == field for word in element]
            if spare.union(shared).issuperset(needed) and Counter(filter(is_number, needed)) <= Counter(words):
                own = [i for i, word in enumerate(words) if i not in taken and (word in needed or word[:-1] in needed)]
                for _, run in groupby(enumerate(own), lambda at: at[1] - at[0]):
                    places = [i for _, i in run]
                    reading.add(places[0], places[-1] + 1, fact, False)

    def state(self) -> StoredLexicon:
        meanings: dict[Cue, list[str]] = defaultdict(list)
        for phrase, cue in self.cues.items():
            meanings[cue].append(" ".join(phrase))
        return {
            "facts": [(field, " ".join(value)) for field, value in self.facts],
            "cues": [(sorted(cue.facts), cue.field, phrases) for cue, phrases in meanings.items()],
            "switches": sorted(self._switch_fields),
            "polarity": self._polarity,
            "verbatim": sorted(self._copying.verbatim),
            "common": sorted(self._copying.common),
        }

    @classmethod
    def from_state(cls, state: StoredLexicon, language: Language) -> "Lexicon":
        facts = [(field, tuple(value.split(" "))) for field, value in state["facts"]]
        cues = {
            tuple(phrase.split(" ")): Cue(frozenset(ids), field)
            for ids, field, phrases in state["cues"]
            for phrase in phrases
        }
        copying = Copying(frozenset(state["verbatim"]), frozenset(state["common"]))
        return cls(facts, cues, state["switches"], state["polarity"], copying, language)
