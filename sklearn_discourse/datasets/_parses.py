"""Parsed documents, from which each argument takes its own share."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, groupby
from pathlib import Path

from sklearn_discourse.datasets._files import blaming, error_at, read_lines
from sklearn_discourse.text import Argument, Pair, cut_argument, flat_tree

Arc = tuple[str, int | None, int]

_NEW_DOCUMENT = re.compile(r"#\s*newdoc[ _]id\s*=(.*)")
_FAILED_PARSE = re.compile(r"[\s()]*")


class ParsedDocument:
    """A document's sentences, each read only when an argument first needs it."""

    def __init__(self, lengths: Iterable[int], read_sentence: Callable[[int], Argument]) -> None:
        self._starts = [0, *accumulate(lengths)]
        self._sentence = cache(read_sentence)
        # Arg2 of one relation is often Arg1 of the next.
        self._arguments: dict[tuple[str, tuple[int, ...]], Argument] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def pair(self, texts: Sequence[str], positions: Sequence[Sequence[int]]) -> Pair:
        """Cut out two arguments, given the positions of their tokens in the document."""
        return self._argument(texts[0], positions[0]), self._argument(texts[1], positions[1])

    def _argument(self, text: str, positions: Sequence[int]) -> Argument:
        key = text, tuple(positions)
        if key not in self._arguments:
            parts = []
            for index, inside in groupby(sorted(set(positions)), self._sentence_at):
                start = self._starts[index]
                parts.append((self._sentence(index), [position - start for position in inside]))
            self._arguments[key] = cut_argument(text, parts)
        return self._arguments[key]

    def _sentence_at(self, position: int) -> int:
        if not 0 <= position < len(self):
            raise ValueError(
                f"token {position} lies outside the document, whose parse has {len(self)} tokens."
            )
        return bisect_right(self._starts, position) - 1


def parsed_sentence(
    tokens: Sequence[str],
    pos: Sequence[str] | None,
    tree: str | None,
    arcs: Iterable[Arc] | None,
    caveats: Counter[str],
) -> Argument:
    """Build a sentence, with a flat tree in place of a parse that failed."""
    if tree is not None and _FAILED_PARSE.fullmatch(tree):
        caveats["sentences given a flat tree because their parse failed"] += 1
        tree = flat_tree(tokens, pos)
    return Argument(" ".join(tokens), tokens, pos, tree, arcs)


@dataclass(slots=True)
class ConlluSentence:
    """The word lines of a sentence, left unsplit because most sentences are never needed."""

    path: Path
    line: int
    words: list[str] = field(default_factory=list)

    def columns(self) -> tuple[list[str], list[str] | None, list[Arc] | None]:
        """Return the tokens, the tags and the arcs. MISC holds gold labels, and is never read."""
        rows = [word.split("\t", 8) for word in self.words]
        if any(len(row) < 9 or row[0] != str(number) for number, row in enumerate(rows, 1)):
            problem = "each word of this sentence needs ten tab-separated columns and a rising ID."
            raise error_at(self.path, self.line, problem)
        # The treebank's own tags come first, as they are the ones in constituency trees.
        tags = [row[3] if row[4] == "_" else row[4] for row in rows]
        with blaming(self.path, self.line):
            arcs = [
                (row[7], None if row[6] == "0" else int(row[6]) - 1, position)
                for position, row in enumerate(rows)
                if row[6] != "_"
            ]
        return [row[1] for row in rows], None if set(tags) == {"_"} else tags, arcs or None


def read_conllu(path: Path) -> dict[str, list[ConlluSentence]]:
    """Split a CoNLL-U file into documents and sentences, without multiword lines or empty nodes."""
    documents: dict[str, list[ConlluSentence]] = {}
    name, sentence = "", None
    for number, line in read_lines(path):
        if line.partition("\t")[0].isdecimal():
            if sentence is None:
                sentence = ConlluSentence(path, number)
                documents.setdefault(name, []).append(sentence)
            sentence.words.append(line)
        elif line.isspace():
            sentence = None
        elif match := _NEW_DOCUMENT.match(line):
            name, sentence = match[1].strip(), None
    return documents
