"""Negations that no fact of the record calls for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_t2t.records.hiding import hidden
from fairseq_t2t.scoring.facts.lexicon import Mention
from fairseq_t2t.scoring.facts.outline import Outline, is_label, label
from fairseq_t2t.scoring.facts.pairs import Fact
from fairseq_t2t.scoring.facts.words import find_phrase

_REACH = 8  # words from a negator to the value that it denies


class Negator(NamedTuple):
    start: int
    end: int
    scope: list[Mention]
    """The mentions that it may deny, the likeliest first."""


@dataclass(frozen=True)
class Negations:
    denied: frozenset[str] = frozenset()
    """Facts that writers state by denying something: `not kid friendly`."""
    undenied: frozenset[str] = frozenset()
    """Those facts' other wordings, which a negator would reverse: `adults only`."""
    moods: frozenset[str] = frozenset()
    """Facts, each with a word that writers deny to state it: the `like` of `I do not like X`, for a poor rating."""
    idioms: frozenset[str] = frozenset()
    """Phrases that deny no fact: `not far from`."""

    @classmethod
    def learn(cls, outlines: Sequence[Outline]) -> "Negations":
        found = [(outline, _negators(outline)) for outline in outlines]
        said: Counter[str] = Counter()
        negated: Counter[str] = Counter()
        for outline, negators in found:
            targets = [negator.scope[0] for negator in negators if negator.scope]
            for counts, mentions in ((said, outline.mentions), (negated, targets)):
                counts.update({key for m in mentions for key in (_key(m.fact), _worded(outline, m))})
        facts = {_key(fact) for outline in outlines for fact in outline.pair.facts}
        denied = frozenset(key for key in facts if negated[key] >= max(3, 0.2 * said[key]))
        undenied = frozenset(
            key
            for key, count in said.items()
            if key.partition(" = ")[0] in denied and count >= 5 and negated[key] < 0.05 * count and " = " in key
        )
        known = cls(denied, undenied)
        stray = [(outline, n) for outline, negators in found for n in negators if not known._is_called_for(outline, n)]
        held = Counter(_key(fact) for outline in outlines for fact in outline.pair.facts)
        uses = Counter(_denied_word(outline, negator) for outline, negator in stray)
        moods = set()
        for mood, count in Counter(mood for outline, negator in stray for mood in _moods(outline, negator)).items():
            fact, _, word = mood.partition(" = ")
            if count >= max(2, uses[word] * max(0.25, 2.5 * held[fact] / len(outlines))):
                moods.add(mood)
        phrases = Counter(_phrase(outline, negator) for outline, negator in stray)
        idioms = {phrase for phrase, count in phrases.items() if count >= max(2, len(outlines) / 2000)}
        return cls(denied, undenied, frozenset(moods), frozenset(idioms))

    def extended(self, new: "Negations") -> "Negations":
        undenied = self.undenied | new.undenied
        return Negations(self.denied | new.denied, undenied, self.moods | new.moods, self.idioms | new.idioms)

    def find(self, outline: Outline, templated: bool) -> Iterator[tuple[Negator, Mention | None]]:
        """Each negator that denies a fact, with its mention. In texts from templates, any new negator denies one."""
        for negator in _negators(outline):
            if self._is_called_for(outline, negator) or _phrase(outline, negator) in self.idioms:
                continue
            # Of what stands before it, a negator denies only what writers do deny: `Children are not allowed`.
            scope = [m for m in negator.scope if m.start > negator.start or templated or self._is_deniable(m.fact[0])]
            if (scope or templated) and self.moods.isdisjoint(_moods(outline, negator)):
                yield negator, next(iter(scope), None)

    def _is_deniable(self, field: str) -> bool:
        return any(key.startswith(label(field)) for key in self.denied)

    def _is_called_for(self, outline: Outline, negator: Negator) -> bool:
        return any(_key(m.fact) in self.denied and _worded(outline, m) not in self.undenied for m in negator.scope)


def _negators(outline: Outline) -> list[Negator]:
    negators = []
    for start, end, denies in outline.language.negators.find(outline.words):
        if not denies or start in outline.covered:
            continue
        clauses = outline.clauses
        near = [mention for mention in outline.mentions if clauses[mention.start] == clauses[start]]
        after = [mention for mention in near if end <= mention.start <= end + _REACH]
        before = [mention for mention in near if 0 <= start - mention.end <= 1][-1:]
        # It reaches through a run of modifiers, as in `not a cheap family place`, and no further.
        scope = [mention for mention in after if mention.start - after[0].end <= 1]
        scope += before if not after or after[0].start > end else []
        negators.append(Negator(start, end, scope))
    return negators


def _denied_word(outline: Outline, negator: Negator) -> str:
    skipped = outline.language.function_words
    return next((word for word in outline.shape[negator.end : negator.end + 3] if word not in skipped), ".")


def _moods(outline: Outline, negator: Negator) -> list[str]:
    """Each fact of the record that the text does not spell out, with the word that the negator denies."""
    word = _denied_word(outline, negator)
    unspelled = (fact for fact in outline.pair.facts if not find_phrase(fact[1], outline.words))
    return [] if is_label(word) else [f"{_key(fact)} = {word}" for fact in unspelled]


def _key(fact: Fact) -> str:
    """Values are only ever compared, so they are kept as digests."""
    return f"{label(fact[0])} {hidden(' '.join(fact[1]))}"


def _worded(outline: Outline, mention: Mention) -> str:
    return f"{_key(mention.fact)} = {hidden(' '.join(outline.words[mention.start : mention.end]))}"


def _phrase(outline: Outline, negator: Negator) -> str:
    """The negator and the words after it, up to the second that is no function word or the first that is a value."""
    words, content = list(outline.words[negator.start : negator.end]), 0
    for word in outline.shape[negator.end : negator.end + 4]:
        words.append(word)
        content += word not in outline.language.function_words
        if content == 2 or not word[0].isalnum():
            break
    return " ".join(words)
