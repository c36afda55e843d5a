"""A document's tokens as the parser reads them, with what the text's layout says of each."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain, groupby, pairwise

import numpy as np

from sklearn_discourse.parser._model import Rules
from sklearn_discourse.text import HAN, Document, Span, has_chinese, simplified, trimmed
from sklearn_discourse.text._layout import LIST_MARKER

#: What a token opens.
NOTHING, SENTENCE, PARAGRAPH = range(3)
#: Marks that are left off the ends of an argument, as in the Penn Discourse Treebank.
_STOPS = ".,;:!?-–—…。，；：！？、．"
#: Each quotation mark or bracket, with those that it may pair with.
_PARTNERS = {
    mark: family for family in ('"“”„', "«»", "「」", "『』", "()", "（）") for mark in family
}
_STOP, _OTHER_MARK, _WORD = range(3)
#: The only markers that a parser knows if it was trained without `Rules.free_arguments`.
_PLAIN_LIST_MARKER = re.compile(r"(?:[*•]|\d{1,2}[.)])[ \t]")
_CHARACTER_OR_RUN = re.compile(rf"[^\W{HAN}]+|\S")
_SHORTEST_STEM = 2

Range = tuple[int, int]


class Tokens:
    """The words of a document, which may be finer than its own tokens, and their offsets.

    `is_stop` marks what an argument neither starts nor ends with, and `is_word` what it cannot do
    without. `lists` gives the items of each list, by the token at which the first one starts.
    """

    def __init__(self, document: Document, rules: Rules, suffixes: Sequence[str] = ()) -> None:
        self.document = document
        self.words, offsets = document.words, document.tokens
        self.is_unspaced = rules.by_character and document.language == "zh"
        self._trims_marks = rules.free_arguments
        #: Which of the document's own tokens each word lies in.
        self._positions: Sequence[int] = range(len(offsets))
        if self.is_unspaced or suffixes:
            self._positions, self.words, offsets = self._split(tuple(suffixes))
        self.offsets = offsets
        flat = np.fromiter(chain.from_iterable(offsets), np.int64, 2 * len(offsets))
        self._starts, self._ends = flat[::2], flat[1::2]

        self.opens = np.zeros(len(offsets) + 1, dtype=np.int64)
        self.opens[self._first_tokens(document.sentences)] = SENTENCE
        paragraphs = self._first_tokens(document.paragraphs)
        self.opens[paragraphs[self.opens[paragraphs] > 0]] = PARAGRAPH
        self.opens[0] = self.opens[-1] = PARAGRAPH

        classes = np.fromiter(map(_class_of, self.words), np.int8, len(offsets))
        list_marker = LIST_MARKER if rules.free_arguments else _PLAIN_LIST_MARKER
        for start, _ in document.paragraphs:
            if marker := list_marker.match(document.text, start):
                classes[slice(*self.touching(*marker.span()))] = _STOP
        for heading in document.headings:
            classes[slice(*self.touching(*heading))] = _STOP
        self.is_stop, self.is_word = classes == _STOP, classes == _WORD

        self.lists = dict(self._lists()) if rules.free_arguments and document.list_items else {}
        # A lead-in and the first item are read as the one sentence that they are.
        self.opens[list(self.lists)] = NOTHING

    def __len__(self) -> int:
        return len(self.words)

    def touching(self, start: int, end: int) -> Range:
        """Return the first and the stop of the tokens that some characters touch."""
        return int(self._ends.searchsorted(start, "right")), int(self._starts.searchsorted(end))

    def span(self, stretches: Sequence[Range]) -> Span:
        """Return the `Span` of some stretches of tokens."""
        document, characters = self.document, []
        positions: list[int] = []
        for first, stop in stretches:
            pieces = document.without_markup(self.offsets[first][0], self.offsets[stop - 1][1])
            if len(pieces) > 1:
                pieces = [each for piece in pieces if (each := trimmed(document.text, *piece))]
            characters += pieces
            lowest = max(self._positions[first], positions[-1] + 1 if positions else 0)
            positions += range(lowest, self._positions[stop - 1] + 1)
        text = " ".join([document.text[start:end] for start, end in characters])
        return Span(tuple(characters), tuple(positions), text)

    def without_lone_marks(self, stretches: list[Range]) -> list[Range]:
        """Trim a quotation mark or bracket off an argument that does not hold its partner."""
        if not self._trims_marks:
            return stretches

        def is_trimmed(token: int) -> bool:
            if (partners := _PARTNERS.get(self.words[token])) is None:
                return bool(self.is_stop[token])
            return sum(w in partners for a, b in stretches for w in self.words[a:b]) == 1

        first, stop = stretches[0][0], stretches[-1][1]
        while first + 1 < stretches[0][1] and is_trimmed(first):
            first += 1
        while stop - 1 > max(stretches[-1][0], first) and is_trimmed(stop - 1):
            stop -= 1
        return [(max(a, first), min(b, stop)) for a, b in stretches]

    def follows_space(self, first: int, stop: int) -> list[bool]:
        """Say whether a reader expects a space before each token. The first has none."""
        words, prose = self.words, self.document.prose
        spaces = [False]
        for token in range(first + 1, stop):
            pair = words[token - 1] + words[token]
            between = prose(self.offsets[token - 1][1], self.offsets[token][0])
            if self.is_unspaced:
                spaces.append(pair.isascii() and pair.isalnum())
            else:
                # Segmented Chinese has spaces that no encoder met in training.
                spaces.append(any(map(str.isspace, between)) and not has_chinese(pair))
        return spaces

    def _first_tokens(self, ranges: Sequence[Range]) -> np.ndarray:
        return self._ends.searchsorted([start for start, _ in ranges], "right")

    def _split(self, suffixes: tuple[str, ...]) -> tuple[list[int], list[str], tuple[Range, ...]]:
        document, spelled = self.document, self.words
        cut = _characters if self.is_unspaced else partial(_stem, suffixes=suffixes)
        if self.is_unspaced:
            # A few characters are simplified in one word and not in another.
            whole, ends = simplified("".join(spelled)), accumulate(map(len, spelled), initial=0)
            spelled = [whole[start:end] for start, end in pairwise(ends)]
        positions, words, offsets = [], [], []
        for position, (word, (start, end)) in enumerate(zip(spelled, document.tokens, strict=True)):
            places: Sequence[int] = range(start, end)
            if len(word) != end - start:
                places = [place for place in places for _ in document.prose(place, place + 1)]
            for part, first, stop in cut(word):
                positions.append(position)
                words.append(part)
                offsets.append((places[first], end if stop == len(word) else places[stop - 1] + 1))
        return positions, words, tuple(offsets)

    def _lists(self) -> Iterator[tuple[int, list[Range]]]:
        items = set(self.document.list_items)
        for is_item, paragraphs in groupby(self.document.paragraphs, items.__contains__):
            if not is_item:
                continue
            ranges = [self.touching(*each) for each in paragraphs]
            first = ranges[0][0]
            if 1 < first < len(self) and self.words[first - 1] in ":：" and self.is_word[first - 2]:
                words = (
                    start + np.flatnonzero(~self.is_stop[start:stop]) for start, stop in ranges
                )
                yield first, [(int(each[0]), int(each[-1]) + 1) for each in words if len(each)]


@lru_cache(maxsize=2**16)
def _class_of(word: str) -> int:
    if not word.strip(_STOPS):
        return _STOP
    return _WORD if any(map(str.isalnum, word)) else _OTHER_MARK


@lru_cache(maxsize=2**16)
def _characters(word: str) -> list[tuple[str, int, int]]:
    return [(match[0], *match.span()) for match in _CHARACTER_OR_RUN.finditer(word)]


def _stem(word: str, suffixes: tuple[str, ...]) -> list[tuple[str, int, int]]:
    """Cut the longest of the suffixes off a word."""
    if not word[_SHORTEST_STEM:].endswith(suffixes):
        return [(word, 0, len(word))]
    cut = len(word) - max(len(each) for each in suffixes if word[_SHORTEST_STEM:].endswith(each))
    return [(word[:cut], 0, cut), (word[cut:], cut, len(word))]
