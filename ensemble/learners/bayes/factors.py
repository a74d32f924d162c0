"""Looking values up in each column's distribution in each class. Values are in units of the column's precision."""

import math
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints, aligned_empty
from ensemble.jit.decorators import device_function, inlined, kernel

LOG_FLOOR = math.log(1e-75)
"""No single column can make a class less likely than this."""
_NARROW = 33
"""For σ of this many units or more, the Taylor series is accurate to 1e-9."""
_UNDERFLOW = 1500.0
"""The z² at which the density is no longer a float."""
_SLOTS = 512
_RUN = 8192
_GROUP = 32
_TILE = 3072
"""Scores that stay in the processor's first cache."""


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


class Buffers(NamedTuple):
    by_class: Floats
    """[class, row]: a run of rows' sums over the columns whose steps are narrow."""
    by_row: Floats
    """[row, class]: a tile of rows' sums over a group of other columns. Many classes are padded to whole vectors."""
    remembered: Floats
    """[column of the group, slot]: a value that was seen. Labels and wide steps recur."""
    terms: Floats
    """[column of the group, slot, class]: the logarithms of that value's factors."""
    wide: Ints

    @classmethod
    def fitting(cls, n_rows: int, n_columns: int, n_classes: int) -> Buffers:
        padded = n_classes if n_classes <= 4 else -(-n_classes // 8) * 8
        tile, slots = max(1, _TILE // padded), min(_SLOTS if padded <= 8 else _SLOTS // 4, 1 << n_rows.bit_length())
        group = max(1, min(_GROUP, tile, n_columns))
        return cls(
            np.empty((n_classes, min(n_rows + 1, _RUN))),
            aligned_empty((tile, padded)),
            np.empty((group, slots)),
            aligned_empty((group, slots, padded)),
            np.empty(n_columns, np.int64),
        )


@kernel
def sum_log_factors(
    factors: Factors, steps: Floats, first: int, end: int, start: int, base: Floats, buffers: Buffers, scores: Floats
) -> None:
    """Set `scores[row - start, class]` to `base` plus the log factors of the columns from `first` to `end`."""
    for row in range(len(scores)):
        for k in range(len(base)):
            scores[row, k] = base[k]
    n_wide = 0
    for column in range(first, end):
        buffers.wide[n_wide] = column
        n_wide += not _is_narrow(factors, column)
    if n_wide < end - first:
        for run in range(0, len(scores), _RUN):
            _add_narrow_columns(factors, steps, first, end, start + run, buffers.by_class, scores[run : run + _RUN])
    for group in range(0, n_wide, len(buffers.terms)):
        _add_wide_columns(
            factors, steps, buffers.wide[group : min(n_wide, group + len(buffers.terms))], start, buffers, scores
        )


@inlined
def _is_narrow(factors: Factors, column: int) -> bool:
    narrow = factors.label_start[column] == factors.label_start[column + 1]
    for deviation in factors.deviation[column]:
        narrow &= deviation >= _NARROW
    return narrow


@inlined
def _add_narrow_columns(
    factors: Factors, steps: Floats, first: int, end: int, start: int, by_class: Floats, scores: Floats
) -> None:
    _fill(by_class, 0.0)
    for column in range(first, end):
        if _is_narrow(factors, column):
            for k in range(len(by_class)):
                _add_narrow_steps(factors, column, k, steps[column, start : start + len(scores)], by_class[k])
    for row in range(len(scores)):
        for k in range(len(by_class)):
            scores[row, k] += by_class[k, row]


@device_function(fastmath={"contract"})
def _add_narrow_steps(factors: Factors, column: int, k: int, values: Floats, totals: Floats) -> None:
    """The mass of a narrow step is the density times a short series in its width h, which vectorises."""
    mean, h, exponent = factors.mean[column, k], 1 / factors.deviation[column, k], factors.exponent[column]
    second, fourth, sixth = h * h / 24, h**4 / 2880, h**6 / 181440
    constant = math.log(h / math.sqrt(2 * math.pi)) - factors.log_precision[column] - second + 2 * fourth - sixth
    linear, square = -0.5 + second - 4 * fourth + 3 * sixth, 6 * sixth - fourth
    for row in range(len(values)):
        z = (values[row] - mean) * h
        zz = min(_UNDERFLOW, z * z)
        term = max(LOG_FLOOR, exponent * (constant + zz * (linear + zz * (square + zz * sixth))))
        totals[row] += 0.0 if z != z else term


@inlined
def _add_wide_columns(
    factors: Factors, steps: Floats, columns: Ints, start: int, buffers: Buffers, scores: Floats
) -> None:
    _fill(buffers.remembered[: len(columns)], np.nan)
    for tile in range(0, len(scores), len(buffers.by_row)):
        own = scores[tile : tile + len(buffers.by_row)]
        _fill(buffers.by_row[: len(own)], 0.0)
        for place, column in enumerate(columns):
            values = steps[column, start + tile : start + tile + len(own)]
            _add_remembered(factors, column, values, buffers.remembered[place], buffers.terms[place], buffers.by_row)
        for row in range(len(own)):
            for k in range(own.shape[1]):
                own[row, k] += buffers.by_row[row, k]


@device_function
def _add_remembered(
    factors: Factors, column: int, values: Floats, remembered: Floats, terms: Floats, totals: Floats
) -> None:
    for row in range(len(values)):
        value = np.float64(values[row])
        if value != value:
            continue
        slot = np.uint64(int(max(-1e9, min(value, 1e9))) & (len(remembered) - 1))
        if remembered[slot] != value:
            remembered[slot] = value
            _fill(terms[slot : slot + np.uint64(1)], 0.0)
            for k in range(factors.mean.shape[1]):
                terms[slot, k] = max(LOG_FLOOR, factors.exponent[column] * _log_factor(factors, column, k, value))
        for k in range(totals.shape[1]):
            totals[row, k] += terms[slot, k]


@device_function
def _fill(matrix: Floats, value: float) -> None:
    for at in range(matrix.size):
        matrix.flat[at] = value


@inlined
def _log_factor(factors: Factors, column: int, k: int, value: float) -> float:
    if factors.label_start[column] < factors.label_start[column + 1]:
        return factors.log_share[k, factors.label_start[column] + int(value)]
    # Taken in the tail's own direction, since Φ − Φ cancels to 0 far above the mean.
    distance, scale = abs(value - factors.mean[column, k]), 1 / (math.sqrt(2) * factors.deviation[column, k])
    mass = (math.erfc((distance - 0.5) * scale) - math.erfc((distance + 0.5) * scale)) / 2
    return math.log(max(mass, 5e-324)) - factors.log_precision[column]
