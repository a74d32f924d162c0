"""Growing one tree, a batch of nodes at a time."""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.compiled import kernel
from ensemble.core.threads import spread, threads_for
from ensemble.data.index import Index, build_index
from ensemble.data.labels import Labels
from ensemble.data.table import Table
from ensemble.learners.trees.histogram import sum_batch
from ensemble.learners.trees.impurity import CRITERIA
from ensemble.learners.trees.search import search_batch
from ensemble.learners.trees.splitting import harvest, plant, split_batch
from ensemble.learners.trees.state import Job
from ensemble.learners.trees.tree import Tree
from ensemble.learners.trees.workspace import Workspace, Workspaces

UNLIMITED = 2**31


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
    index = X.shared(build_index)
    max_nodes = min(2 << min(rules.max_depth, 31), 2 * len(X.values) + 2)
    space = X.shared(Workspaces).fitting(index, len(y.classes), max_nodes)
    space.last_tree = None
    job = space.job if columns is None else space.job._replace(columns=columns)
    job.rules[0] = (CRITERIA.index(rules.criterion), *rules[1:], space.mean_bins)
    if not _spread_rows(X.rows, y.codes, weight, job):
        return grow(Table(X, X.schema), y, weight, rules, columns)
    waiting = plant(job)
    while waiting:
        parts = threads_for(waiting * len(job.columns)) if rules.max_features >= len(job.columns) else 1
        parts = min(parts, len(index.bins))
        _search(index, job, space, parts)
        if space.most_labels and (needed := job.progress["n_labels"][0] + space.batch_labels) > len(job.labels):
            job = job._replace(labels=np.resize(job.labels, 2 * needed))
        waiting = split_batch(index, job, parts)
    n_nodes, n_labels, _, depth, *_ = job.progress.item(0)
    distribution = np.empty((n_nodes, len(y.classes)))
    harvest(index, job, X.values, distribution)
    space.last_tree = Tree(job.nodes[:n_nodes].copy(), distribution, job.labels[:n_labels].copy(), depth)
    return space.last_tree


def _search(index: Index, job: Job, space: Workspace, parts: int) -> None:
    def search_part(part: int) -> None:
        sum_batch(index, job, part, parts)
        search_batch(index, job, space.scratch(part), part, parts)

    spread(search_part, parts, parts)


@kernel
def _spread_rows(rows: Ints, y: Ints, weight: Floats, job: Job) -> bool:
    """Lay a view's classes and weights over the whole table. Fails if a repeated row has two classes."""
    for row in range(len(job.weight)):
        job.weight[row] = job.copies[row] = 0
    conflicts = 0
    for position, row in enumerate(rows):
        if weight[position] > 0:
            conflicts += (job.copies[row] > 0) & (job.y[row] != y[position])
            job.y[row] = y[position]
            job.weight[row] += weight[position]
            job.copies[row] += 1
    return conflicts == 0
