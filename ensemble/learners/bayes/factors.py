"""Fitting each column's distribution in each class, and looking values up in them. All is in steps."""

import math
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import inlined, step, vector_kernel

LOG_FLOOR = math.log(1e-75)
"""No single column can make a class less likely than this."""
MEMO = 1024
_BLOCK = 2048


class Factors(NamedTuple):
    mean: Floats
    """[column, class]"""
    deviation: Floats
    """[column, class]"""
    log_precision: Floats
    """[column]"""
    exponent: Floats
    """[column]: the attribute weight."""
    label_start: Ints
    """[column]: where its labels start in `log_share`. A last entry closes the last column."""
    log_share: Floats
    """[class, label of any nominal column]"""


@vector_kernel
def sum_columns(
    steps: Floats, first: int, end: int, y: Ints, weight: Floats, label_start: Ints, moments: Floats, counts: Floats
) -> None:
    """Add to `moments[power, column, class]` for numeric columns and to `counts[class, label]` for nominal ones."""
    for start in range(0, len(y), _BLOCK):
        classes, weights = y[start : start + _BLOCK], weight[start : start + _BLOCK]
        for column in range(first, end):
            values = steps[column, start : start + _BLOCK]
            if label_start[column] < label_start[column + 1]:
                for row in range(len(values)):
                    if values[row] == values[row]:
                        counts[classes[row], label_start[column] + int(values[row])] += weights[row]
                continue
            for k in range(moments.shape[2]):
                total = linear = square = 0.0
                for row in range(len(values)):
                    value, own = values[row], weights[row]
                    counted = (value == value) & (classes[row] == k)
                    value, own = (value if counted else 0.0), (own if counted else 0.0)
                    total += own
                    linear += own * value
                    square += own * value * value
                moments[0, column, k] += total
                moments[1, column, k] += linear
                moments[2, column, k] += square


@vector_kernel
def add_log_factors(
    factors: Factors, steps: Floats, first: int, end: int, start: int, stop: int, memo: Floats, scores: Floats
) -> None:
    """Add to `scores[class, start:stop]` the logarithm of the factors of the columns from `first` to `end`."""
    for column in range(first, end):
        values, labels_from, exponent = steps[column, start:stop], factors.label_start[column], factors.exponent[column]
        for k in range(len(scores)):
            totals = scores[k, start:stop]
            if labels_from < factors.label_start[column + 1]:
                shares = factors.log_share[k, labels_from:]
                for row in range(len(values)):
                    if values[row] == values[row]:
                        totals[row] += max(LOG_FLOOR, exponent * shares[np.uint32(values[row])])
                continue
            mean, h, log_precision = (
                factors.mean[column, k],
                1 / factors.deviation[column, k],
                factors.log_precision[column],
            )
            # The mass of a narrow step is the density times a short series in its width h, which vectorises.
            constant = math.log(h / math.sqrt(2 * math.pi)) - log_precision - h**2 / 24 + h**4 / 1440
            quadratic, quartic = -0.5 + h**2 / 24 - h**4 / 720, -(h**4) / 2880
            reach, beyond = _series_reach(h), 0
            for row in range(len(values)):
                zz = _square((values[row] - mean) * h)
                term = exponent * (constant + zz * (quadratic + zz * quartic))
                totals[row] += (term if term > LOG_FLOOR else LOG_FLOOR) if zz <= reach else 0.0
                beyond += zz > reach
            if beyond:
                _add_wide_steps(values, mean, h, log_precision, exponent, memo, totals)


@inlined
def _square(z: float) -> float:
    return z * z


@inlined
def _series_reach(h: float) -> float:
    """The z² up to which the series is right to 1e-11."""
    return 0.012 / (h * h) - 4


@step
def _add_wide_steps(
    values: Floats, mean: float, h: float, log_precision: float, exponent: float, memo: Floats, totals: Floats
) -> None:
    """Wide steps are few, so each one's mass is remembered."""
    slots = MEMO if len(values) > 64 else 16
    for unused in range(slots):
        memo[0, unused] = np.nan
    for row in range(len(values)):
        if _square((values[row] - mean) * h) > _series_reach(h):
            slot = np.uint32(int(max(-1e9, min(values[row], 1e9))) & (slots - 1))
            if memo[0, slot] != values[row]:
                # Taken in the tail's own direction, since Φ − Φ cancels to 0 far above the mean.
                distance, scale = abs(values[row] - mean), h / math.sqrt(2)
                mass = (math.erfc((distance - 0.5) * scale) - math.erfc((distance + 0.5) * scale)) / 2
                term = exponent * (math.log(max(mass, 5e-324)) - log_precision)
                memo[0, slot], memo[1, slot] = values[row], max(LOG_FLOOR, term)
            totals[row] += memo[1, slot]
