"""CSV and its relatives."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from ensemble.core.errors import InputError, located, quoted
from ensemble.data.limits import MAX_CELLS, check_shape
from ensemble.data.readers.block import Block
from ensemble.data.readers.layout import HEAD_ROWS, Layout, Record, find_layout
from ensemble.data.readers.numbers import is_gap, is_padded_code, plain_number
from ensemble.data.readers.regular import Grid, split_regular
from ensemble.data.readers.request import Request

_SEPARATORS = "\t;,|"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_HEAD_LENGTH = 200_000


class _UnclosedQuoteError(InputError):
    """The text ends inside quotes. The next chunk may close them."""


def read_delimited(chunks: Iterator[str], request: Request) -> Iterator[Block]:
    text, stated = next(chunks), None
    if text[:1000].lstrip().startswith(('{"', "[{", "[\n", "{\n", "<?xml", "<!DOCTYPE", "<html")):
        raise InputError("This looks like JSON, XML or HTML. The formats are ARFF, CSV, TSV, Parquet and xlsx.")
    if match := _SEPARATOR_LINE.match(text):
        text, stated = text[match.end() - 1 :], match[1]
    top = text[: max(text.find("\n", _HEAD_LENGTH) + 1 or len(text), _start_of_line(text, 12))]
    check_shape(0, max(map(top.partition("\n")[0].count, _SEPARATORS)))
    separator = _separator_of(top, stated, request)
    if separator == "," and '"' not in top and not request.is_training:  # No number here can have a comma.
        request = evolve(request, options=evolve(request.options, decimal="."))
    head = _head(top, separator)
    if sum(any(row) for _, row in head) < 2:
        head = list(itertools.islice(_records(text, 1, separator, request.source), HEAD_ROWS))
    layout = find_layout(head, request)
    data = head[layout.first_record :]
    line = data[0][0] if data else head[-1][0] + "".join(head[-1][1]).count("\n") + 1
    grid = Grid(separator, _numeric_columns(data, layout), is_gap, '"', layout.decimal == ",")
    text = text[_start_of_line(text, line) :]
    for following in itertools.chain(chunks, [None]):
        try:
            yield _read_block(text, line, grid, layout)
        except _UnclosedQuoteError:
            if following is None:
                raise
            text += following
        else:
            if following is not None:
                text, line = following, line + text.count("\n")


def _start_of_line(text: str, line: int) -> int:
    start = 0
    for _ in range(line - 1):
        start = text.find("\n", start) + 1 or len(text)
    return start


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
    names = layout.full_names
    rows = [row for _, row in data if len(row) == len(names)]
    spelled = layout.request.spelled(names)
    used = [at for at, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    if used and layout.request.target is None:
        spelled[used[-1]] = True  # The class, if only empty columns follow.

    def fits(cell: str) -> bool:
        number = plain_number(cell.replace(",", ".") if layout.decimal == "," else cell)
        return not is_padded_code(cell.strip()) if number == number else is_gap(cell)

    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return [
        not flag and any(cells) and all(map(fits, set(cells))) for flag, cells in zip(spelled, columns, strict=True)
    ]


def _read_block(text: str, first_line: int, grid: Grid, layout: Layout) -> Block:
    def records() -> Iterator[Record]:
        return _records(text, first_line, grid.separator, layout.request.source)

    def line_of(row: int) -> int:
        return next(itertools.islice((line for line, cells in records() if layout.holds_data(cells)), row, None))

    if len(text) > MAX_CELLS:
        check_shape(text.count("\n"), len(layout.names))
    columns = None if grid.separator == " " else split_regular(text, grid)
    return layout.block_of(records()) if columns is None else layout.block(columns, line_of)
