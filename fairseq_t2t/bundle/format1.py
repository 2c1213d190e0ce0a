"""What format 1 stored, in today's shape."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fairseq_t2t.bundle.vocabulary import Vocabulary
from fairseq_t2t.records.spellings import truth_words


def manifest(state: dict[str, Any]) -> dict[str, object]:
    vocabulary = Vocabulary(**state["vocabulary"])
    fields = sorted(vocabulary.seen_fields - {""}) + ["answer"] * ("answer" in vocabulary.labels)
    return state | {
        "t2t_format": 2,
        "options": state["options"] | {"whole_runs": True, "no_blanks": True},
        "facts": migrate(state["facts"], fields, vocabulary.words),
        "validation": {},  # Its digests are of examples without their whole records.
    }


def migrate(state: Mapping[str, Any], fields: Iterable[str] = (), words: Sequence[str] = ()) -> dict[str, object]:
    """A check that finds what it found then, and calls no text true. `fields` and `words` are its model's."""
    lexicon = dict(state["lexicon"])
    lexicon["polarity"] = {
        group: {f"{name[:1]} {name[1:]}".strip(): {"second": weight} for name, weight in weights.items()}
        for group, weights in lexicon["polarity"].items()
    }
    choices: dict[str, list[str]] = defaultdict(list)
    for field, value in lexicon["facts"]:
        if field not in lexicon["verbatim"] and " " not in value:
            choices[field].append(value)
    # The check kept only folded values. The model knows them as they were typed, in one of its words' cases.
    typed = {word.casefold(): word for word in sorted(words)}
    choices = {field: [typed.get(value, value) for value in own] for field, own in choices.items()}
    spellings = {
        field: {
            "truths": truths,
            "kept": [word for word in words if word.casefold() in map(str.casefold, truths.values())],
        }
        for field in lexicon["switches"]
        if (truths := truth_words(choices.get(field, ())))
    }
    known = {
        "language": "",
        "columns": {"filled": dict.fromkeys(fields, 0.5)},
        "spellings": {"fields": spellings},
        "choices": choices,
        "duties": {"required": state["required"], "silent": [[f, value.split()] for f, value in state["silent"]]},
        "wording": {"ordinary": state["ordinary"].split(), "cased": state["cased"]},
    }
    return {"version": 2, "lexicon": lexicon, "known": known}
