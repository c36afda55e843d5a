import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree

from sklearn_discourse.text import cut_tree, flat_tree, read_tree
from sklearn_discourse.text._trees import MAX_TREE_DEPTH, as_bracketed, count_leaves

TREES = st.recursive(
    st.sampled_from("xyz").map(lambda word: Tree("T", [word])),
    lambda trees: st.builds(Tree, st.sampled_from("ABC"), st.lists(trees, min_size=1, max_size=3)),
)


def plain_cut(tree, positions):
    def prune(node, place):
        if isinstance(node, str):
            return node if tree.treepositions("leaves").index(place) in positions else None
        children = [prune(child, (*place, i)) for i, child in enumerate(node)]
        children = [child for child in children if child is not None]
        return Tree(node.label(), children) if children else None

    kept = prune(tree, ())
    while len(kept) == 1 and isinstance(kept[0], Tree):
        kept = kept[0]
    return kept


@given(TREES)
def test_reading_agrees_with_nltk(tree):
    built = []
    for label, children in read_tree(str(tree)):
        built.append(Tree(label, [built[child] for child in children]) if children else label)
    assert built[-1] == tree == Tree.fromstring(as_bracketed(tree))
    assert count_leaves(str(tree)) == len(tree.leaves())


@given(TREES, st.data())
def test_cutting_agrees_with_recursion(tree, data):
    positions = data.draw(st.sets(st.sampled_from(range(len(tree.leaves()))), min_size=1))
    assert Tree.fromstring(cut_tree(str(tree), positions)) == plain_cut(tree, positions)


def test_deep_trees_work_up_to_the_limit():
    def deep(depth):
        return "(S " * depth + "(T a)" + " (T b))" * depth

    assert cut_tree(deep(3000), {0, 3000}).count("(S") == 3000
    with pytest.raises(ValueError, match="levels deep"):
        read_tree(deep(MAX_TREE_DEPTH))


@pytest.mark.parametrize("tree", ["(S (T a)", "(T a))", "a", "(T a) (T b)"])
def test_malformed_trees_are_shown(tree):
    with pytest.raises(ValueError, match="matching brackets"):
        read_tree(tree)


def test_flat_tree_has_one_leaf_for_any_token():
    assert count_leaves(flat_tree([":)", "new york", "", "("])) == 4
