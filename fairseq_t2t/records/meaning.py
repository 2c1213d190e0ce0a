"""Meaning representations: `name[The Eagle], food[French]`, bare or inside a dialogue act such as `inform(...)`."""

import re
from collections.abc import Iterator

from fairseq_t2t.errors import InputError
from fairseq_t2t.records.fields import canonical, check_size, compose, field_name
from fairseq_t2t.records.record import Fields

ACT = "act"
_ACT = re.compile(r"([^\[\](),]+)\((.*)\)", re.DOTALL)
_GAP = re.compile(r"[\s,;]*")
_NAME = re.compile(r'((?:[^\[\](),;"\t\n]|\([^\[\]()]*\)){1,200})\[')
_BRACKET = re.compile(r"[\[\]]")


def parse_meaning(text: str, place: str) -> Fields:
    """The slots, and the act as a field named `act`. Values may be empty, or hold commas and paired brackets."""
    check_size(len(text), 0, place)
    return canonical(_slots(compose(text).strip(), place), place)


def is_meaning(text: str) -> bool:
    """Whether the text is plainly a meaning representation: well formed, with several slots, and unlike prose."""
    try:
        return "[" in text and " [" not in text and len(parse_meaning(text, "")) > 1
    except InputError:
        return False


def _slots(text: str, place: str) -> Iterator[tuple[str, str]]:
    if act := _ACT.fullmatch(text):
        yield ACT, act[1].strip()
        text = act[2]
    position = 0
    while (position := _GAP.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        slot = _NAME.match(text, position)
        if not slot:
            raise InputError(
                f'{place}: the meaning representation cannot be read at "{text[position : position + 40]}"; '
                "write it as name[The Eagle], food[French] or as inform(name[The Eagle], food[French])"
            )
        depth = 1
        for bracket in _BRACKET.finditer(text, slot.end()):
            depth += 1 if bracket[0] == "[" else -1
            if depth == 0:
                break
        else:
            raise InputError(f'{place}: the bracket after "{slot[1][:40]}" is never closed; add the missing ]')
        yield field_name(slot[1]), text[slot.end() : bracket.start()].strip()
        position = bracket.end()
