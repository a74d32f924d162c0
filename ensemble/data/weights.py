"""Checking the row weights that a user passes."""

import math
from typing import Any

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError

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
