"""The first phase of the exact search: bound every bin of every column, and find the cheapest bin edge."""

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.data.index import LANES, NUMERIC, ORDER, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.impurity_bounds import EDGE, bound_bins, lower_limit
from ensemble.trees.split.candidates import begin_search, share_limit, start_scan
from ensemble.trees.split.histogram import add_all_rows, add_rows, add_uncommon_rows, clear, subtract
from ensemble.trees.state import MISSING_SIDE, NONE, Buffers, Growth, Record, rows_of


@inlined
def build_histograms(index: Index, growth: Growth, buffers: Buffers, item: Record) -> None:
    """Make and bound the histogram of the item's node, and then that of its heir, by subtraction."""
    growing, first, end = growth.growing[item.node], item.first_column, item.end_column
    histogram, n_bins = growth.histograms[growing.slot, first:], index.n_bins[first:end]
    channels = buffers.classes[: begin_search(item, growth, buffers, item.node)]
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
            slot, channels = growth.growing[node].slot, buffers.classes[: begin_search(item, growth, buffers, node)]
            for column in range(first, end):
                bound_column(index, growth, buffers, item, slot, column, channels)
            share_limit(item, growth.growing[node])


@inlined
def bound_column(
    index: Index, growth: Growth, buffers: Buffers, search: Record, slot: int, column: int, channels: Ints
) -> None:
    """Fill the column's bounds from its histogram, and lower the search's limit to its cheapest edge."""
    if index.n_labels[column] == NUMERIC:
        histogram, mixed = growth.histograms[slot, column], index.mixed[column, : index.n_bins[column]]
        _bound(
            search,
            growth.limits[0],
            histogram,
            mixed,
            buffers.sides,
            channels,
            buffers.curves,
            growth.bounds[slot, column],
        )


@device_function
def _bound(
    search: Record,
    limits: Record,
    bins: Ints,
    mixed: Flags,
    sides: Ints,
    channels: Ints,
    curves: Floats,
    bounds: Floats,
) -> None:
    for k in channels:
        sides[MISSING_SIDE, k] = bins[k, 0]
    classes, direction = channels[: len(channels) - (limits.min_leaf > 1)], 0
    bounds[-1, 0] = np.inf
    while start_scan(search, limits, sides, channels, direction):
        bound_bins(search, bins, mixed, sides, classes, curves, bounds[direction])
        lower_limit(search, curves[EDGE, 1 : len(mixed)])
        direction += 1
