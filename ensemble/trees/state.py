"""The records and arrays that the growing kernel works on.

Weights are in 62-bit fixed point, as shares of the total. Their sums are exact, so a histogram can be subtracted
from another, an empty bin is exactly 0, and neither the order of the rows nor the number of threads changes a result.
*Sums* are an integer for each of the criterion's channels and, last, a count of rows, which is kept up only when
`min_samples_leaf` needs it.
"""

from typing import Any, NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Flags, Floats, Ints
from ensemble.jit.decorators import inlined
from ensemble.trees.structure import Tree

Record = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""
RowStatistics = Any
"""The criterion's arrays over the whole table, of which the training rows may be a part."""

NONE = -1
BATCH = 16
"""The most nodes that go through the phases together: enough to share out, and few enough to stay in the cache."""
LEFT, RIGHT, MISSING_SIDE, WHOLE = range(4)
"""The rows of `Buffers.sides`: the two sides of a candidate, the rows with no value, and the node."""
INIT, HISTOGRAM, SEARCH, PARTITION, PAUSED, GROWN, CONFLICT = range(7)
"""The phases of growth. HISTOGRAM, SEARCH and PARTITION repeat for each batch."""


def _record(**fields: type) -> np.dtype:
    return np.dtype([(name, np.int64 if kind is int else np.float64) for name, kind in fields.items()])


LIMITS = _record(
    impurity=int,
    is_stump=int,  # Missing values get a third branch, and a nominal test names one label.
    max_depth=int,
    min_split=int,
    min_leaf=int,
    max_features=int,
    seed=int,
    n_columns=int,
    mean_bins=int,
    batch=int,  # The most nodes in one.
    threads=int,
)

PROGRESS = _record(
    phase=int,
    n_rows=int,  # Those that have weight.
    n_nodes=int,
    n_splits=int,
    n_labels=int,
    n_leaves=int,
    n_entries=int,  # Of the leaves' values.
    depth=int,
    total_weight=float,
    n_tags=int,
    n_free_slots=int,
    n_waiting=int,
    n_batch=int,
    n_items=int,
)

GROWING = _record(
    start=int,  # The node holds rows[depth % 2, start:end].
    end=int,
    depth=int,
    slot=int,  # Where its histogram is kept, or NONE.
    source=int,  # Whose rows the slot still needs: its own added, or its sibling's taken away. NONE once it is ready.
    larger_sibling=int,  # A sibling that has their parent's slot, from which this node's histogram is to be taken.
    parent=int,  # These two are set for a node that has its parent's slot. Otherwise, NONE.
    sibling=int,
    tag=int,  # Marks its rows in `Growth.tags`, or 0. The larger child keeps its parent's, so few rows are marked anew.
    unit=float,  # The weight of one fixed-point unit.
    squares=int,  # The sum of its rows' squared weights, or NONE until pooling needs it.
    good_enough=float,  # Set for a second search, which takes the first candidate that costs no more.
    limit=float,  # The lowest of its items' limits. Threads may overwrite each other's, which only costs time.
    subset_start=int,  # Where `Growth.subsets` has the labels of its test.
    subset_end=int,
    low=int,  # The ranks on either side of the threshold.
    high=int,
)

ITEM = _record(
    node=int,
    first_column=int,
    end_column=int,
    first_row=int,  # The stretch of `Growth.rows` to partition.
    end_row=int,
    n_left=int,
    high=int,  # The lowest rank that went right.
    impurity=int,
    min_leaf=int,
    scale=float,  # Turns fixed-point weight into a share of the node, so that costs are per unit of weight.
    good_enough=float,
    limit=float,  # A candidate that costs more cannot win, or tie with the winner.
    # Where the search is now:
    at_column=int,
    at_missing=int,  # LEFT, RIGHT or MISSING_SIDE: where rows with no value go. NONE if there are none.
    fixed_cost=float,  # Of a stump's third branch.
    least_left=int,  # The fixed-point weight that each side needs.
    least_right=int,
    # The cheapest candidate so far:
    cost=float,
    cost_before=float,  # Of the cheapest candidate that came before it.
    column=int,
    missing=int,
    cut=int,  # The highest rank on the left, or which subset of labels is.
    subset_start=int,  # Those labels, in `Growth.subsets`.
    subset_end=int,
)
"""One thread's piece of work: a node, a range of its columns or rows, and the state of the search."""


class TrainingRows(NamedTuple):
    """The training rows as they were given."""

    rows: Ints
    """Empty if they are the whole table."""
    y: Ints
    weight: Floats
    total_weight: float


class Growth(NamedTuple):
    """One tree's growth."""

    limits: Array
    progress: Array
    work_queue: Ints
    statistics: RowStatistics
    spread_weight: Floats
    """A view's weights, laid over the whole table."""
    tags: Ints
    """A byte for each row: the tag of the large node that holds it, or else 0."""
    rows: Ints
    """[depth % 2, position]: the training rows, grouped by node. The table's other rows come last."""
    leaves: Ints
    """In the end, each row's leaf, or NONE for one that is not in the training set."""
    has_many_labels: Flags
    """[column]: among the training rows. Such a column's labels are pooled."""
    tree: Tree
    """With room for the largest. While it grows, a node goes by its position in `tree.nodes`."""
    growing: Array
    node_sums: Ints
    """[node, channel]"""
    recent_leaves: Ints
    """[hash of a leaf]: the last leaf that had it."""
    leaf_value: Floats
    """[output]: working space."""
    waiting: Ints
    """The batch, and from BATCH on a stack of the other nodes that are still to be searched."""
    histograms: Ints
    """[slot, column, channel, bin]. Each thread lends the slot of its own number to nodes that have none."""
    flat_histograms: Ints
    """[slot, cell]: the same memory."""
    bounds: Floats
    """[slot, column, missing direction, bin]: no threshold in the bin costs less. Bin 0 has the lowest."""
    fine_histograms: Ints
    """[slot, column, channel, fine bin], for the first few slots."""
    refined: Ints
    """[slot, column]: the node whose fine histogram is there, or NONE."""
    free_slots: Ints
    items: Array
    best_sides: Ints
    """[item, LEFT or RIGHT, channel]: the sums of its cheapest candidate."""
    subsets: Ints


class Tile(NamedTuple):
    """Scattered rows, gathered."""

    statistics: RowStatistics
    words: Ints


class Blocks(NamedTuple):
    """A histogram over the rows of the bins that were not pruned, with as many rows in each block."""

    histogram: Ints
    """[channel, block]"""
    mixed: Flags
    bounds: Floats


class Pooling(NamedTuple):
    """The groups of a column that has many labels, once they are pooled and shrunk."""

    sums: Ints
    """[label]: its rows, and the sum of their squared weights. The last is for missing values."""
    group_of: Ints
    """Where each of `Buffers.groups` went."""
    groups: Ints
    credibility: Floats
    mixture: Floats


class Buffers(NamedTuple):
    """What one thread works in."""

    thread: int
    sides: Ints
    channels: Ints
    """The channels that are not 0 in the node and then, if rows are counted, the count's."""
    columns: Ints
    curves: Floats
    """Rows of working space, each as long as a histogram."""
    fine_bounds: Floats
    blocks: Blocks
    tile: Tile
    keys: Ints
    counts: Ints
    ordered: Ints
    """Rows in the order of one column."""
    groups: Ints
    """[group, channel]: the sums of each label present in the node, then of missing values."""
    group_labels: Ints
    group_keys: Ints
    pooling: Pooling
    side_of_group: Ints
    side_of_label: Ints
    """RIGHT, except while a node's rows are being partitioned."""


@inlined
def rows_of(growing: Record) -> tuple[int, slice]:
    """Where `Growth.rows` has the node's rows."""
    return growing.depth & 1, slice(growing.start, growing.end)


@inlined
def is_split(growth: Growth, node: int) -> bool:
    return growth.tree.nodes[node] >= 0


@inlined
def split_of(growth: Growth, node: int) -> Record:
    return growth.tree.splits[growth.tree.nodes[node]]
