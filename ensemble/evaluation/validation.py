"""Training on some rows and testing on others."""

import warnings

from ensemble.base.adapter import adapt
from ensemble.base.estimator import Estimator
from ensemble.base.model import Model
from ensemble.base.protocol import BaseClassifier
from ensemble.base.training import train_on
from ensemble.core.errors import BoostingWarning, InputError, InputTypeError, warn
from ensemble.data.dataset import Dataset
from ensemble.data.doubts import note_doubts, note_rare_classes
from ensemble.data.splits import Folds
from ensemble.evaluation.metrics import Evaluation
from ensemble.jit.threads import spread, thread_limit, threads_for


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
        parts = spread(run, folds, threads_for(data.X.whole.size) if adapt(model).is_thread_safe else 1)
    for first in {warning.category: warning for warning in reversed(caught)}.values():  # Not once for each fold.
        warn(str(first.message), first.category)
    return Evaluation.pooled(parts, splits.tests)


def evaluate(model: BaseClassifier, train: Dataset, test: Dataset) -> Evaluation:
    """Fit a copy of `model` on one data set and test it on another, whose columns and labels are matched by name."""
    _check(model, train)
    _check(model, test)
    note_doubts(train)
    return _train_and_test(model, train, test.matched_to(train))


def evaluation_of(fitted: Model, train: Dataset, test: Dataset) -> Evaluation:
    return Evaluation.of(test, *fitted.predict_both(test.X), train.y.class_weights(train.weights))


def _train_and_test(model: BaseClassifier, train: Dataset, test: Dataset) -> Evaluation:
    return evaluation_of(train_on(model, train), train, test)


def _check(model: BaseClassifier, data: Dataset) -> None:
    if not isinstance(data, Dataset):
        raise InputTypeError(
            f"The data must be a Dataset, from load(path) or Dataset.of(X, y), not {type(data).__name__}."
        )
    if isinstance(model, type) or not isinstance(model, BaseClassifier):
        raise InputTypeError(f"The model must be an object with `fit` and `predict`, not {model!r}.")
    if isinstance(model, Estimator):
        model.check_parameters()
    if not data.weights[data.target.known(data.y)].any():
        raise InputError(f"No row of {data.name} has a class in the column {data.y.name!r} and a weight above 0.")
