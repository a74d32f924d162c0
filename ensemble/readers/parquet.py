"""Parquet, whose columns come with their types."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from ensemble.core.errors import InputError, quoted
from ensemble.data.cells.block import BLOCK_CELLS, Block, Field, Texts
from ensemble.data.cells.frames import field_of_series
from ensemble.data.cells.request import Request, named_among
from ensemble.data.limits import check_shape

_UNNAMED_INDEX = "__index_level_"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_PERIODS = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_UNITS = {"D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s", "ms": "ms", "us": "us"}


def read_parquet(path: Path, request: Request) -> Iterator[Block]:
    import polars as pl

    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        kinds = {name: kind for name, kind in scan.collect_schema().items() if not name.startswith(_UNNAMED_INDEX)}
        index = json.loads(pl.read_parquet_metadata(path.absolute()).get("pandas", "{}")).get("index_columns", [])
        kinds = dict(sorted(kinds.items(), key=lambda column: column[0] not in index))
        n_rows = scan.select(pl.len()).collect().item()
        check_shape(0 if request.streaming else n_rows, len(kinds))
        spelled = request.spelled(list(kinds))
        step = max(1, BLOCK_CELLS // max(1, len(kinds)) if request.streaming else n_rows)
        for start in range(0, max(1, n_rows), step):
            frame = scan.slice(start, step).collect()
            fields = [_field(frame[name], flag, request) for name, flag in zip(kinds, spelled, strict=True)]
            fields = [evolve(field, is_input=field.name not in index) for field in fields]
            yield Block(request.source, fields, first_row=start)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, json.JSONDecodeError) as error:
        raise InputError(f"This is not a readable Parquet file: {str(error).splitlines()[0]}") from None


def _field(series: Any, spelled: bool, request: Request) -> Field:
    import narwhals as nw

    name, kind = series.name, series.dtype
    if hasattr(kind, "ext_name"):
        is_period = kind.ext_name() == "pandas.period"
        series = (
            _starts_of(series.ext.storage(), json.loads(kind.ext_metadata())["freq"])
            if is_period
            else series.ext.storage()
        )
    if series.dtype.to_python() is bool:
        series = series.cast(str)
    if series.dtype.is_nested():
        if (
            named_among([name], request.schema.names)[0]
            if request.schema
            else not named_among([name], request.options.ignore)[0]
        ):
            raise InputError(f"Column {quoted(name)} holds {kind}, not single values. Leave it out with `ignore`.")
        return Field(name, Texts([None], np.zeros(len(series), np.intp)))
    return field_of_series(name, nw.from_native(series, series_only=True), spelled)


def _starts_of(periods: Any, frequency: str) -> Any:
    """pandas numbers its periods from the one that holds, or ends in, the start of 1970."""
    import polars as pl

    kind, _, end = frequency.lstrip("0123456789").partition("-")
    numbers = periods.fill_null(0).to_numpy()
    if kind in _PERIODS:
        starts = (numbers * _PERIODS[kind] + _MONTHS.index(end or "DEC") - 11).astype("datetime64[M]")
    elif kind == "W":
        starts = (7 * numbers + _WEEKDAYS.index(end or "SUN") - 10).astype("datetime64[D]")
    elif kind == "B":
        starts = np.busday_offset(np.datetime64(0, "D"), numbers)
    elif kind in _UNITS:
        starts = numbers.astype(f"datetime64[{_UNITS[kind]}]")
    else:
        return periods
    return pl.Series(periods.name, np.where(periods.is_null().to_numpy(), np.datetime64("NaT", "ms"), starts))
