"""Digests of all that decides the result of a fit, so that a stored one is never stale."""

import hashlib
import inspect
import os
import re
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import joblib
from sklearn.base import BaseEstimator

from sklearn_discourse import __version__
from sklearn_discourse.datasets import Corpus
from sklearn_discourse.study._folds import Fold
from sklearn_discourse.utils.files import file_stamp
from sklearn_discourse.words import WordClusters, WordVectors

_NO_EFFECT = {"memory", "verbose", "n_jobs", "pre_dispatch"}
_MAY_NAME_FILES = re.compile(r"(.*__)?(vectors|clusters|corpus|model)")
_VERSIONED = ("sklearn", "sklearn_discourse", "numpy", "builtins")


class Fingerprints:
    """Keys for the fits of one study. Rows and big tables are hashed once."""

    def __init__(self, corpus: Corpus) -> None:
        self._rows = [
            _digest([vars(first), vars(second), str(sense), str(group)])
            for (first, second), sense, group in zip(
                corpus.data, corpus.target, corpus.groups, strict=True
            )
        ]
        self._versions = [__version__, *map(version, ("scikit-learn", "torch", "gensim"))]
        # Tables and folds compare by identity.
        self._known: dict[Any, str] = {}

    def key(self, estimator: Any, fold: Fold) -> str:
        """Return the key of this estimator's fit on this fold."""
        if fold not in self._known:
            parts = fold.train, fold.dev, fold.test
            self._known[fold] = _digest([[self._rows[row] for row in part] for part in parts])
        return _digest([self._versions, self._known[fold], self._describe(estimator, "")])

    def _describe(self, value: Any, name: str) -> Any:
        """Reduce the value of the parameter `name` to nested lists of text."""
        if isinstance(value, os.PathLike) or (
            isinstance(value, str) and _MAY_NAME_FILES.fullmatch(name) and os.path.exists(value)  # noqa: PTH110
        ):
            path = Path(value).expanduser()
            files = [file for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
            return list(map(file_stamp, files)) or str(path)
        if value is None or isinstance(value, str | int | float | bytes):
            return repr(value)
        if isinstance(value, list | tuple):
            return [self._describe(item, name) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item, name)) for item in value)
        if isinstance(value, dict):
            # Keys name parameters in a grid, but a number and its text must stay distinct.
            return [(repr(key), self._describe(item, str(key))) for key, item in value.items()]
        if isinstance(value, WordVectors | WordClusters):
            if value not in self._known:
                self._known[value] = joblib.hash(value)
            return self._known[value]
        if isinstance(value, BaseEstimator):
            # All attributes, not just parameters: a frozen step keeps what it has learned.
            state = {key: item for key, item in vars(value).items() if key not in _NO_EFFECT}
            return [_describe_class(type(value)), self._describe(dict(sorted(state.items())), "")]
        return self._describe_code(value)

    def _describe_code(self, value: Any) -> Any:
        """Pickle knows a function by its name, which stays the same when a user edits it."""
        if isinstance(value, partial):
            return self._describe([value.func, value.args, value.keywords], "")
        if isinstance(value, FunctionType) and not _is_versioned(value):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__.get(name) for name in value.__code__.co_names]
            # Other functions count by their code alone, as they may refer back to this one.
            context = [
                item.__code__ if isinstance(item, FunctionType) else item
                for item in (*cells, *used)
                if isinstance(item, FunctionType | str | int | float | list | tuple | set | dict)
            ]
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, context]
            return self._describe(parts, "")
        if isinstance(value, CodeType):
            return self._describe([value.co_code, value.co_consts, value.co_names], "")
        if hasattr(value, "rvs") and hasattr(value, "dist"):
            # A SciPy distribution carries the global generator, whose state is beside the point.
            return self._describe([value.dist.name, value.args, value.kwds], "")
        try:
            return joblib.hash(value)
        except Exception:  # What cannot be pickled cannot be recognised, so it is fitted again.
            return os.urandom(16).hex()


def _describe_class(cls: type) -> list[str]:
    description = [cls.__module__, cls.__qualname__]
    if not _is_versioned(cls):
        with suppress(OSError, TypeError):
            return [*description, inspect.getsource(cls)]
        # A class that was typed at a prompt has no source.
        methods = (item.__code__ for item in vars(cls).values() if isinstance(item, FunctionType))
        description += [repr((code.co_code, code.co_consts, code.co_names)) for code in methods]
    return description


def _is_versioned(value: Any) -> bool:
    return (value.__module__ or "").partition(".")[0] in _VERSIONED


def _digest(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:32]
