"""The one boosting loop. An algorithm is a subclass whose `boost` makes one stage."""

from collections.abc import Collection
from typing import Any, ClassVar, Literal, Self

import numpy as np

from ensemble.base.adapter import adapt
from ensemble.base.estimator import configurable, learned, seed_parameter
from ensemble.base.protocol import BaseClassifier
from ensemble.core.arrays import Floats
from ensemble.core.errors import BoostingWarning, InputError, warn
from ensemble.core.parameters import parameter
from ensemble.core.text import counted, printable
from ensemble.data.convert import as_table
from ensemble.data.dataset import Dataset
from ensemble.data.labels import UNKNOWN, Labels
from ensemble.data.splits import hold_out
from ensemble.data.table import Table
from ensemble.data.weights import by_class
from ensemble.learners.decision_stump import DecisionStump
from ensemble.meta.boosting.history import EXPLANATIONS, Round, Trace, advice
from ensemble.meta.boosting.monitors import Monitor, Tracer, Validation, ZeroTrainingError
from ensemble.meta.boosting.setback import setback
from ensemble.meta.boosting.stage import Stage, checked_stage
from ensemble.meta.boosting.trainer import Trainer
from ensemble.meta.boosting.warm_start import EarlierRound, replayed
from ensemble.meta.classifier_ensemble import ClassifierEnsemble
from ensemble.meta.combiner import Combiner, Voting
from ensemble.meta.ensemble import size_parameter

_MOST_DRAWS = 10


def rounds_parameter(default: int) -> Any:
    return size_parameter(default, "The most rounds.")


@configurable
class Booster(ClassifierEnsemble, native=True):
    """Boosting, by the rule that a subclass gives in `boost`."""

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
    stop_reason_: str = learned()
    n_classes_: int = learned()
    """The classes that have training rows."""
    voting_: Voting = learned()
    sampler_states_: list[int] = learned()
    """Where the generator stood after each member, for a warm start."""
    trace_: Trace = learned()

    default_learner: ClassVar[BaseClassifier] = DecisionStump()
    redraw_on: ClassVar[str] = "error_too_high"
    """A round that left its sample to chance, and would stop boosting for this reason, is tried again."""

    @property
    def unclaimed_laws(self) -> Collection[str]:
        """Those of `ensemble.testing.check_booster` that the algorithm does not keep."""
        return ()

    def check_parameters(self) -> None:
        super().check_parameters()
        if (hasattr(self, "judge") or hasattr(self, "factors")) and type(self).boost.__module__.startswith("ensemble."):
            problem = f"{type(self).__name__} has `judge` or `factors`, which the boosting loop does not call."
            raise InputError(f"{problem} Write its rule as `boost(self, weight, trainer)`; see docs/plugins.md.")

    def boost(self, weight: Floats, trainer: Trainer) -> Stage:
        """One round: train a member with `trainer.fit`, and give it a vote and the rows new weights, or stop."""
        raise NotImplementedError(f"{type(self).__name__} must define `boost(self, weight, trainer)`.")

    def voting(self, weight: Floats) -> Voting:
        """What members vote with, given the weights that they will be trained under."""
        return Voting("hard")

    def learn(self, X: Table, y: Labels, weight: Floats) -> None:
        (data, held_out), earlier = self.rows_of(Dataset(X, y, weight)), self._earlier_rounds()
        trainer, weight = self._start(data, is_warm=bool(earlier))
        monitors, stop = self._monitors(data, held_out), None
        while stop is None and (done := len(self.history_)) < self.n_estimators:
            trainer.begin_round()
            if done < len(earlier):
                stage = replayed(self._boost, earlier[done], weight, trainer)
            else:
                stage = self._next_stage(weight, trainer)
            self._record(stage, weight, trainer, monitors)
            if done + 1 >= len(earlier):
                stop = stage.stop or next((monitor.stop for monitor in monitors if monitor.stop), None)
            weight = weight if stage.weight is None else stage.weight
            del stage  # Its arrays over the rows would otherwise last through the next round.
        self._finish(data, stop or "n_estimators")

    def _start(self, data: Dataset, is_warm: bool) -> tuple[Trainer, Floats]:
        """Return the trainer, and the first round's weights."""
        learner = adapt(self._learner)
        resamples = self.resample or not learner.accepts_weights
        if not is_warm:
            self.voting_ = self.voting(np.ones(len(data)) if resamples else data.weights)
        trainer = Trainer(
            learner,
            data,
            self.voting_,
            resamples=resamples,
            threshold=self.weight_threshold,
            seed=self.random_state,
            checks=not self.is_native,
        )
        self.members_, self.history_, self.sampler_states_, self.trace_ = [], [], [], Trace()
        self.n_classes_ = int(trainer.has_rows.sum())
        return trainer, data.weights / np.cumsum(data.weights)[-1] if resamples else data.weights.copy()

    def _monitors(self, data: Dataset, held_out: Dataset | None) -> list[Monitor]:
        monitors: list[Monitor] = [ZeroTrainingError(data)] if self.stop_at_zero_training_error else []
        if held_out is not None and self.n_iter_no_change is not None:
            monitors.append(Validation(held_out, self.voting_, self.n_iter_no_change))
        return [*monitors, Tracer(data, self.trace_)] if self.trace else monitors

    def _next_stage(self, weight: Floats, trainer: Trainer) -> Stage:
        for _ in range(_MOST_DRAWS):
            stage = self._boost(weight, trainer)
            if stage.stop != self.redraw_on or not trainer.used_chance:
                break
        return stage

    def _boost(self, weight: Floats, trainer: Trainer) -> Stage:
        if self.is_native:
            return self.boost(weight, trainer)
        return checked_stage(self.boost(weight.copy(), trainer), type(self).__name__, len(weight))

    def _record(self, stage: Stage, weight: Floats, trainer: Trainer, monitors: list[Monitor]) -> None:
        member, kept = stage.member, stage.vote is not None or not self.history_
        vote = float(stage.vote or 0)
        record = Round(len(self.history_) + 1, member.error, vote, kept, member.n_rows, trainer.draws)
        if kept:
            self.members_.append(member.model)
            self.sampler_states_.append(trainer.sampler.state.item())
            for monitor in monitors:
                record = monitor.watch(record, stage, weight)
        self.history_.append(record)

    def _finish(self, data: Dataset, stop: str) -> None:
        self.stop_reason_ = stop
        self.estimator_weights_ = np.array([record.vote for record in self.history_ if record.kept])
        self._build_combiner().look_for_setback(data)
        if self.advice_:
            warn(self.advice_, BoostingWarning)

    def look_for_setback(self, training: Dataset) -> None:
        """Let `advice_` say so if the members together get more of the training weight wrong than the first alone."""
        self._setback = setback(type(self).__name__, self.combiner_, training, getattr(self, "learning_rate", 0))

    def rows_of(self, data: Dataset) -> tuple[Dataset, Dataset | None]:
        """Those that it trains on, under their class weights, and any that it holds out."""
        data = data.trainable()
        data = Dataset(data.X, data.y, by_class(data.weights, data.y, self.class_weight)).trainable()
        if self.n_iter_no_change is None:
            return data, None
        training, held = hold_out(data.y, self.validation_fraction, self.random_state)
        return (data.take(np.sort(training)), data.take(held)) if len(held) else (data, None)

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

    def _earlier_rounds(self) -> list[EarlierRound]:
        """What a warm start goes on from. A fit that never got started leaves nothing to keep."""
        if not any(record.vote for record in self.history_):
            return []
        return list(map(EarlierRound, self.members_, self.history_, self.sampler_states_, strict=False))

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
            shorter.sampler_states_ = self.sampler_states_[:n_estimators]
        return shorter

    def describe(self) -> str:
        size, last = counted(len(self.members_), "member"), self.history_[-1]
        reason = printable(EXPLANATIONS.get(self.stop_reason_, self.stop_reason_))
        return f"{size}. Stopped in round {last.round}: {reason}.\n{super().describe()}"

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
