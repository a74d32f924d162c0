"""Reading a data set to train on, to test on, or to predict."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError, InputTypeError, located, quoted, suggestion
from ensemble.core.parameters import parameters_of
from ensemble.data.cells.block import Block, Field, Texts
from ensemble.data.cells.columns import ColumnReader
from ensemble.data.cells.request import Request
from ensemble.data.dataset import Dataset
from ensemble.data.doubts import note_doubts
from ensemble.data.identifiers import is_identifier
from ensemble.data.labels import UNKNOWN, Labels
from ensemble.data.notes import note_unseen
from ensemble.data.options import ReadOptions
from ensemble.data.samples import sample_named
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table
from ensemble.data.weights import as_weights
from ensemble.readers.roles import Fields, without_total_row
from ensemble.readers.source import data_name, read_file

Source = str | os.PathLike[str]
_SAMPLE = "sample:"
_NONE_GIVEN = ReadOptions()


class Batch(NamedTuple):
    X: Table
    kept: dict[str, list[str]]
    """The columns that were asked for, as the file spells them."""
    unseen: dict[str, int]
    """For each column that has any, the number of cells with a label that training never saw."""
    remarks: list[str]


def load(source: Source, *, like: Dataset | None = None, **options: Any) -> Dataset:
    """Read an ARFF, CSV, TSV, Parquet or xlsx file, or `sample:NAME`. The options are those of `ReadOptions`.

    With `like`, the file is read under that data set's columns and classes, as a test file must be.
    """
    if unknown := [name for name in options if name not in parameters_of(ReadOptions)]:
        hint = suggestion(unknown[0], parameters_of(ReadOptions))
        raise InputTypeError(f"{quoted(unknown[0])} is not a reading option. {hint}")
    settled = ReadOptions(**options)
    if like is not None:
        return load_test(source, like, settled)[0]
    request = Request(_as_text(source), settled, target=settled.target)
    with _naming(request.source):
        data = _training_set(request)
    note_doubts(data)
    return data


def _training_set(request: Request) -> Dataset:
    block, options = _whole(request), request.options
    fields = Fields(block)
    inputs, target = fields.for_training(request)
    nominal, used = fields.names_of(options.nominal, "nominal"), fields.names_of(options.use, "use")
    typed, identifiers = [], []
    for field in inputs:
        reader = ColumnReader(field, block, request)
        column, cells = reader.nominal(verbatim=True) if field.name in nominal else reader.infer()
        is_wanted = field.name in used or field.name in nominal or field.has_deliberate_type
        if not is_wanted and is_identifier(column, cells):
            request.remark(f"Left out the identifier {quoted(field.name)}; `use` keeps it")
            identifiers.append(field.name)
        else:
            typed.append((column, cells))
    if not typed and not (options.ignore or options.target) and not target.has_deliberate_type:
        advice = f"keep {quoted(identifiers[0])} with `use`" if identifiers else "give the `separator`"
        raise InputError(
            f"There is no input column beside the class, {quoted(target.name)}. If there is one, {advice}."
        )
    cells = _side_by_side([cells for _, cells in typed], len(block))
    X = Table(cells, Schema([column for column, _ in typed]), copy=False)
    reader = ColumnReader(target, block, request)
    y = _labels(*reader.nominal(verbatim=True) if target.name in nominal else reader.classes())
    encoding = options.encoding or request.findings.encoding
    reading = evolve(options, ignore=(*options.ignore, *identifiers), use=tuple(sorted(used)), encoding=encoding)
    return _dataset(X, y, fields, block, request, reading)


def load_test(source: Source, train: Dataset, options: ReadOptions) -> tuple[Dataset, dict[str, int]]:
    """Read a file under the training set's schema. Also count, by column, the cells with labels never seen.

    Classes that training lacks follow its own. If the class column is absent, every class is unknown.
    """
    trained = evolve(train.reading, weight=None)
    request = Request(_as_text(source), options, train.X.schema, options.target or train.y.name, trained=trained)
    with _naming(request.source):
        block = _whole(request)
        fields = Fields(block)
        X = _table_under(train.X.schema, fields, block, request)
        if (target := fields.get(request.target)) is None:
            y = evolve(train.y, codes=np.full(len(block), UNKNOWN))
        else:
            y = _labels_like(train.y, ColumnReader(target, block, request))
        test = _dataset(X, y, fields, block, request, request.options)
    note_unseen(request.findings.unseen, request.source)
    return test, _unseen_counts(request)


def read_batches(
    source: Source,
    schema: Schema,
    trained: ReadOptions,
    *,
    target: str | None,
    keep: Sequence[str] = (),
    given: ReadOptions = _NONE_GIVEN,
) -> Iterator[Batch]:
    """Yield every row of a file in order, under `schema`, a bounded number at a time. There is at least one batch."""
    request = Request(_as_text(source), given, schema, target, tuple(keep), streaming=True, trained=trained)
    with _naming(request.source):
        for block in _blocks(request):
            fields, before = Fields(block), _unseen_counts(request)
            X = _table_under(schema, fields, block, request)
            kept = {name: fields.need(name, "keep").texts.tolist() for name in keep}
            yield Batch(X, kept, _unseen_counts(request) - before, request.findings.remarks)
    note_unseen(request.findings.unseen, request.source)


def _unseen_counts(request: Request) -> Counter[str]:
    return Counter({column.name: cells.total() for column, cells in request.findings.unseen.items()})


def _as_text(source: Source) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputTypeError(f"The source must be a path or sample:NAME, not a {type(source).__name__}.")
    return os.fspath(source)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    """Put the file's name before any error that does not have it yet."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{source}:"):
            raise
        raise located(source, None, str(error)) from None


def _name(source: str) -> str:
    return source.removeprefix(_SAMPLE) if source.startswith(_SAMPLE) else data_name(Path(source))[0]


def _blocks(request: Request) -> Iterator[Block]:
    if "://" in request.source or "\0" in request.source:
        raise InputError("This is not the path of a file. If it is a URL, download the file first.")
    if not request.source.startswith(_SAMPLE):
        return read_file(Path(os.path.expanduser(request.source)), request)
    if isinstance(origin := sample_named(_name(request.source)).origin, Path):
        return read_file(origin, request)
    data = origin()
    inputs = [Field(column.name, data.X.column(at), column) for at, column in enumerate(data.X.schema.columns)]
    classes = tuple(data.y.classes.tolist())
    target = Field(data.y.name, Texts(classes, data.y.codes), Column(data.y.name, classes))
    return iter([Block(request.source, [*inputs, target])])


def _whole(request: Request) -> Block:
    (block,) = _blocks(request)
    return without_total_row(block, request)


def _side_by_side(columns: list[Floats], n_rows: int) -> Floats:
    """Join columns into a matrix, without a copy if they are the columns of one already."""
    whole = columns[0].base if columns else None
    if isinstance(whole, np.ndarray) and whole.shape == (n_rows, len(columns)):
        pairs = zip(columns, whole.T, strict=True)
        if all(cells.__array_interface__ == own.__array_interface__ for cells, own in pairs):
            return whole
    return np.array(columns, dtype=np.float64).reshape(len(columns), n_rows).T


def _table_under(schema: Schema, fields: Fields, block: Block, request: Request) -> Table:
    values = np.empty((len(block), len(schema)), order="F")
    for position, (field, column) in enumerate(zip(fields.for_schema(schema, request), schema.columns, strict=True)):
        values[:, position] = ColumnReader(field, block, request).under(column)
    return Table(values, schema, copy=False)


def _labels(column: Column, codes: Floats) -> Labels:
    return Labels(np.nan_to_num(codes, nan=UNKNOWN), np.array(column.labels, dtype=object), column.name)


def _labels_like(known: Labels, reader: ColumnReader) -> Labels:
    found = _labels(*reader.nominal(verbatim=True))
    if ((found.codes_in(known.classes) == UNKNOWN) & (found.codes != UNKNOWN)).any():
        numbered = evolve(reader, field=evolve(reader.field, cells=reader.class_texts()))
        found = _labels(*numbered.nominal(verbatim=True))
    return evolve(found.matched_to(known.classes), name=known.name)


def _dataset(X: Table, y: Labels, fields: Fields, block: Block, request: Request, reading: ReadOptions) -> Dataset:
    weights = np.ones(len(block)) if block.weights is None else block.weights
    if (field := fields.get(request.options.weight)) is not None:
        weights = weights * ColumnReader(field, block, request).weights()
    return Dataset(
        X, y, as_weights(weights, len(block)), _name(request.source), reading, tuple(request.findings.remarks)
    )
