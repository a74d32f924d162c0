"""From arrays, nested lists and data frames to a `Table`."""

import datetime
import numbers
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from attrs import evolve

from ensemble.core.arrays import Array, Floats
from ensemble.core.errors import InputError, InputTypeError, quoted
from ensemble.data.labels import is_missing
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table

Encoded = tuple[Column, Floats]
_DATE_FORMAT = "%Y-%m-%d %H:%M:%S"


def as_table(X: Any, schema: Schema | None = None, *, owner: str = "the model", copy: bool = False) -> Table:
    """Return `X` as a table; under `schema`, if given, with columns matched by name and labels by spelling.

    Labels that `schema` lacks become missing. In a plain numeric array, a nominal column holds label positions.
    """
    if isinstance(X, Table):
        if schema is None or X.schema is schema or X.schema == schema:
            return X
        if X.schema.named or X.schema.nominal:
            return _assemble(lambda at: (X.schema.columns[at], X.column(at)), X.schema, len(X), schema, owner)
    elif not isinstance(X, np.ndarray | list | tuple) and (table := _from_frame(X, schema, owner, copy)) is not None:
        return table
    cells = _as_matrix(X)
    layout = Schema.numeric(cells.shape[1])
    if cells.dtype.kind not in "fiu":
        return _assemble(lambda at: _encode_cells(layout.names[at], cells[:, at]), layout, len(cells), schema, owner)
    if schema is not None:
        _check_width(layout, schema, owner)
    return Table(cells, schema, copy=copy)


def _as_matrix(X: Any) -> Array:
    if hasattr(X, "toarray"):
        raise InputTypeError("Sparse matrices are not supported. Pass X.toarray().")
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if isinstance(X, list | tuple) and all(map(_is_number_type, set(map(type, cells.flat)))):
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
    keys = frame.columns
    named = any(isinstance(key, str) for key in keys)
    layout = Schema(Column(str(key)) for key in keys) if named else Schema.numeric(len(keys))
    if schema in (None, layout) and keys and all(kind == nw.Float64 for kind in frame.schema.values()):
        return Table(frame.to_numpy(), schema or layout, copy=copy)

    def encode(position: int) -> Encoded:
        name, series = layout.names[position], frame.get_column(keys[position])
        if series.dtype.is_integer():  # Arrow refuses to cast those that a float cannot hold exactly.
            return Column(name), series.to_numpy().astype(np.float64)
        if series.dtype.is_numeric():
            return Column(name), series.cast(nw.Float64).to_numpy()
        if series.dtype in (nw.Datetime, nw.Date):
            milliseconds = series.dt.timestamp("us").to_numpy().astype(np.float64) / 1000
            return Column(name, date_format=_DATE_FORMAT), milliseconds
        if series.dtype == nw.Duration:
            return Column(name), series.dt.total_microseconds().to_numpy().astype(np.float64) / 1000
        is_labels, native = series.dtype in (nw.Categorical, nw.Enum, nw.String), series.to_native()
        if is_labels and hasattr(native, "factorize"):  # pandas has a far quicker way of its own.
            positions, distinct = native.factorize()
            if native.dtype != object or all(isinstance(label, str) for label in distinct):
                column, codes = _encode_labels(name, [*distinct.tolist(), None])
                return column, codes[positions]
        elif is_labels:
            series = series.cast(nw.String) if series.dtype == nw.String else series  # Arrow has several kinds.
            found = series.drop_nulls().unique().to_list()
            if found and all(isinstance(label, str) for label in found):
                found.sort()
                text = series.cast(nw.String).fill_null(found[0])
                codes = text.replace_strict(found, range(len(found)), return_dtype=nw.Float64).to_numpy()
                return Column(name, tuple(found)), np.where(series.is_null().to_numpy(), np.nan, codes)
            return _encode_labels(name, series.to_list())
        return _encode_cells(name, np.fromiter(series.to_list(), dtype=object, count=len(series)))

    return _assemble(encode, layout, len(frame), schema, owner)


def _encode_cells(name: str, cells: Array) -> Encoded:
    if cells.dtype.kind in "Mm":
        cells = cells.astype(f"{cells.dtype.kind}8[us]")
    items = cells.tolist()
    try:
        kinds = {type(cell) for cell in set(items) if not is_missing(cell)}
    except TypeError as error:
        raise InputTypeError(f"Column {quoted(name)}: each argument must be a string or a number ({error}).") from None
    if all(map(_is_number_type, kinds)):
        return Column(name), np.array([np.nan if is_missing(cell) else float(cell) for cell in items])
    if all(issubclass(kind, datetime.date) for kind in kinds):
        moments = np.array([None if is_missing(cell) else cell for cell in items], dtype="datetime64[ms]")
        return Column(name, date_format=_DATE_FORMAT), (moments - np.datetime64(0, "ms")) / np.timedelta64(1, "ms")
    if kinds == {datetime.time} or all(issubclass(kind, datetime.timedelta) for kind in kinds):
        return Column(name), np.array([np.nan if is_missing(cell) else _milliseconds(cell) for cell in items])
    if any(map(_is_number_type, kinds)) and any(issubclass(kind, str) for kind in kinds):
        row = next(row for row, cell in enumerate(items) if isinstance(cell, str))
        raise InputError(
            f"Column {quoted(name)} mixes numbers with text, such as {quoted(items[row])} in row {row}. "
            "Write None or NaN for a missing number, or make the whole column text."
        )
    return _encode_labels(name, items)


def _milliseconds(span: datetime.time | datetime.timedelta) -> float:
    if isinstance(span, datetime.time):
        span = datetime.datetime.combine(datetime.date.min, span, None) - datetime.datetime.min
    return span / datetime.timedelta(milliseconds=1)


def _encode_labels(name: str, items: list[Any]) -> Encoded:
    spellings = {cell: _spell(cell) for cell in set(items) if not is_missing(cell)}
    column = Column(name, tuple(sorted(set(spellings.values()))))
    code = dict(zip(spellings, column.codes_of(spellings.values()).tolist(), strict=True))
    return column, np.array([code.get(cell, np.nan) for cell in items], dtype=np.float64)


def _is_number_type(kind: type) -> bool:
    return issubclass(kind, numbers.Number) and not issubclass(kind, bool | complex)


def _spell(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _assemble(encode: Callable[[int], Encoded], layout: Schema, rows: int, schema: Schema | None, owner: str) -> Table:
    positions: Iterable[int] = range(len(layout))
    if schema is not None and schema.named and layout.named:
        positions = schema.positions_in(layout.names)
    elif schema is not None:
        _check_width(layout, schema, owner)
    values = np.empty((rows, len(layout if schema is None else schema)), order="F")
    columns = []
    for slot, position in enumerate(positions):
        column, cells = encode(position)
        columns.append(column)
        values[:, slot] = cells if schema is None else _recode(cells, column, schema.columns[slot])
    return Table(values, evolve(layout, columns=columns) if schema is None else schema, copy=False)


def _recode(cells: Floats, found: Column, wanted: Column) -> Floats:
    if found.labels == wanted.labels:
        return cells
    if found.labels is None:
        distinct, positions = np.unique(cells, return_inverse=True)
        codes = wanted.codes_of(map(_spell, distinct.tolist()))
        return np.where(np.isnan(cells), np.nan, codes[positions])
    try:
        meanings = wanted.codes_of(found.labels) if wanted.is_nominal else [float(label) for label in found.labels]
    except ValueError as error:
        raise InputError(f"Column {quoted(wanted.name)} was numeric in training, but is not here: {error}.") from None
    return np.append(meanings, np.nan)[np.nan_to_num(cells, nan=-1).astype(np.intp)]


def _check_width(layout: Schema, schema: Schema, owner: str) -> None:
    if len(layout) != len(schema):
        raise InputError(f"X has {len(layout)} features, but {owner} is expecting {len(schema)} features as input.")
