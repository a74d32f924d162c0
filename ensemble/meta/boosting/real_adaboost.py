"""Real AdaBoost (Schapire and Singer, 1999), in its many-class form SAMME.R (Zhu et al., 2006)."""

import numpy as np

from ensemble.base.estimator import configurable
from ensemble.core.arrays import Floats
from ensemble.core.errors import InputError
from ensemble.core.ties import TIE
from ensemble.meta.boosting.booster import Booster, rounds_parameter
from ensemble.meta.boosting.samme import rate_parameter
from ensemble.meta.boosting.stage import Stage
from ensemble.meta.boosting.trainer import Trainer
from ensemble.meta.boosting.weight_update import reweighted_by_group
from ensemble.meta.combiner import Voting


@configurable
class RealAdaBoost(Booster, native=True):
    """Boosting in which members vote with the logarithms of their class probabilities."""

    n_estimators: int = rounds_parameter(50)
    learning_rate: float = rate_parameter()

    unclaimed_laws = ("no_edge_left", "error_bound")

    def check_parameters(self) -> None:
        super().check_parameters()
        if not hasattr(self._learner, "predict_proba"):
            raise InputError(
                f"RealAdaBoost needs predict_proba, which {type(self._learner).__name__} lacks. Use SAMME."
            )

    def voting(self, weight: Floats) -> Voting:
        # Each class is granted one row's weight in every leaf, so that a pure leaf's vote is finite.
        return Voting("log", smoothing=1 / max(float(weight.sum()), len(weight)))

    def boost(self, weight: Floats, trainer: Trainer) -> Stage:
        member = trainer.fit(weight)
        if member.error > 0 and member.error >= 1 - 1 / self.n_classes_ - TIE:
            return Stage(member, stop="error_too_high")
        group, _, logarithms = member.outputs
        h = logarithms - (logarithms @ trainer.has_rows / self.n_classes_)[:, None]
        factor = np.exp(np.clip(-self.learning_rate * h, -100, 100))
        # A later perfect member does not outweigh the earlier ones, so boosting goes on.
        stop = "zero_error" if member.error == 0 and not self.history_ else None
        return Stage(member, float(self.learning_rate), reweighted_by_group(weight, group, trainer.y, factor), stop)
