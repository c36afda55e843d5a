"""The GUM corpus with its PDTB-style layer, GDTB."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from sklearn_discourse.datasets._corpus import Span
from sklearn_discourse.datasets._files import (
    CorpusError,
    error_at,
    existing,
    read_lines,
    read_text,
    visible_files,
)
from sklearn_discourse.datasets._parses import ParsedDocument, parsed_sentence, read_conllu
from sklearn_discourse.datasets._pdtb3 import Ranges, argument_ranges, read_pdtb3
from sklearn_discourse.datasets._relations import Names, Relation, as_names, collect
from sklearn_discourse.text import Argument, Pair
from sklearn_discourse.utils.checks import check_choice
from sklearn_discourse.utils.files import PathLike

GUM_SPLITS = ("train", "dev", "test", "test2")
GOLD_FOLDER = "rst/gdtb/pdtb/gold/00"

_BLANK_LINE = re.compile(r"\n[ \t]*\n\s*")


def load_gum(
    path: PathLike,
    *,
    split: Names | None = None,
    types: Names = "auto",
    scheme: str | None = "auto",
    return_X_y: bool = False,
) -> Any:
    """Load GUM's PDTB-style relations, with tags, trees and dependencies.

    Parameters
    ----------
    path : path
        A copy of the GUM repository: the folder with ``splits.md``, ``rst``, ``dep`` and ``const``.
    split : {"train", "dev", "test", "test2"} or list of them, optional
        By default every document that is there.
    types : str or list of str, default="auto"
        Relation types such as ``"Explicit"``, or ``"non-explicit"``, or ``"all"``.
        The default is ``"Implicit"``.
    scheme : str or None, default="auto"
        The label set, by default ``"pdtb3-14"``. ``"top"`` gives the four classes, and None the
        labels as written.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of the corpus.

    Returns
    -------
    Corpus or tuple

    See Also
    --------
    fetch_gum : Download the corpus first.

    Examples
    --------
    >>> from sklearn_discourse.datasets import load_gum
    >>> X, y = load_gum("gum", split="train", return_X_y=True)  # doctest: +SKIP
    """
    check_gum_split(split)
    root = existing(path)
    if not (root / GOLD_FOLDER).is_dir() or not (root / "splits.md").is_file():
        raise CorpusError(
            f"{root} is not a copy of GUM: it must hold splits.md and {GOLD_FOLDER}. "
            "Release 11.1.0 has both, and fetch_gum() downloads them."
        )
    caveats: Counter[str] = Counter()
    return collect(
        read_gum(root, [file.name for file in visible_files(root / GOLD_FOLDER)], caveats),
        root,
        types=types,
        scheme=scheme,
        split=split,
        return_X_y=return_X_y,
        caveats=caveats,
    )


def check_gum_split(split: Names | None) -> None:
    """Raise a ValueError unless GUM has the split or splits."""
    for name in () if split is None else as_names(split):
        check_choice(name, "split", GUM_SPLITS)


def document_files(name: str) -> tuple[str, str, str, str]:
    """Name a document's relations, raw text, dependencies and trees within the repository."""
    raw = f"rst/gdtb/pdtb/raw/00/{name}"
    return f"{GOLD_FOLDER}/{name}", raw, f"dep/{name}.conllu", f"const/{name}.ptb"


def read_splits(path: Path) -> dict[str, str]:
    """Read which split each document is in from ``splits.md``."""
    splits, current = {}, ""
    for _, line in read_lines(path):
        mark, _, name = line.strip().partition(" ")
        if mark == "##":
            current = name.strip()
        elif mark == "*" and current:
            splits[name.strip()] = current
    return splits


def read_gum(root: Path, names: Iterable[str], caveats: Counter[str]) -> Iterator[Relation]:
    """Yield the relations of the named documents."""
    splits = read_splits(root / "splits.md")
    for name in names:
        if name not in splits:
            caveats["documents that splits.md does not list"] += 1
        document = _Document(root, name, caveats)
        gold = root / GOLD_FOLDER / name
        for relation in read_pdtb3(gold, name, document.text, splits.get(name), caveats):
            relation.parse = partial(document.parse, relation.texts, argument_ranges(relation))
            first, second, connective = (
                Span(span.characters, document.positions(span.characters or ()))
                for span in relation.spans
            )
            relation.spans = first, second, connective
            yield relation


class _Document:
    """A raw text, which is its tokens joined by spaces, and the parses that go with it."""

    def __init__(self, root: Path, name: str, caveats: Counter[str]) -> None:
        _, raw, self._dep, self._const = (root / file for file in document_files(name))
        if not raw.is_file():
            raise CorpusError(f"{raw} is missing, and it holds the text of {name}.")
        self.text = read_text(raw, "utf-8")
        self._words = self.text.rstrip().split(" ")
        self._starts = [0, *accumulate(len(word) + 1 for word in self._words)]
        self._caveats = caveats

    def positions(self, ranges: Ranges) -> tuple[int, ...]:
        """Return the positions of the tokens that the character ranges touch."""
        positions: list[int] = []
        for start, end in ranges:
            # Adding one skips the token before a range that opens with a space.
            first = bisect_right(self._starts, start + 1) - 1
            positions += range(first, min(bisect_left(self._starts, end), len(self._words)))
        return tuple(positions)

    def parse(self, texts: tuple[str, str], ranges: tuple[Ranges, Ranges]) -> Pair:
        """Cut out both arguments with their parses."""
        return self._parsed.pair(texts, list(map(self.positions, ranges)))

    @cached_property
    def _parsed(self) -> ParsedDocument:
        caveats, words = self._caveats, self._words
        if not self._dep.is_file():
            caveats["documents without parses, for want of their file in dep"] += 1
            return ParsedDocument([len(words)], lambda _: Argument("", words))
        sentences = [each for document in read_conllu(self._dep).values() for each in document]
        starts = [0, *accumulate(len(sentence.words) for sentence in sentences)]
        if starts[-1] != len(words):
            problem = f"it has {starts[-1]} tokens, but the raw text has {len(words)}."
            raise error_at(self._dep, None, problem)
        trees, const = self._trees(len(sentences)), self._const

        def read_sentence(index: int) -> Argument:
            sentence = sentences[index]
            tokens, tags, arcs = sentence.columns()
            if tokens != words[starts[index] : starts[index + 1]]:
                raise error_at(sentence.path, sentence.line, "the raw text has other words here.")
            tree = " ".join(trees[index].split()) if trees else None
            try:
                return parsed_sentence(tokens, tags, tree, arcs, caveats)
            except ValueError as error:
                problem = f"{error} (This sentence goes with tree {index + 1} of {const}.)"
                raise error_at(sentence.path, sentence.line, problem) from None

        return ParsedDocument((len(sentence.words) for sentence in sentences), read_sentence)

    def _trees(self, n_sentences: int) -> list[str]:
        if not self._const.is_file():
            self._caveats["documents without trees, for want of their file in const"] += 1
            return []
        trees = _BLANK_LINE.split(read_text(self._const).strip())
        if len(trees) != n_sentences:
            problem = f"it has {len(trees)} trees for {n_sentences} sentences."
            raise error_at(self._const, None, problem)
        return trees
