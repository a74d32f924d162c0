"""Reading a data set to train on, to test on, or to predict."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError, InputTypeError, located, quoted, suggestion
from ensemble.core.parameters import parameters_of
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN, Labels
from ensemble.data.options import ReadOptions
from ensemble.data.readers.block import Block, Field, Texts
from ensemble.data.readers.columns import ColumnReader, in_order, label_codes
from ensemble.data.readers.request import Request
from ensemble.data.readers.roles import Fields, without_total_row
from ensemble.data.readers.source import data_name, read_file
from ensemble.data.samples import SAMPLES
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table
from ensemble.data.weights import as_weights

Source = str | os.PathLike[str]
_SAMPLE = "sample:"


class Batch(NamedTuple):
    X: Table
    kept: dict[str, list[str]]
    """The columns that were asked for, as the file spells them."""
    unseen: dict[str, int]
    """For each column that has any, the number of cells with a label that training never saw."""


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
        block = _whole(request)
        fields = Fields(block)
        inputs, target = fields.for_training(request)
        nominal = fields.names_of(settled.nominal, "nominal")
        readers = [ColumnReader(field, block, request) for field in inputs]
        typed = [reader.nominal() if reader.field.name in nominal else reader.infer() for reader in readers]
        X = Table(
            _side_by_side([cells for _, cells in typed], len(block)),
            Schema([column for column, _ in typed]),
            copy=False,
        )
        reader = ColumnReader(target, block, request)
        column, codes = reader.nominal() if target.name in nominal else reader.classes()
        y = _labels(codes, column.labels or (), target.name)
        return Dataset(X, y, _weights(fields, block, request), _name(request.source))


def load_test(source: Source, train: Dataset, options: ReadOptions) -> tuple[Dataset, dict[str, int]]:
    """Read a file under the training set's schema. Also count, by column, the cells with labels never seen.

    Classes that training lacks follow its own. If the class column is absent, every class is unknown.
    """
    request = Request(_as_text(source), options, train.X.schema, options.target or train.y.name)
    with _naming(request.source):
        block = _whole(request)
        fields = Fields(block)
        X, unseen = _table_under(train.X.schema, fields, block, request)
        if (target := fields.get(request.target)) is None:
            y = evolve(train.y, codes=np.full(len(block), UNKNOWN))
        else:
            y = _labels_like(train.y, ColumnReader(target, block, request))
        return Dataset(X, y, _weights(fields, block, request), _name(request.source)), unseen


def read_batches(
    source: Source, schema: Schema, options: ReadOptions, *, target: str | None, keep: Sequence[str] = ()
) -> Iterator[Batch]:
    """Yield every row of a file in order, under `schema`, a bounded number at a time. There is at least one batch."""
    request = Request(_as_text(source), options, schema, target, tuple(keep), streaming=True)
    with _naming(request.source):
        for block in _blocks(request):
            fields = Fields(block)
            X, unseen = _table_under(schema, fields, block, request)
            kept = {name: fields.need(name, "keep").texts.tolist() for name in keep}
            yield Batch(X, kept, unseen)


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
    if (name := _name(request.source)) not in SAMPLES:
        raise InputError(f"There is no such sample. {suggestion(name, SAMPLES)}")
    if isinstance(origin := SAMPLES[name].origin, Path):
        return read_file(origin, request)
    data = origin()
    inputs = [Field(column.name, data.X.column(at), column) for at, column in enumerate(data.X.schema.columns)]
    classes = tuple(data.y.classes.tolist())
    target = Field(data.y.name, Texts(classes, data.y.codes), Column(data.y.name, classes))
    return iter([Block(request.source, [*inputs, target])])


def _whole(request: Request) -> Block:
    (block,) = _blocks(request)
    return without_total_row(block, request.target)


def _side_by_side(columns: list[Floats], n_rows: int) -> Floats:
    """Join columns into a matrix, without a copy if they are the columns of one already."""
    whole = columns[0].base if columns else None
    if isinstance(whole, np.ndarray) and whole.shape == (n_rows, len(columns)):
        pairs = zip(columns, whole.T, strict=True)
        if all(cells.__array_interface__ == own.__array_interface__ for cells, own in pairs):
            return whole
    return np.array(columns, dtype=np.float64).reshape(len(columns), n_rows).T


def _table_under(schema: Schema, fields: Fields, block: Block, request: Request) -> tuple[Table, dict[str, int]]:
    values, unseen = np.empty((len(block), len(schema)), order="F"), {}
    for position, (field, column) in enumerate(zip(fields.for_schema(schema, request), schema.columns, strict=True)):
        values[:, position], unseen[column.name] = ColumnReader(field, block, request).under(column)
    return Table(values, schema, copy=False), {name: count for name, count in unseen.items() if count}


def _labels(codes: Floats, classes: Sequence[Any], name: str) -> Labels:
    return Labels(np.nan_to_num(codes, nan=UNKNOWN), np.array(classes, dtype=object), name)


def _labels_like(known: Labels, reader: ColumnReader) -> Labels:
    trained = Column(known.name, tuple(map(str, known.classes.tolist())))
    texts = reader.texts()
    if np.isnan(label_codes(texts, trained)[texts.present]).any():
        texts = reader.class_texts()
    is_new = np.isnan(label_codes(texts, trained))
    new = in_order([text for text, flag in zip(texts.spellings, is_new, strict=True) if flag and text is not None])
    codes = label_codes(texts, Column(known.name, (*(trained.labels or ()), *new)))[texts.positions]
    labels = _labels(codes, [*known.classes.tolist(), *new], known.name)
    return labels if new else evolve(labels, classes=known.classes)


def _weights(fields: Fields, block: Block, request: Request) -> Floats:
    weights = np.ones(len(block)) if block.weights is None else block.weights
    if (field := fields.get(request.options.weight)) is not None:
        weights = weights * ColumnReader(field, block, request).weights()
    return as_weights(weights, len(block))
