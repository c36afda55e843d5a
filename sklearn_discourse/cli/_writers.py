"""Rows out, as CSV, TSV or JSON Lines."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from sklearn_discourse.utils.files import atomic_path
from sklearn_discourse.utils.spreadsheets import as_text

# JSON input can hold half a surrogate pair, which is written as the escape that it came as.
_TEXT: dict[str, Any] = {"newline": "", "errors": "backslashreplace"}


def write_rows(
    header: Sequence[str], rows: Iterable[Sequence[Any]], out: str | None, format: str
) -> None:
    """Write rows as they come: to a file, which appears only once whole, or to standard output."""
    # Without a byte order mark, Excel garbles all but ASCII.
    with open_output(out, "utf-8" if format == "jsonl" else "utf-8-sig") as file:
        if format == "jsonl":
            keys = _distinct(header)
            for row in rows:
                file.write(_json(dict(zip(keys, row, strict=True))) + "\n")
        else:
            writer = csv.writer(file, delimiter="," if format == "csv" else "\t")
            writer.writerow(map(as_text, header))
            writer.writerows(map(_cell, row) for row in rows)


@contextmanager
def open_output(out: str | None, encoding: str) -> Iterator[TextIO]:
    """Open a file that appears only once it is whole, or else standard output."""
    if out is not None:
        with atomic_path(out) as scratch, scratch.open("w", encoding=encoding, **_TEXT) as file:
            yield file
        return
    stream = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", **_TEXT)
    try:
        yield stream
    finally:
        stream.detach()  # Flushes, and leaves standard output open.


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return _json(value) if isinstance(value, list | dict) else value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _distinct(header: Sequence[str]) -> list[str]:
    """Add its position to a blank or repeated name, whose column a JSON object would lose."""
    keys: dict[str, None] = {}
    taken = set(header)
    for number, name in enumerate(header, 1):
        key = name
        while not key or key in keys or (key != name and key in taken):
            key = f"{key or 'column'}_{number}"
        keys[key] = None
    return list(keys)
