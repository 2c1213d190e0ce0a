"""Reading a text: which of its record's facts it states, and for which fields it gives other values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fairseq_t2t.scoring.facts.pairs import Fact, Pair, read_facts, write_facts
from fairseq_t2t.scoring.facts.polarity import Features, describe_mention, fit_weights, score_mention
from fairseq_t2t.scoring.facts.words import MARKS, Phrase, PhraseFinder, find_phrase, is_number

VERBATIM = 0.97  # A field that this share of texts spell out has no paraphrases.
_MARGIN = 1.0  # The log-odds against the record's value at which a switch is wrong.
_COMMON = 0.3  # A value may lose the words that this share of texts hold, such as an article.


class Cue(NamedTuple):
    """What a phrase means."""

    facts: frozenset[int]
    """It states whichever of these the record holds."""
    field: str
    """If the record holds none of them, this field is wrong or added. Empty for a phrase with other uses."""


class Switch(NamedTuple):
    """A field of two values that share their cues."""

    facts: tuple[int, int]
    group: str
    """Switches with the same two values share what is learned about negation."""


class Reading(NamedTuple):
    stated: set[Fact]
    disputed: set[str]
    """Fields for which the text gives a value that the record does not."""
    explained: set[int]
    """Positions of the words that state facts."""
    hinted: set[str]
    """Fields of which the text spells a value that the record lacks, in a word that has other uses too."""


@dataclass(frozen=True)
class Spelling:
    """How freely writers spell the values that they copy."""

    verbatim: frozenset[str] = frozenset()
    """Fields, such as names and codes, whose values they keep word for word."""
    common: frozenset[str] = frozenset()
    """Words, such as articles, that any other value may lose."""

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "Spelling":
        counts = Counter(word for pair in pairs for word in set(pair.words))
        common = (word for word, count in counts.items() if count >= _COMMON * len(pairs) and not is_number(word))
        held = Counter(field for pair in pairs for field, _ in pair.facts)
        kept = Counter(field for pair in pairs for field, value in pair.facts if find_phrase(value, pair.words))
        verbatim = (field for field, count in kept.items() if count >= VERBATIM * held[field])
        return cls(frozenset(verbatim), frozenset(common))


class Lexicon:
    """Frequent facts, with the phrases that state them. All other values are looked for as they are spelled."""

    def __init__(
        self,
        facts: Sequence[Fact],
        cues: Mapping[Phrase, Cue],
        switches: Iterable[str],
        polarity: Mapping[str, Mapping[str, float]],
        spelling: Spelling,
    ) -> None:
        self.facts, self.cues, self._polarity, self._spelling = facts, cues, polarity, spelling
        self._ids = {fact: i for i, fact in enumerate(facts)}
        self._spelled: dict[Phrase, list[str]] = defaultdict(list)
        for field, value in facts:
            self._spelled[value].append(field)
        self._finder = PhraseFinder(cues)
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
    def learn(cls, pairs: Sequence[Pair]) -> "Lexicon":
        from fairseq_t2t.scoring.facts.cues import CueLearner  # Only learning needs numpy.

        found = CueLearner(pairs)
        polarity = cls(found.facts, found.cues, found.switches, {}, Spelling())._learn_polarity(pairs[:25_000])
        return cls(found.facts, found.cues, found.switches, polarity, Spelling.learn(pairs[:2000]))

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
        return Lexicon(facts, cues, self._switch_fields & fields, polarity, self._spelling)

    def _learn_polarity(self, pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
        examples: dict[str, list[tuple[Features, bool]]] = defaultdict(list)
        for pair in pairs:
            held = self._switches.keys() & map(self._ids.get, pair.facts)
            if held:
                for switch, spans in self._group_switches(self._finder.find(pair.words)).items():
                    if not held.isdisjoint(switch.facts):
                        examples[switch.group] += [
                            (describe_mention(pair.words, *span), switch.facts[1] in held) for span in spans
                        ]
        return {group: fit_weights(mentions) for group, mentions in examples.items()}

    def _group_switches(self, found: Iterable[tuple[int, int, Cue]]) -> dict[Switch, list[tuple[int, int]]]:
        """The mentions of each switch, with neighbouring cues joined."""
        mentions: dict[Switch, list[tuple[int, int]]] = {}
        for start, end, cue in found:
            if switch := self._switch_of.get(cue.facts):
                spans = mentions.setdefault(switch, [])
                if spans and start <= spans[-1][1] + 1:
                    start = spans.pop()[0]
                spans.append((start, end))
        return mentions

    def read(self, facts: Sequence[Fact], words: Phrase) -> Reading:
        held = {self._ids[fact] for fact in facts if fact in self._ids}
        found = self._finder.find(words)
        reading = stated, disputed, explained, hinted = Reading(set(), set(), set(), set())
        copies = [(*span, fact) for fact in facts if fact not in self._learned for span in find_phrase(fact[1], words)]
        if copies:
            found = self._read_copies(words, copies, found, reading)
        doubts = []
        for start, end, cue in found:
            if held.isdisjoint(cue.facts):
                doubts.append((start, end, cue.field))
            else:
                explained.update(range(start, end))
                if cue.facts not in self._switch_of:
                    stated.update([self.facts[i] for i in held & cue.facts])
        for switch, spans in self._group_switches(found).items():
            for i in held.intersection(switch.facts):
                weights = self._polarity.get(switch.group, {})
                score = sum([score_mention(weights, describe_mention(words, *span)) for span in spans])
                if (score if i == switch.facts[0] else -score) > _MARGIN:
                    disputed.add(self.facts[i][0])
                else:
                    stated.add(self.facts[i])
        for start, end, field in doubts:
            if explained.isdisjoint(range(start, end)):
                if field:
                    disputed.add(field)
                else:
                    hinted.update(self._spelled.get(words[start:end], ()))
        if len(stated) < len(facts):
            self._read_loosely(facts, words, found, reading)
        return reading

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
            if any(self.facts[i][1] == words[start:end] for i in cue.facts):
                spans.add((start, end))
        outer, reached = set(), 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > reached:
                outer.add((start, end))
                reached = end
        copied: set[int] = set()
        for start, end, fact in copies:
            if (start, end) in outer:
                reading.stated.add(fact)
                copied.update(range(start, end))
        reading.explained.update(copied)
        return [cue for cue in found if cue[:2] in outer or not copied.issuperset(range(cue[0], cue[1]))]

    def _read_loosely(
        self, facts: Sequence[Fact], words: Phrase, found: list[tuple[int, int, Cue]], reading: Reading
    ) -> None:
        """Note the values whose words are all there, in any order: `8 May 1935` for `May 8, 1935`."""
        taken = reading.explained.union(*(range(start, end) for start, end, cue in found if cue.field))
        spare = {word for i, word in enumerate(words) if i not in taken}
        spare.update([word[:-1] for word in spare if len(word) > 4 and not is_number(word)])  # An inflection.
        for fact in facts:
            field, value = fact
            if fact in reading.stated or field in self._switch_fields or field in self._spelling.verbatim:
                continue
            needed = [word for word in value if word not in self._spelling.common and word not in MARKS]
            if spare.isdisjoint(needed):
                continue
            # Elements of a list share words: `first or third person`.
            shared = [word for other, element in reading.stated if other == field for word in element]
            if spare.union(shared).issuperset(needed) and Counter(filter(is_number, needed)) <= Counter(words):
                reading.stated.add(fact)
                stems = set(needed)
                reading.explained.update(i for i, word in enumerate(words) if word[:-1] in stems)

    def state(self) -> dict[str, Any]:
        meanings: dict[Cue, list[str]] = defaultdict(list)
        for phrase, cue in self.cues.items():
            meanings[cue].append(" ".join(phrase))
        return {
            "facts": write_facts(self.facts),
            "cues": [[sorted(cue.facts), cue.field, phrases] for cue, phrases in meanings.items()],
            "switches": sorted(self._switch_fields),
            "polarity": {group: dict(weights) for group, weights in self._polarity.items()},
            "verbatim": sorted(self._spelling.verbatim),
            "common": sorted(self._spelling.common),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Lexicon":
        cues = {
            tuple(phrase.split(" ")): Cue(frozenset(ids), field)
            for ids, field, phrases in state["cues"]
            for phrase in phrases
        }
        spelling = Spelling(frozenset(state["verbatim"]), frozenset(state["common"]))
        return cls(read_facts(state["facts"]), cues, state["switches"], state["polarity"], spelling)
