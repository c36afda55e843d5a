"""Sequences of unequal length, laid end to end with no padding."""

import numpy as np
import torch
from torch import Tensor


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Join ``range(start, start + length)`` for each start and length.

    Examples
    --------
    >>> ranges(np.array([7, 0, 3]), np.array([2, 0, 3])).tolist()
    [7, 8, 3, 4, 5]
    """
    return np.arange(lengths.sum()) + np.repeat(starts - first_rows(lengths), lengths)


def first_rows(lengths: np.ndarray) -> np.ndarray:
    """Return where each sequence starts, when they are laid end to end."""
    return np.cumsum(lengths) - lengths


def as_tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """Move an array to the device; on the CPU, without a copy."""
    return torch.from_numpy(array).to(device)


def pool(states: Tensor, lengths: np.ndarray, pooling: str) -> Tensor:
    """Reduce the rows of each sequence to one. An empty sequence gives zeros."""
    if pooling == "last":
        last_rows = np.cumsum(lengths)[lengths > 0] - 1
        states = states.index_select(0, as_tensor(last_rows, states.device))
        lengths = np.minimum(lengths, 1)
    owners = as_tensor(np.repeat(np.arange(len(lengths)), lengths), states.device)
    pooled = states.new_zeros(len(lengths), states.shape[1])
    if pooling == "max":
        owners = owners[:, None].expand_as(states)
        return pooled.scatter_reduce(0, owners, states, "amax", include_self=False)
    pooled = pooled.index_add(0, owners, states)
    if pooling == "mean":
        return pooled / as_tensor(np.maximum(lengths, 1)[:, None], states.device)
    return pooled
