"""Training and consulting any learner that meets the protocol."""

import contextlib
from typing import Any, TypeGuard

import numpy as np

from ensemble.base.classifier import Classifier
from ensemble.base.estimator import Estimator, clone
from ensemble.base.protocol import BaseClassifier, takes_weights
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import InputError, quoted
from ensemble.core.parameters import once_per_class
from ensemble.core.random import AliasTable, JavaRandom
from ensemble.data.dataset import Dataset
from ensemble.data.labels import Labels, matcher_of
from ensemble.data.matching import UNKNOWN, spelling
from ensemble.data.table import Table
from ensemble.learners.decision_stump import DecisionStump
from ensemble.learners.tree_classifier import TreeClassifier


def speaks_codes(learner: Any) -> TypeGuard[Classifier]:
    """Whether a learner leaves its public methods to `Classifier`, so that checks and labels can be skipped."""
    return _inherits_interface(type(learner), Classifier, ("fit", "predict", "predict_proba"))


def is_tree(learner: Any) -> TypeGuard[TreeClassifier]:
    """Whether a learner's answers are those of its `tree_`."""
    return speaks_codes(learner) and _inherits_interface(
        type(learner), TreeClassifier, ("probabilities", "class_codes")
    )


def is_built_in(learner: Any) -> bool:
    """Whether a learner and all its parts are ours. Only then is it known to be safe in threads."""
    if not type(learner).__module__.startswith("ensemble.") or not isinstance(learner, Estimator):
        return False
    return all(part is None or is_built_in(part) for part in learner._parts().values())


@once_per_class
def _inherits_interface(kind: type, base: type, methods: tuple[str, ...]) -> bool:
    return issubclass(kind, base) and all(getattr(kind, name) is getattr(base, name) for name in methods)


def train(template: BaseClassifier, X: Table, y: Labels, weight: Floats | None, seed: int | None = None) -> Any:
    """Return a fitted copy of `template`, with `seed` in place of its own. Only `learn` sees rows of weight 0."""
    member: Any = clone(template)
    if seed is not None:
        reseed(member, seed % 2**32)
    if not is_built_in(member):  # Whatever a plug-in does to these must not reach the ensemble.
        y, weight = Labels(y.codes.copy(), y.classes, y.name), None if weight is None else weight.copy()
    if speaks_codes(member):
        return member.fit_checked(X, y, np.ones(len(X)) if weight is None else weight)
    if weight is not None:
        data = Dataset(X, y, weight).weighted()
        X, y, weight = data.X, data.y, data.weights
    labels = y if isinstance(member, Classifier) else np.asarray(y)
    try:
        member.fit(X, labels) if weight is None else member.fit(X, labels, sample_weight=weight)
    except ValueError:
        if len(np.unique(y.codes)) > 1:
            raise
        return train(DecisionStump(), X, y, weight)  # Many learners refuse a sample that has a single class.
    if not hasattr(member, "classes_"):
        with contextlib.suppress(AttributeError):
            member.classes_ = np.unique(labels)
    return member


def train_on(template: BaseClassifier, data: Dataset, seed: int | None = None) -> Any:
    """Train on weighted rows. A learner that takes no weights gets a sample drawn under them, if they differ."""
    data = data.trainable()
    if takes_weights(template) and (speaks_codes(template) or (data.weights != 1).any()):
        return train(template, data.X, data.y, data.weights, seed)
    if np.ptp(data.weights) > 0:
        data = data.take(AliasTable.of(data.weights).draw(len(data), JavaRandom(1 if seed is None else seed)))
    return train(template, data.X, data.y, None, seed)


def reseed(member: Any, seed: int) -> None:
    if hasattr(member, "random_state"):
        member.random_state = seed
    if hasattr(member, "get_params") and (not isinstance(member, Estimator) or member._parts()):
        nested = [name for name in member.get_params() if name.endswith("__random_state")]
        member.set_params(**{name: (seed + offset) % 2**32 for offset, name in enumerate(nested, 1)})


def predicted_codes(member: Any, X: Table, classes: Array) -> Ints:
    """Each row's predicted position in `classes`."""
    if speaks_codes(member):
        codes = member.class_codes(X)
        return codes if member.coded_classes_ is classes else _positions(member, member.coded_classes_, classes)[codes]
    predicted = np.asarray(member.predict(X))
    if predicted.size != len(X):
        raise InputError(f"{type(member).__name__}.predict gave the shape {predicted.shape} for {len(X):,} rows.")
    return _positions(member, predicted.ravel(), classes)


def class_probabilities(member: Any, X: Table, classes: Array) -> Floats:
    """[row, class]. A learner without `predict_proba` is sure of its prediction."""
    if speaks_codes(member) and member.coded_classes_ is classes:
        return member.probabilities(X)
    probabilities = np.zeros((len(X), len(classes)))
    if speaks_codes(member):
        probabilities[:, _positions(member, member.coded_classes_, classes)] = member.probabilities(X)
        return probabilities
    if not hasattr(member, "predict_proba"):
        probabilities[np.arange(len(X)), predicted_codes(member, X, classes)] = 1
        return probabilities
    given = np.asarray(member.predict_proba(X), dtype=np.float64)
    known = np.asarray(getattr(member, "classes_", np.sort(classes)))
    if given.shape != (len(X), len(known)) or not np.isfinite(given).all():
        raise InputError(
            f"{type(member).__name__}.predict_proba must give a finite number for each row and each of its "
            f"{len(known)} `classes_`. It gave the shape {given.shape}, with {(~np.isfinite(given)).sum()} not finite."
        )
    probabilities[:, _positions(member, known, classes)] = given
    return probabilities


def _positions(member: Any, labels: Array, classes: Array) -> Ints:
    answers, matcher = labels.tolist(), matcher_of(classes)
    position = {label: matcher.position(spelling(label)) for label in set(answers)}
    if strangers := [label for label in position if position[label] == UNKNOWN]:
        name, label = type(member).__name__, quoted(strangers[0])
        raise InputError(f"{name} answered {label}, which is not a class. It must answer with labels from y.")
    return np.fromiter(map(position.__getitem__, answers), np.int32, len(answers))
