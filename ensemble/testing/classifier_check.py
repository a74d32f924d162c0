"""The laws that an ensemble relies on in a base learner."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble.base.estimator import clone, reseed
from ensemble.base.protocol import BaseClassifier, takes_weights
from ensemble.core.arrays import Array, Floats
from ensemble.data.table import Table


def check_classifier(learner: Any) -> None:
    """Raise an `AssertionError` that lists each law that `learner` breaks. The learner itself is left untouched.

    The data is numeric, complete and of two classes, so that a learner need handle nothing more.
    """
    learner = learner() if isinstance(learner, type) else learner
    if not isinstance(learner, BaseClassifier):
        raise AssertionError(f"{type(learner).__name__} needs the methods `fit(X, y)` and `predict(X)`.")
    broken = []
    for law in _LAWS:
        try:
            with warnings.catch_warnings(action="ignore"):
                problem = law(learner)
        except Exception as error:
            problem = (
                f"Checking that it {law.__name__.strip('_').replace('_', ' ')} raised {type(error).__name__}: {error}"
            )
        broken += [problem] if problem else []
    if broken:
        raise AssertionError("\n- ".join([f"{type(learner).__name__} is not a sound base learner:", *broken]))


def _example(seed: int, labels: tuple[Any, Any] = ("yes", "no")) -> tuple[Floats, Array, Floats]:
    random = np.random.default_rng(seed)
    second = random.random(80) < 0.55
    X = random.uniform(1, 4, (80, 3)) + np.outer(second, random.permutation([0, 1, 2]))
    return X, np.array(labels)[second.astype(int)], random.uniform(0.5, 2, 80)


def _fitted(learner: Any, X: Any, y: Array, weight: Floats, *, afresh: bool = True) -> Any:
    model = clone(learner) if afresh else learner
    reseed(model, 1)
    model.fit(X, y, **({"sample_weight": weight} if takes_weights(model) else {}))
    return model


def _answers(model: Any, X: Any) -> tuple[Array, Floats]:
    return np.array(model.predict(X)), np.array(model.predict_proba(X) if hasattr(model, "predict_proba") else [])


def _agree(one: tuple[Array, Floats], other: tuple[Array, Floats]) -> bool:
    return (
        np.array_equal(one[0], other[0]) and one[1].shape == other[1].shape and np.allclose(one[1], other[1], atol=1e-6)
    )


def _answers_with_labels(learner: Any) -> str | None:
    for labels in (("yes", "no"), (7, -2)):
        X, y, weight = _example(1, labels)
        predicted, probabilities = _answers(model := _fitted(learner, X, y, weight), X[:30])
        if predicted.shape != (30,) or not set(predicted.tolist()) <= set(labels):
            return f"`predict` must give one label from y for each row. Trained on {labels}, it gave {predicted[:5]}."
        if probabilities.size and not (
            probabilities.shape == (30, 2) and probabilities.min() >= 0 and np.allclose(probabilities.sum(axis=1), 1)
        ):
            return "`predict_proba` must give a probability for each row and class, and each row's must sum to 1."
        classes = np.asarray(getattr(model, "classes_", sorted(labels)))
        if probabilities.size and np.mean(classes[probabilities.argmax(axis=1)] == predicted) < 0.25:
            return "`predict_proba` contradicts `predict`. Its columns must be in the order of `classes_`."
    return None


def _leaves_its_input_unchanged(learner: Any) -> str | None:
    given = _example(2)
    _answers(_fitted(learner, *given), given[0])
    names = ("X", "y", "sample_weight")
    changed = [
        name for name, now, before in zip(names, given, _example(2), strict=True) if not np.array_equal(now, before)
    ]
    return f"It changes its input {' and '.join(changed)}. Work on a copy." if changed else None


def _keeps_no_state_between_fits(learner: Any) -> str | None:
    def answers(model: Any) -> tuple[Array, Floats]:
        return _answers(model, _example(5)[0])

    expected = answers(first := _fitted(learner, *_example(3)))
    X, y, weight = _example(4, ("no", "yes"))
    reused = _fitted(learner, np.tile(X * 3, (3, 1)), np.tile(y, 3), np.tile(weight, 3))
    if not (_agree(expected, answers(first)) and _agree(expected, answers(_fitted(learner, *_example(3))))):
        return (
            "Two fits on the same data differ. Share no state between instances, and take chance from `random_state`."
        )
    if not _agree(expected, answers(_fitted(reused, *_example(3), afresh=False))):
        return "It keeps state between fits: a second `fit` differs from a first. Let `fit` start from nothing."
    return None


def _uses_its_weights(learner: Any) -> str | None:
    """Each row comes twice, with opposite classes, so that only the weights can say which is right."""
    if not takes_weights(learner):
        return None
    X, y, _ = _example(6)
    both_X, both_y = np.vstack([X, X]), np.concatenate([y, np.where(y == "yes", "no", "yes")])
    for favoured in (np.arange(len(both_y)) < len(y), both_y == "yes"):
        one, other = (
            _fitted(learner, both_X.copy(), both_y.copy(), np.where(heavy, 1.98, 0.02))
            for heavy in (favoured, ~favoured)
        )
        wanted = y if favoured[: len(y)].all() else "yes"
        if np.mean(one.predict(X.copy()) == wanted) > np.mean(other.predict(X.copy()) == wanted) + 0.25:
            return None
    return (
        "`fit` accepts sample_weight but ignores it, so boosting would go nowhere. Use it, or drop it to be resampled."
    )


def _treats_each_row_alone(learner: Any) -> str | None:
    model, X, rows = _fitted(learner, *_example(7)), _example(8)[0], np.arange(60, 0, -3)
    predicted, probabilities = _answers(model, X.copy())
    if not _agree(
        (predicted[rows], probabilities[rows] if probabilities.size else probabilities), _answers(model, X[rows])
    ):
        return "Its answer for a row depends on the other rows that it is asked about."
    return None


def _takes_a_table(learner: Any) -> str | None:
    X, y, weight = _example(9)
    view = Table(np.vstack([X + 1, X])).take(slice(len(X), None))
    if not _agree(
        _answers(_fitted(learner, view, y.copy(), weight.copy()), view), _answers(_fitted(learner, *_example(9)), X)
    ):
        return "It answers differently for a Table, which ensembles pass, than for an array. Start with np.asarray(X)."
    return None


_LAWS: list[Callable[[Any], str | None]] = [
    _answers_with_labels,
    _leaves_its_input_unchanged,
    _keeps_no_state_between_fits,
    _uses_its_weights,
    _treats_each_row_alone,
    _takes_a_table,
]
