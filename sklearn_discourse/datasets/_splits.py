"""The splits of the Wall Street Journal sections."""

import re

PROTOCOLS = {
    "lin": {"train": range(2, 22), "dev": [22], "test": [23]},
    "ji": {"train": range(2, 21), "dev": [0, 1], "test": [21, 22]},
    "pitler": {"train": range(2, 21), "dev": [0, 1], "test": [21, 22]},
    "patterson": {"train": range(2, 23), "dev": [0, 1], "test": [23, 24]},
    "conll": {"train": range(2, 22), "dev": [22], "test": [23]},
}

_WSJ_NAME = re.compile(r"wsj_([01]\d|2[0-4])\d\d", re.IGNORECASE)


def wsj_section(document: str) -> int | None:
    """Return the section of a document named like ``wsj_2301``, and None for any other name."""
    match = _WSJ_NAME.fullmatch(document)
    return int(match[1]) if match else None


def wsj_split(document: str, protocol: str) -> str | None:
    """Name the split that holds a document, or return None if the protocol does not use it."""
    section = wsj_section(document)
    return next((name for name, held in PROTOCOLS[protocol].items() if section in held), None)
