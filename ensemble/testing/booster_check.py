"""Searching for the smallest input on which a booster breaks one of its laws."""

import warnings
from typing import Any, NamedTuple

import attrs
import numpy as np

from ensemble.base.adapter import adapt
from ensemble.base.estimator import clone
from ensemble.core.errors import InputError, InputTypeError, import_extra, quoted, suggestion
from ensemble.data.dataset import Dataset
from ensemble.learners.decision_stump import DecisionStump
from ensemble.learners.decision_tree import DecisionTree
from ensemble.learners.grid_stump import GridStump
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.meta.boosting.booster import Booster
from ensemble.testing.booster_laws import OF_EXACT_LEARNERS, OF_MODELS, OF_STEPS, Fit, Law
from ensemble.testing.shrinking import simpler_datasets

_MOST_ROUNDS = 6
_PATHS = [{"resample": resample, "weight_threshold": percent} for percent in (100, 80) for resample in (False, True)]


class _Breach(NamedTuple):
    law: Law | None
    """None if the fit raised an error."""
    problem: str
    data: Dataset
    path: dict[str, Any]
    error: Exception | None = None


def check_booster(booster: Any, *, data: Any = None, max_examples: int = 100) -> None:
    """Raise an `AssertionError` that names a law that `booster` breaks, and the smallest input that shows it.

    Each example is fitted by reweighting and by resampling, with the weight filter and without. `data` is a Hypothesis
    strategy for data sets. The laws named in `booster.unclaimed_laws` are passed over. The booster is left untouched.
    """
    hypothesis = import_extra("hypothesis", "testing")
    booster = booster() if isinstance(booster, type) and issubclass(booster, Booster) else booster
    if not isinstance(booster, Booster):
        raise InputTypeError(f"check_booster needs a subclass of Booster, not {booster!r}. Try check_classifier.")
    booster.check_parameters()
    laws, short = _claimed_laws(booster), _shortened(booster)
    settings = hypothesis.settings(
        max_examples=max_examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    breaches: list[_Breach] = []
    n_updates = 0

    @settings
    @hypothesis.given(_examples(booster) if data is None else data)
    def search(example: Dataset) -> None:
        nonlocal n_updates
        for path in _PATHS if not breaches else ():
            fit = _fit_of(short, example, path)
            if breach := _breach_in(fit, laws, path):
                breaches.append(breach)
                return
            n_updates += len(list(fit.updates))

    search()
    if breaches:
        smallest = _shrunk(short, breaches[0])
        raise AssertionError(_report(booster, smallest)) from smallest.error
    if not n_updates:
        raise AssertionError(f"{type(booster).__name__} stopped in round 1 on every example, which tests no law.")


def _shrunk(booster: Booster, breach: _Breach) -> _Breach:
    """Hypothesis takes minutes to shrink a table, since it cannot drop one row from all the columns at once."""
    laws, kind = [breach.law] if breach.law else [], breach.problem.partition(":")[0]
    while True:
        found = (
            _breach_in(_fit_of(booster, data, breach.path), laws, breach.path) for data in simpler_datasets(breach.data)
        )
        alike = (one for one in found if one and one.law is breach.law and (laws or one.problem.startswith(kind)))
        if (smaller := next(alike, None)) is None:
            return breach
        breach = smaller


def _claimed_laws(booster: Booster) -> list[Law]:
    laws = {law.__name__: law for law in (*OF_STEPS, *OF_MODELS, *OF_EXACT_LEARNERS)}
    unclaimed = [booster.unclaimed_laws] if isinstance(booster.unclaimed_laws, str) else booster.unclaimed_laws
    for name in unclaimed:
        if name not in laws:
            raise InputError(f"`unclaimed_laws` names {quoted(name)}, which is no law. {suggestion(str(name), laws)}")
    claimed = [law for name, law in laws.items() if name not in unclaimed]
    return [law for law in claimed if _is_exact(booster.estimator) or law not in OF_EXACT_LEARNERS]


def _is_exact(learner: Any) -> bool:
    if type(learner) is DecisionTree:
        return (learner.min_samples_split, learner.min_samples_leaf, learner.max_features) == (2, 1, None)
    return learner is None or type(learner) in (DecisionStump, GridStump, NaiveBayes)


def _shortened(booster: Booster) -> Booster:
    """With a few rounds, a seed, and none of the options that change the rows or their first weights."""
    seed = 1 if booster.random_state is None else booster.random_state
    plain = {"class_weight": None, "n_iter_no_change": None, "warm_start": False, "random_state": seed}
    return clone(booster).set_params(n_estimators=min(booster.n_estimators, _MOST_ROUNDS), **plain)


def _examples(booster: Booster) -> Any:
    """A base learner from outside gets numbers alone, with none missing."""
    from ensemble.testing.strategies import datasets, st, weights

    def weighted(data: Dataset) -> Any:
        either = st.one_of(weights(len(data), whole=True), weights(len(data)))
        return either.map(lambda weight: attrs.evolve(data, weights=weight))

    messy = booster.estimator is None or adapt(booster.estimator).is_thread_safe
    n_classes = 2 if isinstance(booster.estimator, GridStump) else 3
    return datasets(
        min_rows=2, max_rows=24, max_columns=3, max_classes=n_classes, nominal=messy, missing=messy
    ).flatmap(weighted)


def _fit_of(booster: Booster, data: Dataset, path: dict[str, Any]) -> Fit:
    return Fit(clone(booster).set_params(**path), data)


def _breach_in(fit: Fit, laws: list[Law], path: dict[str, Any]) -> _Breach | None:
    """Run the fit. If that raises an error, a law that its steps broke says more than the error does."""
    failure = None
    with warnings.catch_warnings(action="ignore"):
        try:
            fit.run()
        except Exception as error:
            failure = _Breach(None, f"{type(error).__name__}: {error}", fit.data, path, error)
        for law in laws:
            try:
                if (failure is None or law in OF_STEPS) and (problem := law(fit)):
                    return _Breach(law, problem, fit.data, path)
            except Exception as error:
                return failure or _Breach(
                    law, f"Checking it raised {type(error).__name__}: {error}", fit.data, path, error
                )
    return failure


def _report(booster: Booster, breach: _Breach) -> str:
    law, data, name = breach.law, breach.data, type(booster).__name__
    cells = [
        [
            None if np.isnan(cell) else column.spell(cell) if column.is_nominal else cell
            for cell, column in zip(row, data.X.schema.columns, strict=True)
        ]
        for row in np.asarray(data.X).tolist()
    ]
    lines = [
        f"{name} fails to fit." if law is None else f"{name} breaks the law `{law.__name__}`. {law.__doc__}",
        breach.problem,
        f"The smallest input found, with {', '.join(f'{key}={value}' for key, value in breach.path.items())}:",
        f"    X = {cells}",
        f"    y = {data.y.tolist()}",
        f"    sample_weight = {data.weights.tolist()}",
    ]
    advice = (
        []
        if law is None
        else [f'If the algorithm does not claim this law, add "{law.__name__}" to its `unclaimed_laws`.']
    )
    return "\n".join(lines + advice)
