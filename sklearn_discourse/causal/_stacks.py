"""What each of the ten LSTMs has read at each step, as nodes of a prefix tree.

An LSTM's state depends on nothing but the items that it has read. So a push goes to a child and a
pop back to the parent, and the arithmetic can wait until many nodes can be computed together.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from sklearn_discourse.causal._paths import Paths
from sklearn_discourse.causal._transitions import LEFTWARDS, RIGHTWARDS, Action, Kind, State
from sklearn_discourse.text import PARTS, Argument

LAMBDAS = ("lambda1", "lambda2", "lambda3", "lambda4")
#: The items of these are tokens. Those of "history" are actions, and those of "path" edges.
OF_TOKENS = (*LAMBDAS, *PARTS)
STACKS = (*OF_TOKENS, "history", "path")

#: The node at which an LSTM has read its default item, and nothing else.
ROOT = 0
DEFAULT_ITEM = -1


class Chains(NamedTuple):
    """Sequences from the root that pass through every node of a tree, end to end."""

    items: list[int]
    lengths: list[int]
    places: dict[int, int]  # Where in `items` each node is.


class PrefixTree:
    """Sequences of items, with one node for each distinct prefix. Parents precede children."""

    def __init__(self) -> None:
        self.parents, self.items = [ROOT], [DEFAULT_ITEM]
        self._children: dict[tuple[int, int], int] = {}

    def push(self, node: int, item: int) -> int:
        """Return the node that reading `item` leads to."""
        child = self._children.setdefault((node, item), len(self.items))
        if child == len(self.items):
            self.parents.append(node)
            self.items.append(item)
        return child

    def read(self, items: Iterable[int]) -> list[int]:
        """Return the root, and the node after each item."""
        return list(accumulate(items, self.push, initial=ROOT))

    def chains(self) -> Chains:
        """Return one sequence for each leaf."""
        chains = Chains([], [], {})
        for leaf in reversed(range(len(self.items))):
            if leaf not in chains.places:
                nodes = [leaf]
                while nodes[-1] != ROOT:
                    nodes.append(self.parents[nodes[-1]])
                for node in reversed(nodes):
                    chains.places[node] = len(chains.items)
                    chains.items.append(self.items[node])
                chains.lengths.append(len(nodes))
        return chains


class Stacks:
    """A sentence's `State`, with the node at the top of each stack.

    Parameters
    ----------
    trees : dict of PrefixTree
        One for each stack in use. Sentences may share them, if their tokens' numbers differ.
    relations : dict
        The number of each known dependency relation, from 1. An edge's item is twice that, plus 1
        if its head lies on the anchor's side.
    first_token : int
        The item that stands for the sentence's first token.
    """

    def __init__(
        self,
        sentence: Argument,
        trees: Mapping[str, PrefixTree],
        actions: Sequence[Action],
        relations: Mapping[str, int],
        first_token: int = 0,
    ) -> None:
        self.state = State(sentence.tokens)
        self._trees, self._actions, self._relations = trees, actions, relations
        self._paths = Paths(sentence)
        self._tokens = range(first_token, first_token + len(sentence.tokens))
        self._prefixes = trees["lambda1"].read(self._tokens)
        self._suffixes = trees["lambda4"].read(reversed(self._tokens))[::-1]
        #: The node for each of `STACKS`.
        self.tops = dict.fromkeys(STACKS, ROOT) | {"lambda4": self._suffixes[0]}

    def advance(self, number: int) -> None:
        """Take the action of this number."""
        state, tops, action = self.state, self.tops, self._actions[number]
        token = self._tokens[state.candidate]
        state.advance(action)
        tops["lambda1"], tops["lambda4"] = self._prefixes[state.left], self._suffixes[state.right]
        self._push("history", number)
        if not state.is_open:
            tops.update(dict.fromkeys(("lambda2", "lambda3", *PARTS, "path"), ROOT))
            return
        if action.kind is Kind.SPLIT:
            for part, span in state.spans.items():
                tops[part] = self._trees[part].read(self._tokens[index] for index in span)[-1]
        elif action.kind in LEFTWARDS:
            self._push("lambda2", token)
        elif action.kind in RIGHTWARDS:
            self._push("lambda3", token)
        else:
            self._push("connective", token)
        for role in action.roles:
            self._push(role, token)
        if "path" in self._trees:
            edges = self._paths.between(state.candidate, state.anchor)
            items = (2 * self._relations.get(name, 0) + is_rising for name, is_rising in edges)
            tops["path"] = self._trees["path"].read(items)[-1]

    def _push(self, stack: str, item: int) -> None:
        if stack in self._trees:
            self.tops[stack] = self._trees[stack].push(self.tops[stack], item)
