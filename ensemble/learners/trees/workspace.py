"""The memory that trees grow in. It stays on the table, so that a hundred rounds allocate it once."""

import threading

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.threads import cores
from ensemble.data.index import MAX_BINS, Index
from ensemble.data.schema import Schema
from ensemble.learners.trees.bounds import FIRST_CLASS
from ensemble.learners.trees.sorting import MAX_DIGIT_BITS
from ensemble.learners.trees.state import BATCH, GROWING, PROGRESS, RIGHT, RULES, SEARCH, Job, Scratch
from ensemble.learners.trees.tree import NODE, Tree

_LARGEST_HISTOGRAM = 1 << 27
"""Cells. Where classes times columns would need more, every node is searched by sorting."""


class Workspace:
    """Most of these arrays are sized for the worst case. Pages that are never touched take no memory."""

    def __init__(self, index: Index, n_classes: int, max_nodes: int) -> None:
        self.shape = n_classes, max_nodes
        self.last_tree: Tree | None = None
        """The tree whose leaves `job.node_of` holds."""
        n_columns, n_rows = index.rank.shape
        self.most_labels = int(index.n_labels.max(initial=0))
        self.mean_bins = int(index.n_bins.sum()) // max(n_columns, 1)
        # An odd number of cache lines, so that the columns do not compete for the same cache sets.
        stride = (int(index.n_bins.max(initial=0)) + 7) // 8 * 8 | 8
        histogram = (n_classes + 1, len(index.bins) * index.bins.shape[2], stride)
        cells = max(1, histogram[0] * histogram[1] * stride)
        slots = min(max_nodes // 2, max(2, (1 << 20) // cells, index.rank.size // (8 * cells)))
        if cells > _LARGEST_HISTOGRAM:
            histogram, slots = (*histogram[:2], 0), 0
        batch = min(BATCH, max_nodes)
        self.batch_labels = min(n_rows + batch, batch * (self.most_labels + 1))
        """The most labels that one batch of splits can list."""
        self.job = Job(
            rules=np.zeros(1, RULES),
            progress=np.zeros(1, PROGRESS),
            y=np.empty(n_rows, np.int32),
            weight=np.empty(n_rows),
            copies=np.empty(n_rows, np.uint32),
            mass=np.empty(n_rows, np.int64),
            node_of=np.empty(n_rows, np.int32),
            rows=np.empty(n_rows, np.uint32),
            columns=np.arange(n_columns),
            nodes=np.empty(max_nodes, NODE),
            growing=np.empty(max_nodes, GROWING),
            tallies=np.empty((max_nodes, n_classes + 1), np.int64),
            labels=np.empty(2 * self.batch_labels, np.int32),
            queue=np.zeros(max_nodes + BATCH, np.int64),
            histograms=np.empty((slots + 1, *histogram), np.int64),
            free_slots=np.empty(slots, np.int64),
            searches=np.empty((cores(), batch + 1), SEARCH),
            best_sides=np.empty((cores(), batch + 1, 2, n_classes + 1), np.int64),
            subsets=np.empty((cores(), self.batch_labels), np.int32),
            side_of_label=np.full(self.most_labels + 1, RIGHT, np.uint8),
            spare_rows=np.empty(n_rows, np.uint32),
        )
        self._scratches: dict[int, Scratch] = {}

    def scratch(self, part: int) -> Scratch:
        if part not in self._scratches:
            _, tally, columns, stride = self.job.histograms.shape
            n_rows = len(self.job.rows)
            groups = min(self.most_labels, n_rows) + 1
            self._scratches[part] = Scratch(
                sides=np.zeros((4, tally), np.int64),
                classes=np.empty(tally, np.uint32),
                columns=np.empty(columns + 1, np.int64),
                bounds=np.empty((columns, 2, stride)),
                curves=np.empty((FIRST_CLASS + tally, MAX_BINS + 8)),
                keys=np.empty((2, n_rows + 1), np.int64),
                counts=np.empty(1 << MAX_DIGIT_BITS, np.uint32),
                groups=np.empty((groups, tally), np.int64),
                group_labels=np.empty(groups, np.int64),
                group_keys=np.empty((2, groups), np.int64),
                side_of_group=np.empty(groups, np.uint8),
            )
        return self._scratches[part]


class Workspaces(threading.local):
    """`table.shared(Workspaces).current` is this thread's workspace on that table."""

    def __init__(self, values: Floats, schema: Schema) -> None:
        self.current: Workspace | None = None

    def fitting(self, index: Index, n_classes: int, max_nodes: int) -> Workspace:
        if self.current is None or self.current.shape != (n_classes, max_nodes):
            self.current = Workspace(index, n_classes, max_nodes)
        return self.current
