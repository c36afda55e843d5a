"""Get the corpus and the big tables to each worker once, however many fits it runs."""

import os
import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib.parallel import get_active_backend
from sklearn.base import clone

from sklearn_discourse.datasets import Corpus
from sklearn_discourse.study._fitting import Fit, run_fit
from sklearn_discourse.study._folds import Fold
from sklearn_discourse.words import BrownClusters, WordClusters, WordVectors
from sklearn_discourse.words._mapped import map_vector_file
from sklearn_discourse.words._recipe import DefaultRecipeMixin, Recipe

_READERS = {"vectors": map_vector_file, "clusters": BrownClusters.from_file}

#: What this process has received, by the token of its study.
delivered: dict[str, tuple[Corpus, list[Any]]] = {}


@dataclass(frozen=True)
class _TableNumber:
    number: int


@dataclass(frozen=True)
class Parcel:
    """What travels with each task. Its arrays reach joblib's own workers as memory maps."""

    token: str
    corpus: np.ndarray | None = None
    tables: list[Any] | None = None


class Shipment:
    """The client's side: it takes the tables out of estimators, and leaves their numbers."""

    def __init__(self, corpus: Corpus, estimators: Iterable[Any], cache: Path) -> None:
        self._corpus = corpus
        self._client = getattr(get_active_backend()[0], "client", None)
        self._cache = cache
        self._tables: list[Any] = []
        self._numbers: dict[Any, _TableNumber] = {}
        for estimator in estimators:
            self.pack(estimator)

    def pack(self, estimator: Any) -> Any:
        """Return a clone that is small, and needs none of this machine's files of vectors."""
        return _replace_tables(estimator, self._pack_table)

    @contextmanager
    def sent(self, *, in_parallel: bool) -> Iterator[Parcel]:
        """Yield the parcel for the tasks."""
        token = uuid.uuid4().hex
        with ExitStack() as stack:
            delivered[token] = self._corpus, self._tables
            stack.callback(delivered.pop, token, None)
            if self._client is not None:
                from sklearn_discourse.study._dask import on_every_worker

                stack.enter_context(on_every_worker(self._client, token, delivered[token]))
                yield Parcel(token)
            elif in_parallel:
                pickled = np.frombuffer(pickle.dumps(self._corpus), dtype=np.uint8)
                yield Parcel(token, pickled, self._tables)
            else:
                yield Parcel(token)

    def _pack_table(self, kind: str, value: Any) -> Any:
        if isinstance(value, Recipe) and value.memory is None and self._client is None:
            return clone(value).set_params(memory=self._cache)
        is_path = isinstance(value, str | os.PathLike)
        if not (is_path or isinstance(value, WordVectors | WordClusters)):
            return value
        if value not in self._numbers:
            try:
                self._tables.append(_READERS[kind](value) if is_path else value)
            except (OSError, ValueError):
                return value  # The fit meets the same error, and reports it as that model's.
            self._numbers[value] = _TableNumber(len(self._tables) - 1)
        return self._numbers[value]


def run_task(key: str, estimator: Any, fold: Fold, parcel: Parcel) -> tuple[str, Fit]:
    """Put the tables back and fit: the worker's side."""
    if parcel.token not in delivered and parcel.corpus is not None:
        delivered.clear()  # joblib reuses its workers from one study to the next.
        delivered[parcel.token] = pickle.loads(parcel.corpus.data), parcel.tables or []
    corpus, tables = delivered[parcel.token]

    def unpack(kind: str, value: Any) -> Any:
        return tables[value.number] if isinstance(value, _TableNumber) else value

    return key, run_fit(_replace_tables(estimator, unpack), corpus, fold)


def _replace_tables(estimator: Any, replace: Callable[[str, Any], Any]) -> Any:
    """Clone the estimator, with `replace` applied to each `vectors` and `clusters` in it."""

    def in_grid(grid: Any) -> Any:
        if not isinstance(grid, dict):
            return [in_grid(part) for part in grid]
        kinds = {name: name.rpartition("__")[2] for name in grid}
        return grid | {
            name: [replace(kind, value) for value in grid[name]]
            for name, kind in kinds.items()
            if kind in _READERS and isinstance(grid[name], list | tuple)
        }

    estimator = clone(estimator)
    params = estimator.get_params()
    for name, value in params.items():
        prefix, _, kind = name.rpartition("__")
        owner = params.get(prefix, estimator)
        if kind in _READERS and isinstance(owner, DefaultRecipeMixin):
            setattr(owner, kind, replace(kind, value))
        elif kind in ("param_grid", "param_distributions"):
            setattr(owner, kind, in_grid(value))
    return estimator
