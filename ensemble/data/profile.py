"""A data set in words: what a command understood of a file."""

import numpy as np

from ensemble.core.errors import quoted
from ensemble.core.text import aligned, counted, listed, printable
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN
from ensemble.data.schema import Schema

_COLUMNS_LISTED = 100
_LABEL_LENGTH = 30


def profile_of(data: Dataset, *, full: bool = False) -> str:
    """The rows, the class column and each column's type. `full` gives each column a line, with its range or labels."""
    X, y = data.X, data.y
    missing = [int(np.isnan(X.column(position)).sum()) for position in range(X.shape[1])]
    counts = y.class_counts()
    sizes = counted(len(data), "row"), counted(X.shape[1], "input column"), counted(sum(missing), "missing cell")
    classes = [f"{label} ({count:,})" for label, count in zip(y.classes, counts, strict=True)]
    lines = [f"{data.name}: {', '.join(sizes)}", f"Class column {quoted(y.name)}: {listed(classes)}"]
    if unknown := int((y.codes == UNKNOWN).sum()):
        lines.append(f"Left out for having no class: {counted(unknown, 'row')}")
    if (data.weights != 1).any():
        lines.append(f"The rows have weights, which total {data.weights.sum():,.6g}")
    lines += [*([] if full else schema_lines(X.schema)), *data.remarks]
    table = [["column", "type", "values", "missing"]]
    for position, column in enumerate(X.schema.columns if full else ()):
        table.append([column.name, column.kind, _values(data, position), f"{missing[position]:,}"])
    return "\n".join(map(printable, lines)) + (f"\n\n{aligned(table, left=3)}" if full else "")


def schema_lines(schema: Schema) -> list[str]:
    """The columns of each type."""
    by_kind = {
        kind: [one.name for one in schema.columns if one.kind == kind] for kind in ("numeric", "date", "nominal")
    }
    return [printable(f"{kind.title()}: {listed(names, _COLUMNS_LISTED)}") for kind, names in by_kind.items() if names]


def _values(data: Dataset, position: int) -> str:
    column, cells = data.X.schema.columns[position], data.X.column(position)
    if column.labels is not None:
        return (
            f"{counted(len(column.labels), 'label')}: {listed([label[:_LABEL_LENGTH] for label in column.labels[:4]])}"
            + (", ..." if len(column.labels) > 4 else "")
        )
    return "" if np.isnan(cells).all() else f"{column.spell(np.nanmin(cells))} to {column.spell(np.nanmax(cells))}"
