"""All that the check learns, and how it reads a text with that."""

from collections import Counter
from dataclasses import dataclass, field

from fairseq_t2t.records.columns import Columns
from fairseq_t2t.records.spellings import Spellings
from fairseq_t2t.scoring.facts.carriers import Carriers
from fairseq_t2t.scoring.facts.claims import Claims
from fairseq_t2t.scoring.facts.graph import Graph
from fairseq_t2t.scoring.facts.lexicon import Lexicon, Mention, Reading
from fairseq_t2t.scoring.facts.negation import Negations
from fairseq_t2t.scoring.facts.outline import Outline
from fairseq_t2t.scoring.facts.pairs import Pair
from fairseq_t2t.scoring.facts.phrasing import Phrasing
from fairseq_t2t.scoring.facts.repeats import Repeats
from fairseq_t2t.scoring.facts.requirements import Requirements
from fairseq_t2t.scoring.facts.sources import Wording
from fairseq_t2t.scoring.facts.units import Units


@dataclass(frozen=True)
class Knowledge:
    """Beside the lexicon. It is stored as it is declared."""

    language: str
    columns: Columns
    spellings: Spellings
    requirements: Requirements
    wording: Wording
    choices: dict[str, list[str]] = field(default_factory=dict)
    """The few values of each field that texts put in words of their own, as a model reads them."""
    texts: int = 0
    """How many it was learned from. A check of format 1 has 0, and none of what follows."""
    carriers: Carriers = field(default_factory=Carriers)
    claims: Claims = field(default_factory=Claims)
    repeats: Repeats = field(default_factory=Repeats)
    negations: Negations = field(default_factory=Negations)
    units: Units = field(default_factory=Units)
    phrasing: Phrasing = field(default_factory=Phrasing)
    cuts: dict[str, int] = field(default_factory=dict)
    """For each field that training should blank, the worst grade of cut that it may use."""
    naming: dict[str, str] = field(default_factory=dict)
    """For each list of objects, the field by which texts name them."""
    graph: Graph = field(default_factory=Graph)
    """All else is learned from the records without triples, but for the columns and the spellings."""


def read(lexicon: Lexicon, known: Knowledge, pair: Pair) -> tuple[Outline, Reading]:
    """Find the record's facts in its text, and settle which mention is whose."""
    reading = lexicon.read(pair.facts, pair.words)
    outline = Outline(pair, reading.mentions, lexicon.language)
    mentions = outline.mentions
    if known.carriers.fields and len({slot.start for slot in outline.slots}) < len(outline.slots):
        mentions, ruled_out = known.carriers.assign(outline)
        reading.stated.difference_update(mention.fact for mention in ruled_out)
    if chance := [m for m in mentions if m.end - m.start == 1 and m.spelled and _is_wording(known, outline, m)]:
        uses = Counter(mention.fact for mention in mentions)
        for mention in chance:
            if uses[mention.fact] > 1 or mention.fact[0] not in known.requirements.required:
                uses[mention.fact] -= 1
                mentions = [other for other in mentions if other != mention]
    return outline if mentions is outline.mentions else Outline(pair, mentions, lexicon.language), reading


def _is_wording(known: Knowledge, outline: Outline, mention: Mention) -> bool:
    """Whether writers put this very word here whatever the record, like the second 5 of `rated 5 out of 5`."""
    word = outline.words[mention.start]
    if word not in known.wording.ordinary:
        return False
    shape = (".", *outline.shape, ".")
    return known.phrasing.knows(shape[mention.start], word, shape[mention.end + 1])
