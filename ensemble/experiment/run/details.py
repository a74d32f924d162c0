"""What the report shows of a model's insides. It is taken from the first fold, and is plain data."""

import contextlib
from typing import Any, TypedDict

import numpy as np

from ensemble.base.adapter import adapt_fitted
from ensemble.core.arrays import Floats
from ensemble.data.dataset import Dataset
from ensemble.data.table import Table
from ensemble.meta.boosting.booster import Booster
from ensemble.meta.classifier_ensemble import ClassifierEnsemble

_MOST_ROWS = 5_000
_MOST_POINTS = 300
_REGION_STEPS = 120


class Curves(TypedDict):
    """Errors from 0 to 1, after each of `members`."""

    members: list[int]
    training_error: list[float]
    test_error: list[float]


class Rounds(TypedDict):
    round: list[int]
    error: list[float]
    vote: list[float]


class Regions(TypedDict):
    """The predicted class on a grid over two numeric columns."""

    x: list[float]
    y: list[float]
    class_codes: list[list[int]]
    """[position in y][position in x]"""


class Details(TypedDict, total=False):
    curves: Curves
    rounds: Rounds
    margins: list[float]
    """Of the training rows: evenly spaced quantiles, ascending."""
    importances: list[float]
    regions: Regions


def details_of(model: Any, train: Dataset, test: Dataset) -> Details:
    details: Details = {}
    if isinstance(model, ClassifierEnsemble):
        train_sample = _sample(train)
        details["margins"] = margin_quantiles(model, train_sample)
        if "n_estimators" in model.get_params(deep=False):
            details["curves"] = curves_of(model, train_sample, _sample(test))
    if isinstance(model, Booster):
        details["rounds"] = rounds_of(model)
    with contextlib.suppress(AttributeError):
        details["importances"] = np.asarray(model.feature_importances_, dtype=float).tolist()
    if train.X.shape[1] == 2 and not train.X.schema.nominal and np.isfinite(train.X).any(axis=0).all():
        details["regions"] = regions_of(model, train)
    return details


def curves_of(model: ClassifierEnsemble, train: Dataset, test: Dataset) -> Curves:
    shown = _thinned(len(model.estimators_))

    def errors(data: Dataset) -> list[float]:
        y, wanted = data.y.extending(model.target_.classes), set(shown.tolist())
        stages = enumerate(model.staged_predict_coded(model.conform(data.X)))
        return [model.target_.error(y, coded, data.weights) for at, coded in stages if at in wanted]

    return {"members": (shown + 1).tolist(), "training_error": errors(train), "test_error": errors(test)}


def rounds_of(model: Booster) -> Rounds:
    history = [model.history_[at] for at in _thinned(len(model.history_))]
    return {"round": [r.round for r in history], "error": [r.error for r in history], "vote": [r.vote for r in history]}


def margin_quantiles(model: ClassifierEnsemble, data: Dataset) -> list[float]:
    margins = model.margins(data.X, data.y)
    margins = np.sort(margins[~np.isnan(margins)])
    return margins[np.linspace(0, len(margins) - 1, min(len(margins), _MOST_POINTS)).astype(int)].tolist()


def regions_of(model: Any, data: Dataset) -> Regions:
    x, y = (_span(data.X.column(column)) for column in (0, 1))
    grid = Table(np.column_stack([np.tile(x, len(y)), np.repeat(y, len(x))]), data.X.schema)
    codes = adapt_fitted(model, data.X.schema, data.target).predict_coded(grid).reshape(len(y), len(x))
    return {"x": x.tolist(), "y": y.tolist(), "class_codes": codes.tolist()}


def _span(values: Floats) -> Floats:
    low, high = np.clip(np.sort(values[np.isfinite(values)])[[0, -1]], -1e300, 1e300)
    room = (high - low) / 20 or 0.5
    return np.linspace(low - room, high + room, _REGION_STEPS)


def _sample(data: Dataset) -> Dataset:
    return (
        data
        if len(data) <= _MOST_ROWS
        else data.take(np.random.default_rng(1).choice(len(data), _MOST_ROWS, replace=False))
    )


def _thinned(count: int) -> Any:
    """Positions to keep: all of the first few, and then ever fewer."""
    return (
        np.arange(count)
        if count <= _MOST_POINTS
        else np.unique(np.geomspace(1, count, _MOST_POINTS).round().astype(int) - 1)
    )
