"""PDTB-3 pipe files, whose spans point into a raw text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sklearn_discourse.datasets._corpus import Span
from sklearn_discourse.datasets._files import error_at, read_lines
from sklearn_discourse.datasets._relations import TYPE_NAMES, TYPES, Relation, tokenised
from sklearn_discourse.text import has_chinese, is_segmented, tokenize

Ranges = tuple[tuple[int, int], ...]

_TYPE, _CONNECTIVE, _INSERTED, _ARG1, _ARG2, _ADJUDICATION = 0, 1, 7, 14, 20, 27
_SENSES = (8, 9, 11, 12)
_FEWEST_FIELDS = 27

_RANGE = re.compile(r"\s*(\d{1,12})\.\.(\d{1,12})\s*")
_INSIDE_WORD = re.compile("(?<=[A-Za-z])[a-z]")
_SHIFTED = "lines with a span that cuts a word, as when the raw text was edited after annotation"
_REMARK = re.compile(r"[(（\[#].*")


def read_pdtb3(
    path: Path, document: str, text: str, split: str | None, caveats: Counter[str]
) -> Iterator[Relation]:
    """Yield the relations of one pipe file, cutting their arguments from `text`."""
    split_words = word_splitter(text)
    for number, fields in pipe_lines(path, "utf-8-sig"):
        if len(fields) < _FEWEST_FIELDS:
            problem = f"a PDTB-3 line has {_FEWEST_FIELDS} or more fields; got {len(fields)}."
            raise error_at(path, number, problem)
        spans = read_spans([fields[i] for i in (_ARG1, _ARG2, _CONNECTIVE)], path, number)
        relation = Relation(
            path=path,
            line=number,
            document=document,
            texts=("", ""),
            senses=[_REMARK.sub("", fields[index]) for index in _SENSES],
            type=relation_type(fields[_TYPE], path, number),
            split=split,
            spans=spans,
            connective=_cut(text, spans[2].characters or ()) or fields[_INSERTED].strip(),
            usual_scheme="pdtb3-14",
        )
        first, second = argument_ranges(relation)
        relation.texts = _cut(text, first), _cut(text, second)
        relation.parse = partial(tokenised, relation.texts, split_words)
        if fields[_ADJUDICATION:] and fields[_ADJUDICATION].strip().casefold() == "rejected":
            relation.fault = "rejection by the adjudicator"
        elif any(end > len(text) for _, end in first + second):
            relation.fault = "span past the end of the text"
        elif any(_INSIDE_WORD.match(text, edge) for each in first + second for edge in each):
            caveats[_SHIFTED] += 1
        yield relation


def pipe_lines(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the fields of each line that is not blank, with its number."""
    for number, line in read_lines(path, encoding):
        if not line.isspace():
            yield number, line.rstrip("\n").split("|")


def relation_type(written: str, path: Path, line: int) -> str:
    """Return a relation type in its usual spelling."""
    if name := TYPE_NAMES.get(written.strip().casefold()):
        return name
    raise error_at(path, line, f"the type {written!r:.40} is not one of {', '.join(TYPES)}.")


def read_spans(written: list[str], path: Path, line: int) -> tuple[Span, Span, Span]:
    """Read the span lists of Arg1, Arg2 and the connective, each like ``0..17;25..31``."""
    first, second, connective = (Span(_read_ranges(each, path, line)) for each in written)
    return first, second, connective


def _read_ranges(written: str, path: Path, line: int) -> Ranges:
    ranges = []
    for piece in filter(str.strip, written.split(";")):
        match = _RANGE.fullmatch(piece)
        if not match or int(match[1]) > int(match[2]):
            raise error_at(path, line, f"expected spans like 0..17;25..31; got {written!r:.60}.")
        ranges.append((int(match[1]), int(match[2])))
    return tuple(sorted(ranges))


def argument_ranges(relation: Relation) -> tuple[Ranges, Ranges]:
    """Return the characters of Arg1 and Arg2, without those of an explicit connective."""
    first, second, connective = (span.characters or () for span in relation.spans)
    if relation.type == "Explicit":
        for hole in connective:
            first, second = _without(first, *hole), _without(second, *hole)
    return first, second


def is_chinese(text: str) -> bool:
    """Say whether a text is in Chinese, and does not merely quote a few characters."""
    return has_chinese(text) and 10 * sum(map(has_chinese, text)) > len(text)


def _without(ranges: Ranges, hole_start: int, hole_end: int) -> Ranges:
    return tuple(
        piece
        for start, end in ranges
        for piece in ((start, min(end, hole_start)), (max(start, hole_end), end))
        if piece[0] < piece[1]
    )


def _cut(text: str, ranges: Ranges) -> str:
    return " ".join(" ".join(text[start:end] for start, end in ranges).lstrip("\ufeff").split())


def word_splitter(document: str) -> Callable[[str], list[str]] | None:
    """Settle for a whole document how Chinese is split: one argument is too little to tell."""
    if not is_chinese(document):
        return None
    return str.split if is_segmented(document) else _segment


def _segment(text: str) -> list[str]:
    chunks = text.split() if has_chinese(text) else [text]
    return [word for chunk in chunks for word in tokenize(chunk)]
