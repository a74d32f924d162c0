"""Making a failing example smaller, one step at a time."""

from collections.abc import Iterator

import numpy as np

from ensemble.data.dataset import Dataset
from ensemble.data.schema import Schema
from ensemble.data.table import Table


def simpler_datasets(data: Dataset) -> Iterator[Dataset]:
    """Each lacks some rows or a column, or has plainer cells or weights. All keep a column and two classes."""
    cells, schema, rows = np.asarray(data.X), data.X.schema, np.arange(len(data))
    for size in (len(rows) >> shift for shift in range(1, len(rows).bit_length())):
        for start in range(0, len(rows), size):
            kept = np.delete(rows, slice(start, start + size))
            if len(np.unique(data.y.codes[kept])) > 1:
                yield Dataset(Table(cells[kept], schema), data.y.take(kept), data.weights[kept])
    for j in range(len(schema)) if len(schema) > 1 else ():
        others = Schema(schema.columns[:j] + schema.columns[j + 1 :], schema.named)
        yield Dataset(Table(np.delete(cells, j, axis=1), others), data.y, data.weights)
    for j in range(len(schema)):
        plain = cells.copy()
        plain[:, j] = np.where(np.isnan(cells[:, j]), np.nan, np.unique(cells[:, j], return_inverse=True)[1])
        if not np.array_equal(plain, cells, equal_nan=True):
            yield Dataset(Table(plain, schema), data.y, data.weights)
    for weight in (np.ones(len(data)), np.ceil(data.weights)):
        if (weight != data.weights).any():
            yield Dataset(data.X, data.y, weight)
