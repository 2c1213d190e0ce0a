"""Where a text strays from the letter of its row. In an unknown schema, entailment lets too much of that pass."""

import re

from fairseq_t2t.records.fields import field_key, field_name
from fairseq_t2t.records.record import Fields
from fairseq_t2t.scoring.facts import Finding
from fairseq_t2t.scoring.facts.presence import Presence
from fairseq_t2t.scoring.facts.statements import statements
from fairseq_t2t.scoring.facts.words import is_number, split_words
from fairseq_t2t.tasks.examples import Example

_NEUTRAL = frozenset(split_words("located based comes costs priced made born died lives given years old called works"))
"""Words with which a text may give a column, though the row lacks them."""
_IMPLIED = frozenset(
    split_words(
        "name first last surname id no num number count is has of in the per type kind category city town state "
        "region country location origin nationality occupation job age sex gender birth death place date year "
        "weight price cost colour color material"
    )
)
"""Words of a header that a text may leave to be understood, as in `is in Leeds`."""
_ADJECTIVES = ("ed", "able")
_STEM = 6  # letters


def liberties(view: Example, text: str) -> int:
    """Words of the text's own, another subject, a 0 or 1 taken for a truth, and headers that it drops or misuses."""
    seen = Presence(statements(view.whole_record), text)
    count = sum(seen.words[i] not in _NEUTRAL for i in seen.own_words)
    name = re.escape(re.sub("(?i)^the ", "", dict(view.whole_record).get("name", "")))
    count += not re.match(rf"(?i)(the .+? of |[io]n [^,]*, )?(the )?{name}", text)
    figures = (s for s in seen.statements if s.may_be_truth and s.truth is None and not s.label.endswith(_ADJECTIVES))
    count += sum(own.value not in seen.words for own in figures)
    stated = {field_key(name) for name, _ in view.whole_record}  # The subject's header is not among them.
    for header in (own for own in view.fields if field_key(field_name(own)) in stated):
        words = [word for word in split_words(header.replace("_", " ")) if word.isalpha()]
        count += sum(not any(_is_form(said, word) for said in seen.words) for word in set(words) - _IMPLIED)
        if words and "by" not in words and "of" not in words:  # `is the owner of Bo`, `was opened by May`
            count += bool(re.search(rf"(?i)\bis the {' '.join(words)}\b|\b{words[-1]} by\b", text))
    return count


def added_units(record: Fields, text: str) -> list[Finding]:
    """A model that knows the world may guess a figure's unit or currency."""
    seen = Presence(statements(record), text)
    figures = [own for own in seen.found.named if is_number(seen.words[own.end - 1])]
    after, before = {own.end for own in figures}, {own.start - 1 for own in figures}
    signs = [i for i, word in enumerate(seen.words) if word in set("%$£€°") and word not in seen.source]
    is_named = re.search("pct|percent|usd|gbp|eur|dollar|_[cf] ", " ".join(f"{own.field} " for own in seen.statements))
    places = {i for i in signs if (i in after or i in before) and not is_named}
    places.update(i for i in seen.own_words if i in after and seen.words[i + 1 : i + 2] != ("old",))
    return [seen.note("unfamiliar", "", i, i + 1, " beside a figure, and the row does not") for i in sorted(places)]


def _is_form(said: str, word: str) -> bool:
    """`discovered` for `discovery`, `maximum` for `max`, `door` for `doors`; but not `stars` for `star`."""
    said = word if said == "%" and word.startswith(("pct", "percent")) else said
    is_spelt_out = len(word) > 2 and said.startswith(word) and len(said) > len(word) + 2
    return word in (said, f"{said}s") or is_spelt_out or (len(word) > _STEM and said[:_STEM] == word[:_STEM])
