"""Growing one tree."""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.threads import in_background, threads_for
from ensemble.data.index import build_index
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.learners.trees.impurity import CRITERIA
from ensemble.learners.trees.phases import work
from ensemble.learners.trees.state import CONFLICT, GROWN, PLANT, Sample
from ensemble.learners.trees.tree import Tree
from ensemble.learners.trees.workspace import Workspaces

UNLIMITED = 2**31
_ALL_ROWS = np.empty(0, np.uint32)


class Rules(NamedTuple):
    criterion: str
    is_stump: bool = False
    max_depth: int = 1
    min_split: int = 2
    min_leaf: int = 1
    max_features: int = UNLIMITED
    seed: int = 0


def grow(X: Table, y: Labels, weight: Floats, rules: Rules, columns: Ints | None = None) -> Tree:
    """Grow a tree that tests only the given columns, or any."""
    index, n_rows, n_columns = X.shared(build_index), *X.values.shape
    threads = threads_for(4 * len(weight) * n_columns * min(rules.max_depth, 4))
    space = X.shared(Workspaces).fitting(index, len(y.classes), min(2 << min(rules.max_depth, 31), 2 * n_rows + 2), threads)
    job, sample = space.job, Sample(_ALL_ROWS if X.is_whole else X.rows, y.codes, np.require(weight, np.float64, ["C", "W"]))
    n_allowed = n_columns if columns is None else len(columns)
    if columns is not None or job.rules["n_columns"][0] != n_allowed:
        job.columns[:n_allowed] = np.arange(n_columns) if columns is None else columns
    job.rules[0] = (CRITERIA.index(rules.criterion), *rules[1:], n_allowed, space.mean_bins, threads)
    space.last_tree, job.progress["phase"] = None, PLANT
    while True:
        given = X.cells, sample, float(weight.sum()), space.labels
        for thread in range(1, threads):
            if thread not in space.helpers or space.helpers[thread].done():
                space.helpers[thread] = in_background(work, index, job, space.scratches[thread], *given)
        work(index, job, space.scratches[0], *given)
        phase, n_nodes, n_labels, depth, *_ = job.progress.item(0)
        if phase == GROWN:
            break
        if phase == CONFLICT:
            return grow(Table(X, X.schema), y, weight, rules, columns)
        space.labels = np.resize(space.labels, max(len(space.labels), 2 * (n_labels + len(job.subsets))))
    nodes = np.frombuffer(bytearray(job.nodes[:n_nodes].data), job.nodes.dtype)  # Far quicker than copying records.
    space.last_tree = Tree(nodes, job.distribution[:n_nodes].copy(), space.labels[:n_labels].copy(), depth)
    return space.last_tree
