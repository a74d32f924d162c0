"""CSV and its relatives."""

import itertools
import math
import re
from collections.abc import Iterator

from attrs import evolve, frozen

from ensemble.core.errors import InputError
from ensemble.data.cells.block import HEAD_ROWS, Block, Texts
from ensemble.data.cells.dates import milliseconds
from ensemble.data.cells.numbers import is_gap, is_number, is_padded_code, plain_number
from ensemble.data.cells.request import Request, named_among
from ensemble.data.limits import MAX_CELLS, check_shape
from ensemble.readers.chunk import Chunk
from ensemble.readers.dialect import ESCAPED_CELL, QUOTED_CELL, SEPARATORS, Dialect, UnclosedQuoteError, dialect_of
from ensemble.readers.layout import Layout, Record, find_layout, refuse_ambiguous_numbers, starts_with_classes
from ensemble.readers.regular import Grid, split_regular

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_OTHER_FORMATS = ('{"', "[{", "[\n", "{\n", "<?xml", "<!DOCTYPE", "<html")
_LIBSVM_ROW = re.compile(r"[-+.,\d]++(?:[ \t]++(?:qid|\d++):[-+.\deE]++)++\s*+(?:#.*)?")
_HEAD_BYTES = 200_000
_PADDING = 40
_BARE_GAPS = ("NA", "nan", "NaN", "NULL")
_BARE = "\x1f"
"""Follows a gap that was not in quotes, on its way through the parser."""


@frozen
class _Survey:
    dialect: Dialect
    layout: Layout
    numeric: list[bool]
    quoted: set[int]
    """The columns whose labels are all in quotes. There a bare NA is missing, as R means it."""
    first_data_line: int


def read_delimited(chunks: Iterator[Chunk], request: Request) -> Iterator[Block]:
    chunk = next(chunks).from_line(1 + (request.given.skip or 0))
    survey = _survey(chunk.top(_HEAD_BYTES, HEAD_ROWS), chunk.first_line, request)
    chunk = chunk.from_line(survey.first_data_line)
    for following in chunks:
        try:
            yield _read_block(chunk, survey)
            chunk = following
        except UnclosedQuoteError:
            chunk = chunk.followed_by(following)
    yield _read_block(chunk, survey)


def _survey(top: str, first_line: int, request: Request) -> _Survey:
    """Work out from the top of a file how it is written."""
    _refuse_other_formats(top)
    check_shape(0, max(map(top.partition("\n")[0].count, SEPARATORS)))
    if stated := _SEPARATOR_LINE.match(top):
        top = top[stated.end() - 1 :]
    dialect = dialect_of(top, stated and stated[1], request)
    if dialect.separator == "," and dialect.quote not in top and not (request.is_training or request.given.decimal):
        request = request.assuming(decimal=".")  # No number here can have a comma.
    head = dialect.head(top, first_line)
    if not any(any(row) for _, row in head):  # Let a fault in the very first row be reported.
        head = list(itertools.islice(dialect.records(top, first_line, request.source), HEAD_ROWS))
    has_quotes = dialect.quote in top
    masked = [row for _, row in (dialect.head(dialect.masked(top)) if has_quotes else head)]
    layout = find_layout(head, request, _lacks_first_name(head, masked, dialect, request))
    data = head[layout.first_record :]
    if dialect.separator == ";" and layout.decimal is None:  # Beside semicolons, a point often groups thousands.
        refuse_ambiguous_numbers(data, layout)
    quoted = _quoted_columns(masked[layout.first_record :], layout) if has_quotes else set()
    line = data[0][0] if data else head[-1][0] + "".join(head[-1][1]).count("\n") + 1
    return _Survey(dialect, layout, _numeric_columns(data, layout), quoted, line)


def _refuse_other_formats(top: str) -> None:
    formats = "The formats are ARFF, CSV, TSV, Parquet and xlsx."
    if top.lstrip().startswith(_OTHER_FORMATS):
        raise InputError(f"This looks like JSON, XML or HTML. {formats}")
    lines = [line for line in top.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip() and not line.startswith("#")]
    if 2 * sum(bool(_LIBSVM_ROW.fullmatch(line)) for line in lines) > len(lines):
        raise InputError(f"This looks like LIBSVM's (SVMlight's) sparse format, of index:value pairs. {formats}")


def _lacks_first_name(head: list[Record], masked: list[list[str]], dialect: Dialect, request: Request) -> bool:
    """Whether the header is one cell short of every row, as R writes it. Decimal commas must not pass for that."""
    top, *rows = [row for _, row in head if any(row)] or [[]]
    if len(rows) < 2 or len(top) < 2 or request.given.header is False or any(map(is_number, top)):
        return False
    if not all(len(row) == len(top) + 1 and row[0] for row in rows) or not any(row[-1] for row in rows):
        return False
    if dialect.separator == "," and any(is_number(row[0]) for row in masked if row):
        return False
    return len({row[0] for row in rows}) == len(rows) or starts_with_classes(rows)


def _quoted_columns(masked: list[list[str]], layout: Layout) -> set[int]:
    """A column that starts with gaps alone is taken to be quoted if others are. A model's own label is never a gap."""
    columns = [
        {cell for cell in set(cells) if cell == QUOTED_CELL or not (is_gap(cell) or cell == ESCAPED_CELL)}
        for cells in zip(*(row for row in masked if len(row) == len(layout.names)), strict=True)
    ]
    trained = layout.request.schema.columns if layout.request.schema else ()
    known = named_among(
        layout.full_names, [one.name for one in trained if not set(_BARE_GAPS).isdisjoint(one.labels or ())]
    )
    return (
        {at for at, cells in enumerate(columns) if cells <= {QUOTED_CELL} and not known[at]}
        if {QUOTED_CELL} in columns
        else set()
    )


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


def _read_block(chunk: Chunk, survey: _Survey) -> Block:
    dialect, layout = survey.dialect, survey.layout
    marked = _with_bare_gaps_marked(chunk, dialect) if survey.quoted else chunk

    def records() -> Iterator[Record]:
        return dialect.records(marked.text, marked.first_line, layout.request.source)

    def line_of(row: int) -> int:
        return next(itertools.islice((line for line, cells in records() if layout.holds_data(cells)), row, None))

    if len(chunk) > MAX_CELLS:
        check_shape(chunk.content.count(b"\n"), len(layout.names))
    grid = Grid(dialect.separator, survey.numeric, is_gap, '"', layout.decimal == ",")
    columns = split_regular(marked, grid) if dialect.separator != " " and dialect.quote == '"' else None
    block = layout.block_of(records()) if columns is None else layout.block(columns, line_of)
    for at, field in enumerate(block.fields if marked is not chunk else ()):
        if isinstance(cells := field.cells, Texts):
            spellings = [
                text if not text or _BARE not in text else None if at in survey.quoted else text.replace(_BARE, "")
                for text in cells.spellings
            ]
            block.fields[at] = evolve(field, cells=Texts(spellings, cells.positions))
    return block


def _with_bare_gaps_marked(chunk: Chunk, dialect: Dialect) -> Chunk:
    content, quote, edges = chunk.content, dialect.quote.encode(), (b"", b"\n", dialect.separator.encode()[-1:])
    padding = b"" if dialect.separator == " " else b" "
    pieces, seen, copied, quotes = [], chunk.start, chunk.start, 0
    gaps = "|".join(gap for gap in _BARE_GAPS if gap in chunk).encode()
    for gap in re.compile(gaps).finditer(content, seen) if gaps else ():
        quotes, seen = quotes + content.count(quote, seen, gap.end()), gap.end()
        before, after = content[max(0, gap.start() - _PADDING) : gap.start()], content[seen : seen + _PADDING]
        if quotes % 2 == 0 and before.rstrip(padding)[-1:] in edges and after.lstrip(padding)[:1] in edges:
            pieces.append(content[copied:seen])
            copied = seen
    return Chunk(_BARE.encode().join([*pieces, content[copied:]]), chunk.first_line) if pieces else chunk
