"""How many histograms a tree may keep while it grows, in *slots*, and how large they are. Sizes are in cells."""

from typing import NamedTuple

import numpy as np

from ensemble.data.index import LANES, NUMERIC, Index
from ensemble.learners.trees.histogram import FULL_STRIDE
from ensemble.learners.trees.state import BATCH

_ROWS_FOR_FULL_STRIDE = 2_000
_ALWAYS_SPARE = 1 << 20
_MOST_SLOTS = 128
_LARGEST_HISTOGRAM = 1 << 26
"""Where classes times columns would need more, every node is searched by sorting."""


class Budget(NamedTuple):
    stride: int
    """The room for one column's bins of one class."""
    slots: int
    batch: int
    n_fine: int
    """As `stride`, for fine bins; 0 if they are not used."""
    fine_slots: int
    n_ways: int
    """2 if some numeric column has missing values, which are tried on either side."""


def budget_for(index: Index, n_channels: int, max_nodes: int) -> Budget:
    """Histograms may take a sixth as much memory as the table, and fine ones a further forty-eighth."""
    n_columns, _, n_rows = index.ranking.shape
    # An odd number of cache lines, so that the columns do not compete for the same cache sets.
    stride = (int(index.n_bins.max(initial=0)) + 8) // 8 * 8 | 8
    if n_channels == 2 and n_rows >= _ROWS_FOR_FULL_STRIDE:
        stride = FULL_STRIDE
    size, wanted = max(1, len(index.bins) * LANES * n_channels * stride), max(1, max_nodes // 4)
    if size > _LARGEST_HISTOGRAM:
        return Budget(stride=0, slots=0, batch=BATCH, n_fine=0, fine_slots=0, n_ways=1)
    slots = min(wanted, max(2, max(_ALWAYS_SPARE, n_columns * n_rows // 6) // size), _MOST_SLOTS)
    # A node that waits holds a slot. Small batches go down the tree first, which leaves few waiting.
    batch = BATCH if slots == wanted else min(BATCH, 1 + slots // 7)
    n_fine = index.fine_mixed.shape[1] if 4 * n_channels * index.fine_mixed.shape[1] < n_rows else 0
    fine_slots = max(_ALWAYS_SPARE // 2, n_columns * n_rows // 48) // max(1, n_columns * n_channels * n_fine)
    has_gaps = index.bin_start[np.arange(n_columns), index.n_bins] < n_rows
    return Budget(
        stride, slots, batch, n_fine, min(slots, fine_slots), 1 + bool(has_gaps[index.n_labels == NUMERIC].any())
    )
