"""Checks of labels and row weights."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets


def check_labels(y: Any, name: str = "y") -> np.ndarray:
    """Return class labels as a 1-D array, or name the first row that has none."""
    if y is None:
        raise ValueError(f"A classifier requires {name} to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    # Among strings in a list, NumPy turns NaN into the label "nan", so look at the list itself.
    given = np.array(y, dtype=object) if isinstance(y, list | tuple) else labels
    if (missing := np.flatnonzero(pd.isna(given))).size:
        raise ValueError(
            f"{name} contains NaN or None in {missing.size} row(s), first in row {missing[0]}. "
            "Drop the rows that have no label."
        )
    assert_all_finite(labels, input_name=name)
    check_classification_targets(labels)
    return labels


def check_same_length(rows: Sized, values: Sized, rows_name: str, values_name: str) -> None:
    """Raise a ValueError unless there is one value for each row."""
    if len(rows) != len(values):
        raise ValueError(
            f"Found inconsistent numbers of samples: {rows_name} has {len(rows)} rows, "
            f"but {values_name} has {len(values)}."
        )


def check_weights(sample_weight: Any, class_weights: np.ndarray) -> np.ndarray:
    """Multiply the weight of each row's class by the row's own weight."""
    weights = class_weights
    if sample_weight is not None:
        own = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
        if own.shape != weights.shape:
            raise ValueError(f"sample_weight has shape {own.shape}; expected {weights.shape}.")
        weights = weights * own
    if (weights < 0).any() or not weights.any():
        raise ValueError("The weights of rows and classes must not be negative, or all zero.")
    return weights
