"""A second, finer histogram of one column, for when its bins' bounds prune too little.

That happens once boosting has left only noise, in which bins of over √n rows can all hide the best threshold.
"""

import numpy as np

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.data.index import RANK, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import add_row
from ensemble.trees.state import NONE, Buffers, Growth, Record, RowStatistics, is_split, rows_of

_COST_OF_SCANNING = 3
"""Scanning one rank is counted as adding this many rows to a fine histogram, which a child of the node can reuse."""


@inlined
def refine(
    index: Index, growth: Growth, buffers: Buffers, search: Record, slot: int, direction: int, channels: Ints
) -> int:
    """Make the column's fine histogram if that is quicker than scanning its bins. Return its slot, or NONE."""
    column, growing = search.at_column, growth.growing[search.node]
    bounds, mixed = growth.bounds[slot, column, direction], index.mixed[column, : index.n_bins[column]]
    slot = slot if slot < len(growth.refined) else buffers.thread
    if growth.refined[slot, column] == search.node:
        return slot
    # A sibling that has been split may have had its rows overwritten.
    inherits = (
        growing.sibling != NONE
        and growth.refined[slot, column] == growing.parent
        and not is_split(growth, growing.sibling)
    )
    rows = growth.rows[rows_of(growth.growing[growing.sibling] if inherits else growing)]
    histogram = growth.fine_histograms[slot, column]
    n_unpruned = _ranks_unpruned(bounds, mixed, index.bin_start[column], search.limit - search.fixed_cost)
    if _COST_OF_SCANNING * n_unpruned < len(rows) + histogram.shape[1] * len(channels):
        return NONE
    if not inherits:
        for k in channels:
            for b in range(histogram.shape[1]):
                histogram[k, b] = 0
    rank, counting = index.ranking[column, RANK], search.min_leaf > 1
    _add_by_rank(histogram, rank, index.fine_shift, rows, growth.statistics, -1 if inherits else 1, counting)
    growth.refined[slot, column] = search.node
    return slot


@device_function
def _ranks_unpruned(bounds: Floats, mixed: Flags, bin_start: Ints, limit: float) -> int:
    count = 0
    for b in range(1, len(mixed)):
        count += np.int64(bin_start[b + 1] - bin_start[b]) * (mixed[b] & (bounds[b] <= limit))
    return count


@device_function
def _add_by_rank(
    histogram: Ints, rank: Ints, shift: int, rows: Ints, statistics: RowStatistics, sign: int, counting: bool
) -> None:
    for at in range(len(rows)):
        row = rows[at]
        add_row(histogram[:, _fine_bin(rank[row], shift)], statistics, row, sign)
    if counting:
        for row in rows:
            histogram[-1, _fine_bin(rank[row], shift)] += sign * statistics.copies[row]


@inlined
def _fine_bin(rank: int, shift: int) -> np.uint32:
    """The rank of a missing value wraps round to bin 0."""
    return np.uint32(np.uint32(rank + (1 << shift)) >> shift)
