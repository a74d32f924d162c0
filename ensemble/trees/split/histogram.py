"""Building a node's histogram: the sums of the rows in each bin, as `histogram[column, channel, bin]`."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.data.index import LANES, MAX_BINS, ORDER, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import add_entry, add_row, entry_of, gather
from ensemble.trees.split.bounding import bound_column
from ensemble.trees.split.candidates import begin_search, share_limit
from ensemble.trees.state import NONE, Buffers, Growth, Record, RowStatistics, Tile, rows_of

FULL_STRIDE = MAX_BINS + 8
"""The cells for one column's bins of one channel, if it has all the bins that it can."""
_RUN = 16_384
"""Neighbouring rows whose statistics stay in the cache while every block of columns takes them."""


@inlined
def build_histograms(index: Index, growth: Growth, buffers: Buffers, item: Record) -> None:
    """Build the histogram of the item's node, get its larger sibling's by subtraction, and bound the bins of both."""
    growing, first, end = growth.growing[item.node], item.first_column, item.end_column
    histogram, n_bins = growth.histograms[growing.slot, first:], index.n_bins[first:end]
    channels = buffers.channels[: begin_search(item, growth, buffers, item.node)]
    sign = 1 if growing.source == item.node else -1
    if sign == 1:
        clear(histogram, n_bins, channels)
    _, n_channels, stride = histogram.shape
    cells = growth.flat_histograms[growing.slot, first * n_channels * stride :]
    bins = index.bins[first // LANES : (end + LANES - 1) // LANES]
    rows, counting = growth.rows[rows_of(growth.growing[growing.source])], item.min_leaf > 1
    if item.node == 0 and 5 * len(rows) > 3 * len(growth.tags) and not counting:
        add_all_rows(cells, n_channels, stride, bins, index.common_bin[first:], growth.statistics)
        for column in range(first, end):
            common = index.common_bin[column]
            if common:
                order, starts = index.ranking[column, ORDER], index.bin_start[column, : index.n_bins[column] + 1]
                add_uncommon_rows(
                    histogram[column - first], order, starts, common, growth.statistics, growth.node_sums[0], channels
                )
    else:
        add_rows(cells, n_channels, stride, bins, rows, growth.statistics, sign, counting, buffers.tile)
    if growing.larger_sibling != NONE:
        subtract(growth.histograms[growth.growing[growing.larger_sibling].slot, first:], histogram, n_bins, channels)
    for node in (item.node, growing.larger_sibling):
        if node != NONE:
            slot, channels = growth.growing[node].slot, buffers.channels[: begin_search(item, growth, buffers, node)]
            for column in range(first, end):
                bound_column(index, growth, buffers, item, slot, column, channels)
            share_limit(item, growth.growing[node])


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
    """Add the whole table, in which an absent row adds nothing, to the columns that have no common bin.

    `cells` is the histogram laid flat.
    """
    for start in range(0, len(statistics.y), _RUN):
        for block in range(len(bins)):
            own, words = cells[block * LANES * n_channels * stride :], bins[block, start : start + _RUN]
            if common_bin[block * LANES] == 0:
                _add(own, stride, n_channels * stride, words, statistics, start)


@device_function
def add_uncommon_rows(
    histogram: Ints, order: Ints, bin_start: Ints, common: int, statistics: RowStatistics, sums: Ints, scored: Ints
) -> None:
    """The same for one column that has a common bin, which gets what the others leave of the root's sums."""
    n_bins = len(bin_start) - 1
    for b in range(n_bins):
        rows = order[bin_start[b] : bin_start[b + 1]] if b else order[bin_start[n_bins] :]
        if b != common:
            for at in range(len(rows)):
                add_row(histogram[:, np.uint32(b)], statistics, rows[at], 1)
    for k in scored:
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
    """Add the rows, or take them away. Gathering a tile of them first lets many cache misses overlap."""
    lane_step = n_channels * stride
    for start in range(0, len(rows), len(tile.words)):
        some = rows[start : start + len(tile.words)]
        gather(statistics, some, sign, tile.statistics)
        if counting:
            _fetch(statistics.copies, some, tile.statistics.copies)
        for block in range(len(bins)):
            own, words = cells[block * LANES * lane_step :], tile.words[: len(some)]
            _fetch(bins[block], some, words)
            _add(own, stride, lane_step, words, tile.statistics, 0)
            if counting:
                _count(own[lane_step - stride :], lane_step, words, tile.statistics.copies, sign)


@inlined
def _fetch(source: Ints, rows: Ints, target: Ints) -> None:
    for at in range(len(rows)):
        target[at] = source[rows[at]]


@device_function
def _add(cells: Ints, channel_step: int, lane_step: int, words: Ints, statistics: RowStatistics, first: int) -> None:
    """Most of a fit is spent here. With constant steps it runs a third faster."""
    if channel_step == FULL_STRIDE and lane_step == 2 * FULL_STRIDE:
        _add_to_lanes(cells, FULL_STRIDE, 2 * FULL_STRIDE, words, statistics, first)
    else:
        _add_to_lanes(cells, channel_step, lane_step, words, statistics, first)


@inlined
def _add_to_lanes(
    cells: Ints, channel_step: int, lane_step: int, words: Ints, statistics: RowStatistics, first: int
) -> None:
    for row in range(len(words)):
        word, entry = words[row], entry_of(statistics, first + row, 1)
        for lane in range(LANES):
            add_entry(cells, lane * lane_step + (word >> 8 * lane & 255), channel_step, entry)


@device_function
def _count(cells: Ints, lane_step: int, words: Ints, copies: Ints, sign: int) -> None:
    for row in range(len(words)):
        word, amount = words[row], sign * copies[row]
        for lane in range(LANES):
            cells[np.uint64(lane * lane_step + (word >> 8 * lane & 255))] += amount


@device_function
def add_column(histogram: Ints, words: Ints, lane: int, rows: Ints, statistics: RowStatistics, counting: bool) -> None:
    """Add the rows to one column's `histogram[channel, bin]`, for a node that has no slot."""
    for row in rows:
        add_row(histogram[:, words[row] >> 8 * lane & 255], statistics, row, 1)
    if counting:
        for row in rows:
            histogram[-1, words[row] >> 8 * lane & 255] += statistics.copies[row]


@inlined
def pays_to_bin(n_rows: int, n_bins: int, n_channels: int) -> bool:
    """Whether bounding every bin of a column is quicker than sorting the rows."""
    return n_bins > 0 and 8 * n_rows > n_bins * n_channels + 32
