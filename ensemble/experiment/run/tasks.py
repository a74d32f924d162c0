"""The unit of work: one fit on one fold. Any process can run it."""

import contextlib
import time
import traceback
import warnings
from typing import Any, NamedTuple

import attrs

from ensemble.base.adapter import adapt_fitted, original
from ensemble.base.training import train_on
from ensemble.core.arrays import Floats, Ints
from ensemble.core.errors import BoostingWarning, EnsembleError, gathered_notes
from ensemble.data.dataset import Dataset
from ensemble.evaluation.metrics import METRICS, Evaluation
from ensemble.experiment.run.datasets import LoadedDataset, SplitId
from ensemble.experiment.run.details import Details, details_of
from ensemble.meta.boosting.booster import Booster
from ensemble.registry.specs import Spec, build


class Task(NamedTuple):
    dataset: str
    split_id: SplitId
    specs: dict[str, Spec]
    """By key in the store. They differ only in `n_estimators`, so the largest is fitted and then cut short."""
    keeps_predictions: bool
    keeps_details: bool


class Predictions(NamedTuple):
    rows: Ints
    class_codes: Ints
    probabilities: Floats


@attrs.frozen(eq=False)
class Outcome:
    scores: dict[str, float] = attrs.field(factory=dict)
    """Every metric, and the times."""
    train_rows: int = 0
    test_rows: int = 0
    rounds: int | None = None
    stop_reason: str | None = None
    advice: str | None = None
    note: str | None = None
    details: Details | None = None
    predictions: Predictions | None = None
    failure: str | None = None


def run_task(task: Task, loaded: LoadedDataset) -> dict[str, Outcome]:
    """Return an outcome for each key. Whatever a learner raises becomes a failed outcome."""
    try:
        with warnings.catch_warnings(action="ignore", category=BoostingWarning), gathered_notes() as notes:
            outcomes = _fit_and_test(task, *loaded.split(task.split_id))
        return {key: attrs.evolve(outcome, note=" ".join(notes) or None) for key, outcome in outcomes.items()}
    except (Exception, SystemExit) as error:
        return failed(task, _explained(error))


def failed(task: Task, reason: str) -> dict[str, Outcome]:
    return dict.fromkeys(task.specs, Outcome(failure=reason))


def _fit_and_test(task: Task, train: Dataset, test: Dataset, rows: Ints) -> dict[str, Outcome]:
    largest = max(task.specs.values(), key=lambda spec: spec["n_estimators"] if len(task.specs) > 1 else 0)
    template, started = build(largest), time.perf_counter()
    whole = original(train_on(template, train))
    fit_time, outcomes = time.perf_counter() - started, {}
    for key, spec in task.specs.items():
        model = whole if spec is largest else whole.truncated(spec["n_estimators"])
        if model is not whole and isinstance(model, Booster):
            model.look_for_setback(model.rows_of(train)[0])
        started = time.perf_counter()
        predicted, probabilities = adapt_fitted(model, train.X.schema, train.target).predict_both(test.X)
        times = {
            "fit_time": fit_time * (1 if model is whole else len(model.estimators_) / len(whole.estimators_)),
            "predict_time": time.perf_counter() - started,
        }
        result = Evaluation.of(test, predicted, probabilities, train.y.class_weights(train.weights))
        outcomes[key] = Outcome(
            scores={metric: float(getattr(result, metric)) for metric in METRICS} | times,
            train_rows=len(train),
            test_rows=len(test),
            rounds=_size(model),
            stop_reason=getattr(model, "stop_reason_", None),
            advice=getattr(model, "advice_", None),
            details=details_of(model, train, test) if task.keeps_details else None,
            predictions=Predictions(rows, predicted, result.probabilities) if task.keeps_predictions else None,
        )
    return outcomes


def _size(model: Any) -> int | None:
    with contextlib.suppress(AttributeError, TypeError):
        return len(model.estimators_)
    return None


def _explained(error: BaseException) -> str:
    if isinstance(error, EnsembleError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})"
