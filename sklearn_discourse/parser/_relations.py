"""From a batch's candidates to relations in the offsets of their documents."""

from collections.abc import Iterator, Sequence

import numpy as np

from sklearn_discourse.parser._candidates import TYPES, Candidates
from sklearn_discourse.parser._decoding import whole_arguments
from sklearn_discourse.parser._spans import Spans
from sklearn_discourse.parser._tokens import Range, Tokens
from sklearn_discourse.parser._windows import Batch
from sklearn_discourse.text import Pair, Relation


def to_relations(
    batch: Batch, candidates: Candidates, labels: Sequence[str], confidences: np.ndarray
) -> Iterator[tuple[int, Relation]]:
    """Yield each relation after the number of its window, in the order of the text."""
    windows = batch.token_starts.searchsorted(candidates.anchors, "right") - 1
    parts = *whole_arguments(batch, candidates), candidates.connectives
    arg1s, arg2s, connectives = (_in_documents(batch, windows, spans) for spans in parts)
    rows = list(
        zip(
            windows.tolist(),
            candidates.types.tolist(),
            candidates.senses.argmax(axis=1).tolist(),
            candidates.senses.tolist(),
            confidences.tolist(),
            candidates.presence.tolist(),
            strict=True,
        )
    )
    for row in candidates.text_order().tolist():
        window, type, sense, shares, confidence, presence = rows[row]
        tokens = batch.windows[window].tokens
        arg2 = arg2s[row]
        if tokens.lists:
            arg2 = _with_its_list(tokens, arg1s[row] + connectives[row], arg2)
        arguments = map(tokens.without_lone_marks, (arg1s[row], arg2))
        first, second, connective = map(tokens.span, (*arguments, connectives[row]))
        probabilities = {label: p for label, p in zip(labels, shares, strict=False) if p}
        doubts = confidence, probabilities, presence
        yield window, Relation(TYPES[type], labels[sense], first, second, connective, *doubts)


def to_pairs(batch: Batch, candidates: Candidates) -> list[Pair]:
    """Return the arguments for a classifier of pairs, with the marks that close them."""
    windows = batch.token_starts.searchsorted(candidates.anchors, "right") - 1
    columns = []
    for spans in (candidates.arg1, candidates.arg2):
        arguments = []
        for number, stretches in zip(windows, _in_documents(batch, windows, spans), strict=True):
            window = batch.windows[number]
            tokens, (first, stop) = window.tokens, stretches[-1]
            if stop < window.bounds[-1] and tokens.is_stop[stop]:
                stretches[-1] = first, stop + 1
            ranges = [(tokens.offsets[a][0], tokens.offsets[b - 1][1]) for a, b in stretches]
            arguments.append(tokens.document.argument(ranges))
        columns.append(arguments)
    return list(zip(*columns, strict=True))


def are_repeats(candidates: Candidates, confidences: np.ndarray) -> np.ndarray:
    """Mark each relation for which a surer one has the same sense over the same stretch of text.

    Otherwise "and so" could give two Results.
    """
    n = len(candidates)
    keys = candidates.senses.argmax(axis=1), candidates.arg1.ends(n)[0], candidates.arg2.ends(n)[1]
    sizes = candidates.arg2.sizes(n)
    order = np.lexsort((-confidences, *keys))
    is_same = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    is_repeat = np.zeros(n, dtype=bool)
    is_repeat[order[1:]] = is_same & (np.abs(np.diff(sizes[order])) <= 1)
    return is_repeat


def _in_documents(batch: Batch, windows: np.ndarray, spans: Spans) -> list[list[Range]]:
    starts = np.array([window.bounds[0] for window in batch.windows])
    shifts = (starts - batch.token_starts)[windows][spans.owners]
    return Spans(spans.owners, spans.starts + shifts, spans.stops + shifts).by_owner(len(windows))


def _with_its_list(tokens: Tokens, others: list[Range], arg2: list[Range]) -> list[Range]:
    """Let an Arg2 that reaches into a list have all of it, if the other parts lie before that."""
    for start in range(max(stop for _, stop in others), arg2[-1][1]):
        if items := tokens.lists.get(start):
            lead_in = [(first, min(stop, start - 1)) for first, stop in arg2 if first < start - 1]
            return lead_in + items
    return arg2
