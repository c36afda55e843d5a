import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_selection import SelectKBest, mutual_info_classif

from sklearn_discourse import information_gain


def random_problem(seed, n_rows=40, n_classes=4):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 6)) < [0, 0.05, 0.3, 0.5, 0.9, 1]
    return X.astype(int), rng.integers(n_classes, size=n_rows)


@given(st.integers(0, 999), st.integers(10, 60), st.integers(1, 5))
def test_it_equals_mutual_information(seed, n_rows, n_classes):
    X, y = random_problem(seed, n_rows, n_classes)
    expected = mutual_info_classif(X, y, discrete_features=True)
    assert_allclose(information_gain(X, y), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, list])
def test_any_value_but_zero_is_presence(container):
    X, y = random_problem(0)
    values = X * np.random.default_rng(0).normal(size=X.shape)
    assert_allclose(information_gain(container(values), y), information_gain(X, y))


def test_stored_zeros_are_absent():
    X = sparse.csr_array(([1, 0], [0, 0], [0, 1, 2]), shape=(2, 1))
    assert information_gain(X, ["Cause", "List"]) == pytest.approx([math.log(2)])


def test_weights_are_repeats():
    X, y = random_problem(1)
    repeats = np.arange(len(y)) % 4 * (y > 0)
    expected = information_gain(X.repeat(repeats, axis=0), y.repeat(repeats))
    assert_allclose(information_gain(X, y, sample_weight=repeats), expected, atol=1e-12)


def test_select_k_best_takes_it():
    selector = SelectKBest(information_gain, k=1).fit([[1, 1, 0], [1, 0, 0]], ["Cause", "List"])
    assert selector.get_support().tolist() == [False, True, False]


def test_a_sparse_matrix_is_never_made_dense():
    X = sparse.eye_array(5_000, 50_000, format="csr")
    tracemalloc.start()
    information_gain(X, np.arange(5_000) % 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < math.prod(X.shape) / 20


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[np.nan], [1]], [0, 1], "NaN"),
        ([[0], [1]], [0.5, 1.5], "continuous"),
        ([[0], [1]], [0], "inconsistent"),
    ],
)
def test_bad_input_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        information_gain(X, y)
