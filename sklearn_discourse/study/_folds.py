"""Which rows each fit trains on, stops on and is tested on."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from numbers import Integral
from operator import add
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, StratifiedKFold, check_cv

from sklearn_discourse.datasets import Corpus
from sklearn_discourse.utils.checks import check_count

DEV_FRACTION = 0.125
#: With fewer documents than this, one of them is too big a share to hold back or to resample.
FEWEST_DOCUMENTS = 7


@dataclass(frozen=True, eq=False)
class Fold:
    """Positions in the one corpus that holds all the rows of a study."""

    train: np.ndarray
    dev: np.ndarray
    test: np.ndarray


def make_folds(
    corpus: Corpus, cv: Any, dev: Corpus | None, test: Any
) -> tuple[Corpus, list[Fold], list[str]]:
    """Join the corpora; return all rows, the folds, and the set that each test row belongs to."""
    tests = {} if test is None else dict(test) if isinstance(test, Mapping) else {"test": test}
    if test is not None and not tests:
        raise ValueError("test is an empty dict. Leave it out to cross-validate.")
    held_out = {f"test[{name!r}]": part for name, part in tests.items()}
    if dev is not None:
        held_out = {"dev": dev} | held_out
    for name, part in ({"corpus": corpus} | held_out).items():
        _check_corpus(part, name)
    _warn_of_overlap(corpus, dev, held_out)

    rows = reduce(add, held_out.values(), corpus)
    positions = np.arange(len(rows))
    own, dev_rows, test_rows = np.split(positions, np.cumsum([len(corpus), len(dev or ())]))
    if tests:
        sets = [str(name) for name, part in tests.items() for _ in range(len(part))]
        return rows, [Fold(own, dev_rows, test_rows)], sets
    folds = [Fold(own[train], dev_rows, own[held]) for train, held in _split(corpus, cv)]
    for number, fold in enumerate(folds):
        if not len(fold.train) or not len(fold.test) or np.isin(fold.test, fold.train).any():
            raise ValueError(f"In fold {number} of cv, train and test overlap, or one is empty.")
    if not folds:
        raise ValueError("cv gave no folds. A generator can be used only once.")
    return rows, folds, ["cv"] * sum(len(fold.test) for fold in folds)


def with_dev(fold: Fold, groups: np.ndarray) -> Fold:
    """Return the fold with a dev set: its own, or else some of its training documents."""
    if len(fold.dev):
        return fold
    units = groups[fold.train].astype(str)
    if len(set(units)) < FEWEST_DOCUMENTS:
        units = fold.train
    splitter = GroupShuffleSplit(1, test_size=DEV_FRACTION, random_state=0)
    train, dev = next(splitter.split(fold.train, groups=units))
    return replace(fold, train=fold.train[train], dev=fold.train[dev])


def _split(corpus: Corpus, cv: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    groups: np.ndarray | None = corpus.groups.astype(str)
    if isinstance(cv, Integral):
        check_count(cv, "cv", minimum=2)
        n_documents = len(set(corpus.groups))
        if n_documents < int(cv):
            warnings.warn(
                f"{n_documents} document(s) cannot fill {cv} folds, so the rows are stratified by "
                "sense. Rows of one document then lie in training and test, which flatters scores.",
                stacklevel=4,
            )
        # Where each row is a document, stratifying keeps documents apart too.
        by_document = int(cv) <= n_documents < len(corpus)
        cv = GroupKFold(cv) if by_document else StratifiedKFold(cv, shuffle=True, random_state=0)
    splitter = check_cv(cv, corpus.target, classifier=True)
    if type(splitter).__module__.startswith("sklearn.") and not wants_groups(splitter):
        groups = None
    return list(splitter.split(corpus.data, corpus.target, groups))


def wants_groups(splitter: Any) -> bool:
    """Say whether a splitter asks for ``groups``. scikit-learn's others warn if they get them."""
    routing = getattr(splitter, "get_metadata_routing", None)
    return routing is not None and bool(routing().consumes("split", ["groups"]))


def _check_corpus(corpus: Any, name: str) -> None:
    if not isinstance(corpus, Corpus):
        raise TypeError(
            f"{name} must be a Corpus, as the loaders in sklearn_discourse.datasets return; got "
            f"{type(corpus).__name__}. For your own pairs, use load_table."
        )
    if not len(corpus) or corpus.target is None:
        raise ValueError(f"{name} has no labelled rows.")


def _warn_of_overlap(corpus: Corpus, dev: Corpus | None, held_out: dict[str, Corpus]) -> None:
    def rows(part: Corpus) -> set[tuple[Any, str, str]]:
        return {(g, a.text, b.text) for g, (a, b) in zip(part.groups, part.data, strict=True)}

    trained = rows(corpus)
    tuned = trained if dev is None else trained | rows(dev)
    shared = {
        name: len(rows(part) & (trained if name == "dev" else tuned))
        for name, part in held_out.items()
    }
    if counts := [f"{count} row(s) of {name}" for name, count in shared.items() if count]:
        warnings.warn(
            f"{' and '.join(counts)} are also trained or tuned on, which flatters scores.",
            stacklevel=4,
        )
