"""What a booster records about its rounds."""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats
from ensemble.core.text import aligned
from ensemble.core.ties import TIE

EXPLANATIONS: dict[str, str] = {
    "n_estimators": "all rounds ran",
    "error_too_high": "a member's weighted error was too high",
    "zero_error": "a member made no error",
    "zero_training_error": "the ensemble fits every training row",
    "no_improvement": "the validation rows stopped improving",
}
_ROWS_SHOWN = 20


class Round(NamedTuple):
    round: int
    """Counted from 1."""
    error: float
    """ε: the share of the weight on the rows that the member gets wrong."""
    vote: float
    """β"""
    kept: bool
    rows: int
    """How many rows the member was trained on, after the weight filter."""
    draws: int
    """How many samples were drawn; 0 when reweighting."""
    validation_error: float | None = None


def advice(booster: str, history: list[Round], reason: str, n_classes: int, n_estimators: int) -> str | None:
    error = history[0].error
    if len(history) == 1 and reason == "error_too_high":
        beats_guessing = n_classes > 2 and error < 1 - 1 / n_classes - TIE
        samme = "SAMME, which need only beat guessing, or " if beats_guessing else ""
        cure = f"too high to boost. Use {samme}a deeper tree"
    elif len(history) == 1 < min(n_classes, n_estimators) and reason == "zero_error":
        cure = "nothing left to correct. For an ensemble, use a weaker learner, such as a shallower tree"
    else:
        return None
    return f"{booster} stopped in round 1 with ε = {error:.3g}, {cure}. The model is just its first member."


class TracedRound(NamedTuple):
    """One round in full, over the rows that took part: those with a class and a weight, less any for validation."""

    record: Round
    member: str
    weights: Floats
    """As the round began, summing to 1."""
    actual: Array
    predicted: Array
    """By this round's member."""
    scores: Floats
    """[row, class], with this round's vote added."""
    combined: Array
    """The ensemble's predictions so far."""

    @property
    def training_error(self) -> float:
        return float(np.mean(self.combined != self.actual))

    def __str__(self) -> str:
        two = self.scores.shape[1] == 2
        table: list[list[object]] = [
            ["row", "class", "weight", "member", "", "score" if two else "scores", "ensemble", ""]
        ]
        for row, (actual, scores) in enumerate(zip(self.actual[:_ROWS_SHOWN], self.scores, strict=False)):
            shown = f"{scores[1] - scores[0]:+.3f}" if two else " ".join(f"{score:.2f}" for score in scores)
            member, ensemble = (
                [label, "" if label == actual else "wrong"] for label in (self.predicted[row], self.combined[row])
            )
            table.append([row, actual, f"{self.weights[row]:.4f}", *member, shown, *ensemble])
        more = f"\n... and {len(self.actual) - _ROWS_SHOWN:,} more rows" if len(self.actual) > _ROWS_SHOWN else ""
        number, error, vote, *_ = self.record
        title = f"Round {number}: ε = {error:.4f}, β = {vote:.4f}, training error {self.training_error:.1%}"
        return f"{title}\n{self.member}\n{aligned(table, left=0)}{more}"


class Trace(list[TracedRound]):
    def __repr__(self) -> str:
        return "\n\n".join(map(str, self))
