"""Finding the table in rows of untyped cells: where it starts, and what its columns are called."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from attrs import frozen

from ensemble.core.errors import InputError, located, quoted, warn
from ensemble.core.text import counted
from ensemble.data.cells.block import Block, Cells, Field, Texts, made_up_name
from ensemble.data.cells.dates import looks_like_date
from ensemble.data.cells.numbers import (
    GIVE_DECIMAL,
    ambiguous_mark,
    could_be_either,
    is_gap,
    is_number,
    plain_number,
    shown_decimal,
)
from ensemble.data.cells.request import Request, named_among
from ensemble.data.limits import check_shape

Row = list[str]
Record = tuple[int, Row]
"""A row's cells, after the number of the line that it starts on."""
Heading = tuple[str, Row]
"""A cell of the first row, and the cells under it."""
_ENOUGH_ROWS = 10
_JUDGED_COLUMNS = 200
_UNIT = re.compile(r"[-%$€£¥₹]|°[CF]?|\[\D[^]]*\]|\(\D[^)]*\)")


@frozen
class Layout:
    request: Request
    first_record: int
    """How many records come before the data."""
    names: list[str]
    """One for each column, and empty for a column that has none."""
    has_header: bool
    decimal: str | None
    target: str | None = None

    @property
    def full_names(self) -> list[str]:
        return [name or made_up_name(position) for position, name in enumerate(self.names)]

    def holds_data(self, row: Row) -> bool:
        """Empty rows are skipped, except that a full row of empty cells gets its prediction like any other."""
        return any(map(str.strip, row)) or (self.request.streaming and len(row) == len(self.names))

    def block(self, columns: Sequence[Cells], line_of: Callable[[int], int]) -> Block:
        parts = zip(self.full_names, columns, self.names, strict=True)
        fields = [Field(name, cells, nameless=not given) for name, cells, given in parts]
        return Block(self.request.source, fields, line_of, decimal=self.decimal, target=self.target)

    def block_of(self, records: Iterable[Record]) -> Block:
        rows: list[Row] = []
        lines, width = [], len(self.names)
        needed = _extent(self.names) if self.has_header else width
        for line, row in records:
            if not self.holds_data(row):
                continue
            if len(row) != width:
                if len(row) < needed or _extent(row) > width:
                    advice = " Put quotes around a cell that holds the separator." if len(row) > width else ""
                    if len(rows) < 2:
                        advice += " If a line of counts or a title stands above, pass over it with `skip`."
                    problem = f"The row has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}."
                    raise located(self.request.source, line, problem + advice)
                row = (row + [""] * width)[:width]
            lines.append(line)
            rows.append(row)
        columns = zip(*rows, strict=True) if rows else [()] * width
        return self.block([Texts.of(cells) for cells in columns], lines.__getitem__)


def find_layout(head: list[Record], request: Request, lacks_first_name: bool = False) -> Layout:
    """Work out the layout from a file's first records."""
    rows = [[cell.strip() for cell in row] for _, row in head]
    if not any(map(any, rows)):
        raise InputError(
            "The file is empty." if not request.given.skip else "Nothing is left after the lines to `skip`."
        )
    start = _table_start(rows, request)
    line, top, below = (
        head[start][0],
        ["", *rows[start]] if lacks_first_name else rows[start],
        [row for row in rows[start + 1 :] if any(row)],
    )
    check_shape(0, len(top))
    if titles := [cell for row in rows[:start] for cell in row if cell]:
        request.remark(f"Left out what stands above line {line:,}: {quoted(titles[0])}")
    has_header = _is_header(top, below, request)
    has_header = request.trained.header if has_header is None else has_header
    if has_header is None:
        problem = "This row could be column names or data. Say which with `header` (true or false)."
        raise located(request.source, line, problem)
    if not has_header and request.options.header is None and _numbers_the_columns(top, below):
        warn(
            f"{request.source}:{line}: This row counts as data, but may be the columns' numbers. If so, give `header`."
        )
    if not has_header and request.trained.skip and request.given.skip is None:
        warn(f"{request.source}:{line}: This row counts as data. If it is as in the training file, give `skip` again.")
    next_row = rows[start + 1] if start + 1 < len(rows) else []
    has_units = has_header and _is_units_row(next_row, below[1:]) and (request.is_training or set(next_row) - {"", "-"})
    if has_units:
        request.remark(f"Left out the units in line {head[start + 1][0]:,}")
    elif has_header and request.is_training and _is_second_header(next_row, below[1:], request):
        problem = "This looks like a second row of names or units. To take the names from it, give `skip`"
        raise located(request.source, line + 1, f"{problem} {head[start + 1][0] - 1}; otherwise remove it.")
    shown = shown_decimal(cell for row in (below if has_header else [top, *below]) for cell in row[:_JUDGED_COLUMNS])
    trained = (column.decimal for column in (request.schema.columns if request.schema else ()) if column.decimal)
    return Layout(
        request,
        start + has_header + bool(has_units),
        top if has_header else _names_by_position(len(top), request),
        has_header,
        request.given.decimal or shown or request.trained.decimal or next(trained, None),
        made_up_name(0) if lacks_first_name and starts_with_classes(below) else None,
    )


def refuse_ambiguous_numbers(data: list[Record], layout: Layout) -> None:
    request = layout.request
    skipped = named_among(layout.full_names, [*request.options.ignore, *request.options.nominal, *request.keep])
    for line, row in data:
        for name, cell, is_skipped in zip(layout.full_names, row, skipped, strict=False):
            if "." in cell and not is_skipped and could_be_either(cell.strip()):
                problem = f"Column {quoted(name)}: {ambiguous_mark(cell.strip())} {GIVE_DECIMAL}"
                raise located(request.source, line, problem)


def _extent(row: Row) -> int:
    """The length of a row without the empty cells at its end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def _table_start(rows: list[Row], request: Request) -> int:
    """Skip titles and notes: rows with far fewer cells than the table, above a row of names."""
    filled = [sum(map(bool, row)) for row in rows]
    first = next(at for at, count in enumerate(filled) if count)
    if request.given.header is False or request.given.skip is not None:
        return first
    named = (at for at in range(first, min(first + _ENOUGH_ROWS, len(rows))) if _names_the_inputs(rows[at], request))
    if (at := next(named, None)) is not None and (filled[at] > 1 or max(filled) == 1):
        return at
    if _names_known_columns(rows[first], request, at_least=2):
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
    """Whether a row has only dashes, signs or bracketed units, and only above numbers or dates."""
    filled = [at for at, cell in enumerate(row) if cell]
    if not filled or not below or not all(_UNIT.fullmatch(row[at]) for at in filled):
        return False
    return all(at >= len(other) or is_gap(other[at]) or _is_value(other[at]) for other in below for at in filled)


def _names_known_columns(row: Row, request: Request, at_least: int) -> bool:
    options, schema = request.options, request.schema
    known = {*(schema.names if schema else ()), *options.ignore, *options.nominal, request.target, options.weight}
    return sum(named_among(list(dict.fromkeys(row)), list(known))) >= at_least


def _names_the_inputs(row: Row, request: Request) -> bool:
    if request.schema is None or not request.schema.named:
        return False
    return sum(named_among(list(dict.fromkeys(row)), request.schema.names)) > len(request.schema) // 2


def _is_second_header(row: Row, below: list[Row], request: Request) -> bool:
    """Whether a row has a word on top of every column of numbers, and those are several."""
    if request.options.nominal or not below:
        return False
    columns = [
        (cell, [other[at] for other in below if at < len(other)]) for at, cell in enumerate(row[:_JUDGED_COLUMNS])
    ]
    tops = [cell for cell, under in columns if _tops_values((cell, [text for text in under if not is_gap(text)]))]
    return len(tops) > 1 and not any(
        _is_value(cell) or is_gap(cell) or cell in request.options.missing for cell in tops
    )


def _numbers_the_columns(top: Row, below: list[Row]) -> bool:
    numbers = list(map(plain_number, top))
    counts = len(top) > 2 and numbers in (list(range(len(top))), list(range(1, len(top) + 1)))
    return counts and (len(top) > 3 or any(not cell.isdecimal() for row in below for cell in row))


def starts_with_classes(rows: list[Row]) -> bool:
    """Whether a first column repeats its words before nothing but numbers, the last of which cannot be the class."""
    firsts, lasts = {row[0] for row in rows}, {row[-1].strip() for row in rows}
    if len(firsts) == len(rows) or any(map(_is_value, firsts)):
        return False
    are_classes = 2 * len(lasts) <= len(rows) + 1 and all(text.lstrip("+-").isdecimal() for text in lasts)
    return not are_classes and all(is_gap(cell) or _is_value(cell) for row in rows for cell in row[1:_JUDGED_COLUMNS])


def _is_header(top: Row, below: list[Row], request: Request) -> bool | None:
    """Whether the first row is column names; None if the cells cannot tell."""
    columns = request.schema.columns if request.schema and request.schema.named else ()
    if request.given.header is not None:
        return request.given.header
    if _names_the_inputs(top, request):
        return True
    if request.trained.header is False:
        return False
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
