"""The fast way through text that has one row a line and the same number of cells in each.

It only ever answers or declines. Text that it declines goes to its format's own parser, which words the errors.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from ensemble.data.cells.block import Cells, Texts
from ensemble.readers.chunk import Chunk

POLARS_FROM = 3_000_000
"""Below this many bytes, importing Polars takes longer than it saves. NumPy is then ten times as fast as Python."""
_POLARS_COLUMNS = 2_000
_ZLIB_STARTS = (b"x\x01", b"x^", b"x\xda")
"""Polars takes text that starts so for compressed data, and finds no rows in it."""


@frozen
class Grid:
    """How the cells of regular text are written."""

    separator: str
    numeric: list[bool]
    """Which columns to return as numbers, if all of their cells are numbers or gaps."""
    is_gap: Callable[[str], bool]
    quote: str | None = None
    decimal_comma: bool = False


def split_regular(chunk: Chunk, grid: Grid) -> list[Cells] | None:
    if len(grid.numeric) < 2 or not grid.separator.isascii() or not chunk.top(100).strip():
        return None
    quoted = grid.quote is not None and grid.quote in chunk
    if len(chunk) < POLARS_FROM or len(grid.numeric) > _POLARS_COLUMNS:
        columns = None if quoted or grid.decimal_comma else _with_numpy(chunk.text, grid)
    else:
        columns = None if quoted and f"{grid.separator} {grid.quote}" in chunk else _with_polars(chunk, grid, quoted)
    # Polars pads a short row, so that it shows only as a gap in the last column. So does a row of empty cells.
    return None if columns is None or (_has_gaps(columns[-1]) and not _lines_are_full(chunk.text, grid)) else columns


def _with_numpy(text: str, grid: Grid) -> list[Cells] | None:
    layout = np.dtype([(str(at), "f8" if numeric else "O") for at, numeric in enumerate(grid.numeric)])
    try:
        rows = np.loadtxt(text.split("\n"), layout, comments=None, delimiter=grid.separator, ndmin=1)
    except ValueError, TypeError:
        return None
    return [rows[str(at)] if numeric else Texts.of(rows[str(at)].tolist()) for at, numeric in enumerate(grid.numeric)]


def _with_polars(chunk: Chunk, grid: Grid, quoted: bool) -> list[Cells] | None:
    import polars as pl

    if chunk.content.startswith(_ZLIB_STARTS):
        return None
    content = chunk.content.rstrip(b"\n") if chunk.content.endswith(b"\n\n") else chunk.content
    start = chunk.start
    while content.startswith(b"\n", start):
        start += 1
    all_text = [False] * len(grid.numeric)
    for numeric in [all_text] if grid.decimal_comma else [grid.numeric, all_text]:
        try:
            frame = pl.read_csv(
                content,
                has_header=False,
                skip_lines=content.count(b"\n", 0, start),
                separator=grid.separator,
                quote_char=grid.quote if quoted else None,
                schema={f"column_{at + 1}": pl.Float64 if flag else pl.String for at, flag in enumerate(numeric)},
            )
        except pl.exceptions.PolarsError:
            continue
        if quoted and len(frame) != content.count(b"\n", start) + (not content.endswith(b"\n")):
            return None
        pairs = zip(frame.get_columns(), grid.numeric, strict=True)
        return _as_cells([_numbers_of(series, grid) if wanted else _texts_of(series) for series, wanted in pairs])
    return None


def _as_cells(columns: list[Any]) -> list[Cells]:
    """Copy the Polars columns among these into one matrix, which a table can then take over."""
    import polars as pl

    numbers = iter(pl.DataFrame([series for series in columns if not isinstance(series, Texts)]).to_numpy().T)
    return [cells if isinstance(cells, Texts) else next(numbers) for cells in columns]


def _numbers_of(series: Any, grid: Grid) -> Any:
    """The column as a series of numbers, or as `Texts` if it has other cells than numbers and gaps."""
    import polars as pl

    if series.dtype == pl.Float64:
        return _texts_of(series.cast(pl.String)) if series.has_nulls() and not grid.is_gap("") else series
    cells = series.fill_null("").str.strip_chars(" ")
    swapped = cells.str.replace_many([".", ","], [",", "."]) if grid.decimal_comma else cells
    numbers = swapped.cast(pl.Float64, strict=False)
    others = cells.filter(numbers.is_null()).unique()
    return numbers if all(map(grid.is_gap, others)) else _texts_of(series)


def _texts_of(series: Any) -> Texts:
    """Encode a Polars column of strings."""
    import polars as pl

    distinct = series.drop_nulls().unique(maintain_order=True)
    positions = series.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(len(distinct)).to_numpy()
    return Texts([*distinct, ""] if series.has_nulls() else distinct.to_list(), positions)


def _has_gaps(cells: Cells) -> bool:
    if isinstance(cells, Texts):
        return not all(spelling and spelling.strip() for spelling in cells.spellings)
    return bool(np.isnan(cells).any())


def _lines_are_full(text: str, grid: Grid) -> bool:
    padding, n_separators = f'{grid.separator} \t"', len(grid.numeric) - 1
    if grid.quote is not None and grid.quote in text:
        text = "x".join(text.split(grid.quote)[::2])
    lines = text.strip("\n").split("\n")
    return all(line.count(grid.separator) == n_separators and line.strip(padding) for line in lines)
