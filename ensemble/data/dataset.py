"""A table with its classes and weights."""

from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError
from ensemble.data.convert import as_table
from ensemble.data.identifiers import note_named_identifiers
from ensemble.data.labels import Labels, as_training_labels, check_length
from ensemble.data.options import ReadOptions
from ensemble.data.table import Table
from ensemble.data.target import ClassTarget, target_of
from ensemble.data.weights import as_weights


@frozen(eq=False)
class Dataset:
    X: Table
    y: Labels
    weights: Floats
    name: str = "data"
    reading: ReadOptions = field(default=ReadOptions(), repr=False)
    """How its file was read: the options that were given, the encoding, and the identifiers that were left out."""
    remarks: tuple[str, ...] = field(default=(), repr=False)
    """What of the file was left out or respelled."""

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any = None, name: str = "data", *, copy: bool = True) -> Dataset:
        """Make a data set from whatever `fit` accepts."""
        labels, table = as_training_labels(y), as_table(X, copy=copy)
        check_length(labels, len(table))
        if table is not X:
            note_named_identifiers(table)
        return cls(table, labels, as_weights(weights, len(table)), name)

    def __len__(self) -> int:
        return len(self.X)

    @property
    def target(self) -> ClassTarget:
        return target_of(self.y)

    def take(self, rows: Any) -> Dataset:
        """Return a view of the given rows."""
        return evolve(self, X=self.X.take(rows), y=self.y.take(rows), weights=self.weights[rows])

    def weighted(self) -> Dataset:
        """The rows whose weight is above 0."""
        return self if self.weights.min(initial=1) > 0 else self.take(self.weights > 0)

    def matched_to(self, train: Dataset) -> Dataset:
        """These rows under the columns and classes of `train`. Classes that it lacks come after its own."""
        return evolve(self, X=as_table(self.X, train.X.schema), y=self.y.matched_to(train.y.classes))

    def without_unused_classes(self) -> Dataset:
        return evolve(self, y=self.y.among(self.y.classes[np.unique(self.y.codes)]))

    def without_unused_labels(self) -> Dataset:
        columns = list(self.X.schema.columns)
        for at in self.X.schema.nominal:
            codes = np.unique(self.X.column(at))
            columns[at] = evolve(columns[at], labels=tuple(map(columns[at].spell, codes[~np.isnan(codes)])))
        return evolve(self, X=as_table(self.X, evolve(self.X.schema, columns=columns)))

    def trainable(self) -> Dataset:
        """The rows that have a class and a weight above 0. To a learner, the others are absent."""
        known = self.target.known(self.y)
        if not known.any():
            problem = "No row has a class: all of y is missing or NaN" if len(self) else "The data has no rows"
            raise InputError(f"{problem}, so there is nothing to learn from.")
        if not len(usable := (self if known.all() else self.take(known)).weighted()):
            raise InputError("Every sample weight is zero, so there is nothing to learn from.")
        return usable
