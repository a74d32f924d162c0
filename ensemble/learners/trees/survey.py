"""The first phase of the exact search: bound every bin of every column, and find the cheapest bin edge."""

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.data.index import LANES, NUMERIC, ORDER, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.learners.trees.bounds import EDGE, bound_bins, lower_limit
from ensemble.learners.trees.histogram import add_all_rows, add_rows, add_uncommon_rows, clear, subtract
from ensemble.learners.trees.nodes import place_of
from ensemble.learners.trees.scanning import begin_search, share_limit, start_scan
from ensemble.learners.trees.state import ABSENT, NONE, Job, Record, Scratch


@inlined
def sum_item(index: Index, job: Job, scratch: Scratch, item: Record) -> None:
    """Make and bound the histogram of the item's node, and then that of its heir, by subtraction."""
    growing, first, end = job.growing[item.node], item.first_column, item.end_column
    histogram, n_bins = job.histograms[growing.slot, first:], index.n_bins[first:end]
    channels = scratch.classes[: begin_search(item, job, scratch, item.node)]
    sign = 1 if growing.source == item.node else -1
    if sign == 1:
        clear(histogram, n_bins, channels)
    _, n_channels, stride = histogram.shape
    cells = job.flat_histograms[growing.slot, first * n_channels * stride :]
    bins = index.bins[first // LANES : (end + LANES - 1) // LANES]
    rows, counting = job.rows[place_of(job.growing[growing.source])], item.min_leaf > 1
    if item.node == 0 and 5 * len(rows) > 3 * len(job.tags) and not counting:
        add_all_rows(cells, n_channels, stride, bins, index.common_bin[first:], job.by_row)
        for column in range(first, end):
            common = index.common_bin[column]
            if common:
                order, starts = index.ranking[column, ORDER], index.bin_start[column, : index.n_bins[column] + 1]
                add_uncommon_rows(
                    histogram[column - first], order, starts, common, job.by_row, job.tallies[0], channels
                )
    else:
        add_rows(cells, n_channels, stride, bins, rows, job.by_row, sign, counting, scratch.tile)
    if growing.heir != NONE:
        subtract(job.histograms[job.growing[growing.heir].slot, first:], histogram, n_bins, channels)
    for node in (item.node, growing.heir):
        if node != NONE:
            slot, channels = job.growing[node].slot, scratch.classes[: begin_search(item, job, scratch, node)]
            for column in range(first, end):
                bound_column(index, job, scratch, item, slot, column, channels)
            share_limit(item, job.growing[node])


@inlined
def bound_column(
    index: Index, job: Job, scratch: Scratch, search: Record, slot: int, column: int, channels: Ints
) -> None:
    """Fill the column's bounds from its histogram, and lower the search's limit to its cheapest edge."""
    if index.n_labels[column] == NUMERIC:
        histogram, mixed = job.histograms[slot, column], index.mixed[column, : index.n_bins[column]]
        _bound(
            search, job.rules[0], histogram, mixed, scratch.sides, channels, scratch.curves, job.bounds[slot, column]
        )


@device_function
def _bound(
    search: Record, rules: Record, bins: Ints, mixed: Flags, sides: Ints, channels: Ints, curves: Floats, bounds: Floats
) -> None:
    for k in channels:
        sides[ABSENT, k] = bins[k, 0]
    classes, way = channels[: len(channels) - (rules.min_leaf > 1)], 0
    bounds[-1, 0] = np.inf
    while start_scan(search, rules, sides, channels, way):
        bound_bins(search, bins, mixed, sides, classes, curves, bounds[way])
        lower_limit(search, curves[EDGE, 1 : len(mixed)])
        way += 1
