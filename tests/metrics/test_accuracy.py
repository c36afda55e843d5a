import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate

from sklearn_discourse.metrics import sense_accuracy, sense_scorer

SENSES = [("Cause", "Contrast"), ("Contrast", "Cause"), ("List", "Contrast"), ("List", "Cause")]


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pl.Series])
def test_either_gold_sense_is_right(container):
    assert sense_accuracy(container(SENSES), container(["Cause"] * 4)) == 0.75


def test_a_label_is_not_matched_as_a_substring():
    assert sense_accuracy(["Contingency.Cause", ("Cause",)], ["Cause", "Cause"]) == 0.5


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 2, st.integers(1, 5)), min_size=1))
def test_single_labels_give_plain_accuracy(rows):
    gold, predicted, weights = zip(*rows, strict=True)
    expected = accuracy_score(gold, predicted, sample_weight=weights)
    assert sense_accuracy(gold, predicted, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("senses", "predicted", "message"),
    [
        (SENSES, ["Cause"], "senses has 4 rows, but y_pred has 1"),
        ([("a",), ()], ["a", "a"], "Row 1 of senses has no gold sense"),
        (["a", "b"], ["a", np.nan], "y_pred is missing in 1 row.*row 1"),
        (["a"], [("a", "b")], "Row 0 of y_pred.*one label"),
        (["a"], [0], "both as names or both as numbers"),
        ("ab", "ab", "one entry for each row"),
        (None, ["a"], "one entry for each row"),
        ([], [], "no rows"),
    ],
)
def test_bad_input(senses, predicted, message):
    with pytest.raises(ValueError, match=message):
        sense_accuracy(senses, predicted)


def test_the_scorer_gets_each_folds_senses():
    X, y = np.zeros((8, 1)), ["Cause", "Contrast", "List", "List"] * 2
    senses = SENSES + [(label,) for label in y[4:]]
    model = DummyClassifier(strategy="constant", constant="Cause")
    assert cross_val_score(model, X, y, cv=KFold(2), scoring=sense_scorer).tolist() == [0.25] * 2
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {"any": pickle.loads(pickle.dumps(sense_scorer)), "first": "accuracy"}
        both = cross_validate(model, X, y, cv=KFold(2), scoring=scoring, params={"senses": senses})
        assert both["test_any"].tolist() == [0.75, 0.25]
        assert both["test_first"].tolist() == [0.25, 0.25]

        search = GridSearchCV(model, {}, cv=KFold(2), scoring=sense_scorer)
        search.fit(X, y, senses=senses)
        assert search.best_score_ == 0.5
        assert search.score(X[:4], y[:4], senses=SENSES) == 0.75
