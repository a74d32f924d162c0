"""The mass of each class in each bin of a node: `histogram[column, class, bin]`."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.data.index import LANES, MAX_BINS
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.state import RowStatistics, Tile

FULL_STRIDE = MAX_BINS + 8
"""The room for one column's bins of one class, if it has all that it can."""
_RUN = 16_384
"""Neighbouring rows whose classes and masses stay in the cache while every block of columns takes them."""


@device_function
def clear(histogram: Ints, n_bins: Ints, channels: Ints) -> None:
    for column in range(len(n_bins)):
        for k in channels:
            bins = histogram[column, k]
            for b in range(n_bins[column]):
                bins[b] = 0


@device_function
def subtract(histogram: Ints, other: Ints, n_bins: Ints, channels: Ints) -> None:
    for column in range(len(n_bins)):
        for k in channels:
            bins, taken = histogram[column, k], other[column, k]
            for b in range(n_bins[column]):
                bins[b] -= taken[b]


@device_function
def add_all_rows(
    cells: Ints, n_channels: int, stride: int, bins: Ints, common_bin: Ints, statistics: RowStatistics
) -> None:
    """Add the whole table, in which an absent row has no mass, to the columns that have no common bin.

    `cells` is the histogram laid flat.
    """
    for start in range(0, len(statistics.y), _RUN):
        for block in range(len(bins)):
            own, words = cells[block * LANES * n_channels * stride :], bins[block, start : start + _RUN]
            if common_bin[block * LANES] == 0:
                _add(own, stride, n_channels * stride, words, statistics.y[start:], statistics.fixed_weight[start:])


@device_function
def add_uncommon_rows(
    histogram: Ints, order: Ints, bin_start: Ints, common: int, statistics: RowStatistics, sums: Ints, classes: Ints
) -> None:
    """The same for one column that has a common bin, which gets what the others leave of the tally."""
    n_bins = len(bin_start) - 1
    for b in range(n_bins):
        rows = order[bin_start[b] : bin_start[b + 1]] if b else order[bin_start[n_bins] :]
        if b != common:
            for at in range(len(rows)):
                histogram[statistics.y[rows[at]], np.uint32(b)] += statistics.fixed_weight[rows[at]]
    for k in classes:
        rest = sums[k]
        for b in range(n_bins):
            rest -= histogram[k, b]
        histogram[k, common] = rest


@device_function
def add_rows(
    cells: Ints,
    n_channels: int,
    stride: int,
    bins: Ints,
    rows: Ints,
    statistics: RowStatistics,
    sign: int,
    counting: bool,
    tile: Tile,
) -> None:
    """Add the rows, or take them away. Fetching a tile of them first lets many cache misses overlap."""
    lane_step = n_channels * stride
    for start in range(0, len(rows), len(tile.y)):
        some = rows[start : start + len(tile.y)]
        _fetch(statistics.y, some, 1, tile.y)
        _fetch(statistics.fixed_weight, some, sign, tile.fixed_weight)
        if counting:
            _fetch(statistics.copies, some, sign, tile.copies)
        for block in range(len(bins)):
            own, words = cells[block * LANES * lane_step :], tile.words[: len(some)]
            _fetch(bins[block], some, 1, words)
            _add(own, stride, lane_step, words, tile.y, tile.fixed_weight)
            if counting:
                _add(own[lane_step - stride :], 0, lane_step, words, tile.y, tile.copies)


@inlined
def _fetch(source: Ints, rows: Ints, sign: int, target: Ints) -> None:
    for at in range(len(rows)):
        target[at] = sign * source[rows[at]]


@device_function
def _add(cells: Ints, class_step: int, lane_step: int, words: Ints, y: Ints, amounts: Ints) -> None:
    """Most of a fit is spent here. With constant steps it runs a third faster."""
    if class_step == FULL_STRIDE and lane_step == 2 * FULL_STRIDE:
        _add_to_lanes(cells, FULL_STRIDE, 2 * FULL_STRIDE, words, y, amounts)
    else:
        _add_to_lanes(cells, class_step, lane_step, words, y, amounts)


@inlined
def _add_to_lanes(cells: Ints, class_step: int, lane_step: int, words: Ints, y: Ints, amounts: Ints) -> None:
    for row in range(len(words)):
        start, word, amount = y[row] * class_step, words[row], amounts[row]
        for lane in range(LANES):
            cells[np.uint64(start + lane * lane_step + (word >> 8 * lane & 255))] += amount


@device_function
def add_column(histogram: Ints, words: Ints, lane: int, rows: Ints, statistics: RowStatistics, counting: bool) -> None:
    """Add the rows to one column's `histogram[class, bin]`, for a node that has no slot."""
    for row in rows:
        histogram[statistics.y[row], words[row] >> 8 * lane & 255] += statistics.fixed_weight[row]
    if counting:
        for row in rows:
            histogram[-1, words[row] >> 8 * lane & 255] += statistics.copies[row]


@inlined
def pays_to_bin(n_rows: int, n_bins: int, n_classes: int) -> bool:
    """Whether bounding every bin of a column is quicker than sorting the rows."""
    return n_bins > 0 and 8 * n_rows > n_bins * n_classes + 32
