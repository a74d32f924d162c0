"""Parquet, whose columns come with their types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ensemble.core.errors import InputError, quoted
from ensemble.data.limits import check_shape
from ensemble.data.readers.block import BLOCK_CELLS, Block, Field
from ensemble.data.readers.dates import ISO
from ensemble.data.readers.regular import texts_of
from ensemble.data.readers.request import Request
from ensemble.data.schema import Column

_PANDAS_INDEX = "__index_level_"


def read_parquet(path: Path, request: Request) -> Iterator[Block]:
    import polars as pl

    try:
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        kinds = {name: kind for name, kind in scan.collect_schema().items() if not name.startswith(_PANDAS_INDEX)}
        n_rows = scan.select(pl.len()).collect().item()
        check_shape(0 if request.streaming else n_rows, len(kinds))
        spelled = request.spelled(list(kinds))
        step = max(1, BLOCK_CELLS // max(1, len(kinds)) if request.streaming else n_rows)
        for start in range(0, max(1, n_rows), step):
            frame = scan.slice(start, step).collect()
            fields = [_field(frame[name], flag, request) for name, flag in zip(kinds, spelled, strict=True)]
            yield Block(request.source, fields, first_row=start)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"This is not a readable Parquet file: {str(error).splitlines()[0]}") from None


def _field(series: Any, spelled: bool, request: Request) -> Field:
    import polars as pl

    name, kind = series.name, series.dtype
    if kind.is_nested() or kind == pl.Binary:
        is_needed = name in request.schema.names if request.schema else name not in request.options.ignore
        if is_needed:
            raise InputError(f"Column {quoted(name)} holds {kind}, not single values. Leave it out with `ignore`.")
        return Field(name, texts_of(pl.Series([None] * len(series), dtype=pl.String), None), Column(name, ()))
    if kind in (pl.Date, pl.Datetime):
        cells = texts_of(series.cast(pl.String), None) if spelled else (series.dt.epoch("us") / 1000).to_numpy()
        return Field(name, cells, Column(name, date_format=ISO))
    if kind == pl.Duration:
        return Field(name, (series.dt.total_microseconds() / 1000).to_numpy(), Column(name))
    if kind.is_float() or kind == pl.Null or (kind.is_numeric() and not spelled):
        return Field(name, series.cast(pl.Float64).to_numpy(), Column(name))
    return Field(name, texts_of(series.cast(pl.String), None), Column(name, None if kind.is_numeric() else ()))
