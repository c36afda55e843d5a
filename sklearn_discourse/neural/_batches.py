"""Rows of input with their labels, and the order in which they are served."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch.utils.data import Dataset

# Rows are sorted by length within this many batches: enough to save most of the padding, and few
# enough that the batches differ from one epoch to the next.
_BATCHES_SORTED_TOGETHER = 50


class Inputs(Protocol):
    """An architecture's view of ``X``."""

    #: A size for each row if batches should hold rows of like size, or else None.
    lengths: np.ndarray | None

    def __len__(self) -> int: ...

    def batch(self, rows: np.ndarray, device: torch.device) -> tuple[Any, ...]:
        """Return the arguments of the module's ``forward`` for these rows."""


@dataclass
class Examples(Dataset):
    """Some rows of `inputs`, with a class index and a weight for every row of `inputs`."""

    inputs: Inputs
    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)


class Batches:
    """skorch's iterator: it slices whole batches, where a DataLoader would collate single rows."""

    def __init__(
        self,
        examples: Examples,
        batch_size: int,
        device: torch.device,
        rng: np.random.Generator | None = None,
    ) -> None:
        self.examples = examples
        self.batch_size = batch_size
        self.device = device
        self.rng = rng

    def __iter__(self) -> Iterator[tuple[tuple[Any, ...], torch.Tensor, torch.Tensor]]:
        """Yield inputs, targets and weights. The weights of an epoch average 1."""
        examples = self.examples
        batches = split_rows(examples.rows, examples.inputs.lengths, self.batch_size, self.rng)
        order, sizes = np.concatenate(batches), [len(rows) for rows in batches]
        weights = examples.weights[order] / examples.weights[order].mean()
        for rows, batch_targets, batch_weights in zip(
            batches,
            torch.tensor(examples.targets[order], dtype=torch.long).to(self.device).split(sizes),
            torch.tensor(weights, dtype=torch.float32).to(self.device).split(sizes),
            strict=True,
        ):
            yield examples.inputs.batch(rows, self.device), batch_targets, batch_weights


def split_rows(
    rows: np.ndarray,
    lengths: np.ndarray | None,
    batch_size: int,
    rng: np.random.Generator | None = None,
) -> list[np.ndarray]:
    """Split rows into batches: of like length where `lengths` is given, and shuffled by `rng`."""
    if rng is not None:
        rows = rng.permutation(rows)
    if lengths is not None:
        pool = len(rows) if rng is None else batch_size * _BATCHES_SORTED_TOGETHER
        rows = rows[np.lexsort((lengths[rows], np.arange(len(rows)) // pool))]
    batches = np.split(rows, range(batch_size, len(rows), batch_size))
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


def hold_back(
    targets: np.ndarray, rows: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Split `rows` into training and dev rows, class by class.

    Each class's share is rounded down, so rare ones stay in training and dev may be empty.
    """
    held = []
    for target in np.unique(targets[rows]):
        members = rng.permutation(rows[targets[rows] == target])
        held.append(members[: int(fraction * len(members))])
    dev = np.sort(np.concatenate(held))
    return np.setdiff1d(rows, dev), dev
