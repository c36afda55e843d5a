"""The ``predict`` command."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sklearn_discourse.cli._models import is_tagger, open_model
from sklearn_discourse.cli._options import (
    Reading,
    check_not_given,
    corpus_options,
    quiet_option,
    read_corpus,
)
from sklearn_discourse.cli._output import BatchReporter, check_output, progress
from sklearn_discourse.cli._writers import write_rows

if TYPE_CHECKING:
    from sklearn_discourse.cli._sources import Row

_FORMATS = {".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_NEED_OUT = {"conll": "output.json", "brat": "a new folder"}
_BATCH_ROWS = 2_000
_BATCH_TOKENS = 200_000


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("sources", metavar="INPUT...", nargs=-1, required=True)
@click.option("--out", "-o", metavar="FILE", help="Where to write; by default, standard output.")
@click.option(
    "--format",
    type=click.Choice(["csv", "tsv", "jsonl", "conll", "text", "brat"], case_sensitive=False),
    help="By default the suffix of --out decides, and standard output gets CSV or, from deepcx, "
    "highlighted text. For brat, --out is a new folder.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option(
    "--as",
    "kind",
    type=click.Choice(["table", "corpus", "text"], case_sensitive=False),
    help="What INPUT is, where its name and layout mislead.",
)
@click.option("--prefix", default="", help="Put this before the names of the new columns.")
@quiet_option
@corpus_options
def predict(
    model_file: str,
    sources: Sequence[str],
    out: str | None,
    format: str | None,
    as_json: bool,
    kind: str | None,
    prefix: str,
    quiet: bool,
    reading: Reading,
) -> None:
    """Label a table, corpora or plain documents.

    A table is streamed, so it may have any length, and keeps its other columns. A folder stands
    for its .txt files. In a document, each sentence is paired with the next one in its paragraph,
    or else tagged by a deepcx model.
    """
    format = _choose_format(format, as_json, out)
    if out is not None and format != "brat":
        check_output(out, [model_file, *sources])
    model = open_model(model_file)
    if is_tagger(model):
        from sklearn_discourse.cli._tagging import tag_documents

        senseless = {"--prefix": prefix, "--format conll": format == "conll"}
        check_not_given(senseless | {f"--as {kind}": kind not in (None, "text")}, "deepcx")
        is_text = kind == "text"
        tag_documents(
            model, sources, out, format or "text", is_text=is_text, quiet=quiet, reading=reading
        )
        return
    if format in ("text", "brat"):
        raise click.UsageError(
            f"--format {format} is for deepcx, and {model_file} is a sense model."
        )
    if format == "conll":
        n_rows = _predict_conll(model, sources, str(out), reading)
    else:
        from tqdm import tqdm

        from sklearn_discourse.cli._sources import open_source

        source = sources[0] if len(sources) == 1 else "the input"
        labeller = _Labeller(model, source)
        header, rows = open_source(sources, kind, reading, out)
        added = [prefix + name for name in labeller.columns]
        if clashes := [name for name in added if name in header]:
            raise ValueError(f"{source} already has a column {clashes[0]!r}. Add --prefix new_.")
        # None shows the bar on a terminal only; rows printed there would run through it.
        with tqdm(rows, unit=" pairs", leave=False, disable=quiet or not out or None) as counted:
            write_rows([*header, *added], labeller.label(counted), out, format or "csv")
        n_rows = labeller.n_labelled
    progress(f"Labelled {n_rows:,} pair(s){f' in {out}' if out else ''}.", quiet)


def _choose_format(format: str | None, as_json: bool, out: str | None) -> str | None:
    if as_json and format not in (None, "jsonl"):
        raise click.UsageError(f"--json and --format {format} disagree.")
    if format in _NEED_OUT and out is None:
        raise click.UsageError(f"--format {format} needs --out, such as {_NEED_OUT[format]}.")
    if format or as_json or out is None:
        return "jsonl" if as_json else format
    if (suffix := Path(out).suffix.casefold()) not in _FORMATS:
        raise click.UsageError(f"End --out in {', '.join(_FORMATS)}, or give --format.")
    return _FORMATS[suffix]


def _predict_conll(model: Any, sources: Sequence[str], out: str, reading: Reading) -> int:
    from sklearn_discourse.datasets import write_conll

    corpus = read_corpus(sources, reading, labelled=False)
    write_conll(corpus, model.predict(corpus.data), out)
    return len(corpus)


class _Labeller:
    """Add a model's answers to a stream of rows, a batch at a time."""

    def __init__(self, model: Any, source: str) -> None:
        self._model, self._source = model, source
        self._reporter = BatchReporter()
        self.n_labelled = 0
        self.columns = ["predicted"]
        if hasattr(model, "predict_proba"):
            self.columns += ["confidence", *(f"p_{sense}" for sense in model.classes_)]

    def label(self, rows: Iterable["Row"]) -> Iterator[list[Any]]:
        """Yield each row's cells with the answers. A row that lacks an argument gets none."""
        blank = [None] * len(self.columns)
        n_empty, first_empty = 0, ""
        for batch in _batches(rows):
            whole = [row for row in batch if _is_whole(row)]
            answers = iter(self._answer(whole) if whole else ())
            self.n_labelled += len(whole)
            for row in batch:
                if _is_whole(row):
                    yield [*row.cells, *next(answers)]
                else:
                    n_empty, first_empty = n_empty + 1, first_empty or row.place
                    yield [*row.cells, *blank]
        if n_empty:
            message = f"{n_empty:,} row(s) with an empty argument got no label"
            warnings.warn(f"{message}, first at {self._source}, {first_empty}.", stacklevel=1)

    def _answer(self, rows: list["Row"]) -> list[list[Any]]:
        with self._reporter.batch(f"{self._source}, {rows[0].place} to {rows[-1].place}"):
            return self._predict([row.pair for row in rows])

    def _predict(self, pairs: list[Any]) -> list[list[Any]]:
        from sklearn_discourse.study._fitting import predict_with_probabilities

        labels, probabilities = predict_with_probabilities(self._model, pairs)
        if probabilities is None:
            return [[label] for label in labels.tolist()]
        column = {label: index for index, label in enumerate(self._model.classes_.tolist())}
        rounded = probabilities.astype(float).round(6).tolist()
        return [
            [label, row[column[label]], *row]
            for label, row in zip(labels.tolist(), rounded, strict=True)
        ]


def _is_whole(row: "Row") -> bool:
    return bool(row.pair[0].text and row.pair[1].text)


def _batches(rows: Iterable["Row"]) -> Iterator[list["Row"]]:
    batch, n_tokens = [], 0
    for row in rows:
        batch.append(row)
        n_tokens += len(row.pair[0].tokens) + len(row.pair[1].tokens)
        if len(batch) == _BATCH_ROWS or n_tokens >= _BATCH_TOKENS:
            yield batch
            batch, n_tokens = [], 0
    if batch:
        yield batch
