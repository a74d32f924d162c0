"""What a model predicts. A model computes raw outputs, `[row, output]`, and its target says what they mean.

*Coded* values are the model's own form of y: for classes, positions in `classes`.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from ensemble.core.arrays import Array, Flags, Floats, Ints
from ensemble.core.scores import most_probable
from ensemble.data.labels import UNKNOWN, Labels, as_labels, check_length
from ensemble.data.matching import spelling

_LEAST_PROBABILITY = 1e-15


class Target(ABC):
    default_metric: ClassVar[str]
    """The name of what `score` measures."""

    @property
    @abstractmethod
    def n_outputs(self) -> int: ...

    @abstractmethod
    def encode(self, y: Any, n_rows: int) -> Labels:
        """A user's y for that many rows, coded as this target codes it."""

    @abstractmethod
    def best(self, raw: Floats) -> Array:
        """Each row's coded prediction."""

    @abstractmethod
    def decode(self, coded: Array) -> Array:
        """Coded predictions, as users see them."""

    @abstractmethod
    def known(self, y: Labels) -> Flags:
        """The rows whose target is not missing."""

    @abstractmethod
    def strata(self, y: Labels) -> Ints:
        """The groups of rows that folds keep in proportion."""

    @abstractmethod
    def score(self, y: Labels, coded: Array, weight: Floats) -> float:
        """Over the known rows. Higher is better, and NaN means that they have no weight."""

    @abstractmethod
    def loss(self, y: Labels, raw: Floats, weight: Floats) -> float:
        """The same for raw outputs. Lower is better."""

    @abstractmethod
    def output_columns(self, raw: Floats) -> dict[str, Floats]:
        """What a file of predictions holds beside the prediction, by heading."""

    def _mean(self, values: Array, y: Labels, weight: Floats) -> float:
        weight = weight * self.known(y)
        return float((values * weight).sum() / weight.sum()) if weight.any() else np.nan


@frozen(eq=False)
class ClassTarget(Target):
    """The raw outputs are the probabilities of `classes`."""

    classes: Array

    default_metric: ClassVar[str] = "accuracy"

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    def encode(self, y: Any, n_rows: int) -> Labels:
        labels = as_labels(y)
        check_length(labels, n_rows)
        return labels.matched_to(self.classes)

    def best(self, raw: Floats) -> Ints:
        return most_probable(raw)

    def decode(self, coded: Ints) -> Array:
        return self.classes[coded]

    def known(self, y: Labels) -> Flags:
        return y.codes != UNKNOWN

    def strata(self, y: Labels) -> Ints:
        return y.codes

    def score(self, y: Labels, coded: Ints, weight: Floats) -> float:
        return self._mean(coded == y.codes, y, weight)

    def error(self, y: Labels, coded: Ints, weight: Floats) -> float:
        return self._mean(coded != y.codes, y, weight)

    def loss(self, y: Labels, raw: Floats, weight: Floats) -> float:
        """Log loss."""
        return self._mean(0 - np.log(np.clip(raw[np.arange(len(y)), y.codes], _LEAST_PROBABILITY, 1)), y, weight)

    def output_columns(self, raw: Floats) -> dict[str, Floats]:
        names = self.names
        return {f"p({names[code]})": raw[:, code] for code in np.argsort(self.classes).tolist()}

    @property
    def names(self) -> list[str]:
        return [spelling(label) if isinstance(label, bytes) else str(label) for label in self.classes.tolist()]

    def in_sorted_order(self, by_code: Array) -> Array:
        """Put the last axis in the order of the sorted classes."""
        is_sorted = (self.classes[:-1] < self.classes[1:]).all()
        return by_code if is_sorted else by_code.take(np.argsort(self.classes), axis=-1)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ClassTarget):
            return False
        return other.classes is self.classes or other.classes.tolist() == self.classes.tolist()


def target_of(y: Labels) -> ClassTarget:
    return ClassTarget(y.classes)
