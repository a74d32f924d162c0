"""Fitting each column's distribution in each class, and looking values up in them. All is in steps."""

import math
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import inlined, kernel, step, vector_kernel

LOG_FLOOR = math.log(1e-75)
"""No single column can make a class less likely than this."""
_NARROW = 33
"""From this many steps in a deviation, the series is right to 1e-9 all the way down to the floor."""
_UNDERFLOW = 1500.0
"""The z² at which the density is no longer a float."""
_FEW_CLASSES = 6
"""Up to this many, a pass for each class in vector registers beats one pass for all."""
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
    n_classes = moments.shape[2]
    for start in range(0, len(y), _BLOCK):
        classes, weights = y[start : start + _BLOCK], weight[start : start + _BLOCK]
        for column in range(first, end):
            values, is_nominal = steps[column, start : start + _BLOCK], label_start[column] < label_start[column + 1]
            if is_nominal or n_classes > _FEW_CLASSES:
                for row in range(len(values)):
                    value, own, k = values[row], weights[row], np.uint32(classes[row])
                    if value == value and is_nominal:
                        counts[k, np.uint64(label_start[column] + int(value))] += own
                    elif value == value:
                        moments[0, column, k] += own
                        moments[1, column, k] += own * value
                        moments[2, column, k] += own * value * value
                continue
            for each in range(n_classes):
                total = linear = square = 0.0
                for row in range(len(values)):
                    counted = (values[row] == values[row]) & (classes[row] == each)
                    value, own = (values[row] if counted else 0.0), (weights[row] if counted else 0.0)
                    total, linear, square = total + own, linear + own * value, square + own * value * value
                moments[0, column, each] += total
                moments[1, column, each] += linear
                moments[2, column, each] += square


@kernel
def add_log_factors(
    factors: Factors, steps: Floats, first: int, end: int, start: int, memo: Floats, by_class: Floats, scores: Floats
) -> None:
    """Add to `scores[row - start, class]` the logarithms of the factors of the columns from `first` to `end`."""
    for column in range(first, end):
        values = steps[column, start : start + len(scores)]
        narrow = factors.label_start[column] == factors.label_start[column + 1]
        for deviation in factors.deviation[column]:
            narrow &= deviation >= _NARROW
        for k in range(len(by_class) if narrow else 0):
            _add_narrow_steps(factors, column, k, values, by_class[k])
        if not narrow:
            _add_remembered(factors, column, values, memo, scores)
    for row in range(len(scores)):
        for k in range(len(by_class)):
            scores[row, k] += by_class[k, row]


@step
def _add_narrow_steps(factors: Factors, column: int, k: int, values: Floats, totals: Floats) -> None:
    """The mass of a narrow step is the density times a short series in its width h, which vectorises."""
    mean, h, exponent = factors.mean[column, k], 1 / factors.deviation[column, k], factors.exponent[column]
    second, fourth, sixth = h * h / 24, h**4 / 2880, h**6 / 181440
    constant = math.log(h / math.sqrt(2 * math.pi)) - factors.log_precision[column] - second + 2 * fourth - sixth
    linear, square = -0.5 + second - 4 * fourth + 3 * sixth, 6 * sixth - fourth
    for row in range(len(values)):
        z = (values[row] - mean) * h
        zz = z * z if z * z < _UNDERFLOW else _UNDERFLOW
        term = exponent * (constant + zz * (linear + zz * (square + zz * sixth)))
        totals[row] += 0.0 if z != z else term if term > LOG_FLOOR else LOG_FLOOR


@step
def _add_remembered(factors: Factors, column: int, values: Floats, memo: Floats, scores: Floats) -> None:
    """Labels and wide steps recur, so `memo[slot]` keeps each class's term for a value, and last the value."""
    n_classes = scores.shape[1]
    for unused in range(len(memo)):
        memo[unused, n_classes] = np.nan
    for row in range(len(values)):
        if values[row] == values[row]:
            terms = memo[int(max(-1e9, min(values[row], 1e9))) & (len(memo) - 1)]
            if terms[n_classes] != values[row]:
                terms[n_classes] = values[row]
                for k in range(n_classes):
                    terms[k] = max(LOG_FLOOR, factors.exponent[column] * _log_factor(factors, column, k, values[row]))
            for k in range(n_classes):
                scores[row, k] += terms[k]


@inlined
def _log_factor(factors: Factors, column: int, k: int, value: float) -> float:
    if factors.label_start[column] < factors.label_start[column + 1]:
        return factors.log_share[k, factors.label_start[column] + int(value)]
    # Taken in the tail's own direction, since Φ − Φ cancels to 0 far above the mean.
    distance, scale = abs(value - factors.mean[column, k]), 1 / (math.sqrt(2) * factors.deviation[column, k])
    mass = (math.erfc((distance - 0.5) * scale) - math.erfc((distance + 0.5) * scale)) / 2
    return math.log(max(mass, 5e-324)) - factors.log_precision[column]
