"""Growing one tree."""

import threading
from typing import Any, NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.data.index import build_index
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.jit.decorators import instantiated, specialised
from ensemble.jit.threads import in_background, stop_if_abandoned, threads_for
from ensemble.trees.criteria.criterion import Criterion
from ensemble.trees.criteria.impurity import IMPURITIES
from ensemble.trees.grow.leaves import leaves_after_growth
from ensemble.trees.grow.phases import grow_tree
from ensemble.trees.grow.workspace import Workspace
from ensemble.trees.predict.traverse import find_leaves
from ensemble.trees.state import CONFLICT, GROWN, INIT, TrainingRows
from ensemble.trees.structure import Tree

UNLIMITED = 2**31
_ALL_ROWS = np.empty(0, np.uint32)
_kernels: dict[str, Any] = {}
"""By the criterion's name."""


class Limits(NamedTuple):
    impurity: str
    is_stump: bool = False
    max_depth: int = 1
    min_split: int = 2
    min_leaf: int = 1
    max_features: int = UNLIMITED
    seed: int = 0


class Grown(NamedTuple):
    tree: Tree
    leaves: Ints | None


class TreeGrower:
    """Grows trees on views of one table. Each thread that calls it has a workspace, which serves all of its trees."""

    def __init__(self, X: Table, criterion: Criterion) -> None:
        self._index, self._criterion, self._local = X.shared(build_index), criterion, threading.local()

    def grow(self, X: Table, y: Labels, weight: Floats, limits: Limits, placed: Table | None = None) -> Grown:
        """Return the tree, and the leaf of each row of `placed`: any view of the table, such as `X`."""
        weight, space = np.ascontiguousarray(weight, np.float64), self._workspace(X, len(y.classes), limits)
        sample = TrainingRows(_ALL_ROWS if X.is_whole else X.rows, y.codes, weight, np.add.reduce(weight))
        while (phase := self._run(space, X, sample)) != GROWN:
            if phase == CONFLICT:
                copy = Table(X, X.schema)
                tree = TreeGrower(copy, self._criterion).grow(copy, y, weight, limits).tree
                return Grown(tree, None if placed is None else find_leaves(tree, placed))
            stop_if_abandoned()
            space.make_room_for_labels()
        tree = space.copy_of_tree()
        return Grown(tree, None if placed is None else leaves_after_growth(tree, placed, self._index, space))

    def _workspace(self, X: Table, n_outputs: int, limits: Limits) -> Workspace:
        n_rows, n_columns = X.shape
        # Passing the rows between cores costs as much as three columns' work.
        threads = threads_for(n_rows * max(1, n_columns - 3) * (1 + min(limits.max_depth, 6)))
        shape = self._criterion, n_outputs, limits.max_depth, limits.min_leaf > 1, threads
        if (space := getattr(self._local, "space", None)) is None or space.shape != shape:
            space = self._local.space = Workspace(self._index, *shape)
        impurity = IMPURITIES.index(limits.impurity)
        space.growth.limits[0] = (impurity, *limits[1:], n_columns, space.mean_bins, space.batch, threads)
        space.phase[0] = INIT
        return space

    def _run(self, space: Workspace, X: Table, sample: TrainingRows) -> int:
        """Run the kernel until it pauses or ends, and return its phase."""
        name, own, given = self._criterion.name, space.thread_buffers, (X.cells, sample, space.labels)
        if name not in _kernels:
            kernel = instantiated(grow_tree, self._criterion.functions, name)
            _kernels[name] = specialised(kernel, self._index, space.growth, own[0], *given)
        for thread in range(1, len(own)):
            if thread not in space.helpers or space.helpers[thread].done():
                space.helpers[thread] = in_background(_kernels[name], self._index, space.growth, own[thread], *given)
        _kernels[name](self._index, space.growth, own[0], *given)
        return space.phase.item()
