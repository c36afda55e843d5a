"""What a comparison consists of. These fields are also its stored form, as JSON."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sklearn_discourse.datasets import Corpus
from sklearn_discourse.study._folds import Fold


@dataclass
class Rows:
    """The tested relations, fold after fold, with one entry for each in every list."""

    test: list[str]
    fold: list[int]
    id: list[Any]
    group: list[str]
    arg1: list[str]
    arg2: list[str]
    senses: list[list[str]]
    #: The position in the corpus that is cross-validated, or in the row's test set.
    row: list[int]
    #: The arguments' token positions, by which the shared task's output names a relation.
    tokens: list[list[list[int]] | None]
    #: Not for each row: the size of the corpus behind each test set, tested rows or not.
    sizes: dict[str, int]

    @classmethod
    def of_folds(cls, corpus: Corpus, folds: list[Fold], sets: list[str], size: int) -> Self:
        """Describe the folds' test rows. `size` is that of a corpus that is cross-validated."""
        positions = np.concatenate([fold.test for fold in folds])
        tested = corpus[positions]
        starts = {name: int(start) for name, start in zip(sets[::-1], positions[::-1], strict=True)}
        is_fixed = len(folds) == 1 and sets[0] != "cv"
        return cls(
            sizes=dict(Counter(sets)) if is_fixed else {"cv": size},
            test=sets,
            fold=[number for number, fold in enumerate(folds) for _ in fold.test],
            id=tested.ids.tolist(),
            group=list(map(str, tested.groups)),
            arg1=list(map(str, tested.data[:, 0])),
            arg2=list(map(str, tested.data[:, 1])),
            senses=[list(map(str, senses)) for senses in tested.senses],
            row=[
                position - is_fixed * starts[name]
                for position, name in zip(positions.tolist(), sets, strict=True)
            ],
            tokens=[
                [list(first.tokens), list(second.tokens)]
                if first.tokens and second.tokens
                else None
                for first, second, _ in tested.spans
            ],
        )


@dataclass
class Run:
    """One system at one seed."""

    #: For each row.
    predicted: list[str] = field(default_factory=list)
    confidence: list[float | None] = field(default_factory=list)
    #: For each fold.
    seconds: list[float] = field(default_factory=list)
    histories: list[list[dict[str, float]]] = field(default_factory=list)
    chosen: list[dict[str, str]] = field(default_factory=list)
    #: Means over the folds; `scores` has one for each test set.
    dev_accuracy: float | None = None
    scores: dict[str, float] = field(default_factory=dict)


@dataclass
class System:
    """One line of the table. It has runs only if its status is "ok"."""

    runs: list[Run] = field(default_factory=list)
    facets: dict[str, Any] = field(default_factory=dict)
    status: str = "ok"
