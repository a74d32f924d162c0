"""Training on some rows and testing on others."""

import warnings
from typing import Any

import numpy as np

from ensemble.base.estimator import Estimator
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import BoostingWarning, InputError, InputTypeError, warn
from ensemble.core.scores import most_probable
from ensemble.data.dataset import Dataset
from ensemble.data.doubts import note_doubts, note_rare_classes
from ensemble.data.labels import UNKNOWN
from ensemble.data.splits import Folds
from ensemble.data.table import Table
from ensemble.evaluation.metrics import Evaluation, prior_errors
from ensemble.jit.threads import spread, thread_limit, threads_for
from ensemble.meta.members import class_probabilities, is_built_in, predicted_codes, train_on


def cross_validate(model: BaseClassifier, data: Dataset, folds: int = 10, seed: int | None = 1) -> Evaluation:
    """Pool the test predictions of Weka's stratified folds. `model` itself is left unfitted."""
    _check(model, data)
    splits = Folds(data.y, folds, seed)
    note_doubts(data)
    note_rare_classes(data.y, folds)

    def run(fold: int) -> Evaluation:
        return _train_and_test(model, *map(data.take, splits[fold]))

    with warnings.catch_warnings(record=True) as caught, thread_limit(getattr(model, "n_jobs", -1)):
        warnings.simplefilter("always", BoostingWarning)
        parts = spread(run, folds, threads_for(data.X.whole.size) if is_built_in(model) else 1)
    for first in {warning.category: warning for warning in reversed(caught)}.values():  # Not once for each fold.
        warn(str(first.message), first.category)
    return Evaluation.pooled(parts, splits.tests)


def evaluate(model: BaseClassifier, train: Dataset, test: Dataset) -> Evaluation:
    """Fit a copy of `model` on one data set and test it on another, whose columns and labels are matched by name."""
    _check(model, train)
    _check(model, test)
    note_doubts(train)
    return _train_and_test(model, train, test.matched_to(train))


def predictions_for(fitted: Any, X: Table, classes: Array) -> tuple[Ints, Floats]:
    """Each row's predicted position in `classes`, and its probabilities."""
    probabilities = class_probabilities(fitted, X, classes)
    return most_probable(probabilities) if is_built_in(fitted) else predicted_codes(fitted, X, classes), probabilities


def score_predictions(predicted: Ints, probabilities: Floats, train: Dataset, test: Dataset) -> Evaluation:
    """The test set may list, after the training set's classes, some that only it has."""
    totals = train.y.class_weights(train.weights)
    if unseen := len(test.y.classes) - len(totals):
        probabilities, totals = np.pad(probabilities, ((0, 0), (0, unseen))), np.pad(totals, (0, unseen))
    errors = prior_errors(totals, test.y.class_weights(test.weights))
    return Evaluation(test.y, predicted, probabilities, test.weights, errors)


def _train_and_test(model: BaseClassifier, train: Dataset, test: Dataset) -> Evaluation:
    return score_predictions(*predictions_for(train_on(model, train), test.X, train.y.classes), train, test)


def _check(model: BaseClassifier, data: Dataset) -> None:
    if not isinstance(data, Dataset):
        raise InputTypeError(
            f"The data must be a Dataset, from load(path) or Dataset.of(X, y), not {type(data).__name__}."
        )
    if isinstance(model, type) or not isinstance(model, BaseClassifier):
        raise InputTypeError(f"The model must be an object with `fit` and `predict`, not {model!r}.")
    if isinstance(model, Estimator):
        model.check_parameters()
    if not data.weights[data.y.codes != UNKNOWN].any():
        raise InputError(f"No row of {data.name} has a class in the column {data.y.name!r} and a weight above 0.")
