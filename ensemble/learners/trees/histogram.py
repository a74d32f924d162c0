"""The mass of each class in each bin of a node: `histogram[column, class, bin]`."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.compiled import inlined, step
from ensemble.data.index import LANES, MAX_BINS
from ensemble.learners.trees.state import ByRow

FULL_STRIDE = MAX_BINS + 8
"""The room for one column's bins of one class, if it has all that it can."""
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
    y, mass, lane_step = by_row.y, by_row.mass, n_channels * class_step
    is_usual = class_step == FULL_STRIDE and n_channels == 3 and sign == 1
    size = _TILE * (8 if 4 * len(rows) > len(y) or len(y) <= 16 * _TILE else 1)  # Near rows share cache lines.
    for start in range(0, len(rows), size):
        tile = rows[start : start + size]
        low, high = np.int64(tile[0]), np.int64(tile[-1]) + 1
        for block in range(len(bins)):
            own = cells[block * LANES * lane_step :]
            if not is_usual:
                _add_any(own, class_step, lane_step, bins[block], tile, y, mass, sign)
            elif high - low == len(tile):  # A node's rows run one way, so these are all the rows from low to high.
                _add_run_of_two_classes(own, bins[block, low:high], y[low:], mass[low:])
            else:
                _add_two_classes(own, bins[block], tile, y, mass)
            if counting:
                _add_any(own[lane_step - class_step :], 0, lane_step, bins[block], tile, y, by_row.copies, sign)


@inlined
def _add_to_lanes(cells: Ints, at: int, lane_step: int, word: int, amount: int) -> None:
    """Most of a fit is spent here. With constant steps it runs a third faster, hence its three callers."""
    for lane in range(LANES):
        cells[np.uint64(at + lane * lane_step + (word >> 8 * lane & 255))] += amount


@step
def _add_any(
    cells: Ints, class_step: int, lane_step: int, words: Ints, rows: Ints, y: Ints, mass: Ints, sign: int
) -> None:
    for at in range(len(rows)):
        _add_to_lanes(cells, y[rows[at]] * class_step, lane_step, words[rows[at]], sign * mass[rows[at]])


@step
def _add_two_classes(cells: Ints, words: Ints, rows: Ints, y: Ints, mass: Ints) -> None:
    for at in range(len(rows)):
        _add_to_lanes(cells, y[rows[at]] * FULL_STRIDE, 3 * FULL_STRIDE, words[rows[at]], mass[rows[at]])


@step
def _add_run_of_two_classes(cells: Ints, words: Ints, y: Ints, mass: Ints) -> None:
    for row in range(len(words)):
        _add_to_lanes(cells, y[row] * FULL_STRIDE, 3 * FULL_STRIDE, words[row], mass[row])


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
