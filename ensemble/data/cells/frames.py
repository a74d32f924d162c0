"""The columns of data frames and of object arrays, as fields."""

import datetime
import numbers
from typing import Any, Literal

import numpy as np

from ensemble.core.arrays import Array, Floats
from ensemble.core.errors import InputTypeError, quoted
from ensemble.data.cells.block import Field, Texts
from ensemble.data.cells.dates import ISO
from ensemble.data.matching import is_missing, spelling
from ensemble.data.schema import TIME_OF_DAY, Column

_MILLISECOND = datetime.timedelta(milliseconds=1)


def field_of_series(name: str, series: Any, spelled: bool) -> Field:
    """`series` is one of narwhals'. If `spelled`, its cells are wanted as labels, whatever their type."""
    import narwhals as nw

    kind, native = series.dtype, series.to_native()
    if kind in (nw.Categorical, nw.Enum, nw.Boolean):
        return Field(name, _texts_of(series), typed_as="labels")
    if kind == nw.String:
        return Field(name, _texts_of(series), typed_as="text")
    is_date = kind in (nw.Datetime, nw.Date)
    if is_date or kind.is_numeric():
        cells = _texts_of(series) if spelled else _milliseconds_of(series) if is_date else _numbers_of(series)
        return Field(name, cells, Column(name, date_format=ISO if is_date else None), typed_as="numbers")
    if kind == nw.Duration:
        return Field(name, _numbers_of(series.dt.total_microseconds()) / 1000, Column(name), typed_as="numbers")
    if str(getattr(native, "dtype", "")).startswith("period") and not spelled:
        return field_of_series(name, nw.from_native(native.dt.to_timestamp(), series_only=True), spelled)
    return field_of_objects(name, np.fromiter(series.to_list(), dtype=object, count=len(series)), spelled)


def field_of_objects(name: str, cells: Array, spelled: bool) -> Field:
    items = (cells.astype(f"{cells.dtype.kind}8[us]") if cells.dtype.kind in "Mm" else cells).tolist()
    try:
        kinds = {type(cell) for cell in set(items) if not is_missing(cell)}
    except TypeError as error:
        raise InputTypeError(f"Column {quoted(name)}: each argument must be a string or a number ({error}).") from None
    if not (spelled and kinds) and (measured := _measured(name, items, kinds)) is not None:
        return measured
    typed_as: Literal["text", "labels"] | None = "labels"
    if any(issubclass(kind, str | bytes) for kind in kinds):
        typed_as = None if any(map(is_number_type, kinds)) else "text"  # Numbers among text are as in a file.
    return Field(name, _spelled(Texts.of(items)), typed_as=typed_as)


def is_number_type(kind: type) -> bool:
    return issubclass(kind, numbers.Number) and not issubclass(kind, bool | complex)


def _measured(name: str, items: list[Any], kinds: set[type]) -> Field | None:
    """The cells as numbers, if they are all numbers, all dates, all times or all durations."""
    measures: list[tuple[Any, Any, str | None]] = [
        (is_number_type, float, None),
        (lambda kind: issubclass(kind, datetime.date), _since_1970, ISO),
        (lambda kind: issubclass(kind, datetime.time), _since_midnight, TIME_OF_DAY),
        (lambda kind: issubclass(kind, datetime.timedelta), lambda span: span / _MILLISECOND, None),
    ]
    for fits, measure, date_format in measures:
        if all(map(fits, kinds)):
            cells = np.array([np.nan if is_missing(cell) else measure(cell) for cell in items], dtype=np.float64)
            return Field(name, cells, Column(name, date_format=date_format), typed_as="numbers")
    return None


def _since_1970(day: datetime.date) -> float:
    moment = day if isinstance(day, datetime.datetime) else datetime.datetime.combine(day, datetime.time())
    return (moment - datetime.datetime(1970, 1, 1, tzinfo=moment.tzinfo and datetime.UTC)) / _MILLISECOND


def _since_midnight(time: datetime.time) -> float:
    return (datetime.datetime.combine(datetime.date.min, time, None) - datetime.datetime.min) / _MILLISECOND


def _milliseconds_of(series: Any) -> Floats:
    return _numbers_of(series.dt.timestamp("us")) / 1000


def _numbers_of(series: Any) -> Floats:
    import narwhals as nw

    if series.implementation.is_pandas_like():
        return np.asarray(series.to_native().to_numpy(dtype=np.float64, na_value=np.nan))
    if series.implementation.is_pyarrow() and series.dtype.is_integer():  # It refuses those that a float would round.
        return np.asarray(series.to_numpy(), dtype=np.float64)
    return np.asarray(series.cast(nw.Float64).to_numpy())


def _texts_of(series: Any) -> Texts:
    import narwhals as nw

    native = series.to_native()
    if series.implementation.is_pandas_like():
        if native.dtype == object:  # pandas calls it text if its first cells are.
            return _spelled(Texts.of(native.tolist()))
        positions, distinct = native.factorize()
        cells = list(floats) if (floats := np.asarray(distinct)).dtype == np.float32 else distinct.tolist()
        return _spelled(Texts([*cells, None], positions % (len(cells) + 1)))
    text = series.cast(nw.String)
    if not (found := text.drop_nulls().unique().to_list()):
        return Texts([None], np.zeros(len(series), np.intp))
    found.sort()
    positions = text.fill_null(found[0]).replace_strict(found, range(len(found)), return_dtype=nw.Int64).to_numpy()
    if series.dtype == nw.Boolean:
        found = [label.title() for label in found]
    elif series.dtype.is_float():
        found = [None if (number := float(label)) != number else spelling(number) for label in found]
    return Texts([*found, None], np.where(series.is_null().to_numpy(), len(found), positions))


def _spelled(cells: Texts) -> Texts:
    """Spell out distinct values of any type."""
    return Texts([None if is_missing(cell) else spelling(cell) for cell in cells.spellings], cells.positions)
