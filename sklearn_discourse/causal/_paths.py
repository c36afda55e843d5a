"""Paths through a dependency tree."""

from sklearn_discourse.text import Argument

#: A relation, and whether its head lies on the anchor's side.
Edge = tuple[str, bool]


class Paths:
    """The path from any token of a sentence to any other."""

    def __init__(self, sentence: Argument) -> None:
        self._arcs = {arc.dependent: arc for arc in sentence.dependencies or ()}

    def between(self, candidate: int, anchor: int) -> list[Edge]:
        """Return the edges from the candidate's end on; none if no tree holds both tokens."""
        rising, falling = self._ancestors(candidate), self._ancestors(anchor)
        for token, height in rising.items():
            if token in falling:
                up, down = list(rising)[:height], list(falling)[: falling[token]]
                return [(self._arcs[each].relation, True) for each in up] + [
                    (self._arcs[each].relation, False) for each in reversed(down)
                ]
        return []

    def _ancestors(self, token: int | None) -> dict[int, int]:
        """Return the token and those above it, each with its distance."""
        found: dict[int, int] = {}
        while token is not None and token not in found:  # A faulty parse may have a cycle.
            found[token] = len(found)
            token = self._arcs[token].head if token in self._arcs else None
        return found
