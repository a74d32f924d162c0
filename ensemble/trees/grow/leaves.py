"""The leaf of each row. Growing a tree places its training rows, and a booster asks for those straight away."""

import numpy as np

from ensemble.core.arrays import Array, Ints
from ensemble.data.index import MISSING, ORDER, build_index
from ensemble.data.table import Cells, Table
from ensemble.jit.decorators import kernel
from ensemble.trees.grow.workspace import Workspace, Workspaces
from ensemble.trees.predict.traverse import BLOCK, cell_at, find_leaves, traversal_buffer, traverse
from ensemble.trees.state import NONE
from ensemble.trees.structure import Tree


def leaves_of(tree: Tree, X: Table) -> Ints:
    """For the last tree grown this may be the workspace's own array, so use it before growing another."""
    space = X.shared(Workspaces).current
    if space is None or space.tree is not tree or len(X) <= space.n_unplaced:
        return find_leaves(tree, X)
    known = space.growth.leaves if X.is_whole else space.growth.leaves.take(X.rows)
    if space.n_unplaced and (X.is_whole or known.min() == NONE):
        _place_the_rest(tree, X, space)
        return leaves_of(tree, X)
    return known


def _place_the_rest(tree: Tree, X: Table, space: Workspace) -> None:
    """Rows that a filter or a sample left out go down by their ranks, which lie closer together than their values."""
    growth, ranking = space.growth, X.shared(build_index).ranking
    nodes, rows = growth.nodes[: len(tree.nodes)], growth.rows[0, -space.n_unplaced :]
    ranks = Cells(ranking.reshape(-1), 1, 2 * len(X.whole))
    _place(
        nodes, growth.growing, tree.labels, tree.depth, ranking, X.cells, ranks, rows, traversal_buffer(), growth.leaves
    )
    space.n_unplaced = 0


@kernel
def _place(
    nodes: Array,
    growing: Array,
    labels: Ints,
    depth: int,
    ranking: Ints,
    cells: Cells,
    ranks: Cells,
    rows: Ints,
    buffer: Ints,
    leaves: Ints,
) -> None:
    """Turn the thresholds in the workspace's `nodes` into ranks, for good, and mark the rows' leaves."""
    for number in range(len(nodes)):
        node, low, high = nodes[number], growing[number].low, growing[number].high
        if node.left != number and node.threshold == node.threshold and high != MISSING:
            while high > low + 1:
                middle = (low + high) // 2
                goes_left = cell_at(cells, ranking[node.column, ORDER, middle], node.column) <= node.threshold
                low, high = (middle, high) if goes_left else (low, middle)
            node.threshold = low
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        traverse(nodes, labels, depth, ranks, block, buffer)
        for position in range(len(block)):
            leaves[block[position]] = np.int32(buffer[0, position])
