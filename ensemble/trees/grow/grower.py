"""Growing one tree."""

from typing import Any, NamedTuple

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.data.index import build_index
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.jit.decorators import specialised
from ensemble.jit.threads import in_background, stop_if_abandoned, threads_for
from ensemble.trees.criteria.impurity import CRITERIA
from ensemble.trees.grow.phases import grow_tree
from ensemble.trees.grow.workspace import Workspaces
from ensemble.trees.state import CONFLICT, GROWN, INIT, PROGRESS, TrainingRows
from ensemble.trees.structure import NODE, Tree

UNLIMITED = 2**31
_ALL_ROWS = np.empty(0, np.uint32)
_AT_THE_START = (INIT, *[0] * (len(PROGRESS.names or ()) - 1))
_compiled: list[Any] = []


class Limits(NamedTuple):
    criterion: str
    is_stump: bool = False
    max_depth: int = 1
    min_split: int = 2
    min_leaf: int = 1
    max_features: int = UNLIMITED
    seed: int = 0


def grow(X: Table, y: Labels, weight: Floats, limits: Limits) -> Tree:
    index, spaces, (n_rows, n_columns) = X.shared(build_index), X.shared(Workspaces), X.whole.shape
    # Passing the rows between cores costs as much as three columns' work.
    threads = threads_for(len(weight) * max(1, n_columns - 3) * (1 + min(limits.max_depth, 6)))
    space = spaces.fitting(index, (len(y.classes), limits.max_depth, limits.min_leaf > 1, threads))
    growth = space.growth
    growth.limits[0] = (CRITERIA.index(limits.criterion), *limits[1:], n_columns, space.mean_bins, space.batch, threads)
    growth.progress[0] = _AT_THE_START
    weight = np.ascontiguousarray(weight, np.float64)
    sample, space.tree = TrainingRows(_ALL_ROWS if X.is_whole else X.rows, y.codes, weight, np.add.reduce(weight)), None
    while True:
        stop_if_abandoned()
        given = X.cells, sample, space.labels
        if not _compiled:
            _compiled.append(specialised(grow_tree, index, growth, space.thread_buffers[0], *given))
        for thread in range(1, threads):
            if thread not in space.helpers or space.helpers[thread].done():
                space.helpers[thread] = in_background(_compiled[0], index, growth, space.thread_buffers[thread], *given)
        _compiled[0](index, growth, space.thread_buffers[0], *given)
        phase, n_nodes, n_labels, depth, n_present, *_ = growth.progress.item(0)
        if phase == GROWN:
            break
        if phase == CONFLICT:
            return grow(Table(X, X.schema), y, weight, limits)
        space.labels = np.resize(space.labels, max(len(space.labels), 2 * (n_labels + len(growth.subsets))))
    nodes = np.frombuffer(bytearray(space.node_bytes[: n_nodes * NODE.itemsize]), NODE)  # Records are slow to copy.
    space.tree = Tree(nodes, growth.distribution[:n_nodes].copy(), space.labels[:n_labels].copy(), depth)
    space.n_unplaced = n_rows - n_present
    return space.tree
