"""Digests of all that decides the result of a fit, so that a stored one is never stale."""

import hashlib
import os
import re
import sys
import sysconfig
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
from sklearn.base import BaseEstimator

from sklearn_discourse.datasets import Corpus
from sklearn_discourse.study._folds import Fold
from sklearn_discourse.utils.files import file_stamp
from sklearn_discourse.utils.version import code_digest
from sklearn_discourse.words import WordClusters, WordVectors

_HASHED_ONCE = (Fold, WordVectors, WordClusters)
_NO_EFFECT = {"memory", "verbose", "n_jobs", "pre_dispatch"}
_MAY_NAME_FILES = re.compile(r"(.*__)?(vectors|clusters|corpus|model)")
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class Fingerprints:
    """Keys for the fits of one study. Rows, tables and corpora are hashed once."""

    def __init__(self, corpus: Corpus) -> None:
        self._rows = [
            _digest([vars(first), vars(second), str(sense), str(group)])
            for (first, second), sense, group in zip(
                corpus.data, corpus.target, corpus.groups, strict=True
            )
        ]
        self._versions = [code_digest(), *map(version, ("scikit-learn", "torch", "gensim"))]
        # By identity. Each object is kept with its digest, so that no other can take its id.
        self._known: dict[int, tuple[Any, str]] = {}
        self._being_described: set[int] = set()

    def key(self, estimator: Any, fold: Fold) -> str:
        """Return the key of this estimator's fit on this fold."""
        return _digest([self._versions, self._describe(fold), self._describe(estimator)])

    def _describe(self, value: Any, name: str = "") -> Any:
        """Reduce the value of the parameter `name` to nested lists of text."""
        if isinstance(value, str) and _MAY_NAME_FILES.fullmatch(name):
            is_file = os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111
            value = Path(value) if value and is_file else value
        if value is None or isinstance(value, str | int | float | bytes):
            return repr(value)
        if id(value) in self._being_described:
            return "itself"
        if id(value) in self._known:
            return self._known[id(value)][1]
        self._being_described.add(id(value))
        try:
            description = self._describe_parts(value, name)
        finally:
            self._being_described.remove(id(value))
        if name == "corpus" or isinstance(value, _HASHED_ONCE):
            description = _digest(description)
            self._known[id(value)] = value, description
        return description

    def _describe_parts(self, value: Any, name: str) -> Any:
        if isinstance(value, Fold):
            return [[self._rows[row] for row in part] for part in vars(value).values()]
        if isinstance(value, os.PathLike):
            path = Path(value).expanduser()
            files = [file for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
            return list(map(file_stamp, files)) or str(path)
        if isinstance(value, list | tuple):
            # The strings of a corpus in memory are text, not the names of files.
            return [self._describe(item, "" if name == "corpus" else name) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item)) for item in value)
        if isinstance(value, dict):
            return [(repr(key), self._describe(item, str(key))) for key, item in value.items()]
        if isinstance(value, ModuleType):
            return value.__name__
        if (code := _code_and_context(value)) is not None:
            return self._describe(code)
        if hasattr(value, "rvs") and hasattr(value, "dist"):
            # A SciPy distribution carries the global generator, whose state is beside the point.
            return self._describe([value.dist.name, value.args, value.kwds])
        if isinstance(value, BaseEstimator) or (callable(value) and _has_own_state(value)):
            # All attributes, not just parameters: a frozen step keeps what it has learned.
            state = {key: item for key, item in vars(value).items() if key not in _NO_EFFECT}
            return self._describe([type(value), dict(sorted(state.items()))])
        try:
            return joblib.hash(value)
        except Exception:  # What cannot be pickled cannot be recognised in a later run.
            return self._known.setdefault(id(value), (value, os.urandom(16).hex()))[1]


def _code_and_context(value: Any) -> list[Any] | None:
    """List what decides how code behaves. Pickle goes by its name, which survives an edit."""
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, type):
        own = (cls for cls in value.__mro__ if _is_users(cls))
        members = (member for cls in own for member in vars(cls).values())
        methods = [item.__code__ for item in members if isinstance(item, FunctionType)]
        return [value.__module__, value.__qualname__, methods]
    if not isinstance(value, FunctionType):
        return None
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    if not _is_users(value):
        return [value.__module__, value.__qualname__, cells]
    used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]


def _names_in(code: CodeType) -> list[str]:
    nested = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _names_in(inner))]


def _has_own_state(value: Any) -> bool:
    """Say whether a callable, such as a scorer, may hold a user's function in its attributes."""
    module = type(value).__module__
    return hasattr(value, "__dict__") and (module.startswith("sklearn.") or _is_users(type(value)))


def _is_users(value: Any) -> bool:
    """Say whether a class or function comes from neither an installed library nor this package."""
    name = value.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    is_ours = name.partition(".")[0] in ("sklearn_discourse", *sys.builtin_module_names)
    return not (is_ours or file.startswith(_LIBRARY_FOLDERS))


def _digest(description: Any) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:32]
