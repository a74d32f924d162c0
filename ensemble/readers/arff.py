"""ARFF's rows: dense, sparse and weighted."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from attrs import evolve

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError, located, quoted, suggestion
from ensemble.core.text import counted
from ensemble.data.cells.block import BLOCK_CELLS, Block, Cells, Field, Texts
from ensemble.data.cells.dates import milliseconds
from ensemble.data.cells.request import Request
from ensemble.data.limits import check_shape
from ensemble.data.schema import Column
from ensemble.readers.arff_header import (
    EMPTY_CELL,
    Header,
    java_number,
    read_header,
    tokens_of,
    unquoted,
    weight_of,
)
from ensemble.readers.chunk import Chunk
from ensemble.readers.regular import Grid, split_regular

_COMMENT_LINE = re.compile(rb"\n%.*")
_MISSING = ("?", "<null>")
"""The second is KEEL's."""
_OMITTED = ""
"""Stands for the token that a sparse row leaves out."""


def read_arff(chunks: Iterator[Chunk], request: Request) -> Iterator[Block]:
    current = Chunk()

    def lines() -> Iterator[str]:
        nonlocal current
        for current in chunks:
            yield from current.lines()

    header = read_header(lines(), request.source)
    for chunk in itertools.chain([current.from_line(header.n_lines + 1)], chunks):
        for part in _in_parts(chunk, len(header.columns)) if request.streaming and "{" in chunk else [chunk]:
            yield _read_block(part, header, request)


def _in_parts(chunk: Chunk, width: int) -> Iterator[Chunk]:
    """Cut sparse rows into runs that stay small once they are dense."""
    while len(chunk):
        rest = chunk.from_line(chunk.first_line + max(1, BLOCK_CELLS // width))
        yield Chunk(chunk.content[chunk.start : rest.start], chunk.first_line)
        chunk = rest


def _read_block(chunk: Chunk, header: Header, request: Request) -> Block:
    def line_of(row: int) -> int:
        numbers = (number for number, line in enumerate(chunk.lines(), chunk.first_line) if tokens_of(line))
        return next(itertools.islice(numbers, row, None))

    columns, inputs = (
        list(header.columns.values()),
        {*header.inputs, *header.outputs} if header.inputs else header.columns,
    )
    spelled = request.spelled([column.name for column in columns])
    numeric = [column.kind == "numeric" and not flag for column, flag in zip(columns, spelled, strict=True)]
    cells, weights = _split_plain(chunk, numeric), None
    if cells is None:
        cells, weights = _split_any(chunk, len(columns), request.source)
    block = Block(request.source, [], line_of, weights, decimal=".", target=next(iter(header.outputs), None))
    fields = [
        Field(
            column.name,
            _decode(tokens, column, column.name in header.strings, flag, block),
            column,
            is_input=column.name in inputs,
        )
        for tokens, column, flag in zip(cells, columns, spelled, strict=True)
    ]
    return evolve(block, fields=fields)


def _split_plain(chunk: Chunk, numeric: list[bool]) -> list[Cells] | None:
    """Split rows that have exactly one token between commas."""
    rows = Chunk(_COMMENT_LINE.sub(b"", b"\n" + chunk.content[chunk.start :])) if "%" in chunk else chunk
    if (columns := split_regular(rows, Grid(",", numeric, _MISSING.__contains__))) is None:
        return None
    for position, cells in enumerate(columns):
        if isinstance(cells, Texts):
            tokens = [(spelling or "").strip(" \t") for spelling in cells.spellings]
            if not all(map(_is_one_value, tokens)):
                return None
            columns[position] = Texts(tokens, cells.positions)
    return columns


def _is_one_value(text: str) -> bool:
    try:
        return tokens_of(text) == [text] and text not in ("{", "}")
    except InputError:
        return False


def _split_any(chunk: Chunk, width: int, source: str) -> tuple[list[Cells], Floats]:
    lines = enumerate(chunk.text.split("\n"), chunk.first_line)
    rows = [(number, line) for number, line in lines if line.strip() and not line.startswith("%")]
    check_shape(len(rows), width)
    token_ids: dict[str, int] = defaultdict(itertools.count(1).__next__, {_OMITTED: 0})
    matrix = np.zeros((len(rows), width), dtype=np.int32)
    weights: list[float] = []
    for number, line in rows:
        try:
            if tokens := tokens_of(line):
                weighted = len(tokens) > 3 and tokens[-3::2] == ["{", "}"]
                positions, values = _entries(tokens[:-3] if weighted else tokens, line, width)
                matrix[len(weights), positions] = [token_ids[value] for value in values]
                weights.append(weight_of(tokens[-2]) if weighted else 1.0)
        except InputError as error:
            raise located(source, number, str(error)) from None
    spellings = list(token_ids)
    return [Texts.among(spellings, ids) for ids in matrix[: len(weights)].T], np.array(weights)


def _entries(tokens: list[str], line: str, width: int) -> tuple[slice | list[int], list[str]]:
    """The columns that a row fills, and its tokens for them."""
    if EMPTY_CELL in tokens or line.lstrip().startswith(","):
        tokens = [token for token in tokens if token != EMPTY_CELL]
        if len(tokens) != width:  # Otherwise the comma is a stray one.
            raise InputError("A value is empty. Write ? for a missing one.")
    is_sparse = tokens[0] == "{" and tokens[-1] == "}"
    values = tokens[1:-1] if is_sparse else tokens
    if "{" in values or "}" in values:
        raise InputError("A brace is out of place or never closed. Braces go around a sparse row or a weight.")
    if not is_sparse:
        if len(values) != width:
            raise InputError(f"The row has {counted(len(values), 'value')}, but there are {width:,} attributes.")
        return slice(None), values
    if len(values) % 2 or not all(index.isdecimal() and len(index) < 10 for index in values[::2]):
        raise InputError("A sparse row must be pairs of an index and a value, as in {0 1.5, 3 yes}.")
    positions = list(map(int, values[::2]))
    if any(this >= following for this, following in itertools.pairwise([*positions, width])):
        raise InputError(f"The indices of a sparse row must ascend, from 0 to at most {width - 1}.")
    return positions, values[1::2]


def _decode(tokens: Cells, column: Column, is_string: bool, spelled: bool, block: Block) -> Cells:
    """Check a column's tokens against its declaration, and return them as numbers or as the text they stand for."""
    if not isinstance(tokens, Texts):
        return tokens
    omitted = next(iter(column.labels or ()), None) if column.is_nominal else None if column.date_format else "0"
    texts = [None if token in _MISSING else unquoted(token) if token else omitted for token in tokens.spellings]
    cells = Texts(texts, tokens.positions)
    if is_string:
        return cells
    meanings: list[float | None]
    if column.labels is not None:
        labels = set(column.labels)
        meanings = [0 if text is None or text in labels else None for text in texts]
    elif column.date_format is not None:
        meanings = [np.nan if text is None else milliseconds(text, column.date_format) for text in texts]
    else:
        meanings = [np.nan if text is None else java_number(text) for text in texts]
    if None in meanings:
        row, text = cells.first(np.array([meaning is None for meaning in meanings]))
        raise block.error(row, column.name, f"{quoted(text)} is not {_expected(text, column)}")
    if column.is_nominal or spelled:
        return cells
    return np.where([not token for token in tokens.spellings], 0.0, np.array(meanings, dtype=float))[tokens.positions]


def _expected(text: str, column: Column) -> str:
    if column.labels is not None:
        return f"a declared label. {suggestion(text, column.labels)}"
    if column.date_format is not None:
        return f"a date of the form {column.date_format}."
    return "a number. Write ? for a missing value."
