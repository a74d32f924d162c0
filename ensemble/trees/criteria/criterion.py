"""What the engine asks of a criterion. The growing kernel is compiled for each criterion, on its first use.

A criterion turns each row into fixed-point *statistics*, which add up to *sums*: an integer for each *channel*,
none negative. For classes, a channel is a class's weight. `scored` lists the channels that are not 0 in the node.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Callable
from typing import Any, NamedTuple

from ensemble.core.arrays import Flags, Floats, Int, Ints
from ensemble.jit.decorators import abstract, inlined
from ensemble.trees.state import Record, RowStatistics, TrainingRows

EDGE = 0
"""The row of `curves` that `bound_bins` fills. The others are its working space."""


class Criterion(NamedTuple):
    name: str
    functions: tuple[Any, ...]
    """One for each abstract function below, under its name."""
    new_statistics: Callable[[int], RowStatistics]
    """Arrays for that many rows. Among them is `copies`: how many times each row is in the training set."""
    n_curves: Callable[[int], int]
    """The rows of `curves` that `bound_bins` needs, for that many channels."""


@abstract
def load_rows(sample: TrainingRows, statistics: RowStatistics, weight: Floats) -> bool:
    """Lay the targets, and a view's weights, over the whole table. False if a repeated row has two targets."""


@abstract
def quantize_root(weight: Floats, total_weight: float, statistics: RowStatistics, sums: Ints) -> float:
    """Fill the rows' statistics and the root's sums. Return the weight of one fixed-point unit."""


@abstract
def quantize_node(rows: Ints, weight: Floats, statistics: RowStatistics, sums: Ints) -> float:
    """The same, with a finer unit, for a node so light that its sums have few digits."""


@abstract
def gather(statistics: RowStatistics, rows: Ints, sign: int, target: RowStatistics) -> None:
    """Copy the statistics of scattered rows, times `sign`, to the front of `target`."""


@abstract
def entry_of(statistics: RowStatistics, row: Int, sign: int) -> Any:
    """What one row adds, times `sign`, as a tuple."""


@abstract
def add_entry(cells: Ints, start: int, channel_step: int, entry: Any) -> None:
    """Add it to the sums that lie at `cells[start + channel * channel_step]`."""


@inlined
def add_row(sums: Ints, statistics: RowStatistics, row: Int, sign: int) -> None:
    add_entry(sums, 0, 1, entry_of(statistics, row, sign))


@abstract
def sum_blocks(histogram: Ints, rows: Ints, block_bits: int, statistics: RowStatistics, scored: Ints) -> None:
    """Set `histogram[channel, 1 + b]` to the sums of block b of the rows, in blocks of 2**block_bits."""


@abstract
def weight_of(sums: Ints, scored: Ints) -> int:
    """In fixed point."""


@abstract
def node_totals(sums: Ints) -> tuple[int, int]:
    """A node's fixed-point weight, and how many channels are not 0. With fewer than two, it is pure."""


@abstract
def cost_of(search: Record, sums: Ints, scored: Ints) -> float:
    """The cost of one side of a split, in a node whose weight is 1. It is concave in the sums, and never negative."""


@abstract
def bound_bins(
    search: Record, histogram: Ints, mixed: Flags, sides: Ints, scored: Ints, curves: Floats, bounds: Floats
) -> None:
    """For each bin from 1, put the cost at its upper edge in `curves[EDGE]`, and a lower bound for it in `bounds`.

    `sides` holds the sums to the left and to the right of bin 1's lower edge.
    """


@abstract
def n_orderings(scored: Ints) -> int:
    """In how many orders a nominal column's labels are tried. If in one, the best subset is a prefix of it."""


@abstract
def ordering_key(sums: Ints, channel: Int, scored: Ints) -> int:
    """A label's place in the order that goes by that channel."""


@abstract
def leaf_value(sums: Ints, value: Floats) -> None:
    """Fill `value[output]`."""
