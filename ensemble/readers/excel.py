"""Workbooks. Their cells are spelled out as text, and then follow the rules of CSV."""

import io
import re
import zipfile
import zlib
from typing import Any

from attrs import evolve

from ensemble.core.errors import InputError, import_extra, quoted, suggestion
from ensemble.data.cells.block import HEAD_ROWS, Block
from ensemble.data.cells.numbers import plain_number
from ensemble.data.cells.request import Request
from ensemble.data.limits import check_expansion, check_shape
from ensemble.readers.layout import find_layout, refuse_ambiguous_numbers

_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def read_excel(content: bytes, request: Request) -> Block:
    fastexcel = import_extra("fastexcel", "excel")
    try:
        _check_size(content)
        workbook = fastexcel.read_excel(content)
        name = _choose_sheet(workbook, request)
        texts, numbers = (
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
            for kind in ("string", "float")
        )
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError) as error:
        raise InputError(f"This is not a readable xlsx workbook: {str(error).splitlines()[0]}") from None
    rows = zip(texts.iter_rows(), numbers.iter_rows(), strict=True)
    spelled = (list(map(_spell, *row, strict=False)) for row in rows)
    records = list(enumerate(spelled, 1))[request.given.skip or 0 :]
    # A cell that holds a number is spelled with a point, whatever mark the user's other files have.
    layout = find_layout(records[:HEAD_ROWS], request.assuming(decimal=None))
    if layout.decimal == "," and request.options.decimal is None:  # Numbers were typed as text, with commas.
        refuse_ambiguous_numbers(records[layout.first_record : HEAD_ROWS], layout)
    decimal = "," if layout.decimal == request.options.decimal == "," else "."
    return evolve(layout, decimal=decimal).block_of(records[layout.first_record :])


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_expansion(sum(member.file_size for member in archive.infolist()), len(content))
        for name in archive.namelist():
            with archive.open(name) as member:
                if corner := _DIMENSION.search(member.read(4096)):
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                    check_shape(int(corner[2]), width)


def _choose_sheet(workbook: Any, request: Request) -> str:
    """The sheet that was asked for, or else the one that is much larger than any other."""
    names: list[str] = workbook.sheet_names
    if (given := request.options.sheet) in names:
        return str(given)
    if given is not None and request.given.sheet:
        raise InputError(f"There is no sheet {quoted(given)}. {suggestion(given, names)}")
    if len(names) == 1:
        return names[0]
    sheets = (workbook.load_sheet(name, header_row=None, dtypes="string") for name in names)
    sizes = {sheet.name: sheet.height * sheet.width for sheet in sheets if sheet.visible == "visible"}
    largest = max(sizes.values(), default=0)
    if not largest:
        raise InputError("The workbook is empty.")
    if len(rivals := [name for name, size in sizes.items() if 2 * size >= largest]) > 1:
        raise InputError(f"Several sheets hold tables: {', '.join(map(quoted, rivals))}. Choose one with `sheet`.")
    return str(rivals[0])


def _spell(text: str | None, number: float | None) -> str:
    """fastexcel rounds a number when it spells it, so take the exact one where the two differ."""
    if text is None or number is None:
        return text or ""
    spelled = plain_number(text)
    return text if spelled != spelled or spelled == number else repr(number)
