"""Hypothesis strategies for the data that a learner may meet."""

from typing import Any

import numpy as np

from ensemble.core.errors import import_extra
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels
from ensemble.data.schema import Column, Schema
from ensemble.data.table import Table

st: Any = import_extra("hypothesis.strategies", "testing")

_LABELS = "pqrstu"


def weights(n_rows: int, *, whole: bool = False, zeros: bool = False) -> Any:
    """Arrays of row weights, from 0.01 to 100 or, if `whole`, from 1 to 4. With `zeros`, some but not all may be 0."""
    positive = st.integers(1, 4) if whole else st.floats(0.01, 100)
    return _column(st.one_of(positive, st.just(0)) if zeros else positive, n_rows).filter(np.any)


def tables(n_rows: int, *, max_columns: int = 4, nominal: bool = True, missing: bool = True) -> Any:
    """Tables whose columns have few values, so that ties are common, or many, or labels."""

    def with_gaps(values: Any) -> Any:
        options = [values, st.one_of(values, values, st.just(np.nan))] if missing else [values]
        return st.one_of([_column(cells, n_rows) for cells in options])

    numbers = st.one_of(with_gaps(st.integers(-3, 3)), with_gaps(st.integers(-100_000, 100_000).map(lambda n: n / 64)))
    kinds = [st.tuples(st.none(), numbers)]
    if nominal:
        kinds += [st.tuples(st.just(tuple(_LABELS[:n])), with_gaps(st.integers(0, n - 1))) for n in (2, len(_LABELS))]
    return st.lists(st.one_of(kinds), min_size=1, max_size=max_columns).map(_table)


def datasets(
    *,
    min_rows: int = 4,
    max_rows: int = 40,
    max_columns: int = 4,
    max_classes: int = 4,
    nominal: bool = True,
    missing: bool = True,
    weighted: bool = False,
) -> Any:
    """Data sets with at least two classes, called c0, c1 and so on."""

    def of_size(n_rows: int, n_classes: int) -> Any:
        codes = _column(st.integers(0, n_classes - 1), n_rows).filter(np.ptp)
        y = codes.map(lambda codes: Labels(codes, [f"c{k}" for k in range(n_classes)]))
        X = tables(n_rows, max_columns=max_columns, nominal=nominal, missing=missing)
        return st.builds(Dataset, X, y, weights(n_rows) if weighted else st.builds(np.ones, st.just(n_rows)))

    sizes = st.tuples(st.integers(max(2, min_rows), max_rows), st.integers(2, max_classes))
    return sizes.flatmap(lambda size: of_size(*size))


def _column(cells: Any, n_rows: int) -> Any:
    return st.lists(cells, min_size=n_rows, max_size=n_rows).map(lambda values: np.array(values, dtype=np.float64))


def _table(columns: list[Any]) -> Table:
    schema = Schema(Column(f"x{position}", labels) for position, (labels, _) in enumerate(columns))
    return Table(np.column_stack([cells for _, cells in columns]), schema)
