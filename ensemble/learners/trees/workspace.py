"""The memory that trees grow in. It stays on the table, so that a hundred rounds allocate it once."""

import threading
from concurrent.futures import Future

import numpy as np

from ensemble.core.arrays import Floats, aligned_empty
from ensemble.core.radix import DIGIT_BITS
from ensemble.data.index import LANES, MAX_BINS, Index
from ensemble.data.schema import Schema
from ensemble.jit.work_queue import new_board
from ensemble.learners.trees.bounds import FIRST_CLASS
from ensemble.learners.trees.budget import budget_for
from ensemble.learners.trees.phases import PARTS_PER_THREAD
from ensemble.learners.trees.state import (
    BATCH,
    GROWING,
    ITEM,
    PROGRESS,
    RIGHT,
    RULES,
    ByRow,
    Job,
    Pooling,
    Scratch,
    Strips,
    Tile,
)
from ensemble.learners.trees.tree import NODE, Tree

_TILE = 4096


class Workspace:
    """Most of these arrays are sized for the worst case. Pages that are never touched take no memory."""

    def __init__(self, index: Index, n_classes: int, max_depth: int, counting: bool, threads: int) -> None:
        self.shape = n_classes, max_depth, counting, threads
        self.helpers: dict[int, Future[None]] = {}
        self.tree: Tree | None = None
        """The last one grown. `job.leaves` is its."""
        self.n_unplaced = 0
        """The rows that have no leaf there. They are the last of `job.rows[0]`."""
        n_columns, _, n_rows = index.ranking.shape
        max_nodes, most_labels = min(2 << min(max_depth, 31), 2 * n_rows + 2), int(index.n_labels.max(initial=0))
        self.mean_bins = int(index.n_bins.sum()) // max(n_columns, 1)
        n_channels = n_classes + counting
        stride, slots, self.batch, n_fine, fine_slots, n_ways = budget_for(index, n_channels, max_nodes)
        fine_slots = fine_slots + threads if n_fine else 0
        parts = PARTS_PER_THREAD * threads if threads > 1 else 1
        n_items, n_subset_labels = BATCH * parts, parts * min(n_rows, BATCH * (most_labels + 1))
        self.labels = np.empty(2 * n_subset_labels, np.int32)
        histograms = np.empty((slots + threads, len(index.bins) * LANES, n_channels, stride), np.int64)
        self.job = Job(
            rules=np.zeros(1, RULES),
            progress=np.zeros(1, PROGRESS),
            board=new_board(threads, n_items),
            by_row=ByRow(np.zeros(n_rows, np.uint16), np.empty(n_rows, np.int64), np.zeros(n_rows, np.uint32)),
            spread_weight=np.empty(n_rows),
            tags=np.empty(n_rows, np.uint8),
            rows=np.empty((2, n_rows), np.uint32),
            leaves=np.empty(n_rows, np.int32),
            has_many_labels=np.zeros(n_columns, np.bool_),
            nodes=np.empty(max_nodes, NODE),
            growing=np.empty(max_nodes, GROWING),
            tallies=np.empty((max_nodes, n_classes + 1), np.int64),
            distribution=np.empty((max_nodes, n_classes)),
            waiting=np.empty(max_nodes + BATCH, np.int64),
            histograms=histograms,
            flat_histograms=histograms.reshape(len(histograms), -1),
            bounds=np.empty((slots + threads, n_columns, n_ways, stride)),
            fine_histograms=np.empty((fine_slots, n_columns, n_channels, n_fine), np.int64),
            refined=np.empty((fine_slots, n_columns), np.int64),
            free_slots=np.empty(slots, np.int64),
            items=aligned_empty((n_items,), ITEM),
            best_sides=np.empty((n_items, 2, n_classes + 1), np.int64),
            subsets=np.empty(n_subset_labels, np.int32),
        )
        self.node_bytes = self.job.nodes.view(np.uint8).data
        self.scratches = [
            _scratch(thread, n_rows, n_columns, n_classes + 1, most_labels, n_fine) for thread in range(threads)
        ]


def _scratch(thread: int, n_rows: int, n_columns: int, tally: int, most_labels: int, n_fine: int) -> Scratch:
    groups, bins = min(most_labels, n_rows) + 2, MAX_BINS + 8
    return Scratch(
        thread=thread,
        sides=np.zeros((4 + 16, tally), np.int64)[:4],  # The room after it keeps other threads off its cache lines.
        classes=np.empty(tally + 32, np.uint32),
        columns=np.empty(n_columns + 16, np.int64),
        curves=np.zeros((FIRST_CLASS + tally, max(bins, n_fine + 8))),
        fine_bounds=np.empty(n_fine),
        tile=Tile(*(np.empty(_TILE, kind) for kind in (np.uint16, np.int64, np.int64, np.uint32))),
        strips=Strips(np.empty((tally, bins), np.int64), np.ones(bins, np.bool_), np.empty(bins)),
        keys=np.empty((2, n_rows + 1), np.int64),
        counts=np.empty(1 << DIGIT_BITS, np.uint32),
        ordered=np.empty(n_rows + 1, np.uint32),
        groups=np.empty((groups, tally), np.int64),
        group_labels=np.empty(groups, np.int64),
        group_keys=np.empty((2, groups), np.int64),
        pooling=Pooling(
            sums=np.empty((most_labels + 1, 2), np.int64),
            group_of=np.empty(groups, np.int64),
            groups=np.empty((groups, tally), np.int64),
            credibility=np.empty(groups),
            mixture=np.empty(tally),
        ),
        side_of_group=np.empty(groups, np.uint8),
        side_of_label=np.full(most_labels + 1, RIGHT, np.uint8),
    )


class Workspaces(threading.local):
    """`table.shared(Workspaces).current` is this thread's workspace on that table."""

    def __init__(self, values: Floats, schema: Schema) -> None:
        self.current: Workspace | None = None

    def fitting(self, index: Index, shape: tuple[int, int, bool, int]) -> Workspace:
        if self.current is None or self.current.shape != shape:
            self.current = Workspace(index, *shape)
        return self.current
