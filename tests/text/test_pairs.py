import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_discourse.datasets import load_sample
from sklearn_discourse.text import check_pairs, pair_array

TOKENS = [(["a", "b"], ["c", "d"]), (["e", "f"], ["g", "h"])]
TEXTS = [("a b", "c d"), ("e f", "g h")]


@pytest.mark.parametrize(
    "X",
    [
        TOKENS,
        np.array(TOKENS),
        np.array(TEXTS),
        pd.DataFrame(TOKENS, index=[7, 3]),
        pd.DataFrame(TEXTS, dtype="string"),
        pd.Series(TEXTS),
        pl.DataFrame(TOKENS, orient="row"),
        pl.DataFrame(TEXTS, orient="row"),
    ],
)
def test_containers_give_the_same_pairs(X):
    assert check_pairs(X) == check_pairs(TEXTS)
    assert pair_array(check_pairs(X)).shape == (2, 2)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("ab", "single text"),
        (["ab", "cd"], "Row 0 of X is 'ab', not a pair"),
        (pd.DataFrame([["a", "b", "c"]]), "Row 0 of X has 3 items"),
        ([("a", "b"), ("c", np.nan)], "Row 1 of X has nan as Arg2"),
        (pl.DataFrame({"a": ["x", None], "b": ["y", "z"]}), "Row 1 of X has None as Arg1"),
        ([{"a", "b"}], "not a pair"),
        ([(b"a", "b")], "Row 0 of X has b'a'"),
        ({"arg1": ["a"], "arg2": ["b"]}, "type dict"),
        (None, "type NoneType"),
        ([], "no rows"),
    ],
)
def test_wrong_input_is_named_with_the_right_shape(X, message):
    with pytest.raises(ValueError, match=rf"{message}.*shape \(n, 2\)"):
        check_pairs(X)


def test_faults_inside_a_cell_name_the_row():
    with pytest.raises(ValueError, match="Row 1 of X, Arg2: tokens must all be strings"):
        check_pairs([("a", "b"), ("a", ["b", None])])


def test_a_whole_corpus_points_to_its_data():
    with pytest.raises(ValueError, match=r"\.data"):
        check_pairs(load_sample())
