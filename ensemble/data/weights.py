"""The row and class weights that a user passes."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError, quoted, suggestion, warn
from ensemble.data.evidence import FEW_LABELS, LARGE_LABEL
from ensemble.data.labels import Labels, matcher_of
from ensemble.data.matching import UNKNOWN, spelling
from ensemble.data.table import Table

_SAFE_EXPONENT = 300
"""Weights within 2^±300 can be summed and multiplied together without overflow."""


def as_weights(weights: Any, n_rows: int) -> Floats:
    """Return a checked copy of the weights; all 1 if there are none."""
    if weights is None:
        return np.ones(n_rows)
    try:
        weight = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Row weights must be numbers: {error}") from None
    if weight.ndim == 0:
        weight = np.full(n_rows, weight)
    if weight.shape != (n_rows,):
        raise InputError(f"There must be one weight for each of the {n_rows:,} rows, not the shape {weight.shape}.")
    if len(bad := np.flatnonzero(~((weight >= 0) & (weight < np.inf)))):
        raise InputError(f"Row {bad[0]} has the weight {weight[bad[0]]}. Weights must be finite and not negative.")
    _, exponent = math.frexp(weight.max(initial=0))
    excess = exponent - max(-_SAFE_EXPONENT, min(exponent, _SAFE_EXPONENT))
    return np.ldexp(weight, -excess) if excess else weight


def note_counts(X: Table, y: Labels, weight: Floats) -> None:
    """Whole weights may stand for so many rows, or say how much a row matters. Only rows are evidence for a label."""
    many_by_rows, many_by_weight = max(FEW_LABELS, len(X) / LARGE_LABEL), weight.sum() / LARGE_LABEL
    thin = [one.name for one in X.schema.columns if many_by_rows < len(one.labels or ()) < many_by_weight]
    if thin and (weight == np.floor(weight)).all() and not _go_by_class(weight, y):
        advice = "If the weights are counts of rows, repeat the rows instead."
        warn(f"Trees judge the many labels of {quoted(thin[0])} by their rows, not by their weight. {advice}")


def _go_by_class(weight: Floats, y: Labels) -> bool:
    of_class = np.zeros(len(y.classes) + 1)
    of_class[y.codes] = weight
    return bool((of_class[y.codes] == weight).all())


def by_class(weight: Floats, y: Labels, class_weight: Mapping[Any, float] | str | None) -> Floats:
    """Multiply each row's weight by its class's. `balanced` gives every class the same total."""
    if class_weight is None:
        return weight
    if isinstance(class_weight, str):
        totals = y.class_weights(weight)
        return weight / np.where(totals > 0, totals, 1)[y.codes] * (totals.sum() / np.count_nonzero(totals))
    factors, classes = np.ones(len(y.classes)), matcher_of(y.classes)
    for label, factor in class_weight.items():
        if not (isinstance(factor, numbers.Real) and 0 <= float(factor) < 1e100):
            raise InputError(f"The class_weight of {quoted(label)} must be a number from 0 up, not {quoted(factor)}.")
        if (code := classes.position(spelling(label))) != UNKNOWN:
            factors[code] = factor
        else:
            warn(f"class_weight names {quoted(label)}, which no row has. {suggestion(spelling(label), classes.known)}")
    if not (weight := as_weights(weight * factors[y.codes], len(y))).any():
        raise InputError("class_weight leaves no row with any weight, so there is nothing to learn from.")
    return weight
