import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from sklearn_discourse import CausalInstance
from sklearn_discourse.text import check_instances


def test_any_iterable_becomes_a_sorted_tuple_of_plain_ints():
    instance = CausalInstance(np.array([3, 2, 3]), {5, 4}, (index for index in (1, 0)))
    assert (instance.connective, instance.cause, instance.effect) == ((2, 3), (4, 5), (0, 1))
    assert instance.means == ()
    assert {type(index) for index in instance.connective} == {int}


def test_it_is_a_value():
    instance = CausalInstance([2], cause=[4, 3])
    same = [CausalInstance((2,), range(3, 5)), pickle.loads(pickle.dumps(instance))]
    assert {instance, *same} == {instance}
    assert instance != CausalInstance([2], effect=[4, 3])
    with pytest.raises(FrozenInstanceError):
        instance.cause = ()


@pytest.mark.parametrize(
    ("parts", "error", "message"),
    [
        ([[]], ValueError, "connective is empty"),
        ([2], TypeError, "connective must be a list of token indices"),
        ([["because"]], TypeError, "connective must be a list of token indices"),
        ([[1], [0.5]], TypeError, "cause must be a list"),
        ([[1], [], [-1]], ValueError, "effect holds -1"),
    ],
)
def test_bad_parts_are_refused(parts, error, message):
    with pytest.raises(error, match=message):
        CausalInstance(*parts)


@pytest.mark.parametrize("row", [None, "", "Cause", CausalInstance([0]), [(0, 1)]])
def test_a_row_must_be_a_list_of_instances(row):
    with pytest.raises(ValueError, match=r"Row 3 of y is .* list of CausalInstance"):
        check_instances(row, "Row 3 of y")


def test_a_row_must_stay_within_its_sentence():
    row = (CausalInstance([0], means=[1, 4]),)
    assert check_instances(row, "Row 3 of y", 5) == list(row)
    with pytest.raises(ValueError, match="token 4, but its sentence has 4 tokens"):
        check_instances(row, "Row 3 of y", 4)
