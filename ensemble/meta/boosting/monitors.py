"""Following the ensemble's running scores: for the trace, and for the stops that depend on them."""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.scores import softmax
from ensemble.core.ties import TIE
from ensemble.data.dataset import Dataset
from ensemble.meta.boosting.history import Round, Trace, TracedRound
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.combiner import MemberOutputs, Voting

_LEAST_GAIN = 1e-4
"""A smaller fall in log loss is no improvement."""


class Monitor:
    stop: str | None = None
    """Set while it calls for a stop."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.scores = data, np.zeros((len(data), data.target.n_outputs))

    def watch(self, record: Round, stage: Stage, weight: Floats) -> Round:
        """Take in a new member, which was trained under `weight`. Return its record, with anything to add to it."""
        raise NotImplementedError

    def _add(self, outputs: MemberOutputs, stage: Stage) -> Ints:
        """Return the ensemble's predictions so far. A first member that got no vote still decides alone."""
        outputs.add_to(self.scores, 1.0 if stage.vote is None else stage.vote)
        return self.data.target.best(self.scores)


class ZeroTrainingError(Monitor):
    def watch(self, record: Round, stage: Stage, weight: Floats) -> Round:
        fits = (self._add(stage.member.outputs, stage) == self.data.y.codes).all()
        self.stop = "zero_training_error" if fits else None
        return record


class Validation(Monitor):
    """A round gains if it sets a new low in error, which moves in jumps, or in log loss."""

    def __init__(self, data: Dataset, voting: Voting, patience: int) -> None:
        super().__init__(data)
        self._voting, self._patience, self._rounds_without_gain = voting, patience, 0
        self._least_error = self._least_loss = math.inf

    def watch(self, record: Round, stage: Stage, weight: Floats) -> Round:
        X, y, weight, target = self.data.X, self.data.y, self.data.weights, self.data.target
        error = target.error(y, self._add(self._voting.outputs(stage.member.model, X), stage), weight)
        loss = target.loss(y, softmax(self.scores), weight)
        self._rounds_without_gain += 1
        if error < self._least_error - TIE or loss < self._least_loss - _LEAST_GAIN:
            self._least_error, self._least_loss = min(self._least_error, error), min(self._least_loss, loss)
            self._rounds_without_gain = 0
        self.stop = "no_improvement" if self._rounds_without_gain >= self._patience else None
        return record._replace(validation_error=error)


class Tracer(Monitor):
    def __init__(self, data: Dataset, trace: Trace) -> None:
        super().__init__(data)
        self._trace = trace

    def watch(self, record: Round, stage: Stage, weight: Floats) -> Round:
        member, target, combined = stage.member, self.data.target, self._add(stage.member.outputs, stage)
        traced = TracedRound(
            record=record,
            member=member.model.describe(),
            weights=weight / weight.sum(),
            actual=np.asarray(self.data.y),
            predicted=target.decode(member.predicted),
            scores=target.in_sorted_order(self.scores).copy(),
            combined=target.decode(combined),
        )
        self._trace.append(traced)
        return record
