"""Scanning the thresholds of a numeric column, from the lowest up, in the bins that their bounds have not pruned."""

import numpy as np

from ensemble.core.arrays import Floats, Int, Ints
from ensemble.core.radix import bit_length, key_of, sort_keys
from ensemble.data.index import MAX_BINS, ORDER, RANK, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import EDGE, add_row, sum_blocks
from ensemble.trees.split.bounding import bound_histogram, lower_limit
from ensemble.trees.split.candidates import SLACK, evaluate, n_scored
from ensemble.trees.split.fine_histogram import refine
from ensemble.trees.state import LEFT, NONE, RIGHT, Blocks, Buffers, Growth, Record, RowStatistics, rows_of


@device_function
def sort_rows(rank: Ints, rows: Ints, low: int, high: int, keys: Ints, counts: Ints, ordered: Ints) -> int:
    """Sort into `ordered` those rows whose rank is in `range(low, high)`, and return how many they are."""
    size: Int = 0
    for row in rows:
        keys[0, np.uint32(size)] = key_of(rank[row] - low, row)
        size += np.uint64(rank[row] - low) < np.uint64(high - low)
    sort_keys(keys, size, bit_length(high - low - 1), counts, ordered)
    return size


@device_function
def pick_rows(candidates: Ints, marks: Ints, wanted: int, ordered: Ints) -> int:
    """List the candidates that have the wanted mark. From a stretch of the table's own order, they come sorted."""
    size = 0
    for position in range(len(candidates)):
        ordered[np.uint32(size)] = row = candidates[position]
        size += marks[row] == wanted
    return size


@device_function
def move_bins(sides: Ints, histogram: Ints, start: int, end: int, channels: Ints) -> None:
    """Move a run of bins from the right side to the left."""
    for k in channels:
        moved, bins = 0, histogram[k, start:end]
        for b in range(len(bins)):
            moved += bins[b]
        sides[LEFT, k] += moved
        sides[RIGHT, k] -= moved


@device_function
def scan_rows(
    search: Record,
    rows: Ints,
    block_bits: int,
    rank: Ints,
    statistics: RowStatistics,
    blocks: Blocks,
    curves: Floats,
    sides: Ints,
    channels: Ints,
    best_sides: Ints,
) -> None:
    """Move sorted rows from the right side to the left. Many rows are first bounded in blocks of 2**block_bits."""
    scored, width = channels[: n_scored(search, channels)], 1 << block_bits
    for start in range(0, len(rows), (MAX_BINS - 1) * width):
        rest = rows[start:]
        if len(rest) <= 2 * width:
            _scan_each(search, rest, len(rest), rank, statistics, sides, scored, best_sides)
            return
        run = rest[: (MAX_BINS - 1) * width]
        n_bins, moved = 2 + ((len(run) - 1) >> block_bits), 1
        sum_blocks(blocks.histogram, run, block_bits, statistics, scored)
        if search.min_leaf > 1:
            _count_blocks(blocks.histogram[-1, :n_bins], run, block_bits, statistics.copies)
        bound_histogram(search, blocks.histogram, blocks.mixed[:n_bins], sides, scored, curves, blocks.bounds)
        if blocks.bounds[0] + search.fixed_cost <= search.limit:
            for b in range(1, n_bins):
                limit, end = curves[EDGE, b] + search.fixed_cost + SLACK, b * width
                if limit < search.limit and (end >= len(rest) or rank[rest[end - 1]] != rank[rest[end]]):
                    search.limit = limit
            for b in range(1, n_bins):
                if blocks.bounds[b] + search.fixed_cost <= search.limit:
                    move_bins(sides, blocks.histogram, moved, b, channels)
                    _scan_each(search, rest[(b - 1) * width :], width, rank, statistics, sides, scored, best_sides)
                    moved = b + 1
        move_bins(sides, blocks.histogram, moved, n_bins, channels)


@device_function
def _count_blocks(counts: Ints, rows: Ints, block_bits: int, copies: Ints) -> None:
    for b in range(len(counts)):
        counts[b] = 0
    for at in range(len(rows)):
        counts[np.uint32(1 + (at >> block_bits))] += copies[rows[at]]


@device_function
def _scan_each(
    search: Record,
    rows: Ints,
    count: int,
    rank: Ints,
    statistics: RowStatistics,
    sides: Ints,
    scored: Ints,
    best_sides: Ints,
) -> None:
    """Move the first `count` rows one by one, and evaluate the threshold after each distinct value."""
    for position in range(min(count, len(rows))):
        row = rows[position]
        add_row(sides[LEFT], statistics, row, 1)
        add_row(sides[RIGHT], statistics, row, -1)
        if search.min_leaf > 1:
            sides[LEFT, -1] += statistics.copies[row]
            sides[RIGHT, -1] -= statistics.copies[row]
        if position + 1 == len(rows) or rank[rows[position + 1]] != rank[row]:
            evaluate(search, sides, scored, rank[row], best_sides)


@inlined
def scan_bins(
    index: Index,
    growth: Growth,
    buffers: Buffers,
    search: Record,
    slot: int,
    direction: int,
    channels: Ints,
    best: Ints,
) -> None:
    """Evaluate the thresholds in and after each bin whose bound is low enough."""
    column, growing, sides = search.at_column, growth.growing[search.node], buffers.sides
    histogram, bounds, bin_start = (
        growth.histograms[slot, column],
        growth.bounds[slot, column, direction],
        index.bin_start[column],
    )
    rank, rows = index.ranking[column, RANK], growth.rows[rows_of(growing)]
    mixed, scored = index.mixed[column, : index.n_bins[column]], channels[: n_scored(search, channels)]
    fine_slot = (
        refine(index, growth, buffers, search, slot, direction, channels)
        if growing.tag and len(growth.refined)
        else NONE
    )
    if fine_slot != NONE:
        histogram, bounds = growth.fine_histograms[fine_slot, column], buffers.fine_bounds
        bin_start, mixed = index.fine_start[column], index.fine_mixed[column]
        bound_histogram(search, histogram, mixed, sides, scored, buffers.curves, bounds)
        lower_limit(search, buffers.curves[EDGE, 1 : len(mixed)])
    moved = 1
    while True:
        b = _next_unpruned(bounds[: len(mixed)], moved, search.limit - search.fixed_cost)
        if b == len(mixed):
            return
        move_bins(sides, histogram, moved, b + (not mixed[b]), channels)
        moved = b + 1
        if not mixed[b]:
            evaluate(search, sides, scored, bin_start[b], best)
            continue
        while moved < len(mixed) and mixed[moved] and bounds[moved] + search.fixed_cost <= search.limit:
            moved += 1
        low, high = bin_start[b], bin_start[moved]
        ordered = index.ranking[column, ORDER, low:high]
        if not growing.tag or len(ordered) >= 2 * len(rows):
            ordered = buffers.ordered[: sort_rows(rank, rows, low, high, buffers.keys, buffers.counts, buffers.ordered)]
        elif len(rows) < len(rank):
            ordered = buffers.ordered[: pick_rows(ordered, growth.tags, growing.tag, buffers.ordered)]
        scan_ordered(growth, buffers, search, ordered, rank, channels, best)


@device_function
def _next_unpruned(bounds: Floats, start: int, limit: float) -> int:
    rest = bounds[start:]
    for b in range(len(rest)):
        if rest[b] <= limit:
            return start + b
    return len(bounds)


@inlined
def scan_ordered(
    growth: Growth, buffers: Buffers, search: Record, rows: Ints, rank: Ints, channels: Ints, best: Ints
) -> None:
    """Blocks grow with the root of the node's size, as the noise in its costs does."""
    growing = growth.growing[search.node]
    block_bits = max(2, bit_length(growing.end - growing.start) // 2 - 4)
    scan_rows(
        search, rows, block_bits, rank, growth.statistics, buffers.blocks, buffers.curves, buffers.sides, channels, best
    )
