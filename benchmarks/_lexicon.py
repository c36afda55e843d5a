"""The baseline of the causal tagger: a list of connectives."""

from collections import Counter

from sklearn.base import BaseEstimator

from sklearn_discourse import CausalInstance


class LexiconTagger(BaseEstimator):
    """Tag the gapless word sequences that are connectives in a share of their training uses."""

    def __init__(self, least_share=0.3):
        self.least_share = least_share

    def fit(self, X, y):
        causal = Counter(
            lowered(sentence)[found.connective[0] : found.connective[-1] + 1]
            for sentence, instances in zip(X, y, strict=True)
            for found in instances
            if found.connective[-1] - found.connective[0] < len(found.connective)
        )
        self.sizes_ = sorted(set(map(len, causal)), reverse=True)
        uses = Counter(
            words[start : start + size]
            for words in map(lowered, X)
            for size in self.sizes_
            for start in range(len(words) - size + 1)
        )
        self.known_ = {words for words, n in causal.items() if n >= self.least_share * uses[words]}
        return self

    def predict(self, X):
        return [list(self._scan(lowered(sentence))) for sentence in X]

    def _scan(self, words):
        start = 0
        while start < len(words):
            candidates = (words[start : start + size] for size in self.sizes_)
            size = len(next((each for each in candidates if each in self.known_), ()))
            if size:
                yield CausalInstance(range(start, start + size))
            start += size or 1


def lowered(sentence):
    return tuple(token.lower() for token in sentence.tokens)
