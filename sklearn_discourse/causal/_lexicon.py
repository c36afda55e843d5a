"""Limit a prediction to the connectives that training has seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sklearn_discourse.causal._transitions import Kind, State


def spell(tokens: Sequence[str], connective: Iterable[int]) -> tuple[str, ...]:
    """Return a connective's words, in lower case."""
    return tuple(tokens[index].lower() for index in connective)


class Lexicon:
    """Known connectives, each a sequence of lower-cased words that may stand apart."""

    def __init__(self, connectives: Iterable[Sequence[str]]) -> None:
        self._endings: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        for words in map(tuple, connectives):
            for cut in range(1, len(words) + 1):
                self._endings[words[:cut]].add(words[cut:])

    def knows(self, tokens: Sequence[str], connective: Iterable[int]) -> bool:
        """Say whether these tokens are a whole connective."""
        return () in self._endings.get(spell(tokens, connective), ())

    def legal_kinds(self, state: State) -> tuple[Kind, ...]:
        """Return the legal transitions, less those after which no known connective can result."""
        return tuple(kind for kind in state.legal_kinds() if self._allows(state, kind))

    def _allows(self, state: State, kind: Kind) -> bool:
        if kind is Kind.SPLIT:
            connective = state.spans_after_split()["connective"]
        elif kind in (Kind.NEW_CONN, Kind.CONN_FRAG):
            connective = [*state.spans["connective"], state.candidate]
        else:
            return True
        endings = self._endings.get(spell(state.tokens, connective), ())
        return any(_occurs(ending, state.tokens[state.candidate + 1 :]) for ending in endings)


def _occurs(words: Sequence[str], tokens: Sequence[str]) -> bool:
    """Say whether `tokens` has the words in this order."""
    remaining = map(str.lower, tokens)
    return all(word in remaining for word in words)
