"""The search for word classes whose bigrams have the most mutual information.

With ``f(x) = x log x``, that information times the number of bigrams is, up to a constant,
``sum f(count of a class bigram) - 2 sum f(size of a class)``. So pooling two counts ``a`` and
``b`` changes it by ``f(a + b) - f(a) - f(b)``, which is zero if either is: only the classes that
a word really stands next to need be looked at.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

# The last two words, and classes, are context only: the sentence boundary, and all rare words.
N_FIXED = 2
# A smaller gain is rounding error, on which a word would move back and forth for ever.
_LEAST_GAIN = 1e-7


class _Item(NamedTuple):
    """A word or a class that is to join a class: how often it meets each class, and itself."""

    before: np.ndarray
    after: np.ndarray
    repeats: float
    size: float


class ClassBigrams:
    """The bigram counts of word classes, kept up to date as words move and classes merge.

    At first the `n_classes` first words have a class each, and the others count as rare.

    Parameters
    ----------
    bigrams : sparse array of shape (n_words + 2, n_words + 2)
        How often each word is followed by each other, frequent words first.
    n_classes : int
        At most `n_words`.
    """

    def __init__(self, bigrams: sparse.csr_array, n_classes: int) -> None:
        self.n_classes = n_classes
        self._n_words = bigrams.shape[0] - N_FIXED
        self._word_sizes = bigrams.sum(axis=1)
        self._word_repeats = bigrams.diagonal()
        self._next = (bigrams - sparse.diags_array(self._word_repeats)).tocsr()
        self._previous = self._next.T.tocsr()

        width = n_classes + N_FIXED
        self._classes = np.minimum(np.arange(bigrams.shape[0]), n_classes)
        self._classes[-1] = width - 1
        self._sizes = np.bincount(self._classes, self._word_sizes, width)
        cells = bigrams.tocoo()
        places = self._classes[cells.row], self._classes[cells.col]
        self._counts = sparse.coo_array((cells.data, places), shape=(width, width)).toarray()
        # Columns are read as often as rows, and a second copy makes them contiguous.
        self._transposed = self._counts.T.copy()

    @property
    def labels(self) -> np.ndarray:
        """The class of each word."""
        return self._classes[: self._n_words]

    def exchange(self) -> int:
        """Move each word in turn to its best class, and return the number that moved."""
        n_moved = 0
        for word in range(self._n_words):
            old, size = self._classes[word], self._word_sizes[word]
            is_placed = old < self.n_classes
            # Emptying a class is a merge, which never gains.
            if is_placed and self._sizes[old] == size:
                continue
            item = _Item(
                self._neighbours(self._previous, word),
                self._neighbours(self._next, word),
                self._word_repeats[word],
                size,
            )
            self._add(item, old, sign=-1)
            gains = self._gains(item)
            new = int(gains.argmax())
            if is_placed and gains[new] < gains[old] + _LEAST_GAIN:
                new = old
            self._add(item, new)
            self._classes[word] = new
            n_moved += int(new != old)
        return n_moved

    def agglomerate(self) -> list[tuple[int, int]]:
        """Merge the two classes that lose least, again and again until one is left.

        Returns the merges as (kept, absorbed), where the kept class is the larger. It uses up
        the counts; `labels` stay those of the unmerged classes.
        """
        n = self.n_classes
        is_gone = np.zeros(n, dtype=bool)
        gains = np.empty((n, n))
        for index in range(n):
            gains[index] = self._gains(self._as_item(index))
        np.fill_diagonal(gains, -np.inf)
        row_best = gains.max(axis=1)

        merges = []
        for _ in range(n - 1):
            first = int(row_best.argmax())
            pair = first, int(gains[first].argmax())
            kept, absorbed = sorted(pair, key=lambda index: (-self._sizes[index], index))
            merges.append((kept, absorbed))
            is_gone[absorbed] = True

            is_stale = (gains[:, pair] == row_best[:, None]).any(axis=1)
            for counts in (self._counts, self._transposed):
                is_stale[_pool_contexts(gains, counts[kept, :n], counts[absorbed, :n])] = True
            self._merge(kept, absorbed)
            gains[absorbed] = gains[:, absorbed] = row_best[absorbed] = -np.inf
            fresh = np.where(is_gone, -np.inf, self._gains(self._as_item(kept)))
            fresh[kept] = -np.inf
            gains[kept] = gains[:, kept] = fresh

            is_stale[kept] = True
            stale = np.flatnonzero(is_stale & ~is_gone)
            np.maximum(row_best, fresh, out=row_best)
            row_best[stale] = gains[stale].max(axis=1)
        return merges

    def _neighbours(self, bigrams: sparse.csr_array, word: int) -> np.ndarray:
        row = slice(bigrams.indptr[word], bigrams.indptr[word + 1])
        return np.bincount(self._classes[bigrams.indices[row]], bigrams.data[row], len(self._sizes))

    def _as_item(self, index: int) -> _Item:
        before, after = self._transposed[index].copy(), self._counts[index].copy()
        before[index] = after[index] = 0
        return _Item(before, after, self._counts[index, index], self._sizes[index])

    def _add(self, item: _Item, index: int, sign: int = 1) -> None:
        for counts, row, column in (
            (self._counts, item.after, item.before),
            (self._transposed, item.before, item.after),
        ):
            counts[index] += sign * row
            (met,) = (column > 0).nonzero()
            counts[met, index] += sign * column[met]
            counts[index, index] += sign * item.repeats
        self._sizes[index] += sign * item.size

    def _merge(self, kept: int, absorbed: int) -> None:
        item = self._as_item(absorbed)
        self._add(item, absorbed, sign=-1)
        self._add(item, kept)

    def _gains(self, item: _Item) -> np.ndarray:
        """Return the change in the objective if `item` joined each of the classes."""
        gains = -2 * _pooling_gain(self._sizes, item.size)
        for counts, own in ((self._transposed, item.after), (self._counts, item.before)):
            (met,) = (own > 0).nonzero()
            gains += _pooling_gain(counts[met], own[met, None]).sum(axis=0)
        # Bigrams between the item and the class that it joins all fall in one cell, not in two.
        (met,) = (item.before + item.after + item.repeats > 0).nonzero()
        inner, before, after = self._counts[met, met], item.before[met], item.after[met]
        whole = inner + before + after + item.repeats
        terms = _x_log_x(np.array([whole, inner, inner + before, inner + after]))
        gains[met] += terms[0] + terms[1] - terms[2] - terms[3]
        if item.repeats:
            gains -= _x_log_x(item.repeats)
        return gains[: self.n_classes]


def _pool_contexts(gains: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Update the gains of other merges, as two of their contexts become one; return their rows."""
    (met,) = (first + second > 0).nonzero()
    first, second = first[met], second[met]
    change = _pooling_gain((first + second)[:, None], first + second)
    for counts in (first, second):
        (own,) = (counts > 0).nonzero()
        change[np.ix_(own, own)] -= _pooling_gain(counts[own, None], counts[own])
    gains[np.ix_(met, met)] += change
    return met


def _pooling_gain(a: np.ndarray, b: np.ndarray | float) -> np.ndarray:
    return _x_log_x(a + b) - _x_log_x(a) - _x_log_x(b)


def _x_log_x(counts: np.ndarray | float) -> np.ndarray:
    # Counts are whole numbers. This is several times as fast as scipy.special.xlogy.
    return counts * np.log(np.maximum(counts, 1))
