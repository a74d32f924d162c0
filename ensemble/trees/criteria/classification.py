"""The criterion for classes: a row adds its weight to its class's channel, and a leaf holds the class shares."""

import math
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats, Int, Ints
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import Criterion
from ensemble.trees.criteria.impurity import cost_of
from ensemble.trees.criteria.impurity_bounds import FIRST_CLASS, bound_bins
from ensemble.trees.state import TrainingRows

_FEW_CLASSES = 4


class ClassWeights(NamedTuple):
    y: Ints
    fixed_weight: Ints
    copies: Ints

    @classmethod
    def empty(cls, n_rows: int) -> ClassWeights:
        return cls(np.zeros(n_rows, np.uint16), np.empty(n_rows, np.int64), np.zeros(n_rows, np.uint32))


@device_function
def load_rows(sample: TrainingRows, statistics: ClassWeights, weight: Floats) -> bool:
    y, copies, conflicts = statistics.y, statistics.copies, 0
    if len(sample.rows) == 0:
        differing = 0
        for row in range(len(y)):  # Writing what is there already would take it out of the other cores' caches.
            differing |= (y[row] ^ sample.y[row]) | (copies[row] ^ 1)
        if differing:
            for row in range(len(y)):
                y[row], copies[row] = sample.y[row], 1
        return True
    for row in range(len(y)):
        weight[row] = copies[row] = 0
    for position in range(len(sample.rows)):
        row, counts = sample.rows[position], sample.weight[position] > 0
        conflicts += counts & (copies[row] > 0) & (y[row] != sample.y[position])
        y[row] = sample.y[position] if counts else y[row]
        weight[row] += sample.weight[position]
        copies[row] += counts
    return conflicts == 0


@device_function
def quantize_root(weight: Floats, total_weight: float, statistics: ClassWeights, sums: Ints) -> float:
    y, fixed_weight, per_weight = statistics.y, statistics.fixed_weight, _fixed_per_weight(total_weight)
    of_first = rest = 0
    for row in range(len(weight)):
        fixed_weight[row] = amount = _to_fixed(weight[row], per_weight) * (weight[row] > 0)
        of_first, rest = of_first + (amount if y[row] == 0 else 0), rest + amount
    if len(sums) - 1 <= _FEW_CLASSES:  # A pass for each of them runs in vector registers. The last gets the rest.
        sums[0] = of_first
        for k in range(1, len(sums) - 2):
            total = 0
            for row in range(len(weight)):
                total += fixed_weight[row] if y[row] == k else 0
            sums[k] = total
        for k in range(len(sums) - 2):
            rest -= sums[k]
        sums[len(sums) - 2] = rest
    else:
        for k in range(len(sums) - 1):
            sums[k] = 0
        for row in range(len(weight)):
            sums[y[row]] += fixed_weight[row]
    return 1 / per_weight


@device_function
def quantize_node(rows: Ints, weight: Floats, statistics: ClassWeights, sums: Ints) -> float:
    heaviest, parts = 0.0, 0
    for row in rows:
        heaviest = max(heaviest, weight[row])
    for row in rows:  # A sum of whole numbers does not depend on the order of the rows, as that does on the threads.
        parts += 1 + int(weight[row] / heaviest * 2**30)
    per_weight = _fixed_per_weight(parts / 2**30 * heaviest)
    for k in range(len(sums) - 1):
        sums[k] = 0
    for row in rows:
        statistics.fixed_weight[row] = _to_fixed(weight[row], per_weight)
        sums[statistics.y[row]] += statistics.fixed_weight[row]
    return 1 / per_weight


@inlined
def _fixed_per_weight(total_weight: float) -> float:
    """A power of 2, which keeps whole weights exact."""
    return math.ldexp(1.0, min(62 - math.frexp(total_weight)[1], 1000))


@inlined
def _to_fixed(weight: float, per_weight: float) -> int:
    return max(1, int(weight * per_weight + 0.5))


@inlined
def gather(statistics: ClassWeights, rows: Ints, sign: int, target: ClassWeights) -> None:
    for at in range(len(rows)):
        target.y[at] = statistics.y[rows[at]]
    for at in range(len(rows)):
        target.fixed_weight[at] = sign * statistics.fixed_weight[rows[at]]


@inlined
def entry_of(statistics: ClassWeights, row: Int, sign: int) -> tuple[int, int]:
    return statistics.y[np.uint64(row)], sign * statistics.fixed_weight[np.uint64(row)]


@inlined
def add_entry(cells: Ints, start: int, channel_step: int, entry: tuple[int, int]) -> None:
    cells[np.uint64(start + entry[0] * channel_step)] += entry[1]


@device_function
def sum_blocks(histogram: Ints, rows: Ints, block_bits: int, statistics: ClassWeights, classes: Ints) -> None:
    n_bins = 2 + ((len(rows) - 1) >> block_bits)
    if len(classes) == 2 and block_bits >= 3:  # Sums in registers do not wait on each other as those in memory do.
        for b in range(1, n_bins):
            block, both, second = rows[(b - 1) << block_bits : b << block_bits], 0, 0
            for at in range(len(block)):
                fixed_weight = statistics.fixed_weight[block[at]]
                both, second = both + fixed_weight, second + fixed_weight * (statistics.y[block[at]] == classes[1])
            histogram[classes[0], b], histogram[classes[1], b] = both - second, second
        return
    for k in classes:
        for b in range(n_bins):
            histogram[k, b] = 0
    for at in range(len(rows)):
        histogram[statistics.y[rows[at]], np.uint32(1 + (at >> block_bits))] += statistics.fixed_weight[rows[at]]


@inlined
def weight_of(sums: Ints, classes: Ints) -> int:
    fixed_weight = 0
    for k in classes:
        fixed_weight += sums[k]
    return fixed_weight


@device_function
def node_totals(sums: Ints) -> tuple[int, int]:
    fixed_weight = n_classes = 0
    for k in range(len(sums) - 1):
        fixed_weight += sums[k]
        n_classes += sums[k] > 0
    return fixed_weight, n_classes


@inlined
def n_orderings(classes: Ints) -> int:
    """With two classes, the best subset is a prefix in the order of one class's share (Breiman et al., 1984)."""
    return 1 if len(classes) == 2 else len(classes)


@inlined
def ordering_key(sums: Ints, k: Int, classes: Ints) -> Int:
    return np.int64(sums[k] / weight_of(sums, classes) * 2.0**44 + 0.5)


@inlined
def leaf_value(sums: Ints, value: Floats) -> None:
    fixed_weight = node_totals(sums)[0]
    for k in range(len(value)):
        value[k] = sums[k] / fixed_weight


CLASS_IMPURITY = Criterion(
    "class_impurity",
    (
        *(load_rows, quantize_root, quantize_node, gather, entry_of, add_entry, sum_blocks),
        *(weight_of, node_totals, cost_of, bound_bins, n_orderings, ordering_key, leaf_value),
    ),
    ClassWeights.empty,
    lambda n_channels: FIRST_CLASS + n_channels,
)
