"""From each token's tags to whole connectives, which may have several words and two parts."""

import math

import numpy as np

from sklearn_discourse.parser._candidates import DETECTION, PHRASE, SIGNALLED, Candidates
from sklearn_discourse.parser._labels import BEGINS, CONTINUES, OUTSIDE, SECOND_PART, Lexicon
from sklearn_discourse.parser._model import Rules
from sklearn_discourse.parser._spans import Spans
from sklearn_discourse.parser._windows import Batch

_TINY = 1e-6


def find_connectives(
    batch: Batch, tags: np.ndarray, lexicon: Lexicon, rules: Rules, lowest: float
) -> Candidates:
    """Return a candidate for each phrase with a token that is at least `lowest` likely in one."""
    inside = 1 - tags[:, OUTSIDE]
    phrases = _Phrases(batch, tags, lexicon, rules)
    anchors: list[int] = []
    stretches: list[tuple[int, int, int]] = []
    shares, free = [], 0
    for token in np.flatnonzero((inside >= lowest) & batch.may_anchor).tolist():
        if token < free or not (phrase := phrases.covering(token, free)):
            continue
        start, free, share = phrase
        owner = None
        if tags[start, SECOND_PART] > tags[start, BEGINS]:
            owner = _first_part(batch, anchors, start, inside, lexicon, rules)
        if owner is None:
            owner = len(anchors)
            anchors.append(start)
            shares.append(share)
        stretches.append((owner, start, free))

    found = Candidates.at(np.array(anchors, dtype=np.int64), SIGNALLED, len(lexicon.labels))
    found.connectives = Spans.of_tokens(*Spans.of(sorted(stretches)).tokens())
    found.presence[:] = found.steps[:, DETECTION] = inside[found.anchors]
    if rules.weighs_alternatives:
        found.steps[:, PHRASE] = shares
    return found


def spellings(batch: Batch, connectives: Spans, n_candidates: int) -> list[str]:
    """Spell each candidate's connective as an inventory does."""
    return [
        " ".join(word for start, stop in parts for word in batch.words[start:stop]).lower()
        for parts in connectives.by_owner(n_candidates)
    ]


def pairing(words: list[str], first_part: int, second_part: int) -> str:
    """Name a connective of two parts by the first word of each."""
    return f"{words[first_part]} {words[second_part]}".lower()


def _first_part(
    batch: Batch,
    anchors: list[int],
    second_part: int,
    inside: np.ndarray,
    lexicon: Lexicon,
    rules: Rules,
) -> int | None:
    """Find the connective earlier in the sentence that a second part completes."""
    for owner in reversed(range(len(anchors))):
        anchor = anchors[owner]
        if batch.sentence_of[anchor] != batch.sentence_of[second_part]:
            break
        # A doubtful part must not take a sure connective down with it.
        is_sure = 3 * inside[anchor] > inside[second_part]
        if rules.weighs_alternatives:
            is_sure &= 2 * inside[second_part] > inside[anchor]
        if is_sure and pairing(batch.words, anchor, second_part) in lexicon.pairs:
            return owner
    return None


class _Phrases:
    """Chooses how far a connective reaches."""

    def __init__(self, batch: Batch, tags: np.ndarray, lexicon: Lexicon, rules: Rules) -> None:
        self._batch, self._tags, self._lexicon, self._rules = batch, tags, lexicon, rules
        self._words = tuple(map(str.lower, batch.words))
        outside, second = tags[:, OUTSIDE] + _TINY, tags[:, SECOND_PART] + 2 * _TINY
        self._opening = np.log((tags[:, BEGINS] + second) / outside).tolist()
        self._going_on = np.log((tags[:, CONTINUES] + second) / outside).tolist()
        self._continues = (tags.argmax(axis=1) == CONTINUES).tolist()

    def covering(self, token: int, free: int) -> tuple[int, int, float] | None:
        """Return the start and stop of the likeliest phrase, and how well the tags fit it.

        One that training has shown is favoured, so that "in order" is not cut to "order".
        """
        sentence = self._batch.sentence_of[token]
        first, end = self._batch.bounds[sentence : sentence + 2].tolist()
        bonuses = {}
        if self._tags[token, BEGINS] >= self._rules.lowest_if_unknown:
            stop = token + 1
            while stop < end and self._continues[stop]:
                stop += 1
            bonuses[token, stop] = 0.0
        for place, phrase in self._lexicon.phrases_with.get(self._words[token], ()):
            start, stop = token - place, token - place + len(phrase)
            if start >= max(first, free) and stop <= end and self._words[start:stop] == phrase:
                bonuses[start, stop] = self._rules.bonus_if_known
        if not bonuses:
            return None

        def log_odds(phrase: tuple[int, int]) -> float:
            start, stop = phrase
            return bonuses[phrase] + self._opening[start] + sum(self._going_on[start + 1 : stop])

        start, stop = max(bonuses, key=log_odds)
        opens = 1 / (1 + math.exp(self._going_on[start] - self._opening[start]))
        return start, stop, opens if bonuses[start, stop] else opens / 2
