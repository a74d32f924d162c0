"""Predictions for a file, as CSV, a batch of rows at a time."""

from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ensemble.base.adapter import adapt_fitted, original
from ensemble.core.arrays import Floats, Ints
from ensemble.core.errors import InputError
from ensemble.core.scores import best_rivals
from ensemble.core.text import as_csv, printable, spreadsheet_safe
from ensemble.data.options import ReadOptions
from ensemble.data.schema import Column
from ensemble.data.table import Table
from ensemble.readers import read_batches
from ensemble.storage.model_file import FilePath, reading_of

REASONS = 3
_CELLS_AT_ONCE = 4_000_000


class Predicted(NamedTuple):
    rows: int
    missing: int
    unseen: int
    """Cells whose label the model has never seen."""
    remarks: list[str]


def write_predictions(
    model: Any, source: FilePath, given: ReadOptions, out: BinaryIO, keep: Sequence[str] = (), explain: bool = False
) -> Predicted:
    """Write the `keep` columns, the prediction, a probability for each class and, if asked, the main reasons."""
    import polars

    if explain:
        _contributions(model, Table(np.empty((0, len(model.schema_))), model.schema_))
    target, adapted = model.target_, adapt_fitted(model, model.schema_, model.target_)
    labels, outputs = target.names, target.output_columns(np.empty((0, target.n_outputs)))
    reasons = [f"reason_{number}" for number in range(1, REASONS + 1)] if explain else []
    shown = printable if out.isatty() else str
    heading = as_csv([map(shown, [*keep, "prediction", *outputs, *reasons])]).encode()
    safe_labels = polars.Series([spreadsheet_safe(shown(label)) for label in labels])
    rows, missing, unseen = 0, 0, 0
    saved, sorted_position = reading_of(model), np.argsort(np.argsort(target.classes))
    step = max(1, _CELLS_AT_ONCE // (len(labels) * (len(model.schema_) + 1 if explain else 1)))
    for batch in read_batches(
        source, model.schema_, saved.options, target=given.target or saved.target, keep=keep, given=given
    ):
        for start in range(0, len(batch.X), step):
            X = batch.X.take(slice(start, start + step))
            codes, raw = adapted.predict_both(X)
            kept = [batch.kept[name][start : start + step] for name in keep]
            why = _reasons(model, X, sorted_position[codes], target.in_sorted_order(raw)) if explain else []
            texts = [
                polars.Series([spreadsheet_safe(shown(cell)) or None for cell in cells], dtype=polars.String)
                for cells in kept + why
            ]
            columns = [
                *texts[: len(keep)],
                safe_labels.gather(codes),
                *target.output_columns(raw).values(),
                *texts[len(keep) :],
            ]
            body = polars.DataFrame({str(at): column for at, column in enumerate(columns)}).write_csv(
                include_header=False
            )
            out.write(heading + body.encode())
            heading = b""
        rows, missing = rows + len(batch.X), missing + int(np.isnan(batch.X).sum())
        unseen += sum(batch.unseen.values())
    out.write(heading)
    return Predicted(rows, missing - unseen, unseen, batch.remarks)


def _contributions(model: Any, X: Table) -> Any:
    if not hasattr(model, "contributions"):
        raise InputError(
            f"A {type(original(model)).__name__} cannot explain its rows. Stumps, trees and their ensembles can."
        )
    return model.contributions(X).by_column


def _reasons(model: Any, X: Table, codes: Ints, probabilities: Floats) -> list[list[str]]:
    """The columns that do most to put the predicted class ahead of the runner-up, each with how much it does."""
    by_column, rows = _contributions(model, X), np.arange(len(X))
    lead = by_column[rows, :, codes] - by_column[rows, :, best_rivals(probabilities, codes)]
    strongest, cells, columns = np.argsort(-lead, axis=1, kind="stable")[:, :REASONS].T, np.asarray(X), X.schema.columns
    reasons = [
        [
            f"{columns[at].name} {_spelled(value, columns[at])} ({amount:+.3g})" if amount > 1e-9 else ""
            for at, value, amount in zip(
                chosen.tolist(), cells[rows, chosen].tolist(), lead[rows, chosen].tolist(), strict=True
            )
        ]
        for chosen in strongest
    ]
    return reasons + [[""] * len(X)] * (REASONS - len(reasons))


def _spelled(value: float, column: Column) -> str:
    return "is missing" if value != value else f"= {column.spell(value)}"
