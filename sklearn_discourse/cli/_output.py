"""What the commands print, and where they may write."""

import json
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click


def echo_json(facts: Any) -> None:
    """Print one JSON document."""
    click.echo(json.dumps(facts, indent=2))


def echo_table(rows: Iterable[Sequence[object]]) -> None:
    """Print a blank line, then rows with the first column to the left and the rest to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    click.echo()
    for name, *values in cells:
        padded = (" " * (w - _width(v)) + v for v, w in zip(values, widths[1:], strict=True))
        click.echo("  ".join([name + " " * (widths[0] - _width(name)), *padded]).rstrip())


def progress(message: str, quiet: bool) -> None:
    """Say on standard error what is going on."""
    if not quiet:
        click.echo(message, err=True)


class BatchReporter:
    """Say which batch of a stream gave an error or a warning, and give each warning once."""

    def __init__(self) -> None:
        self._warned: set[tuple[str, int]] = set()

    @contextmanager
    def batch(self, where: str) -> Iterator[None]:
        """Watch the work on one batch."""
        with warnings.catch_warnings(record=True) as caught:
            try:
                yield
            except ValueError as error:
                raise ValueError(f"In {where}: {error}") from error
        # Each batch would repeat a warning, with counts of its own.
        for warning in caught:
            if (origin := (warning.filename, warning.lineno)) not in self._warned:
                self._warned.add(origin)
                warnings.warn(f"First in {where}: {warning.message}", warning.category, 1)


def check_output(out: str, inputs: Iterable[str | None]) -> None:
    """Refuse a place that cannot or must not be written, before the work is done and not after."""
    path = Path(out).expanduser()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise ValueError(f"--out must name an ordinary file, which {path} is not.")
    if any(name and Path(name).expanduser().resolve() == path.resolve() for name in inputs):
        raise ValueError(f"--out would overwrite {path}, which is an input. Choose another name.")


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
