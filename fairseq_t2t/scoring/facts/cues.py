"""Learning which phrases state which values, from pairs in which texts often disagree with their records.

Fields are correlated, so a phrase that goes with a value need not state it. Two tests remove such phrases. The value
must get the credit for the phrase when all facts compete for it. And the phrase must predict the value in the texts
where no better phrase has stated it; most of those lack the value, so there a mere companion is mostly wrong.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from fairseq_t2t.scoring.facts.evidence import MIN_GAIN, SYNONYM, Candidate, Evidence, gain
from fairseq_t2t.scoring.facts.ngrams import MAX_UNITS, MIN_COUNT, Ints
from fairseq_t2t.scoring.facts.pairs import VERBATIM, Cue, Pair
from fairseq_t2t.scoring.facts.words import MARKS, Phrase, split_words

_SURE = 0.85  # The precision at which a phrase means its values wherever it stands.
_EXACT = 0.95
_SURE_SPELLING = 0.7
_LIKELY = 0.5  # The precision at which a phrase can confirm the record's own value.
_INTERCHANGED = 0.02  # Values are synonyms if one alone gets the other's spelling, at this share of its rate.
_ACCUSING_GAIN = 20.0  # The evidence, in nats, that a paraphrase needs to show a text to be wrong.


class CueLearner:
    """Finds `cues` for the frequent `facts`, and the `switches`: fields of two values that are not spelled out."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._evidence = evidence = Evidence(pairs)
        self._index = evidence.index
        self.facts = evidence.facts
        self._spellings = [evidence.spelling(fact) for fact in range(len(self.facts))]
        self.switches = {field: facts for field, facts in evidence.fields.items() if self._is_switch(field, facts)}
        self._synonyms: dict[int, int] = {}  # Values that writers use for each other.
        self._stated = np.zeros_like(evidence.holds)  # [fact, text]: a cue found so far states the fact.
        self._claimed = np.zeros(len(self._index.text_at), bool)  # [place]: it is inside a sure cue.
        self._found: dict[int, Cue] = {}
        self._sure: set[int] = set()

        candidates = evidence.propose([field for field in evidence.fields if self._is_paraphrased(field)])
        ranked = sorted(candidates.values(), reverse=True)
        ambiguous = self._add_spellings()
        self._add_switch_names()
        self._add_paraphrases(ranked, sure=True)
        self._add_exceptions(candidates)
        for ngram, facts in ambiguous.items():
            self._accept(ngram, facts, sure=False)
        self._add_paraphrases(ranked, sure=False)
        self.cues: dict[Phrase, Cue] = {
            self._index.phrase(ngram): cue for ngram in self._found if (cue := self._settle(ngram))
        }

    def _is_switch(self, field: str, facts: Sequence[int]) -> bool:
        if len(facts) != 2 or field in self._evidence.lists:
            return False
        # One spelling is not enough: `no` is often written for `linux[no]`, but for much else too.
        return not all(self._spellings[fact] for fact in facts) and self._evidence.spelled_share(field) < 0.5

    def _is_paraphrased(self, field: str) -> bool:
        return field in self.switches or not (
            field in self._evidence.styles or self._evidence.spelled_share(field) >= VERBATIM
        )

    def _add_spellings(self) -> dict[int, list[int]]:
        """Accept the values' own spellings and pair up the synonyms. Return the spellings with other uses: `high`."""
        evidence = self._evidence
        spelled: dict[int, list[int]] = defaultdict(list)
        for fact, ngram in enumerate(self._spellings):
            if ngram and self.facts[fact][0] not in self.switches:
                spelled[ngram].append(fact)
        credits = {ngram: evidence.credit(self._index.places(ngram)) for ngram in spelled}
        for ngram, facts in spelled.items():
            for fact in facts:
                self._pair_up(fact, credits[ngram] * self._index.counts[ngram])
        ambiguous = {}
        for ngram, facts in spelled.items():
            best = max(facts, key=credits[ngram].__getitem__)
            field = self.facts[best][0]
            elsewhere = np.delete(credits[ngram], evidence.fields[field]).max(initial=0)
            precision = evidence.precision(self._with_synonyms([best]), self._index.places(ngram))
            shared = any(fact != best and credits[ngram][fact] >= 0.05 for fact in facts)
            if not shared and precision >= (_SURE_SPELLING if elsewhere < 0.05 else _SURE):
                self._accept(ngram, facts, sure=True, accuses=field)
            else:
                ambiguous[ngram] = facts
        return ambiguous

    def _pair_up(self, fact: int, uses: np.ndarray) -> None:
        """Make a synonym of the value for which this fact's spelling is also written: `cheap` for `less than £20`."""
        field = self.facts[fact][0]
        rates = uses / self._evidence.sizes
        others = sorted((other for other in self._evidence.fields[field] if other != fact), key=lambda i: -rates[i])
        if len(others) < 2 or field in self._evidence.lists or not self._synonyms.keys().isdisjoint((fact, others[0])):
            return
        synonym = others[0]
        if uses[synonym] >= 10 and rates[synonym] >= max(_INTERCHANGED * rates[fact], 4 * rates[others[1]]):
            self._synonyms |= {fact: synonym, synonym: fact}

    def _with_synonyms(self, facts: Collection[int]) -> frozenset[int]:
        return frozenset(facts) | {self._synonyms[fact] for fact in facts if fact in self._synonyms}

    def _add_switch_names(self) -> None:
        """Take the words of a switch's name as cues, since a field that every record has gives no other hint."""
        for field, facts in self.switches.items():
            others = " ".join(word for other in self._evidence.fields if other != field for word in split_words(other))
            for word in _pieces(split_words(field)):
                ngram = 0 if word in others else self._index.find_unit((word,))
                if ngram and self._evidence.precision(facts, self._index.places(ngram)) >= _SURE:
                    self._accept(ngram, facts, sure=True, accuses=field)

    def _add_paraphrases(self, ranked: Sequence[Candidate], sure: bool) -> None:
        for _, ngram, field, values in ranked:
            if ngram in self._found:
                continue
            places = self._index.places(ngram) if sure else self._unclaimed(ngram)
            precision = _SURE if sure else _LIKELY
            news = self._news(self._with_synonyms(values), places, precision)
            if not news:
                continue
            facts = self._meaning(field, values, places)
            if field not in self.switches:
                news = self._news(facts, places, precision) if facts else 0
            if news and MARKS.isdisjoint(self._index.phrase(ngram)):
                self._accept(ngram, facts, sure, field if sure and news >= _ACCUSING_GAIN else "")

    def _meaning(self, field: str, values: Sequence[int], places: Ints) -> frozenset[int]:
        """Those of the values that the phrase states; none if it is owed to another field, or only names this one."""
        evidence = self._evidence
        everything = evidence.fields[field]
        if field in self.switches:
            return frozenset(everything)
        credit = evidence.credit(places)
        rates = credit / evidence.sizes
        top = max(rates[fact] for fact in values)
        facts = self._with_synonyms([fact for fact in values if rates[fact] >= 2 * SYNONYM * top])
        if credit[list(facts)].sum() < 0.4:
            return frozenset()
        vague = len(facts) > 2 and evidence.sizes[list(facts)].sum() > 0.5 * evidence.sizes[everything].sum()
        return frozenset() if vague or len(facts) == len(everything) > 1 else facts

    def _news(self, facts: Collection[int], places: Ints, precision: float) -> float:
        """The phrase's gain in the texts where nothing else states the facts; 0 if it is slight or imprecise."""
        rows = list(facts)
        is_exact = self.facts[rows[0]][0] in self.switches and self._evidence.precision(rows, places) >= _EXACT
        places = places[~self._stated[self._evidence.cells(rows, places)].any(0)]
        if (
            len(places) < max(MIN_COUNT, 0.001 * self._evidence.sizes[rows].sum())
            or self._evidence.precision(rows, places) < precision
        ):
            return 0
        unstated = ~self._stated[rows].any(0)
        prior = (self._evidence.holds[rows].any(0) & unstated).sum() / unstated.sum()
        if is_exact:  # Once a switch's other value has its words, the texts that are left may all hold this one.
            prior = min(prior, self._evidence.holds[rows].any(0).mean())
        news = float(gain(int(self._evidence.held(rows, places).sum()), len(places), prior))
        return news if news >= MIN_GAIN else 0

    def _unclaimed(self, ngram: int) -> Ints:
        places = self._index.places(ngram)
        return places[~(self._claimed[places] & self._claimed[places + self._index.sizes[ngram] - 1])]

    def _accept(self, ngram: int, facts: Collection[int], sure: bool, accuses: str = "") -> None:
        self._found[ngram] = cue = Cue(self._with_synonyms(facts), accuses)
        places = self._index.places(ngram) if sure else self._unclaimed(ngram)
        self._stated[self._evidence.cells(cue.facts, places)] = True
        if sure:
            self._sure.add(ngram)
            self._claimed[places[:, None] + np.arange(self._index.sizes[ngram])] = True

    def _add_exceptions(self, candidates: dict[int, Candidate]) -> None:
        """Add the longer phrases in which a sure cue means something else: `not cheap`, `moderate rating`."""
        index = self._index
        for ngram, cue in list(self._found.items()):
            size, places = index.sizes[ngram], index.places(ngram)
            if size == MAX_UNITS or self.facts[min(cue.facts)][0] in self.switches:
                continue
            right = self._evidence.held(cue.facts, places)
            for starts in (places - 1, places):
                longer, inverse, counts = np.unique(index.at[size, starts], return_inverse=True, return_counts=True)
                hits = np.bincount(inverse, right)
                broken = (hits < 0.3 * counts) & (gain(counts - hits, counts, 1 - right.mean()) >= MIN_GAIN)
                for exception in longer[broken].tolist():
                    if exception in candidates and exception not in self._found:
                        _, _, field, values = candidates[exception]
                        if facts := self._meaning(field, values, index.places(exception)):
                            self._accept(exception, facts, sure=True)

    def _settle(self, ngram: int) -> Cue | None:
        """A cue hides those inside it, so drop it if one of them still holds: `moderately priced family restaurant`.

        Within a list, it states the inner element too: `first and third person`.
        """
        own, accuses = self._found[ngram]
        facts = own
        for part in self._sure.intersection(self._index.parts(ngram)):
            inner = self._found[part].facts
            if inner.isdisjoint(own) and self._evidence.held(inner, self._index.places(ngram)).mean() >= 0.5:
                fields = {self.facts[fact][0] for fact in facts | inner}
                if len(fields) > 1 or not fields <= self._evidence.lists:
                    return None
                facts |= inner
        return Cue(facts, accuses)


def _pieces(name: Phrase) -> list[str]:
    """What may be a word of a field's name: `family` and `friendly` are among those of `familyfriendly`."""
    return sorted({piece for word in name for size in range(4, len(word) + 1) for piece in (word[:size], word[-size:])})
