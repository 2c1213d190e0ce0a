"""The errors that users are meant to see."""


class InputError(ValueError):
    """A fault in a user's file or options. The message names the place, the cause and the cure.

    Every command prints it without a traceback.
    """


class ColumnError(InputError):
    """A column is missing or misnamed. Under a header every row has the same ones, so the whole file is at fault."""


EXPECTED = (InputError, OSError, FloatingPointError)
"""What a command prints as one line: bad input, a file that cannot be used, and weights that are not finite."""
