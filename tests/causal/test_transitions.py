import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_discourse import Argument, CausalInstance
from sklearn_discourse.causal._lexicon import Lexicon
from sklearn_discourse.causal._oracle import count_lost, oracle
from sklearn_discourse.causal._paths import Paths
from sklearn_discourse.causal._transitions import EXTENDING, Action, Kind, State, replay
from sklearn_discourse.datasets import load_brat
from sklearn_discourse.text import PARTS, ROLES

ROADS = ["Roads", "closed", "because", "of", "ice", "and", "of", "fog"]
ROADS_INSTANCES = [CausalInstance([2, 3], [4], [0, 1]), CausalInstance([2, 6], [7], [0, 1])]
sentences = st.lists(st.sampled_from("abc"), max_size=7)


def after(tokens, *names):
    state = State(tokens)
    for name in names:
        state.advance(Action.from_name(name))
    return state


def test_two_connectives_with_one_anchor():
    actions = oracle(ROADS, ROADS_INSTANCES)
    assert list(map(str, actions)) == [
        *["NO-CONN"] * 2,
        "NEW-CONN",
        *["LEFT-ARC(effect)"] * 2,
        "NO-ARC-RIGHT",
        *["CONN-FRAG", "NO-ARC-RIGHT"],
        "RIGHT-ARC(cause)",
        "NO-ARC-RIGHT",
        *["SPLIT", "NO-ARC-RIGHT"],
        "RIGHT-ARC(cause)",
        *["NO-CONN"] * 5,
    ]
    assert replay(ROADS, actions) == ROADS_INSTANCES


def test_shared_words_get_both_roles():
    tokens = Argument("This equipment is newer and thus safer").tokens
    instance = CausalInstance([5], cause=[0, 1, 2, 3], effect=[0, 1, 2, 6])
    actions = oracle(tokens, [instance])
    assert actions.count(Action(Kind.LEFT_ARC, ("cause", "effect"))) == 3
    assert replay(tokens, actions) == [instance]


def test_the_last_token_can_be_a_connective_and_its_own_argument():
    instance = CausalInstance([1], cause=[0], effect=[1])
    assert replay("ab", oracle("ab", [instance])) == [instance]


def test_instances_that_cannot_be_expressed_are_counted():
    twins = [CausalInstance([1], cause=[0]), CausalInstance([1], effect=[2])]
    assert count_lost("abc", twins, oracle("abc", twins)) == 1


def test_the_ordering_constraints():
    opening = "NEW-CONN", "NO-ARC-RIGHT"
    assert Kind.NO_CONN not in after("abcd", "NEW-CONN").legal_kinds()
    assert set(after("abcd", *opening).legal_kinds()) & set(EXTENDING) == {Kind.CONN_FRAG}
    assert not set(after("abcd", *opening, "CONN-FRAG").legal_kinds()) & set(EXTENDING)
    longer = *opening, "CONN-FRAG", "NO-ARC-RIGHT"
    assert set(after("abcd", *longer).legal_kinds()) >= set(EXTENDING)
    assert not set(after("abcd", *longer, "SPLIT").legal_kinds()) & set(EXTENDING)


@pytest.mark.parametrize("name", ["SHIFT", "SPLIT", "LEFT-ARC(cause)", "NEW-CONN(cause)"])
def test_an_illegal_action_is_refused(name):
    with pytest.raises(ValueError, match="not legal"):
        after("abc", name)


@given(sentences, st.data())
def test_any_legal_sequence_ends_with_well_formed_instances(tokens, data):
    state, n_steps, n = State(tokens), 0, len(tokens)
    while not state.is_final:
        kind = data.draw(st.sampled_from(state.legal_kinds()))
        is_arc = kind in (Kind.LEFT_ARC, Kind.RIGHT_ARC)
        roles = data.draw(st.sets(st.sampled_from(ROLES), min_size=1)) if is_arc else ()
        state.apply(Action(kind, tuple(roles)))
        n_steps += 1
        assert n_steps <= n * (2 * n + 2)
    assert state.legal_kinds() == ()
    anchors = [instance.connective[0] for instance in state.instances]
    assert anchors == sorted(anchors)
    assert all(i < n for each in state.instances for part in PARTS for i in getattr(each, part))


@given(sentences.filter(len), st.data())
def test_the_oracle_reproduces_any_instances_with_different_anchors(tokens, data):
    index = st.integers(0, len(tokens) - 1)
    instance = st.builds(CausalInstance, st.lists(index, min_size=1), *[st.lists(index)] * 3)
    gold = data.draw(st.lists(instance, max_size=3, unique_by=lambda each: each.connective[0]))
    assert replay(tokens, oracle(tokens, gold)) == sorted(gold, key=lambda each: each.connective)


def test_the_oracle_reproduces_because(corpora):
    corpus = load_brat(corpora / "because")
    rows = [(s.tokens, gold) for s, gold in zip(corpus.data, corpus.target, strict=True)]
    assert sum(len(gold) for _, gold in rows) == 554
    assert sum(count_lost(tokens, gold, oracle(tokens, gold)) for tokens, gold in rows) <= 2


def test_a_lexicon_allows_only_anchors_whose_other_words_follow():
    lexicon = Lexicon([("too", "to")])
    assert Kind.NEW_CONN in lexicon.legal_kinds(State(["Too", "cold", "to", "play"]))
    assert lexicon.legal_kinds(State(["too", "cold"])) == (Kind.NO_CONN,)
    assert not lexicon.knows(["too", "to"], [0])


def test_a_path_is_read_from_the_candidates_end():
    arcs = [("nsubj", 1, 0), ("root", None, 1), ("case", 3, 2), ("obl", 1, 3), ("root", None, 4)]
    paths = Paths(Argument("a b c d e", list("abcde"), dependencies=arcs))
    assert paths.between(0, 2) == [("nsubj", True), ("obl", False), ("case", False)]
    assert paths.between(2, 2) == paths.between(4, 2) == []


def test_the_oracle_loads_no_torch():
    code = "import sys, sklearn_discourse.causal._oracle; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
