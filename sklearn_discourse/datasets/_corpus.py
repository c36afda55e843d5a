"""What every relation loader returns."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

_ROW_FIELDS = ("data", "senses", "groups", "types", "ids", "splits", "spans", "connectives")


@dataclass(frozen=True, slots=True)
class Span:
    """Where an argument or a connective lies in its document, as annotated.

    `characters` are (start, end) ranges with the end excluded, and `tokens` are positions in the
    document. Both count from 0, and either is None where the format does not give it.
    """

    characters: tuple[tuple[int, int], ...] | None = None
    tokens: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Discourse relations, one a row. The loaders make it; each array is of dtype object.

    Indexing by position, slice or mask gives another `Corpus`, and ``+`` joins two.

    Attributes
    ----------
    data : ndarray of shape (n, 2)
        Arg1 and Arg2, each an `Argument`. This is ``X``.
    target : ndarray of shape (n,), or None
        The first sense of each row. This is ``y``. None if the corpus has no labels.
    senses : ndarray of shape (n,)
        A tuple of all the distinct gold senses of each row.
    groups : ndarray of shape (n,)
        The document of each row, for ``GroupKFold``.
    types : ndarray of shape (n,)
        ``"Implicit"``, ``"Explicit"`` and so on; None where the file does not say.
    ids : ndarray of shape (n,)
        The integer ``ID`` in CoNLL data, and otherwise ``"file:line"``.
    splits : ndarray of shape (n,)
        ``"train"``, ``"dev"``, ``"test"`` and so on; None outside any official split.
    spans : ndarray of shape (n, 3)
        Where Arg1, Arg2 and the connective lie in the document. Each cell has ``characters``,
        a tuple of (start, end) ranges, and ``tokens``, a tuple of token positions. Both count
        from 0, and either is None where the format does not give it.
    connectives : ndarray of shape (n,)
        The connective, or ``""``. That of an implicit relation was inserted by the annotator and
        gives the sense away: never make a feature of it.
    dropped : dict
        For each reason, how many relations of the files were left out. A selection of rows keeps
        the counts of the whole.
    note : str
        What a reader of scores on this corpus must know, if anything.

    Examples
    --------
    >>> from sklearn_discourse.datasets import load_sample
    >>> corpus = load_sample()
    >>> temporal = corpus[corpus.target == "Temporal"]
    >>> (temporal[:2] + corpus[0]).target.tolist()
    ['Temporal', 'Temporal', 'Comparison']
    """

    data: np.ndarray
    senses: np.ndarray
    groups: np.ndarray
    types: np.ndarray
    ids: np.ndarray
    splits: np.ndarray
    spans: np.ndarray
    connectives: np.ndarray
    dropped: dict[str, int] = field(default_factory=dict)
    note: str = ""
    target: Any = field(init=False)

    def __post_init__(self) -> None:
        first = [senses[0] for senses in self.senses if senses]
        if 0 < len(first) < len(self):
            raise ValueError("A corpus cannot mix labelled and unlabelled rows.")
        target = np.array(first, dtype=object) if len(first) == len(self) else None
        object.__setattr__(self, "target", target)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Any) -> "Corpus":
        if isinstance(rows, str | tuple):
            raise TypeError(
                f"A corpus is indexed by rows alone; got {rows!r}. "
                "Its columns are attributes, such as .data and .target."
            )
        chosen = [rows] if isinstance(rows, int | np.integer) else rows
        return replace(self, **{name: getattr(self, name)[chosen] for name in _ROW_FIELDS})

    def __add__(self, other: "Corpus") -> "Corpus":
        if not isinstance(other, Corpus):
            return NotImplemented
        joined = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])
            for name in _ROW_FIELDS
        }
        dropped = dict(Counter(self.dropped) + Counter(other.dropped))
        return Corpus(**joined, dropped=dropped, note=self.note or other.note)

    def __repr__(self) -> str:
        facts = [
            _counted(len(self), "relation"),
            "no labels" if self.target is None else _counted(len(set(self.target)), "sense"),
            _counted(len(set(self.groups)), "document"),
        ]
        if self.dropped:
            facts.append(f"{sum(self.dropped.values()):,} dropped")
        return f"<Corpus: {', '.join(facts)}{'; ' if self.note else ''}{self.note}>"

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows as a pandas frame, with the arguments as plain text.

        Examples
        --------
        >>> from sklearn_discourse.datasets import load_sample
        >>> list(load_sample().to_frame())
        ['arg1', 'arg2', 'sense', 'senses', 'group', 'type', 'id', 'split', 'connective']
        """
        import pandas as pd

        return pd.DataFrame(
            {
                "arg1": [argument.text for argument in self.data[:, 0]],
                "arg2": [argument.text for argument in self.data[:, 1]],
                "sense": self.target,
                "senses": self.senses,
                "group": self.groups,
                "type": self.types,
                "id": self.ids,
                "split": self.splits,
                "connective": self.connectives,
            }
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
