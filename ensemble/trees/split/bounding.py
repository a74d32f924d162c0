"""A lower bound for every bin, and the cost of the cheapest bin edge. Bins whose bound is above that are pruned."""

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.data.index import NUMERIC, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import EDGE, bound_bins
from ensemble.trees.split.candidates import SLACK, n_scored, start_scan
from ensemble.trees.state import LEFT, MISSING_SIDE, RIGHT, Buffers, Growth, Record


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
    scored, direction = channels[: n_scored(limits, channels)], 0
    bounds[-1, 0] = np.inf
    while start_scan(search, limits, sides, channels, direction):
        bound_histogram(search, bins, mixed, sides, scored, curves, bounds[direction])
        lower_limit(search, curves[EDGE, 1 : len(mixed)])
        direction += 1


@device_function
def bound_histogram(
    search: Record, histogram: Ints, mixed: Flags, sides: Ints, scored: Ints, curves: Floats, bounds: Floats
) -> None:
    """As `bound_bins`. An edge that leaves too few rows on a side costs infinity, and `bounds[0]` gets the lowest."""
    bound_bins(search, histogram, mixed, sides, scored, curves, bounds)
    if search.min_leaf > 1:
        left, total = sides[LEFT, -1], sides[LEFT, -1] + sides[RIGHT, -1]
        for b in range(1, len(mixed)):
            left += histogram[-1, b]
            if min(left, total - left) < search.min_leaf:
                curves[EDGE, b] = np.inf
    bounds[0] = _lowest(bounds[1 : len(mixed)])


@inlined
def lower_limit(search: Record, edge_costs: Floats) -> None:
    search.limit = min(search.limit, _lowest(edge_costs) + search.fixed_cost + SLACK)


@device_function
def _lowest(costs: Floats) -> float:
    """Costs that are not negative are ordered as their bits are, and only an integer minimum is vectorised."""
    bits = np.float64(np.inf).view(np.int64)
    for b in range(len(costs)):
        bits = min(bits, np.float64(costs[b]).view(np.int64))
    return np.int64(bits).view(np.float64)
