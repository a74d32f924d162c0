"""The records and arrays that the growing kernels work on.

Kernels add up *mass*: each row's weight as a 62-bit fixed-point share of the total. Sums of mass are exact, so a
histogram can be subtracted from another, an empty bin is exactly 0, and neither the order of the rows nor the
number of threads changes a result. A *tally* holds a mass for each class and, last, a count of rows, which is
kept up only when `min_samples_leaf` needs it.
"""

from typing import Any, NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints

Record = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""

NONE = -1
BATCH = 256
"""Nodes searched in one call, between which Python can share out threads and hear Ctrl-C."""
LEFT, RIGHT, ABSENT, WHOLE = range(4)
"""The rows of `Scratch.sides`: the two sides of a candidate, the rows with no value, and the node."""

RULES = np.dtype(
    [
        ("criterion", "i8"),
        ("is_stump", "i8"),  # Missing values get a third branch, and a nominal test names one label.
        ("max_depth", "i8"),
        ("min_split", "i8"),
        ("min_leaf", "i8"),
        ("max_features", "i8"),
        ("seed", "i8"),
        ("mean_bins", "i8"),
    ]
)

PROGRESS = np.dtype(
    [
        ("n_nodes", "i8"),
        ("n_labels", "i8"),
        ("n_free_slots", "i8"),
        ("depth", "i8"),
        ("head", "i8"),  # queue[head:tail] wait to be searched, and queue[head:batch_end] are next.
        ("batch_end", "i8"),
        ("tail", "i8"),
    ]
)

GROWING = np.dtype(
    [
        ("start", "i8"),  # The node holds rows[start:end].
        ("end", "i8"),
        ("depth", "i8"),
        ("slot", "i8"),  # Where its histogram is kept, or NONE.
        ("sibling", "i8"),  # If not NONE, the slot holds the parent's histogram, from which this node is to be taken.
        ("unit", "f8"),  # The weight of one unit of mass.
        ("good_enough", "f8"),  # Set for a second search, which takes the first candidate that costs no more.
        ("low", "i8"),  # The ranks on either side of the threshold.
        ("high", "i8"),
    ]
)

SEARCH = np.dtype(
    [
        ("criterion", "i8"),
        ("min_leaf", "i8"),
        ("scale", "f8"),  # Turns mass into a share of the node, so that costs are per unit of weight.
        ("good_enough", "f8"),
        ("limit", "f8"),  # A candidate that costs more cannot win, or tie with the winner.
        # Where the search is now:
        ("at_column", "i8"),
        ("at_missing", "i8"),  # LEFT, RIGHT or ABSENT: where rows with no value go.
        ("fixed_cost", "f8"),  # Of a stump's third branch.
        ("least_left", "i8"),  # The mass that each side needs.
        ("least_right", "i8"),
        # The cheapest candidate so far:
        ("cost", "f8"),
        ("cost_before", "f8"),  # Of the cheapest candidate that came before it.
        ("column", "i8"),
        ("missing", "i8"),
        ("cut", "i8"),  # The highest rank on the left, or which subset of labels is.
        ("subset_start", "i8"),  # Those labels, in `Job.subsets`.
        ("subset_end", "i8"),
    ]
)


class Job(NamedTuple):
    """One tree's growth. Arrays by row cover the whole table, of which the training rows may be a part."""

    rules: Array
    progress: Array
    y: Ints
    weight: Floats
    copies: Ints
    """How many times each row is in the training set."""
    mass: Ints
    node_of: Ints
    """The deepest node yet that holds each row; NONE for a row that is not in the training set."""
    rows: Ints
    """The training rows, grouped by node."""
    columns: Ints
    """The columns that may be tested, ascending."""
    nodes: Array
    growing: Array
    tallies: Ints
    """[node, class]"""
    labels: Ints
    queue: Ints
    histograms: Ints
    """[slot, class, column, bin]. The last, at NONE, is lent to each node that has no slot."""
    free_slots: Ints
    searches: Array
    """[thread, position in the batch]"""
    best_sides: Ints
    """[thread, position in the batch, LEFT or RIGHT, class]: the tallies of the cheapest candidate."""
    subsets: Ints
    """[thread, position]"""
    side_of_label: Ints
    """RIGHT, except while a node's rows are being sent down."""
    spare_rows: Ints


class Scratch(NamedTuple):
    """What one thread works in while it searches."""

    sides: Ints
    classes: Ints
    """The classes present in the node. Then, if rows are counted, the position of the count."""
    columns: Ints
    bounds: Floats
    """[column, side for missing values, bin]: no threshold in the bin costs less."""
    curves: Floats
    """Rows of working space, each as long as a histogram."""
    keys: Ints
    """[2, row]: rank and row in one integer, and room to sort them."""
    counts: Ints
    groups: Ints
    """[group, class]: a tally for each label present in the node, then one for missing values."""
    group_labels: Ints
    group_keys: Ints
    side_of_group: Ints
