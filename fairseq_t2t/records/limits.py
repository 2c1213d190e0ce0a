"""The most that the readers accept: far above real use, so that a wrong or damaged file is refused quickly."""

MAX_ROW_CHARACTERS = 1_000_000
MAX_WORD_CHARACTERS = 10_000
"""Without a space. A word is copied whole, so a text can hold it many times over."""
MAX_FIELDS = 2_000
MAX_NESTING = 32
MAX_DOCUMENT_SIZE = 256_000_000
"""For what is held whole: the characters of a `.json` file, the unpacked bytes of a workbook."""
MAX_NAMED_ROWS = 20
"""The bad rows that are named in one go."""
