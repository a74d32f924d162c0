"""Offering the thresholds of a numeric column, from the lowest up."""

import numpy as np

from ensemble.core.arrays import Floats, Int, Ints
from ensemble.core.radix import bit_length, key_of, sort_keys
from ensemble.data.index import MAX_BINS
from ensemble.jit.decorators import device_function
from ensemble.learners.trees.bounds import EDGE, bound_bins
from ensemble.learners.trees.impurity import SLACK, offer
from ensemble.learners.trees.state import LEFT, RIGHT, ByRow, Record, Strips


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
        moved, masses = 0, histogram[k, start:end]
        for b in range(len(masses)):
            moved += masses[b]
        sides[LEFT, k] += moved
        sides[RIGHT, k] -= moved


@device_function
def scan_rows(
    search: Record,
    rows: Ints,
    fineness: int,
    rank: Ints,
    by_row: ByRow,
    strips: Strips,
    curves: Floats,
    sides: Ints,
    channels: Ints,
    best_sides: Ints,
) -> None:
    """Move sorted rows from the right side to the left. Many rows are first bounded in strips of 2^fineness."""
    classes, width = channels[: len(channels) - (search.min_leaf > 1)], 1 << fineness
    for start in range(0, len(rows), (MAX_BINS - 1) * width):
        rest = rows[start:]
        if len(rest) <= 2 * width:
            _offer_each(search, rest, len(rest), rank, by_row, sides, classes, best_sides)
            return
        run = rest[: (MAX_BINS - 1) * width]
        n_bins, moved = 2 + ((len(run) - 1) >> fineness), 1
        _fill_strips(strips.histogram, n_bins, run, fineness, by_row, channels)
        bound_bins(search, strips.histogram, strips.mixed[:n_bins], sides, classes, curves, strips.bounds)
        if strips.bounds[0] + search.fixed_cost <= search.limit:
            for b in range(1, n_bins):
                limit, end = curves[EDGE, b] + search.fixed_cost + SLACK, b * width
                if limit < search.limit and (end >= len(rest) or rank[rest[end - 1]] != rank[rest[end]]):
                    search.limit = limit
            for b in range(1, n_bins):
                if strips.bounds[b] + search.fixed_cost <= search.limit:
                    move_bins(sides, strips.histogram, moved, b, channels)
                    _offer_each(search, rest[(b - 1) * width :], width, rank, by_row, sides, classes, best_sides)
                    moved = b + 1
        move_bins(sides, strips.histogram, moved, n_bins, channels)


@device_function
def _fill_strips(histogram: Ints, n_bins: int, rows: Ints, fineness: int, by_row: ByRow, channels: Ints) -> None:
    if len(channels) == 2 and fineness >= 3:  # Sums in registers do not wait on each other as those in memory do.
        for b in range(1, n_bins):
            strip, both, second = rows[(b - 1) << fineness : b << fineness], 0, 0
            for at in range(len(strip)):
                mass = by_row.mass[strip[at]]
                both, second = both + mass, second + mass * (by_row.y[strip[at]] == channels[1])
            histogram[channels[0], b], histogram[channels[1], b] = both - second, second
        return
    for k in channels:
        for b in range(n_bins):
            histogram[k, b] = 0
    for position in range(len(rows)):
        histogram[by_row.y[rows[position]], np.uint32(1 + (position >> fineness))] += by_row.mass[rows[position]]
    if channels[-1] == len(histogram) - 1:
        for position in range(len(rows)):
            histogram[-1, np.uint32(1 + (position >> fineness))] += by_row.copies[rows[position]]


@device_function
def _offer_each(
    search: Record, rows: Ints, count: int, rank: Ints, by_row: ByRow, sides: Ints, classes: Ints, best_sides: Ints
) -> None:
    """Move the first `count` rows one by one, and offer the threshold after each distinct value."""
    for position in range(min(count, len(rows))):
        row = rows[position]
        sides[LEFT, by_row.y[row]] += by_row.mass[row]
        sides[RIGHT, by_row.y[row]] -= by_row.mass[row]
        if search.min_leaf > 1:
            sides[LEFT, -1] += by_row.copies[row]
            sides[RIGHT, -1] -= by_row.copies[row]
        if position + 1 == len(rows) or rank[rows[position + 1]] != rank[row]:
            offer(search, sides, classes, rank[row], best_sides)
