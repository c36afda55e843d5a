import dataclasses
import pickle

import numpy as np
import pytest
from nltk import Tree

from sklearn_discourse import Argument
from sklearn_discourse.text import cut_argument

SENTENCE = Argument(
    "Rain , sadly , fell",
    pos=["NN", ",", "RB", ",", "VBD"],
    trees="( (S (NP (NN Rain)) (, ,) (ADVP (RB sadly)) (, ,) (VP (VBD fell))) )",
    dependencies=[("nsubj", 4, 0), ("advmod", 4, 2), ("root", None, 4)],
)


def test_it_is_an_immutable_value_that_prints_as_its_text():
    assert str(SENTENCE) == f"{SENTENCE}" == SENTENCE.text
    assert {SENTENCE} == {pickle.loads(pickle.dumps(SENTENCE))}
    with pytest.raises(dataclasses.FrozenInstanceError):
        SENTENCE.text = "other"


def test_numpy_does_not_take_it_for_a_sequence():
    assert np.array([(SENTENCE, SENTENCE)]).shape == (1, 2)


def test_nltk_trees_become_strings():
    tree = Tree("S", [Tree("NN", ["Rain"]), Tree("SYM", [":)"])])
    assert Argument("", tree.leaves(), trees=[tree]).trees == ("(S (NN Rain) (SYM :-RRB-))",)


def test_the_empty_parse_is_no_parse():
    assert Argument("It rained", trees=["(())\n"]).trees is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": None}, "must be a str"),
        ({"text": "a" * 200_001}, "at most 200,000"),
        ({"tokens": "a b"}, "list of strings"),
        ({"tokens": ["a", 1]}, "all be strings"),
        ({"pos": ["X"]}, "1 pos tags for 2 tokens"),
        ({"trees": ["(S (X a))"]}, "1 leaves for 2 tokens"),
        ({"trees": ["(S (X a) (X b)"]}, "matching brackets"),
        ({"dependencies": [("nsubj", 2, 1)]}, "counted from 0"),
    ],
)
def test_parts_that_disagree_are_refused(fields, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Argument(**{"text": "a b"} | fields)


def test_a_cut_keeps_only_its_own_parse_across_a_gap_and_a_sentence_boundary():
    cut = cut_argument("text", [(SENTENCE, [0, 4]), (SENTENCE, [2])])
    assert cut.tokens == ("Rain", "fell", "sadly")
    assert cut.pos == ("NN", "VBD", "RB")
    assert cut.trees == ("(S (NP (NN Rain)) (VP (VBD fell)))", "(RB sadly)")
    assert cut.dependencies == (("nsubj", 1, 0), ("root", None, 1), ("advmod", None, 2))


def test_a_cut_has_no_parse_if_a_sentence_has_none():
    cut = cut_argument("text", [(SENTENCE, [0]), (Argument("Snow"), [0])])
    assert cut == Argument("text", ["Rain", "Snow"])
