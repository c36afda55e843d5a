"""The folders of the CoNLL-2015 and 2016 shared tasks."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from sklearn_discourse.datasets._corpus import Span
from sklearn_discourse.datasets._files import (
    CorpusError,
    check_not_repeated,
    each_existing,
    error_at,
    read_json_lines,
    read_text,
)
from sklearn_discourse.datasets._parses import Arc, ParsedDocument, parsed_sentence
from sklearn_discourse.datasets._pdtb2 import mend_line_breaks
from sklearn_discourse.datasets._pdtb3 import is_chinese, relation_type
from sklearn_discourse.datasets._relations import NON_EXPLICIT, Names, Relation, collect
from sklearn_discourse.text import Argument, Pair
from sklearn_discourse.utils.files import PathLike

RELATION_FILES = (
    "relations.json",
    "pdtb-data.json",
    "pdtb_trial_data.json",
    "relations-no-senses.json",
)
_PARSE_FILES = ("parses.json", "pdtb-parses.json", "pdtb_trial_parses.json")
_SPLIT = re.compile(r"(?<![a-z])(train|dev|blind|test|trial)(?![a-z])")
_MALFORMED = (KeyError, IndexError, TypeError, AttributeError)


def load_conll(
    path: PathLike | Iterable[PathLike],
    *,
    types: Names = "auto",
    scheme: str | None = "auto",
    return_X_y: bool = False,
) -> Any:
    """Load CoNLL-2015 or 2016 shared task data: the PDTB in English, or the CDTB in Chinese.

    Arguments carry tags, trees and dependencies. A sentence whose parse failed gets a flat tree.

    Parameters
    ----------
    path : path or list of paths
        Folders with ``relations.json`` and ``parses.json``, or their 2015 counterparts. A file of
        relations may stand for its folder; ``relations-no-senses.json`` gives no labels.
    types : str or list of str, default="auto"
        Relation types such as ``"Implicit"``, or ``"all"``. The default is ``"non-explicit"``.
    scheme : str or None, default="auto"
        The label set: by default ``"conll-en"`` or ``"cdtb"``, following the language.
        None keeps the labels as written.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of the corpus.

    Returns
    -------
    Corpus or tuple

    Examples
    --------
    >>> from sklearn_discourse.datasets import load_conll
    >>> cdtb = load_conll(["zh-train", "zh-dev"], types="Implicit")  # doctest: +SKIP
    """
    paths = each_existing(path)
    files = list(map(_relations_file, paths))
    check_not_repeated(files)
    caveats: Counter[str] = Counter()
    return collect(
        (relation for file in files for relation in _read(file, caveats)),
        ", ".join(map(str, paths)),
        types="non-explicit" if isinstance(types, str) and types == "auto" else types,
        scheme=scheme,
        return_X_y=return_X_y,
        caveats=caveats,
    )


def _relations_file(path: Path) -> Path:
    if file := (path if path.is_file() else _first_file(path, RELATION_FILES)):
        return file
    raise CorpusError(f"{path} is no CoNLL folder: it has none of {', '.join(RELATION_FILES)}.")


def _first_file(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _read(path: Path, caveats: Counter[str]) -> Iterator[Relation]:
    relations = [_relation(record, path, number) for number, record in read_json_lines(path)]
    labelled = any(relation.senses for relation in relations)
    chinese = is_chinese("".join(relation.texts[0][:200] for relation in relations[:50]))
    splits = _SPLIT.findall(path.absolute().parent.name.casefold())
    parses = _Parses(path.parent, caveats)
    for relation in relations:
        relation.senses = relation.senses if labelled else None
        relation.usual_scheme = "cdtb" if chinese else "conll-en"
        relation.split = "blind" if "blind" in splits else next(reversed(splits), None)
        relation.parse = partial(parses.pair, relation.document, relation.texts, _tokens(relation))
        if not all(span.tokens for span in relation.spans[:2]):
            relation.fault = "empty argument"
        yield relation


def _relation(record: dict, path: Path, line: int) -> Relation:
    try:
        parts = [record[name] for name in ("Arg1", "Arg2", "Connective")]
        first, second, connective = map(_span, parts)
        texts = [mend_line_breaks(part["RawText"]) for part in parts]
        senses = [record["Sense"]] if isinstance(record["Sense"], str) else record["Sense"]
        senses = list(map(intern, senses))
        document, written_type, number = (
            intern(record["DocID"]),
            record["Type"].strip(),
            record["ID"],
        )
    except (*_MALFORMED, ValueError, OverflowError) as error:
        raise error_at(
            path,
            line,
            "a relation needs DocID, ID, Type, Sense, Arg1, Arg2 and Connective, the last three "
            f"with RawText, CharacterSpanList and TokenList ({type(error).__name__}: {error}).",
        ) from None
    unmarked = "Explicit" if connective.tokens else NON_EXPLICIT
    return Relation(
        path=path,
        line=line,
        document=document,
        texts=(texts[0], texts[1]),
        senses=senses,
        type=relation_type(written_type, path, line) if written_type else unmarked,
        id=number,
        spans=(first, second, connective),
        connective=texts[2],
    )


def _span(part: dict) -> Span:
    characters = tuple((int(start), int(end)) for start, end in part["CharacterSpanList"])
    return Span(characters, tuple(int(token[2]) for token in part.get("TokenList", ())))


def _tokens(relation: Relation) -> tuple[tuple[int, ...], tuple[int, ...], set[int]]:
    first, second, connective = (span.tokens or () for span in relation.spans)
    return first, second, set(connective if relation.type == "Explicit" else ())


class _Sentence(NamedTuple):
    tokens: tuple[str, ...]
    pos: tuple[str, ...]
    tree: str
    arcs: tuple[Arc, ...]


class _Parses:
    """The parsed documents of a folder."""

    def __init__(self, folder: Path, caveats: Counter[str]) -> None:
        path = _first_file(folder, _PARSE_FILES)
        if path is None:
            raise CorpusError(
                f"{folder} has none of {', '.join(_PARSE_FILES)}. That file holds the words; "
                "copy it beside the relations."
            )
        self._path = path
        self._caveats = caveats
        try:
            self._documents = {
                name: self._document(name, document["sentences"])
                for name, document in json.loads(read_text(path), object_hook=_compact).items()
            }
        except json.JSONDecodeError as error:
            problem = f"the JSON breaks at column {error.colno} ({error.msg}). Is the file whole?"
            raise error_at(path, error.lineno, problem) from None
        except CorpusError:
            raise
        except (*_MALFORMED, ValueError, RecursionError) as error:
            raise error_at(
                path,
                None,
                "each document needs sentences, and each of those words, parsetree and "
                f"dependencies ({type(error).__name__}: {error}).",
            ) from None

    def pair(self, name: str, texts: tuple[str, str], tokens: tuple[Any, Any, set[int]]) -> Pair:
        """Cut out both arguments, leaving out the tokens of an explicit connective."""
        if name not in self._documents:
            raise ValueError(f"the document {name!r} is not in {self._path}.")
        *sides, connective = tokens
        kept = [[position for position in side if position not in connective] for side in sides]
        first, second = (
            argument if connective.isdisjoint(side) else _retold(argument)
            for argument, side in zip(self._documents[name].pair(texts, kept), sides, strict=True)
        )
        return first, second

    def _document(self, name: str, sentences: list[_Sentence]) -> ParsedDocument:
        path, caveats = self._path, self._caveats

        def read_sentence(index: int) -> Argument:
            try:
                return parsed_sentence(*sentences[index], caveats)
            except ValueError as error:
                raise error_at(path, None, f"in sentence {index} of {name}: {error}") from None

        return ParsedDocument([len(sentence.tokens) for sentence in sentences], read_sentence)


def _compact(node: dict) -> Any:
    """Shrink each word and sentence as it is decoded: as dicts they are many times larger."""
    if "PartOfSpeech" in node:
        return intern(node["PartOfSpeech"])
    if "parsetree" not in node:
        return node
    return _Sentence(
        tuple(intern(word) for word, _ in node["words"]),
        tuple(intern(tag) for _, tag in node["words"]),
        node["parsetree"].strip(),
        tuple(
            (intern(label), _position(head), _position(dependent))  # type: ignore[misc]
            for label, head, dependent in node["dependencies"]
        ),
    )


def _position(word: str) -> int | None:
    # Stanford's converter marks a copied node with an apostrophe.
    number = int(word.rpartition("-")[2].rstrip("'"))
    return number - 1 if number else None


def _retold(argument: Argument) -> Argument:
    """Make the text follow the tokens, as RawText still holds the connective."""
    words = argument.tokens
    return Argument(" ".join(words), words, argument.pos, argument.trees, argument.dependencies)
