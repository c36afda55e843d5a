"""What ``predict`` does with DeepCx: documents in, causal instances out."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sklearn_discourse.cli._causal import check_not_relations, token_limit
from sklearn_discourse.cli._options import BUILT_IN, Reading, check_unused
from sklearn_discourse.cli._output import BatchReporter, progress
from sklearn_discourse.cli._sources import TEXT_SUFFIXES, check_not_pipe, find_texts
from sklearn_discourse.cli._writers import open_output, write_rows
from sklearn_discourse.datasets import CorpusError
from sklearn_discourse.datasets._brat import document_sentences
from sklearn_discourse.datasets._brat_output import (
    Tagged,
    TaggedDocument,
    character_spans,
    write_documents,
)
from sklearn_discourse.datasets._files import blaming, existing
from sklearn_discourse.datasets._standoff import read_document
from sklearn_discourse.text import PARTS, Argument, highlight
from sklearn_discourse.text._causal import spell_part
from sklearn_discourse.text._highlight import printable

_HEADER = ("document", "start", "end", "sentence", *PARTS, *(f"{part}_spans" for part in PARTS))
_BATCH_SENTENCES = 1_000


def tag_documents(
    model: Any,
    sources: Sequence[str],
    out: str | None,
    format: str,
    *,
    is_text: bool,
    quiet: bool,
    reading: Reading,
) -> None:
    """Tag the documents, or each one in the folders, and write the instances as they come."""
    files = find_texts(
        [_text_path(source, is_text) for source in sources], None if format == "brat" else out
    )
    check_unused(reading, ["encoding"], "deepcx")
    # None shows the bar on a terminal only; lines printed there would run through it.
    with tqdm(unit=" sentences", leave=False, disable=quiet or not out or None) as bar:
        tagger = _StreamTagger(model, bar)
        documents = tagger.tag(files, reading.get("encoding", "utf-8"))
        if format == "brat":
            write_documents(documents, str(out))
        elif format == "text":
            _write_highlighted(documents, out)
        else:
            write_rows(_HEADER, _rows(documents), out, format)
    if tagger.n_too_long:
        warnings.warn(
            f"{tagger.n_too_long:,} sentence(s) of over {token_limit(model):,} tokens were left "
            f"untagged, first at {tagger.first_too_long}. End them with a stop or a blank line.",
            stacklevel=1,
        )
    found = f"Found {tagger.n_instances:,} causal instances in {tagger.n_sentences:,} sentences"
    progress(f"{found}{f', and wrote {out}' if out else ''}.", quiet)


def _text_path(source: str, is_text: bool) -> Path:
    check_not_pipe(source)
    if not is_text or source in BUILT_IN:
        check_not_relations(source)
    path = existing(source)
    if path.is_dir() or is_text or path.suffix.casefold() in ("", *TEXT_SUFFIXES):
        return path
    if path.suffix == ".ann":
        return existing(path.with_suffix(".txt"))
    raise ValueError(f"deepcx tags plain text. If {path} is that, add --as text.")


class _StreamTagger:
    """Tag one document at a time, and a batch of its sentences at a time."""

    def __init__(self, model: Any, bar: tqdm) -> None:
        self._model, self._limit, self._bar = model, token_limit(model), bar
        self._reporter = BatchReporter()
        self.n_sentences = self.n_instances = self.n_too_long = 0
        self.first_too_long = ""

    def tag(self, files: dict[str, Path], encoding: str) -> Iterator[TaggedDocument]:
        """Yield each document, whose sentences are tagged as they are asked for."""
        for name, file in files.items():
            try:
                text = read_document(file, encoding)
            except CorpusError as error:
                raise CorpusError(f"{error} Or name its --encoding, such as gb18030.") from None
            yield TaggedDocument(name, text, self._sentences(file, text))

    def _sentences(self, file: Path, text: str) -> Iterator[Tagged]:
        spans = document_sentences(text)
        while batch := list(islice(spans, _BATCH_SENTENCES)):
            with blaming(file, None):
                rows = [Tagged(start, Argument(text[start:end]), []) for start, end in batch]
            short = [row for row in rows if len(row.sentence.tokens) <= self._limit]
            if len(short) < len(rows) and not self.n_too_long:
                start = next(row.start for row in rows if len(row.sentence.tokens) > self._limit)
                line = text.count("\n", 0, start) + 1
                self.first_too_long = f"{file}, line {line}"
            with self._reporter.batch(str(file)):
                found = self._model.predict([row.sentence for row in short]) if short else []
            for row, instances in zip(short, found, strict=True):
                row.instances.extend(instances)
            self.n_sentences += len(short)
            self.n_too_long += len(rows) - len(short)
            self.n_instances += sum(map(len, found))
            self._bar.update(len(rows))
            yield from rows


def _write_highlighted(documents: Iterable[TaggedDocument], out: str | None) -> None:
    color = out is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    with open_output(out, "utf-8") as file:
        for number, (name, _, sentences) in enumerate(documents):
            file.write(("\n" if number else "") + f"== {printable(name)} ==\n")
            for _, sentence, instances in sentences:
                file.write(highlight(sentence, instances).to_text(color=color) + "\n")


def _rows(documents: Iterable[TaggedDocument]) -> Iterator[list[Any]]:
    """Yield a row for each instance, and one with blanks for a sentence that has none."""
    for name, _, sentences in documents:
        for tagged in sentences:
            start, sentence, instances = tagged
            place = [name, start, start + len(sentence.text), " ".join(sentence.text.split())]
            if not instances:
                yield place + [None] * (len(_HEADER) - len(place))
            for instance, spans in zip(instances, character_spans(tagged), strict=True):
                words = (spell_part(sentence, getattr(instance, part)) for part in PARTS)
                yield [*place, *words, *spans.values()]
