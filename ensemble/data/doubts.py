"""What in a data set may make a model's score too good, or meaningless."""

from collections.abc import Iterator

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.errors import quoted, warn
from ensemble.core.text import counted, listed
from ensemble.data.dataset import Dataset
from ensemble.data.identifiers import identifier_doubts
from ensemble.data.labels import UNKNOWN, Labels
from ensemble.data.matching import spelling
from ensemble.data.weights import note_counts

_MOST_NOTES = 8
_FEW_VALUES = 4
_CHANCE = 0.05
_ROWS_SCREENED = 256
_ROWS_FOR_THRESHOLDS = 100
_CELLS_AT_ONCE = 1 << 16


def note_doubts(data: Dataset) -> None:
    """Note identifiers, copies of rows, and columns that give the class away."""
    notes = [note for name, note in identifier_doubts(data.X) if name not in data.reading.use]
    known = data.y.codes != UNKNOWN
    if known.sum() > 1 and data.X.shape[1]:
        data = data if known.all() else data.take(known)
        distinct = _count_distinct(np.asarray(data.X), data.y.codes)
        notes = [*_copies(data, distinct), *_leaks(data, distinct), *notes]
    for note in notes[:_MOST_NOTES]:
        warn(note)
    note_counts(data.X, data.y, data.weights)


def note_rare_classes(y: Labels, folds: int) -> None:
    counts = y.class_counts()
    pairs = zip(y.classes.tolist(), counts.tolist(), strict=True)
    if rare := [f"{quoted(spelling(label))} ({counted(count, 'row')})" for label, count in pairs if 0 < count < folds]:
        effect = (
            "A class of one row is absent from training when it is tested" if 1 in counts else "Some folds test none"
        )
        warn(f"There are fewer rows than the {folds:,} folds in the class {listed(rare, 4)}. {effect}.")


def _copies(data: Dataset, distinct: int) -> Iterator[str]:
    """Rows of a few coarse columns repeat by nature, as they would if each column were shuffled on its own."""
    cells, n_rows = np.asarray(data.X), len(data)
    if 10 * (n_rows - distinct) < n_rows or n_rows - distinct <= _FEW_VALUES:
        return
    random = np.random.default_rng(1)
    by_chance = _count_distinct(random.permuted(cells, axis=0), data.y.codes)
    is_fine = any(len(np.unique(column)) > max(_FEW_VALUES, distinct / 2) for column in cells.T)
    if distinct < 0.9 * by_chance and (is_fine or (3 * distinct < 2 * n_rows and 5 * by_chance > 4 * n_rows)):
        yield (
            f"{n_rows - distinct:,} of the {n_rows:,} rows repeat others. A test row that has a copy among the "
            "training rows makes a score too good. Remove copies that are not separate cases."
        )


def _count_distinct(cells: Floats, y: Ints) -> int:
    """By a 64-bit hash of each row."""
    factors = np.random.default_rng(1).integers(2**64, size=(cells.shape[1],), dtype=np.uint64)
    factors |= 1
    hashes, step = y.astype(np.uint64), max(1, _CELLS_AT_ONCE // min(16, cells.shape[1]))
    for start in range(0, len(cells), step):
        for first in range(0, cells.shape[1], 16):
            bits: Ints = cells[start : start + step, first : first + 16].view(np.uint64)
            hashes[start : start + step] += np.einsum("rc,c->r", bits ^ (bits >> 32), factors[first : first + 16])
    hashes.sort()
    return 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))


def _leaks(data: Dataset, distinct: int) -> Iterator[str]:
    if data.X.shape[1] < 2 or np.ptp(data.y.codes) == 0:
        return
    some = data.take(np.linspace(0, len(data) - 1, min(len(data), _ROWS_SCREENED)).astype(np.intp))
    ties, clashes, changes = _runs(np.asarray(some.X), some.y.codes)
    is_nominal = np.isin(np.arange(data.X.shape[1]), data.X.schema.nominal)
    suspects = (clashes == 0) & (is_nominal | (2 * ties >= len(some)) | (changes < len(data.y.classes)))
    for at in np.flatnonzero(suspects).tolist():
        if data.X.schema.names[at] not in data.reading.use and _gives_the_class(data, at, distinct):
            yield (
                f"{quoted(data.X.schema.names[at])} alone gives the class of every row. If it is not known before the "
                "class is, leave it out with `ignore`, or drop it from the frame."
            )


def _runs(cells: Floats, y: Ints) -> tuple[Ints, Ints, Ints]:
    """In each column's order, count the neighbours of one value, of one value but two classes, and of two classes."""
    order = np.argsort(cells, axis=0)
    values, classes = np.take_along_axis(cells, order, axis=0), y[order]
    ties, changes = (values[1:] == values[:-1]) | np.isnan(values[:-1]), classes[1:] != classes[:-1]
    return ties.sum(axis=0), (ties & changes).sum(axis=0), changes.sum(axis=0)


def _gives_the_class(data: Dataset, position: int, distinct: int) -> bool:
    """Whether each of its few values has one class, beyond chance, or thresholds part the classes of many rows."""
    (ties,), (clashes,), (changes,) = _runs(data.X.column(position)[:, None], data.y.codes)
    if clashes:
        return False
    shares = np.bincount(data.y.codes) / len(data)
    if changes < np.count_nonzero(shares) and len(data) >= _ROWS_FOR_THRESHOLDS:
        return bool(
            len(data) * (shares[shares > 0] @ np.log(shares[shares > 0])) < np.log(_CHANCE / data.X.shape[1]) - 2
        )
    # Copies of rows agree in class too.
    recurs = 2 * (len(data) - ties) <= distinct
    return bool(recurs and (shares @ shares) ** ties * data.X.shape[1] < _CHANCE)
