"""The leaf of each row of the table, straight after growth, which has placed the training rows."""

from ensemble.core.arrays import Array, Ints
from ensemble.data.index import MISSING, ORDER, Index
from ensemble.data.table import Cells, Table, cell_at
from ensemble.jit.decorators import kernel
from ensemble.trees.grow.workspace import Workspace
from ensemble.trees.predict.traverse import BLOCK, Routes, find_leaves, traversal_buffer, traverse
from ensemble.trees.state import NONE
from ensemble.trees.structure import NUMERIC_TEST, Tree


def leaves_after_growth(tree: Tree, X: Table, index: Index, space: Workspace) -> Ints:
    """Rows that a filter or a sample left out go down by their ranks, which lie closer together than their values."""
    growth, n_placed = space.growth, space.n_rows.item()
    if n_placed == len(growth.leaves) and X.is_whole:
        return growth.leaves.copy()
    unplaced = growth.rows[0, n_placed:]
    if len(X) <= len(unplaced):
        return find_leaves(tree, X)
    if not X.is_whole and (leaves := growth.leaves.take(X.rows)).min() != NONE:
        return leaves
    if len(unplaced):
        routes = Routes(growth.tree.nodes[: len(tree.nodes)], growth.tree.splits, tree.labels, bool(X.schema.nominal))
        ranks = Cells(index.ranking.reshape(-1), 1, 2 * len(X.whole))
        _place(*routes, growth.growing, index.ranking, X.cells, ranks, unplaced, traversal_buffer(), growth.leaves)
    return growth.leaves.copy() if X.is_whole else growth.leaves.take(X.rows)


@kernel
def _place(
    nodes: Ints,
    splits: Array,
    labels: Ints,
    has_nominal: bool,
    growing: Array,
    ranking: Ints,
    cells: Cells,
    ranks: Cells,
    rows: Ints,
    buffer: Ints,
    leaves: Ints,
) -> None:
    """Turn the thresholds in the workspace's `splits` into ranks, for good, and mark the rows' leaves."""
    for node in range(len(nodes)):
        low, high = growing[node].low, growing[node].high
        if nodes[node] >= 0 and splits[nodes[node]].kind == NUMERIC_TEST and high != MISSING:
            split = splits[nodes[node]]
            while high > low + 1:
                middle = (low + high) // 2
                goes_left = cell_at(cells, ranking[split.column, ORDER, middle], split.column) <= split.threshold
                low, high = (middle, high) if goes_left else (low, middle)
            split.threshold = low
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        traverse(Routes(nodes, splits, labels, has_nominal), ranks, block, buffer[1], buffer[0])
        for position in range(len(block)):
            leaves[block[position]] = buffer[0, position]
