"""Growing one tree."""

from typing import Any, NamedTuple

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.data.index import build_index
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.jit.decorators import specialised
from ensemble.jit.threads import in_background, stop_if_abandoned, threads_for
from ensemble.learners.trees.impurity import CRITERIA
from ensemble.learners.trees.phases import work
from ensemble.learners.trees.state import CONFLICT, GROWN, PLANT, PROGRESS, Sample
from ensemble.learners.trees.tree import NODE, Tree
from ensemble.learners.trees.workspace import Workspaces

UNLIMITED = 2**31
_ALL_ROWS = np.empty(0, np.uint32)
_AT_THE_START = (PLANT, *[0] * (len(PROGRESS.names or ()) - 1))
_compiled: list[Any] = []


class Rules(NamedTuple):
    criterion: str
    is_stump: bool = False
    max_depth: int = 1
    min_split: int = 2
    min_leaf: int = 1
    max_features: int = UNLIMITED
    seed: int = 0


def grow(X: Table, y: Labels, weight: Floats, rules: Rules) -> Tree:
    index, spaces, (n_rows, n_columns) = X.shared(build_index), X.shared(Workspaces), X.whole.shape
    # Passing the rows between cores costs as much as three columns' work.
    threads = threads_for(len(weight) * max(1, n_columns - 3) * (1 + min(rules.max_depth, 6)))
    space = spaces.fitting(index, (len(y.classes), rules.max_depth, rules.min_leaf > 1, threads))
    job = space.job
    job.rules[0] = (CRITERIA.index(rules.criterion), *rules[1:], n_columns, space.mean_bins, space.batch, threads)
    job.progress[0] = _AT_THE_START
    weight = np.ascontiguousarray(weight, np.float64)
    sample, space.tree = Sample(_ALL_ROWS if X.is_whole else X.rows, y.codes, weight, np.add.reduce(weight)), None
    while True:
        stop_if_abandoned()
        given = X.cells, sample, space.labels
        if not _compiled:
            _compiled.append(specialised(work, index, job, space.scratches[0], *given))
        for thread in range(1, threads):
            if thread not in space.helpers or space.helpers[thread].done():
                space.helpers[thread] = in_background(_compiled[0], index, job, space.scratches[thread], *given)
        _compiled[0](index, job, space.scratches[0], *given)
        phase, n_nodes, n_labels, depth, n_present, *_ = job.progress.item(0)
        if phase == GROWN:
            break
        if phase == CONFLICT:
            return grow(Table(X, X.schema), y, weight, rules)
        space.labels = np.resize(space.labels, max(len(space.labels), 2 * (n_labels + len(job.subsets))))
    nodes = np.frombuffer(bytearray(space.node_bytes[: n_nodes * NODE.itemsize]), NODE)  # Records are slow to copy.
    space.tree = Tree(nodes, job.distribution[:n_nodes].copy(), space.labels[:n_labels].copy(), depth)
    space.n_unplaced = n_rows - n_present
    return space.tree
