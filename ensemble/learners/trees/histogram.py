"""The mass of each class in each bin of a node: `histogram[column, class, bin]`."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.compiled import inlined, step
from ensemble.data.index import LANES
from ensemble.learners.trees.state import ByRow

_TILE = 2048
"""Rows whose classes and masses stay in the cache while every block of columns takes them."""


@step
def clear(histogram: Ints, n_bins: Ints, channels: Ints) -> None:
    for column in range(len(n_bins)):
        for k in channels:
            bins = histogram[column, k]
            for b in range(n_bins[column]):
                bins[b] = 0


@step
def subtract(histogram: Ints, other: Ints, n_bins: Ints, channels: Ints) -> None:
    for column in range(len(n_bins)):
        for k in channels:
            bins, taken = histogram[column, k], other[column, k]
            for b in range(n_bins[column]):
                bins[b] -= taken[b]


@step
def add_rows(
    cells: Ints, n_channels: int, class_step: int, bins: Ints, rows: Ints, by_row: ByRow, sign: int, counting: bool
) -> None:
    """Add the rows, or take them away, in whole blocks of columns. `cells` is the histogram laid flat."""
    for start in range(0, len(rows), _TILE):
        tile, lane_step = rows[start : start + _TILE], n_channels * class_step
        for block in range(len(bins)):
            own = cells[block * LANES * lane_step :]
            _add_block(own, class_step, lane_step, bins[block], tile, by_row.y, by_row.mass, sign)
            if counting:
                _add_block(
                    own[lane_step - class_step :], 0, lane_step, bins[block], tile, by_row.y, by_row.copies, sign
                )


@step
def _add_block(
    first: Ints, class_step: int, lane_step: int, words: Ints, rows: Ints, y: Ints, amounts: Ints, sign: int
) -> None:
    """Most of a fit is spent here. All is reached from `first` by two steps, so that it fits in the registers."""
    for position in range(len(rows)):
        row = rows[position]
        amount, word, at = sign * amounts[row], words[row], y[row] * class_step
        for lane in range(LANES):
            first[np.uint64(at + lane * lane_step + (word >> 8 * lane & 255))] += amount


@step
def sum_column(histogram: Ints, n_bins: int, words: Ints, lane: int, rows: Ints, by_row: ByRow, channels: Ints) -> None:
    """Fill one column's `histogram[class, bin]`, for a node that has no slot."""
    for k in channels:
        for b in range(n_bins):
            histogram[k, b] = 0
    for row in rows:
        histogram[by_row.y[row], words[row] >> 8 * lane & 255] += by_row.mass[row]
    for row in rows[: len(rows) * (channels[-1] == len(histogram) - 1)]:
        histogram[-1, words[row] >> 8 * lane & 255] += by_row.copies[row]


@inlined
def pays_to_bin(n_rows: int, n_bins: int, n_classes: int) -> bool:
    """Whether bounding every bin of a column is quicker than sorting the rows."""
    return n_bins > 0 and 8 * n_rows > n_bins * n_classes + 32
