"""The laws of boosting. Each takes one observed fit, and says what is wrong with it, if anything."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ensemble.base.estimator import clone
from ensemble.core.arrays import Floats
from ensemble.data.dataset import Dataset
from ensemble.data.table import Table
from ensemble.meta.boosting.booster import Booster
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.boosting.trainer import Trainer

_CLOSE = 1e-9


class Step(NamedTuple):
    """One call of `boost`."""

    round: int
    before: Floats
    stage: Stage
    """As it was returned, before any check."""
    trainer: Trainer

    @property
    def after(self) -> Floats:
        return np.asarray(self.stage.weight)

    @property
    def change(self) -> str:
        return f"the weights went from {_shown(self.before)} to {_shown(self.after)}"

    @property
    def edge(self) -> Floats:
        """[row]: by how much the member's vote for the row's class is above its mean vote."""
        votes, has_rows = self.stage.member.votes, self.trainer.has_rows
        return votes[np.arange(len(votes)), self.trainer.y] - votes @ has_rows / has_rows.sum()

    @property
    def guessing(self) -> float:
        """The error of guessing: 1 − 1/K."""
        return 1 - 1 / self.trainer.has_rows.sum()


class Fit:
    """A copy of the booster, fitted to a copy of the data, with each step noted."""

    def __init__(self, booster: Booster, data: Dataset) -> None:
        self.booster, self.data, self.given, self.model = booster, data, _copy(data), clone(booster)
        self.steps: list[Step] = []

    def run(self) -> None:
        boost = self.model.boost

        def observed(weight: Floats, trainer: Trainer) -> Stage:
            before, stage = weight.copy(), boost(weight, trainer)
            if isinstance(stage, Stage):
                self.steps.append(Step(len(self.model.history_) + 1, before, stage, trainer))
            return stage

        vars(self.model)["boost"] = observed
        self.model.fit(self.given.X, self.given.y, self.given.weights)

    @property
    def votes(self) -> Iterator[Step]:
        return (step for step in self.steps if step.stage.vote is not None)

    @property
    def updates(self) -> Iterator[Step]:
        return (step for step in self.votes if step.stage.stop is None and step.after.shape == step.before.shape)

    def again(self, data: Dataset, **changes: Any) -> Booster:
        return clone(self.booster).set_params(**changes).fit(data.X, data.y, data.weights)

    def differs_from(self, other: Booster, tolerance: float) -> bool:
        return bool(np.abs(other.predict_proba(self.data.X) - self.model.predict_proba(self.data.X)).max() > tolerance)


def _is_exact(model: Booster) -> bool:
    """Whether neither chance nor rounding had a say, as it has in the filter's ties and in a vote that is near 0."""
    is_near = any(0 < abs(record.vote) < _CLOSE for record in model.history_)
    return model.weight_threshold == 100 and not is_near and not any(record.draws for record in model.history_)


def _copy(data: Dataset) -> Dataset:
    return Dataset(Table(data.X, data.X.schema), data.y.take(np.arange(len(data))), data.weights.copy())


def _shown(weight: Floats) -> str:
    return str([float(f"{one:.4g}") for one in weight.tolist()])


def positive_weights(fit: Fit) -> str | None:
    """Weights stay finite and above 0."""
    for step in fit.updates:
        if not ((step.after > 0) & (step.after < np.inf)).all():
            return f"Round {step.round} left the weights {_shown(step.after)}."
    return None


def constant_total(fit: Fit) -> str | None:
    """The weights keep their total."""
    for step in fit.updates:
        if abs(step.after.sum() / step.before.sum() - 1) > _CLOSE:
            return f"Round {step.round} took it from {step.before.sum():.10g} to {step.after.sum():.10g}."
    return None


def beats_guessing(fit: Fit) -> str | None:
    """A member gets a vote only if its error is below that of guessing: ½ for two classes, 1 − 1/K for K."""
    for step in fit.votes:
        if step.stage.member.error >= step.guessing > 0:
            return f"Round {step.round} kept a member with ε = {step.stage.member.error:.4g}."
    return None


def positive_votes(fit: Fit) -> str | None:
    """Votes are above 0."""
    for step in fit.votes:
        if not (step.stage.vote or 0) > 0 and not _is_rounded_to_zero(step):
            return f"Round {step.round} gave the vote {step.stage.vote:.4g} at ε = {step.stage.member.error:.4g}."
    return None


def _is_rounded_to_zero(step: Step) -> bool:
    return abs(step.stage.vote or 0) < _CLOSE and 0 < step.guessing - step.stage.member.error < _CLOSE


def mistakes_gain(fit: Fit) -> str | None:
    """Weight moves to the rows that the member does worst on."""
    for step in fit.updates:
        edge = step.edge
        before, after = (np.average(edge, weights=weight) for weight in (step.before, step.after))
        could_fall = np.average((edge - before) ** 2, weights=step.before) * abs(step.stage.vote or 0) > _CLOSE
        if could_fall and after > before - _CLOSE**1.5:
            wrong = np.flatnonzero(step.stage.member.wrong).tolist()
            return f"In round {step.round} the member got the rows {wrong} wrong, and {step.change}."
    return None


def no_edge_left(fit: Fit) -> str | None:
    """Under the new weights, the member's error is ½, or that of guessing."""
    for step in fit.updates:
        error = np.average(step.stage.member.wrong, weights=step.after)
        if step.stage.member.wrong.any() and min(abs(error - 0.5), abs(error - step.guessing)) > 1e-6:
            return f"After round {step.round} it is {error:.4g}."
    return None


def exponential_update(fit: Fit) -> str | None:
    """A row's weight is multiplied by e^(−vote) if the member gets it right, and then all are normalised."""
    for step in fit.updates:
        exponent = -(step.stage.vote or 0) * (
            ~step.stage.member.wrong if fit.model.voting_.kind == "hard" else step.edge
        )
        if np.abs(exponent).max() < 50 and np.ptp(np.log(step.after / step.before) - exponent) > 1e-6:
            return f"Round {step.round} gave the vote {step.stage.vote:.4g}, and {step.change}."
    return None


def error_bound(fit: Fit) -> str | None:
    """The training error is at most ∏ (ε·e^(β/2) + (1 − ε)·e^(−β/2)), which for AdaBoost.M1 is ∏ 2√(ε(1 − ε))."""
    error, half, first = fit.model.estimator_errors_, fit.model.estimator_weights_ / 2, fit.steps[0]
    with np.errstate(all="ignore"):
        bound = np.prod(error * np.exp(half) + (1 - error) * np.exp(-half))
    found = np.average(fit.model.predict_coded(first.trainer.X) != first.trainer.y, weights=first.before)
    return f"It is {found:.4g}, and the bound {bound:.4g}." if found > bound + _CLOSE else None


def inputs_unchanged(fit: Fit) -> str | None:
    """`fit` leaves X, y and the weights as they were."""
    pairs = ((fit.given.X, fit.data.X), (fit.given.y.codes, fit.data.y.codes), (fit.given.weights, fit.data.weights))
    return None if all(np.array_equal(now, then, equal_nan=True) for now, then in pairs) else "It changed them."


def seeded(fit: Fit) -> str | None:
    """A seed fixes the model."""
    other = fit.again(fit.data)
    differs = other.history_ != fit.model.history_ or fit.differs_from(other, 0)
    return "Two fits differ. Take chance from `trainer.random`." if differs else None


def warm_start(fit: Fit) -> str | None:
    """A warm start on the same data equals one longer fit."""
    half = fit.again(fit.data, n_estimators=(len(fit.model.history_) + 1) // 2, warm_start=True)
    size = len(half.history_)
    half.set_params(n_estimators=fit.model.n_estimators).fit(fit.data.X, fit.data.y, fit.data.weights)
    return f"Going on after round {size} gives another model." if fit.differs_from(half, 1e-7) else None


def row_order(fit: Fit) -> str | None:
    """Without resampling or the filter, the order of the rows does not matter."""
    if not _is_exact(fit.model):
        return None
    other = fit.again(_copy(fit.data.take(slice(None, None, -1))))
    differs = _is_exact(other) and fit.differs_from(other, 1e-7)
    return "The rows in reverse give another model." if differs else None


def repeated_rows(fit: Fit) -> str | None:
    """Without resampling or the filter, a whole weight equals that many copies of the row."""
    if not _is_exact(fit.model) or (fit.data.weights % 1).any():
        return None
    repeated = _copy(fit.data.take(np.repeat(np.arange(len(fit.data)), fit.data.weights.astype(int))))
    other = fit.again(Dataset(repeated.X, repeated.y, np.ones(len(repeated))))
    return "The repeated rows give another model." if _is_exact(other) and fit.differs_from(other, 1e-7) else None


Law = Callable[[Fit], str | None]

OF_STEPS: list[Law] = [
    positive_weights,
    beats_guessing,
    positive_votes,
    mistakes_gain,
    constant_total,
    no_edge_left,
    exponential_update,
]
"""These can also judge a fit that ended in an error."""
OF_MODELS: list[Law] = [error_bound, inputs_unchanged, seeded, warm_start]
OF_EXACT_LEARNERS: list[Law] = [row_order, repeated_rows]
"""A base learner that draws rows, counts them, or lets rounding settle its ties breaks these by itself."""
