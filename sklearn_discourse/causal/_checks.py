"""The checks of the tagger's ``X`` and ``y``."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from sklearn_discourse.text import Argument, CausalInstance, check_instances
from sklearn_discourse.utils.checks import check_choice
from sklearn_discourse.utils.labels import check_same_length

FEATURES = ("words", "vectors", "tags", "relations", "head_relations", "path", "history")

_SHAPE = 'It must be a list of sentences, as in ["Roads closed because of ice.", ...].'


def check_sentences(X: Any, max_length: int, name: str = "X") -> list[Argument]:
    """Convert strings, token lists and `Argument`, and refuse any that is too long."""
    sentences = []
    for row, cell in enumerate(_rows(X, name)):
        sentence = _as_sentence(cell, f"Row {row} of {name}")
        if len(sentence.tokens) > max_length:
            raise ValueError(
                f"Row {row} of {name} has {len(sentence.tokens):,} tokens, and max_length is "
                f"{max_length:,}, as the work can grow with the square of a sentence's length. "
                "Split the text into sentences, drop the row, or raise max_length."
            )
        sentences.append(sentence)
    if not sentences:
        raise ValueError(f"{name} has no rows. {_SHAPE}")
    return sentences


def check_targets(
    y: Any, sentences: Sequence[Argument], name: str = "y"
) -> list[list[CausalInstance]]:
    """Check that `y` has a list of instances for each sentence, within its tokens."""
    if not isinstance(y, Iterable) or isinstance(y, str | Mapping | Set):
        raise ValueError(
            f"{name} must have a list of CausalInstance for each sentence; got {y!r:.60}."
        )
    rows = list(y)
    check_same_length(sentences, rows, name.replace("y", "X"), name)
    return [
        check_instances(instances, f"Row {row} of {name}", len(sentence.tokens))
        for row, (sentence, instances) in enumerate(zip(sentences, rows, strict=True))
    ]


def check_features(features: Any) -> None:
    """Raise a ValueError unless `features` lists some of `FEATURES`."""
    if isinstance(features, str) or not isinstance(features, Sequence):
        raise ValueError(f"features must be a list of some of {FEATURES}; got {features!r}.")
    for name in features:
        check_choice(name, "Each of features", FEATURES)


def _rows(X: Any, name: str) -> Iterable[Any]:
    if isinstance(X, str | bytes | Argument):
        raise ValueError(f"{name} is the single text {X!r:.60}. {_SHAPE}")
    if hasattr(X, "data") and hasattr(X, "target"):
        raise ValueError(f"{name} is a whole corpus; pass its .data instead.")
    if len(shape := getattr(X, "shape", (0,))) != 1:
        raise ValueError(f"{name} has shape {shape}; of a table, pass one column. {_SHAPE}")
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise ValueError(f"{name} is of type {type(X).__name__}, which has no rows. {_SHAPE}")
    return X


def _as_sentence(cell: Any, where: str) -> Argument:
    if isinstance(cell, Argument):
        return cell
    try:
        if isinstance(cell, str):
            return Argument(cell)
        # A tuple is refused: it is far more likely one of the other estimators' pairs.
        if isinstance(cell, list | np.ndarray):
            return Argument(" ".join(map(str, cell)), cell)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{where}: {error}") from None
    raise ValueError(
        f"{where} is {cell!r:.60}, where one sentence belongs: a string, a list of tokens or an "
        'Argument. Drop the row, or write "" for an empty sentence.'
    )
