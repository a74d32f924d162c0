"""The one boundary with learners from outside. Past it, every learner is a `Model`."""

import contextlib
from typing import Any, Self

import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.base.estimator import configurable, learned, reseed
from ensemble.base.model import Model
from ensemble.base.protocol import takes_weights
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import InputError, quoted
from ensemble.data.array import TableArray
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels, matcher_of
from ensemble.data.matching import UNKNOWN, spelling
from ensemble.data.schema import Schema
from ensemble.data.table import Table
from ensemble.data.target import ClassTarget


def adapt(learner: Any) -> Model:
    return learner if isinstance(learner, Model) and learner.is_native else ForeignClassifier(learner)


def adapt_fitted(model: Any, schema: Schema, target: ClassTarget) -> Model:
    """A fitted model, made to code its answers as `target` does."""
    if adapt(model) is model and model.target_ == target:
        return model
    adapter = ForeignClassifier(model)
    adapter.schema_, adapter.target_, adapter.only_class_ = schema, target, None
    return adapter


def original(model: Model) -> Any:
    """The learner as its user knows it."""
    return model.learner if isinstance(model, ForeignClassifier) and model.only_class_ is None else model


@configurable
class ForeignClassifier(Classifier, native=True):
    """Calls only `fit`, `predict` and `predict_proba`, on arrays that the learner cannot spoil, and checks answers."""

    learner: Any

    only_class_: int | None = learned()
    """The answer for every row, if the learner refused a sample that had this class alone, as many do."""

    def fit_checked(self, X: Table, y: Labels, weight: Floats | None) -> Self:
        self.adopt(X, y)
        self.only_class_, weights = None, {}
        if weight is not None:
            data = Dataset(X, y, weight).weighted()
            X, y, weights = data.X, data.y, {"sample_weight": data.weights.copy()}
        labels = Labels(y.codes.copy(), y.classes, y.name) if isinstance(self.learner, Model) else np.asarray(y)
        try:
            self.learner.fit(self._input(X), labels, **weights)
        except ValueError:
            if np.ptp(y.codes):
                raise
            self.only_class_ = int(y.codes[0])
        if not hasattr(self.learner, "classes_"):
            with contextlib.suppress(AttributeError):
                self.learner.classes_ = np.unique(labels)
        return self

    def predict_coded(self, X: Table) -> Ints:
        if self.only_class_ is not None:
            return np.full(len(X), self.only_class_, np.int32)
        predicted = np.asarray(self.learner.predict(self._input(X)))
        if predicted.size != len(X):
            raise InputError(f"{self._name}.predict gave the shape {predicted.shape} for {len(X):,} rows.")
        return self._codes(predicted.ravel())

    def probabilities(self, X: Table) -> Floats:
        """A learner without `predict_proba` is sure of its prediction."""
        probabilities = np.zeros((len(X), self.target_.n_outputs))
        if self.only_class_ is not None or not hasattr(self.learner, "predict_proba"):
            probabilities[np.arange(len(X)), self.predict_coded(X)] = 1
            return probabilities
        given = np.asarray(self.learner.predict_proba(self._input(X)), dtype=np.float64)
        known = np.asarray(getattr(self.learner, "classes_", self.classes_))
        if given.shape != (len(X), len(known)) or not np.isfinite(given).all():
            raise InputError(
                f"{self._name}.predict_proba must give a finite number for each row and each of its {len(known)} "
                f"`classes_`. It gave the shape {given.shape}, with {(~np.isfinite(given)).sum()} not finite."
            )
        probabilities[:, self._codes(known)] = given
        return probabilities

    def predict_both(self, X: Table) -> tuple[Ints, Floats]:
        return self.predict_coded(X), self.probabilities(X)

    def describe(self) -> str:
        if self.only_class_ is not None:
            label = quoted(self.target_.names[self.only_class_])
            return f"always {label}: {self._name} refused a sample that had no other class"
        return self.learner.describe() if isinstance(self.learner, Model) else repr(self.learner)

    def __repr__(self) -> str:
        return repr(self.learner)

    def __str__(self) -> str:
        return str(self.learner)

    @property
    def feature_importances_(self) -> Floats:
        return self.learner.feature_importances_ if self.only_class_ is None else np.zeros(len(self.schema_))

    @property
    def accepts_weights(self) -> bool:
        return takes_weights(self.learner)

    @property
    def is_thread_safe(self) -> bool:
        return False

    def as_native(self) -> Model | None:
        native = self.learner.as_native() if isinstance(self.learner, Model) and self.only_class_ is None else None
        return native if native is not None and native.target_ == self.target_ else None

    def as_tree(self) -> Any:
        return None if (native := self.as_native()) is None else native.as_tree()

    def reseed(self, seed: int) -> None:
        reseed(self.learner, seed)

    def take_coded_arrays(self, coded: bool) -> None:
        if isinstance(self.learner, Model) and self.only_class_ is None:
            self.learner.take_coded_arrays(coded)

    @property
    def _name(self) -> str:
        return type(self.learner).__name__

    def _input(self, X: Table) -> Table | TableArray:
        return X if isinstance(self.learner, Model) else TableArray.of(X)

    def _codes(self, labels: Array) -> Ints:
        classes = self.target_.classes
        if labels.dtype == classes.dtype != object:  # Far quicker than by spelling.
            order = np.argsort(classes).astype(np.int32)
            codes = order.take(np.searchsorted(classes[order], labels), mode="clip")
            if (classes[codes] == labels).all():
                return codes
        answers, matcher = labels.tolist(), matcher_of(classes)
        position = {label: matcher.position(spelling(label)) for label in set(answers)}
        if strangers := [label for label in position if position[label] == UNKNOWN]:
            problem = f"{self._name} answered {quoted(strangers[0])}, which is not a class."
            raise InputError(f"{problem} It must answer with labels from y.")
        return np.fromiter(map(position.__getitem__, answers), np.int32, len(answers))
