"""A small sparse classifier, for what the words around a mention say of it."""

from collections.abc import Mapping, Sequence

Features = list[tuple[str, float]]
Weights = Mapping[str, Mapping[str, float]]
"""[feature][label]"""


def readable(weights: Weights, shown: frozenset[str]) -> dict[str, dict[str, float]]:
    """The weights whose words may be shown. A feature's name is its kind, and then its words."""
    return {name: dict(own) for name, own in weights.items() if shown.issuperset(name.split()[1:])}


def fit(
    examples: Sequence[tuple[Features, str]],
    labels: Sequence[str],
    sparsity: float,
    known: Weights,
    balanced: bool = False,
) -> dict[str, dict[str, float]]:
    """Multinomial logistic regression, by Adagrad with an L1 step, which adds to the `known` weights what they lack.

    If `balanced`, the scores leave out how common each label is.
    """
    import numpy as np  # Only learning needs it.

    fitted = {name: dict(weights) for name, weights in known.items()}
    if not examples:
        return fitted
    ids: dict[str, int] = {}
    columns = np.array([ids.setdefault(name, len(ids)) for features, _ in examples for name, _ in features], int)
    strengths = np.array([strength for features, _ in examples for _, strength in features], np.float32)
    rows = np.repeat(np.arange(len(examples)), [len(features) for features, _ in examples])
    gold = np.array(labels)[:, None] == np.array([label for _, label in examples])
    start = np.array([[known.get(name, {}).get(label, 0.0) for name in ids] for label in labels])
    prior = np.log(gold.sum(1, keepdims=True) + 1) * balanced

    def errors_of(table: np.ndarray) -> np.ndarray:
        logits = prior + np.array([np.bincount(rows, row[columns] * strengths, len(examples)) for row in table])
        odds = np.exp(logits - logits.max(0))
        return odds / odds.sum(0) - gold

    # A few new examples are no fair sample, so they may not move a feature that already does its job.
    is_free = np.array([name not in known for name in ids])
    if known:
        is_free[columns[np.abs(errors_of(start)).max(0)[rows] < 0.1]] = False
    weights, squares = np.zeros_like(start), np.ones_like(start)
    for _ in range(100 if len(examples) < 5000 else 40):
        errors = errors_of(start + weights)
        gradient = is_free * np.array([np.bincount(columns, row[rows] * strengths, len(ids)) for row in errors])
        squares += gradient**2
        steps = 0.5 / np.sqrt(squares)
        weights -= steps * gradient
        weights = np.sign(weights) * np.maximum(np.abs(weights) - sparsity * steps, 0)
    for name, column in zip(ids, (start + weights).T.round(2).tolist(), strict=True):
        fitted[name] = {label: weight for label, weight in zip(labels, column, strict=True) if abs(weight) >= 0.05}
    return {name: weights for name, weights in fitted.items() if weights}
