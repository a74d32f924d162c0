"""CSV and its relatives."""

import csv
import io
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from ensemble.core.errors import InputError, located, quoted
from ensemble.data.limits import MAX_CELLS, check_shape
from ensemble.data.readers.block import Block
from ensemble.data.readers.chunk import Chunk
from ensemble.data.readers.dates import milliseconds
from ensemble.data.readers.layout import HEAD_ROWS, Layout, Record, find_layout, refuse_ambiguous_numbers
from ensemble.data.readers.numbers import is_gap, is_padded_code, plain_number
from ensemble.data.readers.regular import Grid, split_regular
from ensemble.data.readers.request import Request

_SEPARATORS = "\t;,|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_OTHER_FORMATS = ('{"', "[{", "[\n", "{\n", "<?xml", "<!DOCTYPE", "<html")
_HEAD_BYTES = 200_000


class _UnclosedQuoteError(InputError):
    """The text ends inside quotes. The next chunk may close them."""


def read_delimited(chunks: Iterator[Chunk], request: Request) -> Iterator[Block]:
    chunk = next(chunks)
    layout, grid, first_data_line = _survey(chunk.top(_HEAD_BYTES, HEAD_ROWS), request)
    chunk = chunk.from_line(first_data_line)
    for following in chunks:
        try:
            yield _read_block(chunk, grid, layout)
            chunk = following
        except _UnclosedQuoteError:
            chunk = chunk.followed_by(following)
    yield _read_block(chunk, grid, layout)


def _survey(top: str, request: Request) -> tuple[Layout, Grid, int]:
    """Work out from the top of a file how it is written, and on which line its data starts."""
    if top.lstrip().startswith(_OTHER_FORMATS):
        raise InputError("This looks like JSON, XML or HTML. The formats are ARFF, CSV, TSV, Parquet and xlsx.")
    check_shape(0, max(map(top.partition("\n")[0].count, _SEPARATORS)))
    if stated := _SEPARATOR_LINE.match(top):
        top = top[stated.end() - 1 :]
    separator = _separator_of(top, stated and stated[1], request)
    if separator == "," and '"' not in top and not request.is_training:  # No number here can have a comma.
        request = evolve(request, options=evolve(request.options, decimal="."))
    head = _head(top, separator)
    if not any(any(row) for _, row in head):  # Let a fault in the very first row be reported.
        head = list(itertools.islice(_records(top, 1, separator, request.source), HEAD_ROWS))
    layout = find_layout(head, request)
    data = head[layout.first_record :]
    if separator == ";" and layout.decimal is None:  # Where semicolons are used, a point often groups thousands.
        refuse_ambiguous_numbers(data, layout)
    line = data[0][0] if data else head[-1][0] + "".join(head[-1][1]).count("\n") + 1
    return layout, Grid(separator, _numeric_columns(data, layout), is_gap, '"', layout.decimal == ","), line


def _records(text: str, first_line: int, separator: str, source: str) -> Iterator[Record]:
    if '" ' in text and separator != " ":  # The csv module refuses padding after a closing quote.
        edge = f"[{re.escape(separator)}\n]"
        text = re.sub(rf'((?:^|(?<={edge})) *+"(?:[^"]++|"")*+") *+(?={edge}|$)', r"\1", text)
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        if "end of data" in str(error):
            raise _UnclosedQuoteError(*located(source, line, "A quote is never closed.").args) from None
        if "field limit" in str(error):
            problem = f"A cell is longer than the limit of {csv.field_size_limit():,} characters. Is a quote left open?"
        else:
            problem = 'A quote is left open, or text follows a closing one. Inside quotes, write a quote as "".'
        raise located(source, line, problem) from None


def _head(text: str, separator: str) -> list[Record]:
    """The first records, as far as they can be read."""
    head: list[Record] = []
    with suppress(InputError):
        for record in itertools.islice(_records(text, 1, separator, ""), HEAD_ROWS):
            head.append(record)
    return head


def _separator_of(text: str, stated: str | None, request: Request) -> str:
    """Choose the separator that splits the most rows alike."""
    given = _SEPARATOR_NAMES.get(request.options.separator or "", request.options.separator)
    for separator in (given, stated):
        if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
            raise InputError(f"The `separator` must be one character, or `tab`, not {quoted(separator)}.")
    if fixed := (given if request.is_training else None) or stated:
        return fixed

    def agreement(separator: str) -> float:
        widths = [len(row) for _, row in _head(text, separator) if any(row)] if separator in text else []
        alike = max(Counter(width for width in widths if width > 1).values(), default=0)
        return alike + (0.5 if alike and widths[0] > 1 else 0)

    scores = {separator: agreement(separator) for separator in (given or "") + _SEPARATORS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return " " if agreement(" ") > sum(any(row) for _, row in _head(text, ",")) else ","


def _numeric_columns(data: list[Record], layout: Layout) -> list[bool]:
    """The columns whose first cells are all plain numbers, and whose spelling nobody needs."""
    request, names = layout.request, layout.full_names
    rows = [row for _, row in data if len(row) == len(names)]
    columns = [{cell.strip() for cell in cells} - {""} for cells in zip(*rows, strict=True)] or [set()] * len(names)
    spelled = request.spelled(names)
    if (
        request.is_training and request.target is None and any(columns)
    ):  # The class is the last column that is not empty.
        spelled[max(at for at, cells in enumerate(columns) if cells)] = True
    trained = request.schema.columns if request.schema else ()
    date_formats = {request.options.date_format, *(column.date_format for column in trained)}

    def is_plain(cell: str) -> bool:
        if math.isnan(plain_number(cell.replace(",", ".") if layout.decimal == "," else cell)):
            return is_gap(cell)
        return not is_padded_code(cell) and all(milliseconds(cell, form) is None for form in date_formats if form)

    return [
        bool(cells) and not flag and all(map(is_plain, cells)) for flag, cells in zip(spelled, columns, strict=True)
    ]


def _read_block(chunk: Chunk, grid: Grid, layout: Layout) -> Block:
    def records() -> Iterator[Record]:
        return _records(chunk.text, chunk.first_line, grid.separator, layout.request.source)

    def line_of(row: int) -> int:
        return next(itertools.islice((line for line, cells in records() if layout.holds_data(cells)), row, None))

    if len(chunk) > MAX_CELLS:
        check_shape(chunk.content.count(b"\n"), len(layout.names))
    columns = None if grid.separator == " " else split_regular(chunk, grid)
    return layout.block_of(records()) if columns is None else layout.block(columns, line_of)
