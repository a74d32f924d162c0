"""The leaf of each row of the table, straight after growth, which has placed the training rows."""

import numpy as np

from ensemble.core.arrays import Array, Ints
from ensemble.data.index import MISSING, ORDER, Index
from ensemble.data.table import Cells, Table, cell_at
from ensemble.jit.decorators import kernel
from ensemble.trees.predict.traverse import BLOCK, find_leaves, traversal_buffer, traverse
from ensemble.trees.state import NONE, Growth
from ensemble.trees.structure import Tree


def leaves_after_growth(tree: Tree, X: Table, index: Index, growth: Growth) -> Ints:
    """Rows that a filter or a sample left out go down by their ranks, which lie closer together than their values."""
    unplaced = growth.rows[0, growth.progress.item(0)[4] :]
    if len(X) <= len(unplaced):
        return find_leaves(tree, X)
    if not X.is_whole and (leaves := growth.leaves.take(X.rows)).min() != NONE:
        return leaves
    if len(unplaced):
        nodes, ranks = growth.nodes[: len(tree.nodes)], Cells(index.ranking.reshape(-1), 1, 2 * len(X.whole))
        buffer = traversal_buffer()
        _place(
            nodes,
            growth.growing,
            tree.labels,
            tree.depth,
            index.ranking,
            X.cells,
            ranks,
            unplaced,
            buffer,
            growth.leaves,
        )
    return growth.leaves.copy() if X.is_whole else growth.leaves.take(X.rows)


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
