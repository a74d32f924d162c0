"""Weka's precision: each numeric column is counted in steps of the mean gap between its training values."""

import sys

import numpy as np
from attrs import frozen

from ensemble.core.arrays import Flags, Floats, Ints
from ensemble.core.compiled import kernel
from ensemble.core.errors import InputError, quoted
from ensemble.core.threads import spread_rows
from ensemble.data.index import NUMERIC, ORDER, build_index
from ensemble.data.table import Cells, Table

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
            steps = np.empty(X.shape[::-1])

            def count(run: slice) -> int:
                return _count_steps(X.cells, X.rows, run.start, run.stop, self.precision, self.origin, steps)

            if (column := max(spread_rows(count, *X.shape))) >= 0:
                raise InputError(
                    f"Column {quoted(X.schema.names[column])} holds an infinite value, which naive Bayes cannot "
                    "model. Replace it with a number or a missing value, or use a tree."
                )
            memory.last = self, steps
        return steps


class _Memory:
    def __init__(self, X: Table) -> None:
        self.last: tuple[Rounding | None, Floats] = None, np.empty(0)


def rounding_of(X: Table) -> Rounding:
    index = X.shared(build_index)
    present = np.zeros(len(X.values), dtype=np.bool_)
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
    cells: Cells, ranking: Ints, n_labels: Ints, present: Flags, room: Floats, precision: Floats, origin: Floats
) -> None:
    values, ascending = room[0], room[1]
    for column in range(len(ranking)):
        if n_labels[column] != NUMERIC:
            continue
        count, order = 0, ranking[column, ORDER]
        for row in range(len(order)):  # Reading the column in row order first is kinder to the cache.
            value = cells.flat[np.uint64(row * cells.row_step + column * cells.column_step)]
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
    cells: Cells, rows: Ints, start: int, end: int, precision: Floats, origin: Floats, steps: Floats
) -> int:
    """Return a column that has an infinite value, or -1."""
    infinite = -1
    for block in range(start, end, 256):
        for column in range(len(steps)):
            for position in range(block, min(block + 256, end)):
                value = cells.flat[rows[position] * cells.row_step + column * cells.column_step]
                step = np.rint(value / precision[column])
                if abs(step) > _FARTHEST:
                    step = _FARTHEST if step > 0 else -_FARTHEST
                    infinite = column if abs(value) == np.inf else infinite
                steps[column, position] = step - origin[column]
    return infinite
