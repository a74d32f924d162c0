"""The input columns of a data set."""

import functools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ensemble.core.arrays import Array, Floats, Int, Ints
from ensemble.core.errors import InputError
from ensemble.data.limits import MAX_ROWS, check_limit
from ensemble.data.schema import Schema
from ensemble.jit.decorators import inlined


class Cells(NamedTuple):
    """A matrix in either memory order, as one type, so that a kernel is compiled once for both."""

    flat: Floats
    row_step: int
    column_step: int

    @classmethod
    def of(cls, values: Floats, schema: Schema) -> Cells:
        steps = (values.shape[1], 1) if values.flags.c_contiguous else (1, len(values))
        flat = values.ravel(order="K")
        flat.flags.writeable = False
        return cls(flat, *steps)


@inlined
def cell_at(cells: Cells, row: Int, column: Int) -> float:
    return cells.flat[np.uint64(row * cells.row_step + column * cells.column_step)]


class Table(NDArrayOperatorsMixin):
    """Rows of float64 cells under a `Schema`. A nominal cell holds its label's position; NaN is missing.

    `take` gives a view: a list of `rows` over the same `whole`, sharing whatever has been derived from them,
    such as the sorted index. With `copy=False`, the given array must not change while the table is in use.
    To code that expects an array, a table behaves as a read-only one.
    """

    schema: Schema
    whole: Floats
    """The cells of the whole table, of which this one may be a view."""
    is_whole: bool

    def __init__(self, values: Any, schema: Schema | None = None, *, copy: bool = True) -> None:
        values = np.array(values, dtype=np.float64, copy=copy or None)
        if values.ndim != 2 or (schema is not None and values.shape[1] != len(schema)):
            raise InputError(f"A table needs a matrix with one column for each in its schema, not {values.shape}.")
        check_limit("rows", len(values), MAX_ROWS, "Use a sample.")
        self.schema = Schema.numeric(values.shape[1]) if schema is None else schema
        self.whole = values.view() if values.flags.forc and values.flags.aligned else values.copy()
        self.whole.flags.writeable = False
        self.is_whole = True
        self._shared: dict[Any, Any] = {}
        self._own: dict[Any, Any] = {}
        self._deriving = threading.RLock()
        for position in self.schema.nominal:  # Kernels index with these codes and do not check bounds.
            codes, column = self.whole[:, position], self.schema.columns[position]
            low, high = np.fmin.reduce(codes, initial=0), np.fmax.reduce(codes, initial=-1)
            if low < 0 or high >= len(column.labels or ()) or (codes > np.floor(codes)).any():
                raise InputError(f"Column {column.name!r} is nominal, so its cells must be label positions or NaN.")

    @functools.cached_property
    def rows(self) -> Ints:
        """The rows of `whole` that this table holds, in order."""
        return np.arange(len(self.whole), dtype=np.uint32)

    def take(self, rows: Any) -> Table:
        """Return a view of the given rows: positions, which may repeat, a mask or a slice."""
        view = object.__new__(Table)
        view.schema, view.whole, view.is_whole = self.schema, self.whole, False
        view.rows = np.ascontiguousarray(self.rows[rows])
        view._shared, view._own, view._deriving = self._shared, {}, self._deriving
        return view

    def shared[Derived](self, derive: Callable[[Floats, Schema], Derived]) -> Derived:
        """Return `derive(whole, schema)`, computed once for the whole table and all of its views."""
        if derive not in self._shared:
            with self._deriving:
                if derive not in self._shared:
                    self._shared[derive] = derive(self.whole, self.schema)
        return self._shared[derive]

    def cached[Derived](self, derive: Callable[[Table], Derived]) -> Derived:
        """Return `derive(self)`, computed once for these rows: once for all the rounds of a booster, say."""
        if derive not in self._own:
            self._own[derive] = derive(self)
        return self._own[derive]

    @functools.cached_property
    def cells(self) -> Cells:
        """`whole`, for a kernel."""
        return self.shared(Cells.of)

    @property
    def values(self) -> Floats:
        """This table's own rows, as a data frame's `values` are."""
        return np.asarray(self)

    def column(self, position: int) -> Floats:
        return self.whole[:, position] if self.is_whole else self.whole[self.rows, position]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.whole.shape[1]

    def __len__(self) -> int:
        return len(self.whole if self.is_whole else self.rows)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows, {len(self.schema):,} columns ({len(self.schema.nominal):,} nominal)>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (np.asarray(self), self.schema)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        cells = self.whole if self.is_whole else self.cached(_gather)
        return np.array(cells, dtype=dtype, copy=copy or None)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(output, Table) for output in options.get("out", ())):
            raise ValueError("A Table is read-only. Change a copy, made with np.array(X).")
        arrays = [np.asarray(item) if isinstance(item, Table) else item for item in inputs]
        return getattr(ufunc, method)(*arrays, **options)

    def __getitem__(self, key: Any) -> Any:
        """Selecting rows gives a table, which keeps the schema; any other key gives what an array would."""
        return np.asarray(self)[key] if (rows := row_key(key)) is None else self.take(rows)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'Table' object has no attribute {name!r}")
        return getattr(np.asarray(self), name)


def row_key(key: Any) -> Any:
    """The rows that an index selects, if it selects nothing else."""
    rows = key[0] if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis else key
    return rows if isinstance(rows, slice) or (isinstance(rows, list | np.ndarray) and np.ndim(rows) == 1) else None


def _gather(table: Table) -> Floats:
    cells = table.whole[table.rows]
    cells.flags.writeable = False
    return cells
