"""Real AdaBoost (Schapire and Singer, 1999), in its many-class form SAMME.R (Zhu et al., 2006)."""

import numpy as np

from ensemble.base.estimator import configurable
from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError
from ensemble.core.ties import TIE
from ensemble.meta.boosting.booster import Booster, Verdict, rounds_parameter
from ensemble.meta.boosting.samme import rate_parameter
from ensemble.meta.combiner import MemberOutputs, Voting


@configurable
class RealAdaBoost(Booster, native=True):
    """Boosting in which members vote with the logarithms of their class probabilities."""

    n_estimators: int = rounds_parameter(50)
    learning_rate: float = rate_parameter()

    def check_parameters(self) -> None:
        super().check_parameters()
        if not hasattr(self._learner, "predict_proba"):
            raise InputError(
                f"RealAdaBoost needs predict_proba, which {type(self._learner).__name__} lacks. Use SAMME."
            )

    def voting(self, weight: Floats) -> Voting:
        # Each class is granted one row's weight in every leaf, so that a pure leaf's vote is finite.
        return Voting("log", smoothing=1 / max(float(weight.sum()), len(weight)))

    def judge(self, error: float) -> Verdict:
        if error == 0:  # A later perfect member does not outweigh the earlier ones, so boosting goes on.
            return Verdict(self.learning_rate, None if self.history_ else "zero_error")
        if error >= 1 - 1 / self.n_classes_ - TIE:
            return Verdict(None, "error_too_high")
        return Verdict(self.learning_rate)

    def factors(self, outputs: MemberOutputs, error: float, vote: float, has_rows: Floats) -> Floats:
        mean = outputs.votes @ has_rows / has_rows.sum()
        return np.exp(np.clip(vote * (mean[:, None] - outputs.votes), -100, 100))
