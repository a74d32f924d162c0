"""A table with its classes and weights."""

from typing import Any

from attrs import evolve, frozen

from ensemble.core.arrays import Floats
from ensemble.data.labels import Labels
from ensemble.data.table import Table


@frozen(eq=False)
class Dataset:
    X: Table
    y: Labels
    weights: Floats
    name: str = "data"

    def __len__(self) -> int:
        return len(self.X)

    def take(self, rows: Any) -> "Dataset":
        """Return a view of the given rows."""
        return evolve(self, X=self.X.take(rows), y=self.y.take(rows), weights=self.weights[rows])
