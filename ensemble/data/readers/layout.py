"""Finding the table in rows of untyped cells: where it starts, and what its columns are called."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from ensemble.core.errors import InputError, located, quoted
from ensemble.core.text import counted
from ensemble.data.limits import check_shape
from ensemble.data.readers.block import Block, Cells, Field, Texts, made_up_name
from ensemble.data.readers.dates import looks_like_date
from ensemble.data.readers.numbers import (
    ambiguous_mark,
    could_be_either,
    is_gap,
    is_number,
    plain_number,
    shown_decimal,
)
from ensemble.data.readers.request import Request, folded

Row = list[str]
Record = tuple[int, Row]
"""A row's cells, after the number of the line that it starts on."""
Heading = tuple[str, Row]
"""A cell of the first row, and the cells under it."""
HEAD_ROWS = 100
_ENOUGH_ROWS = 10
_JUDGED_COLUMNS = 200
_UNIT = re.compile(r"-|%|\[\D[^]]*\]|\(\D[^)]*\)")


@frozen
class Layout:
    request: Request
    first_record: int
    """How many records come before the data."""
    names: list[str]
    """One for each column, and empty for a column that has none."""
    has_header: bool
    decimal: str | None

    @property
    def full_names(self) -> list[str]:
        return [name or made_up_name(position) for position, name in enumerate(self.names)]

    def holds_data(self, row: Row) -> bool:
        """Empty rows are skipped, except that a full row of empty cells gets its prediction like any other."""
        return any(map(str.strip, row)) or (self.request.streaming and len(row) == len(self.names))

    def block(self, columns: Sequence[Cells], line_of: Callable[[int], int]) -> Block:
        parts = zip(self.full_names, columns, self.names, strict=True)
        fields = [Field(name, cells, nameless=not given) for name, cells, given in parts]
        return Block(self.request.source, fields, line_of, decimal=self.decimal)

    def block_of(self, records: Iterable[Record]) -> Block:
        lines, rows, width = [], [], len(self.names)
        needed = _extent(self.names) if self.has_header else width
        for line, row in records:
            if not self.holds_data(row):
                continue
            if len(row) != width:
                if len(row) < needed or _extent(row) > width:
                    advice = " Put quotes around a cell that holds the separator." if len(row) > width else ""
                    problem = f"The row has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}."
                    raise located(self.request.source, line, problem + advice)
                row = (row + [""] * width)[:width]
            lines.append(line)
            rows.append(row)
        columns = zip(*rows, strict=True) if rows else [()] * width
        return self.block([Texts.of(cells) for cells in columns], lines.__getitem__)


def find_layout(head: list[Record], request: Request) -> Layout:
    """Work out the layout from a file's first records."""
    rows = [[cell.strip() for cell in row] for _, row in head]
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    start = _table_start(rows, request)
    top, below = rows[start], [row for row in rows[start + 1 :] if any(row)]
    check_shape(0, len(top))
    has_header = _is_header(top, below, request)
    if has_header is None:
        problem = "This row could be column names or data. Say which with `header` (true or false)."
        raise located(request.source, head[start][0], problem)
    next_row = rows[start + 1] if start + 1 < len(rows) else []
    has_units = has_header and request.is_training and _is_units_row(next_row, below[1:])
    given = request.options.decimal
    shown = shown_decimal(cell for row in (below if has_header else [top, *below]) for cell in row[:_JUDGED_COLUMNS])
    trained = (
        next((column.decimal for column in request.schema.columns if column.decimal), None) if request.schema else None
    )
    decimal = (given or shown) if request.is_training else (shown or given or trained)
    return Layout(
        request,
        start + has_header + has_units,
        top if has_header else _names_by_position(len(top), request),
        has_header,
        decimal,
    )


def refuse_ambiguous_numbers(data: list[Record], layout: Layout) -> None:
    request = layout.request
    skipped = {folded(name) for name in (*request.options.ignore, *request.options.nominal, *request.keep)}
    for line, row in data:
        for name, cell in zip(layout.full_names, row, strict=False):
            if "." in cell and folded(name) not in skipped and could_be_either(cell.strip()):
                raise located(request.source, line, f"Column {quoted(name)}: {ambiguous_mark(cell.strip())}")


def _extent(row: Row) -> int:
    """The length of a row without the empty cells at its end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def _table_start(rows: list[Row], request: Request) -> int:
    """Skip titles and notes: rows with far fewer cells than the table, above a row of names."""
    filled = [sum(map(bool, row)) for row in rows]
    first = next(at for at, count in enumerate(filled) if count)
    if request.options.header is False or _names_known_columns(rows[first], request, at_least=2):
        return first
    usual = max(Counter(filter(None, filled)).most_common(2))[0]

    def is_note(at: int) -> bool:
        is_pair_above_gap = filled[at] == 2 < usual and 0 in filled[at + 1 : at + 8]
        return filled[at] <= usual / 2 or is_pair_above_gap or (rows[at][0].startswith("#") and filled[at] != usual)

    start = next((at for at in range(first, len(rows)) if not is_note(at)), first)
    has_title = filled[first] == 1 and len(rows[first]) < len(rows[start])
    cells_below = {cell for row in rows[start + 1 :] for cell in enumerate(row[:_JUDGED_COLUMNS]) if cell[1]}
    are_names = not any(map(_is_value, rows[start][:_JUDGED_COLUMNS])) and cells_below.isdisjoint(
        enumerate(rows[start])
    )
    return start if has_title or (are_names and cells_below) else first


def _is_value(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def _is_units_row(row: Row, below: list[Row]) -> bool:
    """Whether a row has only dashes or bracketed units, and only above numbers or dates."""
    filled = [at for at, cell in enumerate(row) if cell]
    if not filled or not below or not all(_UNIT.fullmatch(row[at]) for at in filled):
        return False
    return all(at >= len(other) or is_gap(other[at]) or _is_value(other[at]) for other in below for at in filled)


def _names_known_columns(row: Row, request: Request, at_least: int) -> bool:
    options, schema = request.options, request.schema
    known = {*(schema.names if schema else ()), *options.ignore, *options.nominal, request.target, options.weight}
    found = {folded(name) for name in known if name} & set(map(folded, row))
    return len(found) >= at_least


def _is_header(top: Row, below: list[Row], request: Request) -> bool | None:
    """Whether the first row is column names; None if the cells cannot tell."""
    columns = request.schema.columns if request.schema and request.schema.named else ()
    if columns and _names_known_columns(top, request, at_least=len(columns) // 2 + 1):
        return True
    if request.options.header is not None:
        return request.options.header
    if any(cell in (column.labels or ()) for cell, column in zip(top, columns, strict=False)):
        return False
    missing = request.options.missing
    words: list[Heading] = []
    values: list[Heading] = []
    for at, cell in enumerate(top):
        if not is_gap(cell) and cell not in missing and (at < _JUDGED_COLUMNS or at == len(top) - 1):
            under = [row[at] for row in below if at < len(row) and not is_gap(row[at]) and row[at] not in missing]
            (values if _is_value(cell) else words).append((cell, under))
    if values and not _names_known_columns([cell for cell, _ in words], request, at_least=1):
        return _is_header_despite(values, words)
    recurring = sum(cell in under for cell, under in words)
    if not recurring or any(map(_tops_values, words)):
        return True
    return False if recurring > len(words) / 2 else True if len(below) < _ENOUGH_ROWS else None


def _is_header_despite(values: list[Heading], words: list[Heading]) -> bool | None:
    """Judge a first row in which some cells are numbers or dates."""
    any_recurs = any(cell in under for cell, under in words)
    if any(map(_tops_values, words)):
        return None if any_recurs and len(values) > 1 else True
    if _counts_up(values) and not any_recurs:
        return True if words else None
    tops_labels = (len(under) >= _ENOUGH_ROWS and min(Counter(under).values()) > 1 for _, under in words)
    return None if words and not any_recurs and all(tops_labels) else False


def _tops_values(word: Heading) -> bool:
    return bool(word[1]) and all(map(_is_value, word[1]))


def _counts_up(values: list[Heading]) -> bool:
    """Whether the numbers of a first row are 0, 1, 2 or successive years, unlike the cells below them."""
    numbers = [plain_number(cell) if cell.isdecimal() else -1 for cell, _ in values]
    steps = [following - this for this, following in itertools.pairwise(numbers)]
    starts_well = bool(steps) and (numbers[0] == 0 or 1900 < numbers[0] < 2100)
    is_unlike = len(steps) > 2 or any(not text.isdecimal() for _, under in values for text in under)
    return starts_well and set(steps) == {1} and is_unlike


def _names_by_position(width: int, request: Request) -> list[str]:
    """Without a header, a file for a model holds the model's columns in order, and perhaps then the class."""
    schema, options = request.schema, request.options
    if schema is not None and width == len(schema):
        return list(schema.names)
    was_nameless = schema is not None and {*schema.names} <= set(map(made_up_name, range(width)))
    is_simple = options.target is None and not options.ignore and options.weight is None and not was_nameless
    if schema is not None and width == len(schema) + 1 and is_simple and request.target:
        return [*schema.names, request.target]
    return [""] * width
