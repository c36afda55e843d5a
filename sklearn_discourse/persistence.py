"""Model files that are self-contained, and run no code when opened.

A file is a skops archive with one more member, a JSON header that can be read before anything else.
"""

import copy
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import joblib
import numpy as np
import sklearn
from scipy import stats
from sklearn import feature_selection, metrics, model_selection
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from sklearn_discourse import __version__
from sklearn_discourse.datasets import Corpus
from sklearn_discourse.utils.files import PathLike, atomic_path
from sklearn_discourse.words import WordClusters, WordVectors
from sklearn_discourse.words._recipe import Recipe

__all__ = ["load_model", "save_model"]

#: Raise it when a change of fitted state, or a move of a class below, would mislead older readers.
FORMAT_VERSION = 1
_HEADER = "sklearn_discourse.json"
_LEFT_OUT = "<text that was left out of the model file>"

# A file can call any trusted name, with arguments of its own. So nothing belongs in these lists
# whose call, constructor or __setstate__ touches a file or imports by name.
_OWN_NAMES = (
    "causal._tagger.DeepCxTagger",
    "features._information_gain.information_gain",
    "features._parser.SyntaxParser",
    "features._pooling.ArgumentPooler",
    "features._rules.DependencyRules",
    "features._rules.ProductionRules",
    "features._word_pairs.BrownPairs",
    "features._word_pairs.WordPairs",
    "datasets._splits.SectionKFold",
    "maxent.MaxEntClassifier",
    "metrics._accuracy._SenseScorer",
    "metrics._accuracy.sense_accuracy",
    "neural._cnn.CNNClassifier",
    "neural._feedforward.FeedforwardClassifier",
    "neural._gap.GapTemplate",
    "neural._gap_encoder.GapEncoder",
    "neural._lstm.LSTMClassifier",
    "neural._transformer.TransformerClassifier",
    "neural._tree_lstm.TreeLSTMClassifier",
    "persistence._Distribution",
    "text._argument.Argument",
    "text._argument.Dependency",
    "words._brown.BrownClusters",
    "words._clusters.WordClusters",
    "words._subwords.SubwordSplitter",
    "words._vectors.WordVectors",
    "words._vocabulary.Vocabulary",
    "words._word2vec.CBOW",
    "words._word2vec.SkipGram",
)
_PUBLIC_NAMES = {
    feature_selection: "chi2 f_classif mutual_info_classif",
    metrics: "accuracy_score average_precision_score balanced_accuracy_score cohen_kappa_score "
    "f1_score fbeta_score log_loss matthews_corrcoef precision_score recall_score roc_auc_score",
    model_selection: "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut "
    "PredefinedSplit RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold "
    "StratifiedKFold StratifiedShuffleSplit",
}
_OTHER_NAMES = (
    "builtins.range",
    "functools.partial",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.metrics._scorer._MultimetricScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.model_selection._search_successive_halving.HalvingGridSearchCV",
    "sklearn.model_selection._search_successive_halving.HalvingRandomSearchCV",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
)


def save_model(model: Any, path: PathLike, *, trusted: Iterable[Any] = ()) -> None:
    """Save an estimator, a Pipeline or a search, with its word vectors, in one file.

    The file is opened once as a check, and replaces `path` only then. `model` is not changed. The
    saved copy has no ``memory``, no unlabelled text that a recipe held as its ``corpus``, and no
    `Corpus` such as ``extra_rows``.

    Parameters
    ----------
    model : estimator
        Made of this package's and scikit-learn's parts, and of those in `trusted`.
    path : path
        The file, by convention ``*.skops``.
    trusted : list of classes, functions or their full names, optional
        Your own parts of the model. `load_model` needs the same list.

    Raises
    ------
    TypeError
        If the model holds something that `load_model` would not open.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn_discourse import MaxEntClassifier, load_model, save_model
    >>> X, y = [("it rained", "we left"), ("one rose", "one fell")], ["Cause", "Contrast"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.skops")
    ...     save_model(MaxEntClassifier().fit(X, y), path)
    ...     load_model(path).predict([("it rained", "they left")]).tolist()
    ['Cause']
    """
    import skops.io

    if not isinstance(model, BaseEstimator):
        raise TypeError(f"save_model takes an estimator, then a path; got {model!r:.60} first.")
    allowed = _allowed_names(trusted)
    header = {
        "format": FORMAT_VERSION,
        "sklearn_discourse": __version__,
        "scikit-learn": sklearn.__version__,
    }
    with atomic_path(path) as scratch:
        try:
            skops.io.dump(_Packer().pack(model, "model"), scratch)
            if not (strangers := _strangers(scratch, allowed)):
                skops.io.load(scratch, trusted=allowed)
        except (OSError, MemoryError):
            raise
        except Exception as error:  # An object's own __reduce__ or __setstate__ can raise anything.
            raise TypeError(f"This model cannot be saved: {error}") from error
        if strangers:
            raise TypeError(
                f"This model holds {', '.join(strangers)}, which load_model would refuse. Pass "
                "what you trust as trusted=[...] to both save_model and load_model."
            )
        with ZipFile(scratch, "a") as archive:
            archive.writestr(_HEADER, json.dumps(header))


def load_model(path: PathLike, *, trusted: Iterable[Any] = ()) -> Any:
    """Open a file of `save_model`. Only a fixed list of types is built, and no code in it is run.

    Parameters
    ----------
    path : path
        The file.
    trusted : list of classes, functions or their full names, optional
        Further types to allow. A file can call these, so name only what you know.

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        If the file is damaged, is no model file, has a newer format or holds other types.

    Examples
    --------
    >>> from sklearn_discourse import load_model
    >>> load_model("model.skops").predict([("It rained.", "We left.")])  # doctest: +SKIP
    """
    import skops.io

    path = Path(path).expanduser()
    allowed = _allowed_names(trusted)
    _check_header(path)
    try:
        strangers = _strangers(path, allowed)
        model = None if strangers else skops.io.load(path, trusted=allowed)
    except MemoryError:
        raise
    except ImportError as error:
        raise ImportError(f"{path} needs something that is not installed: {error}") from error
    except Exception as error:  # skops promises no kind of error for a malformed archive.
        raise _damaged(path, error) from error
    if strangers:
        raise ValueError(
            f"{path} was not opened, as it holds {', '.join(strangers)}. If you know what that "
            "does, pass it to load_model as trusted=[...]."
        )
    if not isinstance(model, BaseEstimator):
        raise _damaged(path, "it holds no estimator")
    return model


def _check_header(path: Path) -> None:
    if not path.is_file():
        raise FileNotFoundError(f"There is no model file {path}.")
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
        try:
            archive = ZipFile(file) if is_archive else None
            if archive is None or _HEADER not in archive.namelist():
                header = None
            elif sum(part.file_size for part in archive.infolist()) > path.stat().st_size:
                raise BadZipFile("its parts are larger than the whole")
            else:
                header = json.loads(archive.read(_HEADER))
                version, writer = int(header["format"]), header["sklearn_discourse"]
        except Exception as error:  # Nor does zipfile.
            raise _damaged(path, error) from error
    if header is None:
        raise ValueError(
            f"{path} is no file of save_model. If joblib or pickle wrote it and you trust its "
            "source, open it with joblib.load and save it again."
        )
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {version}, from sklearn-discourse {writer}. This is {__version__}, "
            f"which reads up to format {FORMAT_VERSION}. Upgrade it."
        )


def _damaged(path: Path, cause: object) -> ValueError:
    return ValueError(f"{path} is damaged or cut short ({cause!s:.200}). Copy or save it again.")


def _strangers(path: Path, allowed: list[str]) -> list[str]:
    import skops.io

    return [name for name in skops.io.get_untrusted_types(file=path) if name not in allowed]


def _allowed_names(trusted: Iterable[Any]) -> list[str]:
    """List what may be built, beyond the containers, arrays and estimators that skops allows."""
    if isinstance(trusted, str) or not isinstance(trusted, Iterable):
        raise TypeError(f"trusted must be a list of classes, functions or names; got {trusted!r}.")
    public = [
        getattr(home, name) for home, names in _PUBLIC_NAMES.items() for name in names.split()
    ]
    return [
        *(f"sklearn_discourse.{name}" for name in _OWN_NAMES),
        *_OTHER_NAMES,
        *(each if isinstance(each, str) else _full_name(each) for each in (*public, *trusted)),
    ]


def _full_name(class_or_function: Any) -> str:
    return f"{class_or_function.__module__}.{class_or_function.__name__}"


def _is_helper(value: Any) -> bool:
    """Recognise scikit-learn's scorers and the like, which may hold estimators."""
    name = _full_name(type(value))
    return name.startswith("sklearn.") and name in _OTHER_NAMES


class _Distribution:
    """A SciPy distribution of a randomised search, by name. SciPy's own are full of functions."""

    def __init__(self, frozen: Any) -> None:
        self.name, self.args, self.kwds = frozen.dist.name, frozen.args, frozen.kwds

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        family = getattr(stats, self.name)
        return family.rvs(*self.args, **self.kwds, size=size, random_state=random_state)

    def __repr__(self) -> str:
        return f"<{self.name} distribution: {self.args}, {self.kwds}>"


class _Packer:
    """Make a copy of a model that skops can store, and that needs nothing outside it.

    Arrays are not copied, and what the model shares stays shared.
    """

    def __init__(self) -> None:
        # The original is kept beside its copy, so that no later object can take its id.
        self._packed: dict[int, tuple[Any, Any]] = {}
        self._tables: dict[str, Any] = {}

    def pack(self, value: Any, where: str) -> Any:
        if id(value) not in self._packed:
            self._packed[id(value)] = value, self._convert(value, where)
        return self._packed[id(value)][1]

    def _convert(self, value: Any, where: str) -> Any:
        library = type(value).__module__.partition(".")[0]
        if library == "gensim" and hasattr(getattr(value, "wv", value), "index_to_key"):
            value = WordVectors.from_gensim(value)
        if isinstance(value, WordVectors | WordClusters):
            return self._tables.setdefault(joblib.hash(value), value)
        if library in ("spacy", "stanza"):
            raise TypeError(f"{where} is a loaded parser. Give SyntaxParser its name or folder.")
        if isinstance(value, Corpus):
            return _LEFT_OUT  # A new fit refuses this, where None would train without the rows.
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.ndarray):
            return self._array(value, where)
        if type(value) in (list, tuple):
            return type(value)(self.pack(item, f"{where}[{i}]") for i, item in enumerate(value))
        if type(value) in (dict, Bunch):
            packed = type(value)()
            for key, item in value.items():
                # skops would read the key False back as True.
                plain = int(key) if isinstance(key, bool | np.bool_) else key
                packed[plain] = self.pack(item, f"{where}[{key!r}]")
            return packed
        if library == "scipy" and hasattr(stats, getattr(getattr(value, "dist", 0), "name", "")):
            return _Distribution(value)
        if isinstance(value, BaseEstimator) or _is_helper(value):
            return self._holder(value, where)
        if "<" in getattr(value, "__qualname__", "") or isinstance(value, Iterator):
            raise TypeError(f"{where} is {value!r}. Use a module-level function, or a list.")
        return value

    def _array(self, array: np.ndarray, where: str) -> np.ndarray:
        if array.dtype != object:
            return np.asarray(array) if isinstance(array, np.memmap) else array
        cells = (self.pack(cell, where) for cell in np.asarray(array).flat)
        packed = np.fromiter(cells, dtype=object, count=array.size).reshape(array.shape)
        return (
            np.ma.array(packed, mask=np.ma.getmask(array)) if np.ma.isMaskedArray(array) else packed
        )

    def _holder(self, holder: Any, where: str) -> Any:
        packed = copy.copy(holder)
        state = dict(vars(packed))
        if "memory" in state:
            state["memory"] = None
        # A name that no file has, where None would quietly change what a new fit learns from.
        if isinstance(holder, Recipe) and not isinstance(holder.corpus, str | os.PathLike | None):
            state["corpus"] = _LEFT_OUT
        # Metadata requests point back at their estimator, only to name it in messages.
        if not isinstance(holder, BaseEstimator) and not isinstance(state.get("owner", ""), str):
            state["owner"] = type(state["owner"]).__name__
        vars(packed).update({key: self.pack(v, f"{where}.{key}") for key, v in state.items()})
        return packed
