"""One fit: seed the estimator, train it with or without a dev set, and predict."""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from sklearn_discourse.datasets._base import BaseCorpus
from sklearn_discourse.study._folds import Fold, documents_of, split
from sklearn_discourse.study._inputs import (
    Labelled,
    as_corpus,
    as_dev,
    check_held_out,
    check_models,
    grid_options,
)
from sklearn_discourse.study._records import Fit
from sklearn_discourse.study._task import Task
from sklearn_discourse.utils.estimators import final_step, is_search

_FOLDS_OF_A_SEARCH = 5


def fit_model(
    model: BaseEstimator, corpus: Labelled, *, dev: "Labelled | None" = None
) -> BaseEstimator:
    """Return a clone of the model that is fitted as in a study, on any marked ``train`` split.

    It stops on `dev`, or else on the marked one. With a dev set, a search gives way to its winner.
    """
    rows = as_corpus(corpus, "corpus")
    check_models({"model": model}, rows)
    train, marked, _ = rows.parts()
    if train is None:
        train, marked = rows, None
    held = as_dev(marked if dev is None else dev)
    check_held_out(train, {} if held is None else {"dev": held})
    return _fitted(clone(model), train, held)[0]


def run_fit(task: Task, estimator: BaseEstimator, corpus: BaseCorpus, fold: Fold) -> Fit:
    """Fit and predict. A model's failure is a result like any other."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            start = time.perf_counter()
            dev = corpus[fold.dev] if len(fold.dev) else None
            model, chosen = _fitted(estimator, corpus[fold.train], dev)
            seconds = time.perf_counter() - start
            fit = task.predict(model, corpus.data[np.concatenate([fold.dev, fold.test])])
        except Exception as error:
            return Fit(error=f"{type(error).__name__}: {error}")
    fit.n_dev, fit.seconds = len(fold.dev), seconds
    fit.history = list(getattr(final_step(model), "history_", ()))
    fit.chosen = {name: repr(value) for name, value in chosen.items()}
    fit.warnings = list(dict.fromkeys(str(warning.message) for warning in caught))
    return fit


def with_seed(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return a clone whose last step has `seed` added to its own seed, or to 0."""
    estimator = clone(estimator)
    for predictor in _predictors(estimator):
        params = predictor.get_params()
        # A wrapper's inner classifier is seeded too, but not the training of word embeddings.
        for name, own in params.items():
            prefix, _, last = name.rpartition("__")
            if last == "random_state" and (not prefix or is_classifier(params[prefix])):
                offset = own if isinstance(own, int | np.integer) else 0
                predictor.set_params(**{name: seed + offset})
    return estimator


class _SearchOnDev(BaseEstimator):
    """Runs a search with the dev set as its one fold. Its own refit would train on that set."""

    def __init__(self, search: BaseEstimator) -> None:
        self.search = search

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        *,
        X_val: Any,
        y_val: np.ndarray,
        groups: np.ndarray | None = None,
        partial: bool = False,
    ) -> Self:
        params = {"X_val": X_val, "y_val": y_val, "groups": groups, "partial": partial}
        both = (
            sparse.vstack([X, X_val], "csr") if sparse.issparse(X) else np.concatenate([X, X_val])
        )
        folds = PredefinedSplit([-1] * len(y) + [0] * len(y_val))
        search = clone(self.search).set_params(cv=folds, refit=False)
        # The search gives each candidate the groups of its training rows.
        padded = None if groups is None else np.resize(groups, len(y) + len(y_val))
        _fit(search, both, np.concatenate([y, y_val]), params | {"groups": padded})

        refit, results = self.search.refit, search.cv_results_
        if callable(refit):
            self.best_params_ = results["params"][refit(results)]
        elif hasattr(search, "best_params_"):
            self.best_params_ = search.best_params_
        else:
            self.best_params_ = results["params"][results[f"rank_test_{refit}"].argmin()]
        winner = clone(search.estimator).set_params(**clone(self.best_params_, safe=False))
        self.best_estimator_ = _fit(winner, X, y, params)
        return self


def _fitted(
    model: BaseEstimator, train: BaseCorpus, dev: BaseCorpus | None
) -> tuple[BaseEstimator, dict[str, object]]:
    """Fit the model in place. Return it, and what a search in it chose."""
    params = {"groups": documents_of(train), "partial": getattr(train, "partial", False)}
    if dev is not None:
        params |= {"X_val": dev.data, "y_val": dev.target}
    search = next(filter(is_search, _last_steps(model)), None)
    if search is None:
        return _fit(model, train.data, train.target, params), {}
    if dev is None:
        cv = search.cv
        search.cv, _ = split(train, _FOLDS_OF_A_SEARCH if cv is None else cv)
        _fit(model, train.data, train.target, params)
        search.cv = cv  # The folds are of these rows, and a later fit has others.
        return model, search.best_params_
    on_dev = _SearchOnDev(search)
    model = _fit(_with_last_step(model, lambda _: on_dev), train.data, train.target, params)
    return _with_last_step(model, lambda step: step.best_estimator_), on_dev.best_params_


def _fit(model: BaseEstimator, X: Any, y: np.ndarray, offered: dict[str, Any]) -> BaseEstimator:
    """Route to the last step the parameters that it takes, with X_val through the other steps."""
    predictors = _predictors(model)
    stops_early = all(getattr(each, "early_stopping", True) for each in predictors)
    params = {
        name: value
        for name, value in offered.items()
        if value is not None
        and value is not False
        and all(has_fit_parameter(each, name) for each in predictors)
        and (stops_early or not name.endswith("_val"))
    }
    if predictors == [model]:
        return model.fit(X, y, **params)
    with config_context(enable_metadata_routing=bool(params)):
        pipelines = [step for step in _last_steps(model) if isinstance(step, Pipeline)]
        for predictor in predictors if params else ():
            predictor.set_fit_request(**dict.fromkeys(params, True))
        for pipeline in pipelines:
            pipeline.transform_input = ["X_val"] if "X_val" in params else None
        model.fit(X, y, **params)
    for pipeline in pipelines:
        pipeline.transform_input = None  # With it, a later fit would need routing.
    return model


def _last_steps(estimator: BaseEstimator) -> Iterator[BaseEstimator]:
    """Yield the estimator, then what it predicts with, and what a search may put in that place."""
    yield estimator
    if isinstance(estimator, Pipeline):
        yield from _last_steps(estimator[-1])
    elif is_search(estimator):
        yield from _last_steps(estimator.estimator)
        options = (option for _, option in grid_options(estimator))
        yield from (
            each for each in options if isinstance(each, BaseEstimator) and is_classifier(each)
        )


def _predictors(estimator: BaseEstimator) -> list[BaseEstimator]:
    steps = (step for step in _last_steps(estimator) if hasattr(step, "fit"))
    return [step for step in steps if not isinstance(step, Pipeline) and not is_search(step)]


def _with_last_step(
    model: BaseEstimator, replace: Callable[[BaseEstimator], BaseEstimator]
) -> BaseEstimator:
    if not isinstance(model, Pipeline):
        return replace(model)
    *others, (name, last) = model.steps
    model.steps = [*others, (name, _with_last_step(last, replace))]
    return model
