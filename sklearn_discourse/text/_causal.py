"""One causal construction in a sentence."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sklearn_discourse.text._argument import Argument
from sklearn_discourse.text._tokens import locate_tokens

ROLES = ("cause", "effect", "means")
PARTS = ("connective", *ROLES)


@dataclass(frozen=True, init=False, repr=False)
class CausalInstance:
    """The words that signal causation in a sentence, and their arguments. It is immutable.

    Each part is kept as a sorted tuple of positions in ``Argument(sentence).tokens``, counted
    from 0. A part may have gaps, and a token may belong to several parts.

    Parameters
    ----------
    connective : iterable of int
        The words that signal causation, such as "because of" or "too ... to". Never empty.
    cause, effect : iterable of int, default=()
        The two arguments. Either may be missing from the sentence.
    means : iterable of int, default=()
        The action by which the cause brings the effect about.

    Examples
    --------
    >>> from sklearn_discourse import Argument, CausalInstance
    >>> instance = CausalInstance({3, 2}, cause=[4], effect=range(2))
    >>> instance
    CausalInstance(connective=(2, 3), cause=(4,), effect=(0, 1))
    >>> tokens = Argument("Roads closed because of ice.").tokens
    >>> [tokens[index] for index in instance.effect]
    ['Roads', 'closed']
    """

    connective: tuple[int, ...]
    cause: tuple[int, ...]
    effect: tuple[int, ...]
    means: tuple[int, ...]

    def __init__(
        self,
        connective: Iterable[int],
        cause: Iterable[int] = (),
        effect: Iterable[int] = (),
        means: Iterable[int] = (),
    ) -> None:
        for part, indices in zip(PARTS, (connective, cause, effect, means), strict=True):
            object.__setattr__(self, part, _sorted_indices(indices, part))
        if not self.connective:
            raise ValueError("The connective is empty. A causal instance needs at least one word.")

    def __repr__(self) -> str:
        filled = (f"{part}={getattr(self, part)}" for part in PARTS if getattr(self, part))
        return f"CausalInstance({', '.join(filled)})"


def as_sentence(value: Any, where: str) -> Argument:
    """Convert a string or a list of tokens to an `Argument`."""
    if isinstance(value, Argument):
        return value
    if isinstance(value, str):
        return Argument(value)
    if isinstance(value, list | tuple) and all(isinstance(token, str) for token in value):
        return Argument(" ".join(value), value)
    raise ValueError(
        f"{where} is {value!r:.60}, where a string, a list of tokens or an Argument belongs."
    )


def locate_sentence(sentence: Argument) -> tuple[str, list[tuple[int, int]]]:
    """Return a sentence's text, and the start and end of each token in it."""
    try:
        return sentence.text, locate_tokens(sentence.text, sentence.tokens)
    except ValueError:  # A treebank respells some tokens, as with -LRB-.
        text = " ".join(sentence.tokens)
        return text, locate_tokens(text, sentence.tokens)


def runs(indices: Iterable[int]) -> list[tuple[int, int]]:
    """Return the first and last index of each gapless stretch of sorted indices."""
    found: list[tuple[int, int]] = []
    for index in indices:
        continues = found and found[-1][1] == index - 1
        found.append((found.pop()[0] if continues else index, index))
    return found


def spell_part(sentence: Argument, indices: Iterable[int]) -> str:
    """Return a part's words as written, on one line, with an ellipsis for each gap."""
    text, spans = locate_sentence(sentence)
    pieces = (text[spans[first][0] : spans[last][1]] for first, last in runs(indices))
    return " ".join(" ... ".join(pieces).split())


def check_instances(row: Any, where: str, n_tokens: int | None = None) -> list[CausalInstance]:
    """Check that `row` holds the instances of one sentence, within its tokens if it is known."""
    is_list = isinstance(row, Iterable) and not isinstance(row, str | bytes)
    instances = list(row) if is_list else []
    if not is_list or not all(isinstance(instance, CausalInstance) for instance in instances):
        raise ValueError(
            f"{where} is {row!r:.60}, where a sentence's list of CausalInstance belongs. "
            "A sentence with none has the empty list."
        )
    for instance in instances:
        last = max(index for part in PARTS for index in getattr(instance, part)[-1:])
        if n_tokens is not None and last >= n_tokens:
            raise ValueError(
                f"{where} points to token {last}, but its sentence has {n_tokens} tokens. "
                "Indices count from 0 in Argument(sentence).tokens."
            )
    return instances


def check_rows(X: Any, y: Any) -> list[tuple[Argument, list[CausalInstance]]]:
    """Check sentences and their lists of instances, and pair them."""
    if isinstance(X, str | Argument) or hasattr(X, "target") or hasattr(X, "columns"):
        raise ValueError(f"X must be a list of sentences, such as a corpus's .data; got {X!r:.60}.")
    X, y = list(X), list(y)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X):,} sentences, but y has {len(y):,} rows.")
    sentences = (as_sentence(value, f"Row {row} of X") for row, value in enumerate(X))
    return [
        (sentence, check_instances(y[row], f"Row {row} of y", len(sentence.tokens)))
        for row, sentence in enumerate(sentences)
    ]


def _sorted_indices(values: Iterable[int], part: str) -> tuple[int, ...]:
    try:
        indices = sorted({operator.index(value) for value in values})
    except TypeError:
        raise TypeError(
            f"{part} must be a list of token indices, such as [2, 3]; got {values!r:.60}."
        ) from None
    if indices and indices[0] < 0:
        raise ValueError(f"Token indices count from 0, but {part} holds {indices[0]}.")
    return tuple(indices)
