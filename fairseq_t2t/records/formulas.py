"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula: putting it on, and taking it off."""

import re

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[+-]?(\d+([.,]\d+)*\.?|[.,]\d+)([eE][+-]?\d+)?%?|-+")  # A number, or dashes for "none".


def protect(text: str) -> str:
    """Text that looks protected already gets another apostrophe, so that `unprotect` always gives it back."""
    return f"'{text}" if _is_formula(text.lstrip("'")) else text


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell.lstrip("'")) else cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)
