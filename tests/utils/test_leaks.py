from zlib import crc32

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.pipeline import make_pipeline

from sklearn_discourse import Argument, Document, MaxEntClassifier
from sklearn_discourse.datasets import load_sample
from sklearn_discourse.utils.leaks import (
    LeakError,
    check_disjoint,
    check_unseen,
    group_rows,
    learned_rows,
    row_checksums,
)

LONG = "The committee didn't meet (again) on Monday,", "so the “vote” was put off for a week."


@pytest.mark.parametrize(
    "same",
    [
        [
            (
                "The committee did n't meet -LRB- again -RRB- on Monday ,",
                "so the `` vote '' was put off for a week",
            )
        ],
        [[Argument(text).tokens for text in LONG]],
        [[Argument(text.upper()) for text in LONG]],
        pd.DataFrame([LONG]),
        np.array([LONG]),
    ],
)
def test_a_pair_is_recognised_in_any_form(same):
    assert row_checksums(same) == row_checksums([LONG]) != row_checksums([LONG[::-1]])


def test_sentences_and_documents_are_recognised_in_any_form():
    forms = [
        "因为下雨，比赛取消了。",
        ["因为", "下雨", ",", "比赛", "取消", "了"],
        Document("因为下雨，\n比赛取消了"),
    ]
    assert len(set(row_checksums(forms))) == 1


def test_a_model_refuses_its_training_rows_and_counts_them():
    train, test = load_sample()[:40], load_sample()[40:]
    model = make_pipeline(MaxEntClassifier()).fit(train.data, train.target)
    check_unseen(model, test.data)
    with pytest.raises(LeakError, match=r"mine was trained on 10 of these 30 pairs.* Choose"):
        check_unseen(model, load_sample()[30:60].data, "Choose others.", name="mine", noun="pairs")


def test_the_checksums_of_stored_models_are_still_recognised():
    model = MaxEntClassifier()
    model.training_set_ = {"checksums": [crc32(LONG[0].encode()) << 32 | crc32(LONG[1].encode())]}
    assert learned_rows(model, [LONG, ("a", "b")]).tolist() == [True, False]


def test_a_few_short_repeats_pass_but_not_many_nor_a_long_one():
    short = [("Yeah.", f"Okay, {n}.") for n in range(100)]
    check_disjoint([*short[:3], LONG], short, "train", "test")
    with pytest.raises(LeakError, match="30 of the 100 rows of test are also in train"):
        check_disjoint(short[:30], short, "train", "test")
    with pytest.raises(LeakError, match=r"1 of the 101 rows .* first row 100"):
        check_disjoint([LONG], [*short, LONG], "train", "test")


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_features_with_few_values_may_repeat(container):
    rng = np.random.default_rng(0)
    binary, dense = rng.integers(2, size=(60, 3)), rng.normal(size=(60, 20))
    check_disjoint(container(binary[:40]), container(binary[40:]), "X", "X_val")
    for train, held in (binary, binary), (dense[:50], dense[40:]):
        with pytest.raises(LeakError):
            check_disjoint(container(train), container(held), "X", "X_val")


def test_only_a_long_text_joins_two_documents():
    pairs = [("Yes.", "a"), ("Yes.", "b"), (LONG[0], "c"), ("d", LONG[0]), ("e", "f")]
    assert group_rows(pairs, ["A", "B", "C", "D", "D"]).tolist() == [0, 1, 2, 2, 2]
    assert group_rows([("", "a"), ("", "b")]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="groups has shape"):
        group_rows(pairs, ["A"])


@given(st.lists(st.tuples(*[st.sampled_from("abcdefghijkl")] * 2), min_size=1, max_size=12))
def test_groups_are_the_chains_of_shared_arguments(pairs):
    chains = []
    for pair in map(set, pairs):
        touched = [chain for chain in chains if chain & pair]
        chains = [chain for chain in chains if not chain & pair] + [pair.union(*touched)]
    expected = np.array([[first in chain for chain in chains].index(True) for first, _ in pairs])
    groups = group_rows(pairs)
    np.testing.assert_array_equal(groups == groups[:, None], expected == expected[:, None])
