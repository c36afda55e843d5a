"""From annotated instances to the actions that build them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple

from sklearn_discourse.causal._transitions import Action, Kind, State, replay
from sklearn_discourse.text import ROLES, CausalInstance


def oracle(tokens: Sequence[str], instances: Iterable[CausalInstance]) -> list[Action]:
    """Return the actions for these instances, or for as much of them as can be expressed.

    The forced SHIFTs are left out.
    """
    by_anchor = defaultdict(list)
    for instance in sorted(set(instances), key=astuple):
        by_anchor[instance.connective[0]].append(instance)
    state, actions = State(tokens), []
    while not state.is_final:
        group = by_anchor[state.anchor]
        actions.append(action := _choose(state, group))
        if action.kind is Kind.SPLIT:
            del group[0]
        state.advance(action)
    return actions


def count_lost(
    tokens: Sequence[str], instances: Iterable[CausalInstance], actions: Iterable[Action]
) -> int:
    """Count the instances that the actions do not reproduce exactly."""
    return (Counter(instances) - Counter(replay(tokens, actions))).total()


def _choose(state: State, group: Sequence[CausalInstance]) -> Action:
    """Choose one action, where `group` holds the anchor's instances from the current one on."""
    if not state.is_open:
        return Action(Kind.NEW_CONN if group else Kind.NO_CONN)
    current, word, legal = group[0], state.candidate, state.legal_kinds()
    if word in current.connective:
        if Kind.CONN_FRAG in legal:
            return Action(Kind.CONN_FRAG)
    elif len(group) > 1 and word in group[1].connective and Kind.SPLIT in legal:
        return Action(Kind.SPLIT)
    roles = tuple(role for role in ROLES if word in getattr(current, role))
    if word < state.anchor:
        return Action(Kind.LEFT_ARC if roles else Kind.NO_ARC_LEFT, roles)
    return Action(Kind.RIGHT_ARC if roles else Kind.NO_ARC_RIGHT, roles)
