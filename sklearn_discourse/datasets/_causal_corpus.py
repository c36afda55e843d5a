"""What `load_brat` returns."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sklearn_discourse.datasets._corpus import _counted

_ROW_FIELDS = ("data", "target", "groups", "spans", "outside")


@dataclass(frozen=True, eq=False, repr=False)
class CausalCorpus:
    """Sentences, one a row, with their causal instances. `load_brat` makes it.

    Indexing by position, slice or mask gives another `CausalCorpus`.

    Attributes
    ----------
    data : ndarray of shape (n,)
        Each sentence as an `Argument`. This is ``X``.
    target : ndarray of shape (n,)
        A list of `CausalInstance` for each sentence, often empty. This is ``y``.
    groups : ndarray of shape (n,)
        The document of each row, for ``GroupKFold``.
    spans : ndarray of shape (n, 2)
        The start and end of each sentence in its document, in characters.
    outside : ndarray of shape (n,)
        For each instance of each sentence, a dict of how many tokens of its parts lie in other
        sentences, and so are not in `target`. `causal_score` counts them.
    documents : dict
        The whole text of each document.
    dropped : dict
        For each reason, how much of the files was left out. A selection of rows keeps the counts
        of the whole.

    Examples
    --------
    >>> from sklearn_discourse.datasets import load_brat
    >>> corpus = load_brat("BECAUSE/MASC")  # doctest: +SKIP
    >>> corpus[corpus.groups != "wsj_0026"].data  # doctest: +SKIP
    """

    data: np.ndarray
    target: np.ndarray
    groups: np.ndarray
    spans: np.ndarray
    outside: np.ndarray
    documents: dict[str, str]
    dropped: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: Any) -> "CausalCorpus":
        if isinstance(rows, str | tuple):
            raise TypeError(
                f"A corpus is indexed by rows alone; got {rows!r}. "
                "Its columns are attributes, such as .data and .target."
            )
        chosen = [rows] if isinstance(rows, int | np.integer) else rows
        columns = {name: getattr(self, name)[chosen] for name in _ROW_FIELDS}
        documents = {name: self.documents[name] for name in columns["groups"]}
        return replace(self, **columns, documents=documents)

    def __repr__(self) -> str:
        facts = [
            _counted(len(self), "sentence"),
            _counted(sum(map(len, self.target)), "instance"),
            _counted(len(self.documents), "document"),
        ]
        if self.dropped:
            facts.append(f"{sum(self.dropped.values()):,} dropped")
        return f"<CausalCorpus: {', '.join(facts)}>"
