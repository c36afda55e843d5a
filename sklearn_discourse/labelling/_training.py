"""Training any estimator on a corpus, with a score from rows that it has not learned."""

import time
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupShuffleSplit

from sklearn_discourse import study
from sklearn_discourse.datasets import CausalCorpus, Corpus
from sklearn_discourse.datasets._base import BaseCorpus
from sklearn_discourse.utils.checks import check_count
from sklearn_discourse.utils.errors import Message, Option
from sklearn_discourse.utils.estimators import final_step
from sklearn_discourse.utils.leaks import group_rows, learned_rows

_HELD_OUT_SHARE = 0.25


class Training(NamedTuple):
    """A fitted model and its training rows, with any scores on held-out rows."""

    model: BaseEstimator
    rows: BaseCorpus
    seconds: float
    held_out: BaseCorpus | None
    metric: str
    #: The score of the model that training started from.
    before: float | None
    after: float | None


def train(
    model: BaseEstimator,
    corpus: BaseCorpus,
    dev: BaseCorpus | None = None,
    *,
    name: str,
    seed: int = 0,
) -> Training:
    """Fit a clone of `model` on the corpus's training rows, and score it on `dev` or its own.

    A model that is fitted, and names itself as its ``init``, is adapted and scored before too.
    With no dev rows, those scores come from an extra fit without a quarter of the documents.
    Messages call the model `name`.
    """
    rows, marked, _ = corpus.parts()
    if rows is None:
        problem = "These rows are all marked as held out. To train on them all the same, name "
        raise ValueError(Message(problem, "their split with ", Option("split"), "."))
    dev = marked if dev is None else dev
    for each in filter(None, (rows, dev)):
        check_lengths(model, each)
    learner = final_step(model)
    is_adapted = getattr(learner, "init", None) is not None and learner.__sklearn_is_fitted__()
    rest, held_out = _hold_out(model, rows, seed) if is_adapted and dev is None else (rows, dev)
    before = _score(name, model, held_out) if is_adapted and held_out else None

    start = time.perf_counter()
    # Where only some relations are checked, no epoch can be told from another.
    fitted = study.fit_model(model, rows, dev=None if _is_partial(dev) else dev)
    seconds = time.perf_counter() - start
    after = None
    if held_out:
        after = _score(name, fitted if rest is rows else study.fit_model(model, rest), held_out)
    metric = "accuracy" if isinstance(rows, Corpus) else "F1"
    return Training(fitted, rows, seconds, held_out, metric, before, after)


def check_lengths(model: BaseEstimator, corpus: BaseCorpus) -> None:
    """Refuse a sentence that is too long by its file and line, where a tagger would name a row."""
    if not isinstance(corpus, CausalCorpus):
        return
    check_count(limit := final_step(model).max_length, "max_length")
    for sentence, name, (start, _) in zip(corpus.data, corpus.groups, corpus.spans, strict=True):
        if len(sentence.tokens) > limit:
            line = corpus.documents[name].count("\n", 0, start) + 1
            raise ValueError(
                f"{name}.txt, line {line}: the sentence has {len(sentence.tokens):,} tokens, and "
                f"the tagger takes {limit:,}. Train it with max_length={len(sentence.tokens)}."
            )


def _is_partial(corpus: BaseCorpus | None) -> bool:
    return getattr(corpus, "partial", False)


def _hold_out(
    model: BaseEstimator, corpus: BaseCorpus, seed: int
) -> tuple[BaseCorpus, BaseCorpus | None]:
    """Set aside whole documents that `model` has not learned, if there are enough."""
    groups = group_rows(corpus.data, corpus.groups)
    is_unseen = ~np.isin(groups, groups[learned_rows(model, corpus.data)])
    if len(set(groups[is_unseen])) < 2:
        return corpus, None
    splitter = GroupShuffleSplit(1, test_size=_HELD_OUT_SHARE, random_state=seed)
    _, chosen = next(splitter.split(groups[is_unseen], groups=groups[is_unseen]))
    is_held = np.isin(groups, groups[is_unseen][chosen])
    return corpus[~is_held], corpus[is_held]


def _score(name: str, model: BaseEstimator, rows: BaseCorpus) -> float:
    # Someone who checks a sense seldom mends the last word of an argument.
    scoring = {"match": "partial"} if _is_partial(rows) else None
    scores = study.evaluate({name: model}, rows, scoring=scoring).table.loc[name]
    return float(scores["accuracy" if isinstance(rows, Corpus) else "f1"])
