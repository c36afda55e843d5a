"""Causal annotation in brat's standoff format, as sentences and token indices."""

import os
import re
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sklearn_discourse.datasets._causal_corpus import CausalCorpus
from sklearn_discourse.datasets._detect import relation_loader
from sklearn_discourse.datasets._documents import _BREAKS, _has_a_paragraph_a_line
from sklearn_discourse.datasets._files import CorpusError, blaming, each_existing, visible_files
from sklearn_discourse.datasets._standoff import (
    CAUSAL_TYPES,
    NON_CAUSAL,
    Event,
    annotation_files,
    read_standoff,
)
from sklearn_discourse.text import Argument, CausalInstance, locate_tokens, sentence_spans
from sklearn_discourse.utils.checks import check_choice
from sklearn_discourse.utils.files import PathLike

# Initials, as in "J.P. Morgan", and a spaced ellipsis after which the sentence goes on.
_INNER_STOPS = re.compile(r"(?<![\w.])(?:[A-Z]\.){2,6}(?=\s)|\.(?:\s+\.){2,3}(?=\s+[a-z])")


class _Row(NamedTuple):
    sentence: Argument
    span: tuple[int, int]
    instances: list[CausalInstance]
    outside: list[dict[str, int]]


def load_brat(
    path: PathLike | Iterable[PathLike], *, paragraphs: str = "auto", return_X_y: bool = False
) -> Any:
    """Load sentences and their causal instances from brat files, such as those of BECAUSE.

    An instance is an event of type Consequence, Motivation or Purpose, with the roles Cause,
    Effect and Means. It belongs to the sentence of its connective's first word. A token is in a
    span if they share a character, and the tokens are those of ``Argument(sentence)``.

    Parameters
    ----------
    path : path or list of paths
        An ``.ann`` file or the ``.txt`` beside it, or a folder, which is searched at any depth.
    paragraphs : {"auto", "blank", "line"}, default="auto"
        What ends a paragraph, and so a sentence, as in `adjacent_pairs`.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of the corpus.

    Returns
    -------
    CausalCorpus or tuple

    See Also
    --------
    write_brat : Write such files.

    Examples
    --------
    >>> from sklearn_discourse.datasets import load_brat
    >>> corpus = load_brat(["BECAUSE/MASC", "BECAUSE/CongressionalHearings"])  # doctest: +SKIP
    """
    check_choice(paragraphs, "paragraphs", sorted(_BREAKS))
    paths = each_existing(path)
    dropped: Counter[str] = Counter()
    caveats: Counter[str] = Counter()
    files = _find_annotations(paths, dropped)
    documents, rows, groups = {}, [], []
    for name, file in document_names(files, paths).items():
        documents[name], events = read_standoff(file, dropped, caveats)
        with blaming(file.with_suffix(".txt"), None):
            found = _rows(documents[name], events, paragraphs, dropped)
        rows += found
        groups += [name] * len(found)
    source = ", ".join(map(str, paths[:3])) + (", ..." if len(paths) > 3 else "")
    if not rows:
        raise CorpusError(f"The texts of {source} are empty.")
    if message := _warning(dropped, caveats):
        warnings.warn(f"In {source}: {message}", stacklevel=2)
    sentences, spans, instances, outside = zip(*rows, strict=True)
    data, target = _column(sentences), _column(instances)
    if return_X_y:
        return data, target
    return CausalCorpus(
        data, target, _column(groups), np.array(spans), _column(outside), documents, dict(dropped)
    )


def document_sentences(text: str, paragraphs: str = "auto") -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence. None runs past the end of a paragraph."""
    if paragraphs == "auto" and _has_a_paragraph_a_line(text):
        paragraphs = "line"
    breaks = [match.end() for match in _BREAKS[paragraphs].finditer(text)]
    for start, end in pairwise([int(text.startswith("\ufeff")), *breaks, len(text)]):
        # An instance cannot cross a boundary, so a false one does more harm than a missed one.
        paragraph = _INNER_STOPS.sub(lambda match: "x" * len(match[0]), text[start:end])
        yield from ((start + a, start + b) for a, b in sentence_spans(paragraph))


def document_names(files: Iterable[Path], paths: Iterable[Path]) -> dict[str, Path]:
    """Name each file by its place in the folder that holds all of `paths`, without its suffix."""
    folders = [path if path.is_dir() else path.parent for path in paths]
    root = os.path.commonpath(map(os.path.abspath, folders))
    return {Path(os.path.relpath(file, root)).with_suffix("").as_posix(): file for file in files}


def _find_annotations(paths: list[Path], dropped: Counter[str]) -> list[Path]:
    files = []
    for path in paths:
        found = annotation_files(path)
        if path.suffix != ".txt" and (loader := relation_loader(path)):
            raise CorpusError(
                f"{path} is not brat data. It looks like pairs of arguments, which "
                f"{loader.__name__} reads for the sense classifiers."
            )
        if not found:
            raise CorpusError(
                f"Found no .ann file {'in' if path.is_dir() else 'for'} {path}. A brat document "
                "is NAME.txt with NAME.ann beside it."
            )
        files += found
        texts = [file for file in visible_files(path) if file.suffix.casefold() == ".txt"]
        dropped.update("texts with no .ann file" for file in texts if not annotation_files(file))
    return files


def _rows(text: str, events: list[Event], paragraphs: str, dropped: Counter[str]) -> list[_Row]:
    rows, firsts = [], []
    starts: list[int] = []
    ends: list[int] = []
    for start, end in document_sentences(text, paragraphs):
        sentence = Argument(text[start:end])
        rows.append(_Row(sentence, (start, end), [], []))
        firsts.append(len(starts))
        for a, b in locate_tokens(sentence.text, sentence.tokens):
            starts.append(start + a)
            ends.append(start + b)

    placed = []
    for event in events:
        tokens = {
            part: {
                index
                for start, end in pieces
                if start < end
                for index in range(bisect_right(ends, start), bisect_left(starts, end))
            }
            for part, pieces in event.items()
        }
        if tokens["connective"]:
            placed.append(tokens)
        else:
            dropped["events whose connective holds no word"] += 1

    for tokens in sorted(placed, key=lambda tokens: sorted(tokens["connective"])):
        number = bisect_right(firsts, min(tokens["connective"])) - 1
        row, first = rows[number], firsts[number]
        inside = range(first, first + len(row.sentence.tokens))
        kept = {part: [i - first for i in each if i in inside] for part, each in tokens.items()}
        lost = {part: n for part in tokens if (n := len(tokens[part]) - len(kept[part]))}
        row.instances.append(CausalInstance(**kept))
        row.outside.append(lost)
        if lost:
            dropped["tokens outside their connective's sentence"] += sum(lost.values())
    return rows


def _warning(dropped: Counter[str], caveats: Counter[str]) -> str:
    # NonCausal events mark look-alikes, so leaving them out loses nothing.
    lost = [f"{reason} ({n:,})" for reason, n in dropped.items() if reason != NON_CAUSAL]
    parts = [f"Left out: {', '.join(lost)}."] if lost else []
    if any("unknown" in reason for reason in dropped):
        parts.append(
            f"The causal types are {', '.join(CAUSAL_TYPES)}; the roles are Cause, Effect, Means."
        )
    if caveats:
        changes = ", ".join(f"{cause} ({n:,})" for cause, n in caveats.items())
        parts.append(f"Offsets were corrected, and all spans then fit, in texts {changes}.")
    return " ".join(parts)


def _column(values: Iterable[Any]) -> np.ndarray:
    return np.fromiter(values, dtype=object)
