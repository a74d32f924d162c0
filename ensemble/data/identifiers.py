"""Telling columns that name rows from columns that describe them."""

import re

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.data.schema import Schema
from ensemble.data.table import Table

_FEW_LABELS = 8
_COUNTED = 25
_ID = re.compile(r"(^|[\W_])id$|[a-z]I[dD]$|(^|[\W_])I[dD]$")


def identifier_columns(X: Table, weight: Floats) -> list[int]:
    """The nominal columns in which most rows have a label that no other row has. A row drawn twice counts once."""
    if not (suspects := X.shared(_with_many_labels)):
        return []
    present = np.zeros(len(X.values), dtype=bool)
    present[X.rows[weight > 0]] = True
    return [position for position in suspects if _mostly_unique(X.values[:, position][present])]


def likely_identifiers(X: Table) -> list[str]:
    """The names of the identifier columns, and of the numeric ones that count the rows or are called id."""
    counts_rows = np.flatnonzero((np.diff(X.take(slice(_COUNTED)), axis=0) == 1).all(axis=0) & (len(X) >= _COUNTED))
    suspects = [*counts_rows.tolist(), *(at for at, name in enumerate(X.schema.names) if _ID.search(name))]
    numbered = [at for at in suspects if len(np.unique(X.column(at))) == len(X) > _FEW_LABELS]
    return [X.schema.names[at] for at in sorted({*identifier_columns(X, np.ones(len(X))), *numbered})]


def _with_many_labels(values: Floats, schema: Schema) -> list[int]:
    """Few labels for so many rows cannot be identifiers in any sizeable part of the table."""
    enough = max(_FEW_LABELS, len(values) // 50)
    return [position for position in schema.nominal if len(schema.columns[position].labels or ()) > enough]


def _mostly_unique(codes: Floats) -> bool:
    known = codes[~np.isnan(codes)].astype(np.intp)
    return bool(np.count_nonzero(np.bincount(known) == 1) > max(_FEW_LABELS, len(known) / 2))
