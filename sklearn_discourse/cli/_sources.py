"""The inputs of ``predict``: a table, a corpus or a plain document, each as a stream of rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sklearn_discourse.cli._options import BUILT_IN, Reading, check_unused, read_corpus
from sklearn_discourse.datasets import Corpus, CorpusError, adjacent_pairs, load_table
from sklearn_discourse.datasets._columns import Choice
from sklearn_discourse.datasets._detect import _loader_for
from sklearn_discourse.datasets._files import blaming, existing, read_lines, read_text
from sklearn_discourse.datasets._rows import Table, open_table
from sklearn_discourse.datasets._table import cell_pair
from sklearn_discourse.text import Pair

_TABLE_OPTIONS = ("arg1", "arg2", "header", "quoted", "sheet")
TEXT_SUFFIXES = (".txt", ".text", ".md")
_UTF8 = "utf-8-sig"


class Row(NamedTuple):
    """A pair to label, with the cells to pass through and its place for messages."""

    pair: Pair
    cells: list[Any]
    place: str


class Source(NamedTuple):
    """The names of the input's columns, and its rows."""

    header: list[str]
    rows: Iterator[Row]


def open_source(name: str, kind: str | None, reading: Reading) -> Source:
    """Open the input as a ``table``, a ``corpus`` or ``text``; by default, as what it seems."""
    check_not_pipe(name)
    kind = kind or _guess_kind(name, reading)
    if kind == "corpus":
        return _from_corpus(read_corpus([name], reading, labelled=False))
    path = existing(name)
    if kind == "text":
        check_unused(reading, ["encoding"], "a plain document")
        return _from_text(path, reading.get("encoding", _UTF8))
    check_unused(reading, [*_TABLE_OPTIONS, "encoding"], "a streamed table; add --as corpus")
    table = _open_table(path, reading)
    return Source(table.header, _table_rows(path, table))


def check_not_pipe(name: str) -> None:
    """Refuse an input that cannot be looked at before it is read."""
    if Path(name).is_fifo() or Path(name).is_char_device():
        raise ValueError(f"{name} can be read only once, which is not enough. Save it as a file.")


def _guess_kind(name: str, reading: Reading) -> str:
    if name in BUILT_IN:
        return "corpus"
    path = existing(name)
    names_columns = not reading.keys().isdisjoint(_TABLE_OPTIONS)
    try:
        if _loader_for(path) is not load_table:
            return "corpus"
    except CorpusError:
        if path.is_dir() or path.suffix.casefold() not in ("", *TEXT_SUFFIXES):
            raise
    else:
        if path.suffix.casefold() not in TEXT_SUFFIXES:
            return "table"
    return "table" if names_columns or _is_tabular(path, reading) else "text"


def _is_tabular(path: Path, reading: Reading) -> bool:
    """Say whether a text file has a table's header, or else starts with two cells and a tab."""
    try:
        _open_table(path, reading)
    except CorpusError:
        lines = (line.strip() for _, line in read_lines(path, reading.get("encoding", _UTF8)))
        return "\t" in next(filter(None, lines), "")
    return True


def _open_table(path: Path, reading: Reading) -> Table:
    options = dict(reading)
    choice = Choice(options.pop("arg1", None), options.pop("arg2", None), False, False)
    return open_table(path, choice, **options)


def _table_rows(path: Path, table: Table) -> Iterator[Row]:
    for line, cells in table.rows:
        with blaming(path, line):
            pair = cell_pair(cells[table.columns.arg1], cells[table.columns.arg2])
        yield Row(pair, cells, f"line {line}")


def _from_corpus(corpus: Corpus) -> Source:
    frame = corpus.to_frame().drop(columns="sense").rename(columns={"senses": "sense"})
    frame["sense"] = frame["sense"].map(";".join)
    records = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    rows = (
        Row((first, second), list(cells), f"relation {id}")
        for (first, second), cells, id in zip(corpus.data, records, corpus.ids, strict=True)
    )
    return Source(list(frame), rows)


def _from_text(path: Path, encoding: str) -> Source:
    pairs = adjacent_pairs(read_text(path, encoding), name=path.name)
    if not len(pairs):
        raise ValueError(
            f"{path} was read as a plain document, and no paragraph of it has two sentences. "
            "If it is a table, add --as table."
        )
    rows = (
        Row((a, b), [a.text, b.text, *one.characters[0], *two.characters[0]], f"pair {number}")
        for number, ((a, b), (one, two, _)) in enumerate(
            zip(pairs.data, pairs.spans, strict=True), 1
        )
    )
    return Source(["arg1", "arg2", "arg1_start", "arg1_end", "arg2_start", "arg2_end"], rows)
