"""From arrays, nested lists and data frames to a `Table`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from attrs import evolve

from ensemble.core.arrays import Array, Floats
from ensemble.core.errors import InputError, InputTypeError, quoted, warn
from ensemble.data.array import unwrapped
from ensemble.data.cells.block import Block, CellError, Field, Texts
from ensemble.data.cells.columns import ColumnReader
from ensemble.data.cells.frames import field_of_objects, field_of_series, is_number_type
from ensemble.data.cells.request import Request
from ensemble.data.matching import value
from ensemble.data.notes import note_unseen
from ensemble.data.options import ReadOptions
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table

FieldAt = Callable[[int, bool], Field]
"""Gives the column at a position; as labels, if asked."""
_NO_OPTIONS = ReadOptions()


def as_table(
    X: Any, schema: Schema | None = None, *, owner: str = "the model", copy: bool = False, coded: bool = True
) -> Table:
    """Return `X` as a table; under `schema`, if given, with columns and labels matched by name.

    Labels that `schema` lacks become missing. In a plain numeric array, a nominal column holds label positions, as a
    table's own array does. Unless `coded`, one whose labels are numbers holds those numbers, as a frame's array does.
    """
    if isinstance(X := unwrapped(X), Table):
        if schema is None or X.schema is schema or X.schema == schema:
            return X
        if X.schema.named or X.schema.nominal:
            return _assemble(lambda at, _: _field_of_table(X, at), X.schema, len(X), schema, owner)
    elif not isinstance(X, np.ndarray | list | tuple) and (table := _from_frame(X, schema, owner, copy)) is not None:
        return table
    cells = _as_matrix(X)
    layout = Schema.numeric(cells.shape[1])
    if cells.dtype.kind not in "fiu":
        return _assemble(
            lambda at, spelled: field_of_objects(layout.names[at], cells[:, at], spelled),
            layout,
            len(cells),
            schema,
            owner,
        )
    if schema is None:
        return Table(cells, copy=copy)
    _check_width(layout, schema, owner)
    if not (valued := [at for at in schema.nominal if _holds_values(cells[:, at], schema.columns[at], coded)]):
        return Table(cells, schema, copy=copy)
    cells, request = cells.astype(np.float64), Request("X", _NO_OPTIONS, schema)
    for at in valued:
        cells[:, at] = _read(Field(schema.names[at], cells[:, at]), schema.columns[at], request)[1]
    note_unseen(request.findings.unseen, "X")
    return Table(cells, schema, copy=False)


def _holds_values(cells: Array, column: Column, coded: bool) -> bool:
    """Whether the numbers in a nominal column are the labels themselves, and not their positions."""
    labels = column.labels or ()
    if not all(value(label) is not None for label in labels):
        return False
    if not coded:
        return True
    found = np.unique(cells[cells == cells]).astype(np.float64)
    as_values = column.codes_of(text or "" for text in Texts.of_numbers(found).spellings)
    if not np.isin(found, range(len(labels))).all():
        return not labels or not np.isnan(as_values).any()
    if not np.isnan(as_values).any() and (as_values != found).any():
        problem = f"The numbers in the nominal column {quoted(column.name)} could be its labels, or their positions."
        warn(f"{problem} They count as positions, as in training. To pass labels, use a data frame.")
    return False


def _as_matrix(X: Any) -> Array:
    if hasattr(X, "toarray"):
        raise InputTypeError("Sparse matrices are not supported. Pass X.toarray().")
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if isinstance(X, list | tuple) and all(map(is_number_type, set(map(type, cells.flat)))):
        cells = cells.astype(np.float64)
    if isinstance(X, np.ma.MaskedArray):
        cells = np.where(np.ma.getmaskarray(X), np.array(np.nan if cells.dtype.kind in "fiu" else None), cells)
    if cells.ndim != 2:
        raise InputError(
            f"X must be a table of rows that are equally long, but has the shape {cells.shape}. Reshape your data: "
            "X.reshape(-1, 1) if it is one column, X.reshape(1, -1) if it is one row."
        )
    if cells.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass the real and imaginary parts as two columns.")
    if cells.shape[1] == 0 and not isinstance(X, Table):
        raise InputError(
            f"X has 0 feature(s) (shape={cells.shape}) while a minimum of 1 is required. "
            "To fit on no columns on purpose, pass Table(X)."
        )
    return cells


def _from_frame(X: Any, schema: Schema | None, owner: str, copy: bool) -> Table | None:
    import narwhals as nw

    try:
        is_batch = type(X).__name__ == "RecordBatch"
        frame = nw.from_arrow(X, backend="pyarrow") if is_batch else nw.from_native(X, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Give each column its own name. {error}") from None
    if isinstance(frame, nw.LazyFrame):
        raise InputTypeError("X is a lazy frame. Pass its rows: X.collect(), or X.compute() in Dask.")
    if not isinstance(frame, nw.DataFrame):
        return None
    keys: list[Any] = frame.columns
    numbers = list(range(len(keys)))  # As pandas names the columns that have no names.
    if schema is not None and not schema.named and keys != numbers and set(keys) == set(numbers):
        warn(
            "X's columns are numbered out of order, so they are matched by number. To keep their order, pass an array."
        )
        keys = numbers
    is_numbered = keys == numbers and not (schema and all(map(str.isdecimal, schema.names)))
    layout = Schema.numeric(len(keys)) if is_numbered else Schema(Column(str(key)) for key in keys)
    are_floats = keys == frame.columns and all(kind == nw.Float64 for kind in frame.schema.values())
    if schema in (None, layout) and keys and are_floats:
        cells = frame.to_numpy()
        if cells.dtype == np.float64 and not np.isnan(cells[:, np.isnan(cells[:1]).any(axis=0)]).all(axis=0).any():
            return Table(cells, schema or layout, copy=copy)

    def field_at(position: int, spelled: bool) -> Field:
        return field_of_series(layout.names[position], frame.get_column(keys[position]), spelled)

    return _assemble(field_at, layout, len(frame), schema, owner)


def _field_of_table(X: Table, position: int) -> Field:
    column, cells = X.schema.columns[position], X.column(position)
    if column.labels is None:
        return Field(column.name, cells, column)
    codes = np.nan_to_num(cells, nan=len(column.labels)).astype(np.intp)
    return Field(column.name, Texts.among([*column.labels, None], codes), column)


def _assemble(field_at: FieldAt, layout: Schema, rows: int, schema: Schema | None, owner: str) -> Table:
    positions: Iterable[int] = range(len(layout))
    if schema is not None and schema.named and layout.named:
        positions = schema.positions_in(layout.names)
    elif schema is not None:
        _check_width(layout, schema, owner)
    values = np.empty((rows, len(layout if schema is None else schema)), order="F")
    columns, request = [], Request("X", _NO_OPTIONS, schema)
    for slot, position in enumerate(positions):
        wanted = None if schema is None else schema.columns[slot]
        column, values[:, slot] = _read(field_at(position, wanted is not None and wanted.is_nominal), wanted, request)
        columns.append(column)
    note_unseen(request.findings.unseen, "X")
    return Table(values, evolve(layout, columns=columns) if schema is None else schema, copy=False)


def _read(field: Field, wanted: Column | None, request: Request) -> tuple[Column, Floats]:
    reader = ColumnReader(field, Block("X", [field], decimal=wanted.decimal if wanted else None), request)
    try:
        return reader.infer() if wanted is None else (wanted, reader.under(wanted))
    except CellError as error:
        advice = "Write None or NaN for a missing number, or make the whole column text."
        advice = advice if wanted is None else f"The column was {wanted.kind} in training. Convert it first."
        raise InputError(f"{error.problem} {advice}") from None


def _check_width(layout: Schema, schema: Schema, owner: str) -> None:
    if len(layout) != len(schema):
        raise InputError(f"X has {len(layout)} features, but {owner} is expecting {len(schema)} features as input.")
