"""Writing users' text where a spreadsheet will open it."""

import re

# Spreadsheets skip leading white space, and East Asian ones take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?%?")


def as_text(cell: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula.

    Examples
    --------
    >>> [as_text(cell) for cell in ("=1+1", "- and then", "-0.5", "It rained.")]
    ["'=1+1", "'- and then", '-0.5', 'It rained.']
    """
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
