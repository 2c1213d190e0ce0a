"""Which of a switch's two values a mention means: `on Steam`, or `not on Steam`."""

from collections.abc import Mapping, Sequence

from fairseq_t2t.scoring.facts.languages import Language
from fairseq_t2t.scoring.facts.regression import Features, Weights, fit
from fairseq_t2t.scoring.facts.words import STOPS, Phrase

Polarity = Mapping[str, Weights]
"""For each group of switches, the weights for its `first` and `second` value."""

_BEFORE = tuple(0.8**distance for distance in range(9))
_AFTER = tuple(0.6**distance for distance in range(4))
_MAX_EXAMPLES = 12_000


def describe_mention(words: Phrase, start: int, end: int, language: Language) -> Features:
    """The mention's words and those around it in its sentence, the nearer the stronger."""
    features = [("", 1.0), *(("= " + word, 1.0) for word in words[start:end])]
    before, after = words[max(0, start - len(_BEFORE)) : start][::-1], words[end : end + len(_AFTER)]
    for side, context, strengths in (("< ", before, _BEFORE), ("> ", after, _AFTER)):
        for word, strength in zip(context, strengths, strict=False):
            if word in STOPS:
                break
            features.append((side + word, strength))
    near = words[max(0, start - 4) : end]
    if STOPS.isdisjoint(near) and any(denies for _, _, denies in language.negators.find(near)):
        features.append(("negator", 1.0))  # What is learned of `not` then holds for `isn't`.
    return features


def lean(weights: Weights, features: Features) -> float:
    """The log-odds of the second value."""
    first = second = 0.0
    for name, strength in features:
        if name in weights:
            first += weights[name].get("first", 0.0) * strength
            second += weights[name].get("second", 0.0) * strength
    return second - first


def learn_polarity(examples: Mapping[str, Sequence[tuple[Features, bool]]], known: Polarity) -> Polarity:
    polarity = dict(known)
    for group, mentions in examples.items():
        labelled = [(features, "second" if second else "first") for features, second in mentions[:_MAX_EXAMPLES]]
        polarity[group] = fit(labelled, ("first", "second"), 0.3, known.get(group, {}))
    return polarity
