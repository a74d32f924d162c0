"""The one boosting loop. A variant is a subclass that says how a member is judged and how rows are reweighted."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ensemble.base.adapter import adapt
from ensemble.base.estimator import configurable, learned, seed_parameter
from ensemble.base.model import Fitted
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Floats
from ensemble.core.errors import BoostingWarning, InputError, warn
from ensemble.core.parameters import parameter
from ensemble.core.random import AliasTable, JavaRandom
from ensemble.core.text import counted
from ensemble.data.convert import as_table
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN, Labels
from ensemble.data.splits import hold_out
from ensemble.data.table import Table
from ensemble.data.weights import by_class
from ensemble.learners.decision_stump import DecisionStump
from ensemble.meta.boosting.history import EXPLANATIONS, Round, StopReason, Trace, TracedRound, advice
from ensemble.meta.boosting.monitors import RunningScores
from ensemble.meta.boosting.setback import setback
from ensemble.meta.boosting.weight_filter import heaviest
from ensemble.meta.boosting.weight_update import reweight, weigh_mistakes
from ensemble.meta.classifier_ensemble import ClassifierEnsemble
from ensemble.meta.combiner import Combiner, MemberOutputs, Voting
from ensemble.meta.ensemble import size_parameter

_MOST_DRAWS = 10


class Verdict(NamedTuple):
    """What becomes of a round's member. With no vote, it is discarded, unless it is the first."""

    vote: float | None
    stop: StopReason | None = None


class _Attempt(NamedTuple):
    member: Any
    outputs: MemberOutputs
    error: float
    total: float
    rows: int
    draws: int


def rounds_parameter(default: int) -> Any:
    return size_parameter(default, "The most rounds.")


@configurable
class Booster(ClassifierEnsemble, native=True):
    estimator: BaseClassifier | None = parameter(None, "The base learner; null for a stump.", positional=True)
    n_estimators: int = rounds_parameter(10)
    resample: bool = parameter(False, "Train on samples drawn by weight. A learner that takes no weights always does.")
    weight_threshold: float = parameter(
        100, "Train on the heaviest rows that hold this percentage of the weight.", above=0, most=100
    )
    class_weight: dict[Any, float] | Literal["balanced"] | None = parameter(
        None, "A factor on each class's row weights, by label; balanced gives all classes the same total."
    )
    stop_at_zero_training_error: bool = parameter(False, "Stop once the ensemble fits every training row.")
    n_iter_no_change: int | None = parameter(
        None, "Hold out validation rows, and stop after this many rounds without a gain on them.", least=1
    )
    validation_fraction: float = parameter(0.1, "The share of rows that n_iter_no_change holds out.", above=0, below=1)
    warm_start: bool = parameter(False, "Let the next fit keep the members so far and add to them.")
    trace: bool = parameter(False, "Keep each round's row weights, predictions and scores in trace_.")
    random_state: int | None = seed_parameter()

    history_: list[Round] = learned()
    stop_reason_: StopReason = learned()
    n_classes_: int = learned()
    """The classes that have training rows."""
    voting_: Voting = learned()
    sampler_state_: int = learned()
    """Where the generator stood after the last member, for a warm start."""
    trace_: Trace = learned()

    default_learner: ClassVar[BaseClassifier] = DecisionStump()
    redraw_on: ClassVar[StopReason] = "error_too_high"
    """When resampling, a member that would stop boosting for this reason is trained again on a new sample."""

    def judge(self, error: float) -> Verdict:
        """Give a member its vote, or stop."""
        raise NotImplementedError

    def factors(self, outputs: MemberOutputs, error: float, vote: float, has_rows: Floats) -> Floats:
        """[group, true class]: what a row's weight is multiplied by. `has_rows` is 1 or 0 for each class."""
        raise NotImplementedError

    def voting(self, weight: Floats) -> Voting:
        """What members vote with, given the weights that they will be trained under."""
        return Voting("hard")

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        data, validation = self.rows_of(Dataset(X, y, weight))
        self._factory = adapt(self._learner).factory(X)
        resamples = self.resample or not self._factory.learner.accepts_weights
        weight = data.weights / np.cumsum(data.weights)[-1] if resamples else data.weights.copy()
        has_rows = np.sign(data.y.class_weights(weight))
        self.n_classes_ = int(has_rows.sum())
        seeds, sampler = JavaRandom(self.random_state), JavaRandom(self.random_state)
        if earlier := self._earlier_rounds():
            sampler.state[0] = self.sampler_state_
        else:
            self.voting_ = self.voting(np.ones(len(data)) if resamples else weight)
        training = RunningScores(data) if self.trace or self.stop_at_zero_training_error else None
        self.members_, self.history_, self.trace_, stop = [], [], Trace(), None

        while stop is None and (done := len(self.history_)) < self.n_estimators:
            seed = seeds.next_int()
            if done < len(earlier):
                attempt, (vote, stop) = self._replay(*earlier[done], data, weight)
            else:
                attempt = self._attempt(data, weight, seed, sampler if resamples else None)
                vote, stop = self.judge(attempt.error)
            kept = vote is not None or done == 0
            self.history_.append(Round(done + 1, attempt.error, float(vote or 0), kept, attempt.rows, attempt.draws))
            if kept:
                self.members_.append(attempt.member)
                self.sampler_state_ = int(sampler.state[0])
                watched = self._watch(attempt, weight, training, validation)
                stop = stop or (watched if done + 1 >= len(earlier) else None)
            if vote is not None and stop is None:
                factors = self.factors(attempt.outputs, attempt.error, vote, has_rows)
                reweight(weight, data.y.codes, attempt.outputs.group, factors, attempt.total)

        del self._factory
        self.stop_reason_ = stop or "n_estimators"
        self.estimator_weights_ = np.array([record.vote for record in self.history_ if record.kept])
        self._build_combiner().look_for_setback(data)
        if self.advice_:
            warn(self.advice_, BoostingWarning)

    def look_for_setback(self, training: Dataset) -> None:
        """Let `advice_` say so if the members together get more of the training weight wrong than the first alone."""
        self._setback = setback(type(self).__name__, self.combiner_, training, getattr(self, "learning_rate", 0))

    def _attempt(self, data: Dataset, weight: Floats, seed: int, sampler: JavaRandom | None) -> _Attempt:
        """Train a member on the rows that pass the filter, and weigh its mistakes on all rows."""
        filtered = heaviest(weight, self.weight_threshold) if self.weight_threshold < 100 else weight
        rows = len(weight) if filtered is weight else int(np.count_nonzero(filtered > 0))
        if sampler is None:
            return self._assess(self._factory.fit(data.X, data.y, filtered, seed, data.X), data, weight, rows, 0)
        for draws, sample in enumerate(_samples(filtered, rows, sampler), 1):
            member = self._factory.fit(data.X.take(sample), data.y.take(sample), None, seed, data.X)
            attempt = self._assess(member, data, weight, rows, draws)
            if self.judge(attempt.error).stop != self.redraw_on or draws == _MOST_DRAWS:
                break
        return attempt

    def _assess(self, fitted: Fitted, data: Dataset, weight: Floats, rows: int, draws: int) -> _Attempt:
        member, outputs = fitted.model, self.voting_.outputs(fitted.model, data.X, fitted.leaves)
        wrong, total = weigh_mistakes(weight, data.y.codes, outputs.group, outputs.prediction)
        return _Attempt(member, outputs, wrong / total, total, rows, draws)

    def _watch(
        self, attempt: _Attempt, weight: Floats, training: RunningScores | None, validation: RunningScores | None
    ) -> StopReason | None:
        """Add the new member's vote to the scores that are being followed, and say if they call for a stop."""
        vote = self.history_[-1].vote or 1.0  # A first member that got no vote still decides alone.
        if validation is not None:
            self.voting_.outputs(attempt.member, validation.data.X).add_to(validation.scores, vote)
            self.history_[-1] = self.history_[-1]._replace(validation_error=validation.note_progress())
        if training is not None:
            attempt.outputs.add_to(training.scores, vote)
            if self.trace:
                self.trace_.append(self._traced(attempt, weight, training))
            if self.stop_at_zero_training_error and training.error == 0:
                return "zero_training_error"
        if validation is not None and validation.rounds_without_gain >= (self.n_iter_no_change or 0):
            return "no_improvement"
        return None

    def _traced(self, attempt: _Attempt, weight: Floats, training: RunningScores) -> TracedRound:
        member, outputs, classes = attempt.member, attempt.outputs, self.target_.classes
        return TracedRound(
            record=self.history_[-1],
            member=member.describe(),
            weights=weight / attempt.total,
            actual=np.asarray(training.data.y),
            predicted=classes[outputs.prediction[outputs.group]],
            scores=self.target_.in_sorted_order(training.scores).copy(),
            combined=classes[training.predicted],
        )

    def rows_of(self, data: Dataset) -> tuple[Dataset, RunningScores | None]:
        """Those that it trains on, under their class weights, and any that it holds out."""
        data = data.trainable()
        data = Dataset(data.X, data.y, by_class(data.weights, data.y, self.class_weight)).trainable()
        if self.n_iter_no_change is None:
            return data, None
        training, held = hold_out(data.y, self.validation_fraction, self.random_state)
        return (data.take(np.sort(training)), RunningScores(data.take(held))) if len(held) else (data, None)

    def fit_checked(self, X: Table, y: Labels, weight: Floats | None) -> Self:
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            self.members_, self.history_ = [], []
            return super().fit_checked(X, y, weight)
        X, y, before = as_table(X, self.schema_), y.among(self.target_.classes), dict(vars(self))
        if (y.codes == UNKNOWN).any():
            raise InputError("A warm start cannot take in a new class. Fit with warm_start=False.")
        if self.n_estimators < len(self.members_):
            raise InputError(f"A warm start needs n_estimators of at least {len(self.members_)}, its size so far.")
        try:
            return super().fit_checked(X, y, weight)
        except BaseException:
            vars(self).update(before)
            raise

    def _earlier_rounds(self) -> list[tuple[Any, Round]]:
        """What a warm start goes on from. A fit that never got started leaves nothing to keep."""
        return [pair for pair in zip(self.members_, self.history_, strict=False) if pair[1].vote]

    def _replay(self, member: Any, record: Round, data: Dataset, weight: Floats) -> tuple[_Attempt, Verdict]:
        attempt = self._assess(Fitted(member, None), data, weight, record.rows, record.draws)
        stop = self.judge(0.0).stop if record.error == attempt.error == 0 else None
        return attempt._replace(error=record.error), Verdict(record.vote, stop)

    @property
    def advice_(self) -> str | None:
        """Why boosting never got started, and the cure. Straight after `fit`, also that it did harm. Else None."""
        stalled = advice(type(self).__name__, self.history_, self.stop_reason_, self.n_classes_, self.n_estimators)
        return stalled or vars(self).get("_setback")

    @property
    def estimator_errors_(self) -> Floats:
        """Each member's weighted error ε."""
        self._require_fitted()
        return np.array([record.error for record in self.history_ if record.kept])

    def combiner(self, size: int) -> Combiner:
        if size == 1:  # As in Weka, a lone member answers for itself.
            return Combiner(self.members_[:1], np.ones(1), Voting("soft"), exponential=False)
        members, votes = self.members_[:size], self.estimator_weights_[:size]
        return Combiner(members, votes, self.voting_, exponential=True)

    def truncated(self, n_estimators: int) -> Self:
        shorter = super().truncated(n_estimators)
        if n_estimators < len(self.history_):
            shorter.history_, shorter.trace_ = self.history_[:n_estimators], Trace(self.trace_[:n_estimators])
            shorter.stop_reason_, shorter._setback = "n_estimators", None
            sampler = JavaRandom.at(self.sampler_state_)
            sampler.rewind(sum(record.rows * record.draws for record in self.history_[n_estimators:] if record.kept))
            shorter.sampler_state_ = int(sampler.state[0])
        return shorter

    def describe(self) -> str:
        size, last = counted(len(self.members_), "member"), self.history_[-1]
        return f"{size}. Stopped in round {last.round}: {EXPLANATIONS[self.stop_reason_]}.\n{super().describe()}"

    @property
    def _learner(self) -> BaseClassifier:
        return self.default_learner if self.estimator is None else self.estimator

    def _parts(self) -> dict[str, Any]:
        return {"estimator": self.estimator}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # A hard vote gives a leaf to a class however light its rows are, which scikit-learn's check scores as poor.
        tags.classifier_tags.poor_score = self.voting(np.ones(1)).kind == "hard"
        return tags


def _samples(weight: Floats, size: int, random: JavaRandom) -> Iterator[Any]:
    table = AliasTable.of(weight)
    while True:
        yield table.draw(size, random)
