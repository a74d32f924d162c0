"""The memory that trees grow in."""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import aligned_empty
from ensemble.core.radix import DIGIT_BITS
from ensemble.data.index import LANES, MAX_BINS, NUMERIC, Index
from ensemble.jit.work_queue import new_work_queue
from ensemble.trees.criteria.criterion import Criterion
from ensemble.trees.grow.phases import PARTS_PER_THREAD
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.split.histogram import FULL_STRIDE
from ensemble.trees.state import (
    BATCH,
    GROWING,
    ITEM,
    LIMITS,
    PROGRESS,
    RIGHT,
    Blocks,
    Buffers,
    Growth,
    Pooling,
    Tile,
)
from ensemble.trees.structure import SPLIT, Tree

_ROWS_FOR_FULL_STRIDE = 2_000
_LEAST_BUDGET = 1 << 20
_MOST_SLOTS = 128
_LARGEST_HISTOGRAM = 1 << 26
"""Where channels times columns would need more, every node is searched by sorting."""


class Budget(NamedTuple):
    stride: int
    """The cells for one column's bins of one channel."""
    slots: int
    batch: int
    n_fine: int
    """As `stride`, for fine bins; 0 if they are not used."""
    fine_slots: int
    n_directions: int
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
        return Budget(stride=0, slots=0, batch=BATCH, n_fine=0, fine_slots=0, n_directions=1)
    slots = min(wanted, max(2, max(_LEAST_BUDGET, n_columns * n_rows // 6) // size), _MOST_SLOTS)
    # A node that waits holds a slot. Small batches go down the tree first, which leaves few waiting.
    batch = BATCH if slots == wanted else min(BATCH, 1 + slots // 7)
    n_fine = index.fine_mixed.shape[1] if 4 * n_channels * index.fine_mixed.shape[1] < n_rows else 0
    fine_slots = max(_LEAST_BUDGET // 2, n_columns * n_rows // 48) // max(1, n_columns * n_channels * n_fine)
    has_gaps = index.bin_start[np.arange(n_columns), index.n_bins] < n_rows
    return Budget(
        stride, slots, batch, n_fine, min(slots, fine_slots), 1 + bool(has_gaps[index.n_labels == NUMERIC].any())
    )


_TILE = 4096
_MOST_RECENT_LEAVES = 8191
"""A prime."""


class Workspace:
    """Most of these arrays are sized for the worst case. Pages that are never touched take no memory."""

    def __init__(
        self, index: Index, criterion: Criterion, n_outputs: int, max_depth: int, counting: bool, threads: int
    ) -> None:
        self.shape = criterion, n_outputs, max_depth, counting, threads
        self.helpers: dict[int, Future[None]] = {}
        n_columns, _, n_rows = index.ranking.shape
        max_nodes, most_labels = min(2 << min(max_depth, 31), 2 * n_rows + 2), int(index.n_labels.max(initial=0))
        self.mean_bins = int(index.n_bins.sum()) // max(n_columns, 1)
        n_channels = n_outputs + counting
        stride, slots, self.batch, n_fine, fine_slots, n_directions = budget_for(index, n_channels, max_nodes)
        fine_slots = fine_slots + threads if n_fine else 0
        parts = PARTS_PER_THREAD * threads if threads > 1 else 1
        n_items, n_subset_labels = BATCH * parts, parts * min(n_rows, BATCH * (most_labels + 1))
        self.labels = np.empty(2 * (n_subset_labels + BATCH), np.int32)
        histograms = np.empty((slots + threads, len(index.bins) * LANES, n_channels, stride), np.int64)
        self.growth = Growth(
            limits=np.zeros(1, LIMITS),
            progress=np.zeros(1, PROGRESS),
            work_queue=new_work_queue(threads, n_items),
            statistics=criterion.new_statistics(n_rows),
            spread_weight=np.empty(n_rows),
            tags=np.empty(n_rows, np.uint8),
            rows=np.empty((2, n_rows), np.uint32),
            leaves=np.empty(n_rows, np.int32),
            has_many_labels=np.zeros(n_columns, np.bool_),
            tree=_largest_tree(max_nodes, n_outputs),
            growing=np.empty(max_nodes, GROWING),
            node_sums=np.empty((max_nodes, n_outputs + 1), np.int64),
            recent_leaves=np.zeros(min(max_nodes + 1, _MOST_RECENT_LEAVES), np.int32),
            leaf_value=np.empty(n_outputs),
            waiting=np.empty(max_nodes + BATCH, np.int64),
            histograms=histograms,
            flat_histograms=histograms.reshape(len(histograms), -1),
            bounds=np.empty((slots + threads, n_columns, n_directions, stride)),
            fine_histograms=np.empty((fine_slots, n_columns, n_channels, n_fine), np.int64),
            refined=np.empty((fine_slots, n_columns), np.int64),
            free_slots=np.empty(slots, np.int64),
            items=aligned_empty((n_items,), ITEM),
            best_sides=np.empty((n_items, 2, n_outputs + 1), np.int64),
            subsets=np.empty(n_subset_labels, np.int32),
        )
        self.phase, self.n_rows = self.growth.progress["phase"], self.growth.progress["n_rows"]
        self._split_bytes = self.growth.tree.splits.view(np.uint8).data
        self.thread_buffers = [
            _buffers(criterion, thread, n_rows, n_columns, n_outputs + 1, most_labels, n_fine)
            for thread in range(threads)
        ]

    def make_room_for_labels(self) -> None:
        needed = self.growth.progress["n_labels"][0] + len(self.growth.subsets) + BATCH
        self.labels = np.resize(self.labels, max(len(self.labels), 2 * needed))

    def copy_of_tree(self) -> Tree:
        _, _, n_nodes, n_splits, n_labels, n_leaves, n_entries, depth, total_weight, *_ = self.growth.progress.item(0)
        nodes, _, _, (start, outputs, values, width), leaf_weights, predictions, *_ = self.growth.tree
        return Tree(
            nodes[:n_nodes].copy(),
            np.frombuffer(bytearray(self._split_bytes[: n_splits * SPLIT.itemsize]), SPLIT),  # Quicker than `copy`.
            self.labels[:n_labels].copy(),
            LeafValues(start[: n_leaves + 1].copy(), outputs[:n_entries].copy(), values[:n_entries].copy(), width),
            leaf_weights[:n_leaves].copy(),
            predictions[:n_leaves].copy(),
            total_weight,
            depth,
        )


def _largest_tree(max_nodes: int, n_outputs: int) -> Tree:
    """Its labels are kept apart, since their array may have to grow."""
    max_leaves = max_nodes // 2 + 1
    n_entries = max_leaves * n_outputs
    return Tree(
        nodes=np.empty(max_nodes, np.int32),
        splits=np.empty(max_nodes // 2, SPLIT),
        labels=np.empty(0, np.int32),
        leaf_values=LeafValues(
            np.zeros(max_leaves + 1, np.int32), np.empty(n_entries, np.int32), np.empty(n_entries), n_outputs
        ),
        leaf_weights=np.empty(max_leaves),
        predictions=np.empty(max_leaves, np.int32),
        total_weight=0.0,
        depth=0,
    )


def _buffers(
    criterion: Criterion, thread: int, n_rows: int, n_columns: int, sums: int, most_labels: int, n_fine: int
) -> Buffers:
    groups, bins = min(most_labels, n_rows) + 2, MAX_BINS + 8
    return Buffers(
        thread=thread,
        sides=np.zeros((4 + 16, sums), np.int64)[:4],  # The padding after it keeps other threads off its cache lines.
        channels=np.empty(sums + 32, np.uint32),
        columns=np.empty(n_columns + 16, np.int64),
        curves=np.zeros((criterion.n_curves(sums), max(bins, n_fine + 8))),
        fine_bounds=np.empty(n_fine),
        tile=Tile(criterion.new_statistics(_TILE), np.empty(_TILE, np.uint32)),
        blocks=Blocks(np.empty((sums, bins), np.int64), np.ones(bins, np.bool_), np.empty(bins)),
        keys=np.empty((2, n_rows + 1), np.int64),
        counts=np.empty(1 << DIGIT_BITS, np.uint32),
        ordered=np.empty(n_rows + 1, np.uint32),
        groups=np.empty((groups, sums), np.int64),
        group_labels=np.empty(groups, np.int64),
        group_keys=np.empty((2, groups), np.int64),
        pooling=Pooling(
            sums=np.empty((most_labels + 1, 2), np.int64),
            group_of=np.empty(groups, np.int64),
            groups=np.empty((groups, sums), np.int64),
            credibility=np.empty(groups),
            mixture=np.empty(sums),
        ),
        side_of_group=np.empty(groups, np.uint8),
        side_of_label=np.full(most_labels + 1, RIGHT, np.uint8),
    )
