"""Weka's precision: each numeric column is counted in steps of the mean gap between its training values."""

import sys

import numpy as np
from attrs import frozen

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.core.errors import InputError, quoted
from ensemble.data.index import NUMERIC, ORDER, build_index
from ensemble.data.table import Cells, Table, cell_at
from ensemble.jit.decorators import kernel
from ensemble.jit.threads import spread_rows

_LONE_VALUE_PRECISION = 0.01
_LARGEST = sys.float_info.max
_FARTHEST = 1e70
"""Steps. The fourth power of this is still finite."""


@frozen(eq=False)
class Rounding:
    precision: Floats
    """[column]: the size of a step. 1 for a nominal column, whose codes thus stay as they are."""
    origin: Floats
    """[column]: the step of the median. Counting from there keeps a far-off column's variance from cancelling."""

    def steps(self, X: Table) -> Floats:
        """[column, row]. The table keeps the last of these, which all the members of a booster then share."""
        memory = X.cached(_Memory)
        rounding, steps = memory.last
        if rounding is not self:
            steps = self._count(X, np.float32)
            memory.last = self, steps
        return steps

    def _count(self, X: Table, kind: type) -> Floats:
        """Single precision is twice as quick to read, and holds the steps exactly unless a value lies far out."""
        steps: Floats = np.empty(X.shape[::-1], kind)

        def count(run: slice) -> tuple[int, bool]:
            return _count_steps(X.cells, X.rows, run.start, run.stop, self.precision, self.origin, np.empty(256), steps)

        infinite, too_coarse = map(max, zip(*spread_rows(count, *X.shape), strict=True))
        if infinite >= 0:
            raise InputError(
                f"Column {quoted(X.schema.names[infinite])} holds an infinite value, which naive Bayes cannot "
                "model. Replace it with a number or a missing value, or use a tree."
            )
        return self._count(X, np.float64) if too_coarse else steps


class _Memory:
    def __init__(self, X: Table) -> None:
        self.last: tuple[Rounding | None, Floats] = None, np.empty(0)


def rounding_of(X: Table) -> Rounding:
    index = X.shared(build_index)
    present = np.zeros(len(X.whole), dtype=np.bool_)
    present[X.rows] = True
    rounding = Rounding(np.ones(X.shape[1]), np.zeros(X.shape[1]))
    _measure(
        X.cells,
        index.ranking,
        index.n_labels,
        present,
        np.empty((2, len(present))),
        rounding.precision,
        rounding.origin,
    )
    return rounding


@kernel
def _measure(
    cells: Cells, ranking: Ints, n_labels: Ints, present: Flags, buffer: Floats, precision: Floats, origin: Floats
) -> None:
    values, ascending = buffer[0], buffer[1]
    for column in range(len(ranking)):
        if n_labels[column] != NUMERIC:
            continue
        count, order = 0, ranking[column, ORDER]
        for row in range(len(order)):  # Reading the column in row order first is kinder to the cache.
            value = cell_at(cells, row, column)
            values[row] = value if present[row] else np.nan
        for position in range(len(order)):
            ascending[np.uint32(count)] = value = values[order[position]]
            count += abs(value) < np.inf
        # Adding up the gaps differs from the range in the last bit, and Weka's rounding follows the sum.
        total, gaps = 0.0, 0
        for position in range(1, count):
            total += ascending[position] - ascending[position - 1]
            gaps += ascending[position] != ascending[position - 1]
        precision[column] = min(total, _LARGEST) / gaps if gaps else _LONE_VALUE_PRECISION
        if count:
            origin[column] = max(-_FARTHEST, min(np.rint(ascending[count // 2] / precision[column]), _FARTHEST))


@kernel
def _count_steps(
    cells: Cells, rows: Ints, start: int, end: int, precision: Floats, origin: Floats, buffer: Floats, steps: Floats
) -> tuple[int, bool]:
    """Return a column that has an infinite value, or -1, and whether `steps` was too coarse for some number."""
    infinite, too_coarse = -1, False
    for block in range(start, end, len(buffer)):
        some = rows[block : min(block + len(buffer), end)]
        for column in range(len(steps)):
            own, has_infinity = steps[column, block:], False
            for at in range(len(some)):
                buffer[at] = cell_at(cells, some[at], column)
            size, first = precision[column], origin[column]
            for at in range(len(some)):
                own[at] = step = max(min(np.rint(buffer[at] / size), _FARTHEST), -_FARTHEST) - first
                has_infinity |= abs(buffer[at]) == np.inf
                too_coarse |= abs(own[at] - step) > 0
            infinite = column if has_infinity else infinite
    return infinite, too_coarse
