"""Whether a difference between models is real."""

import math
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.ties import TIE


class Friedman(NamedTuple):
    statistic: float
    p_value: float


def corrected_t_test(differences: Floats, test_to_train: float) -> float:
    """The two-sided p-value of the corrected resampled t-test (Nadeau and Bengio, 2003). NaN for under two pairs."""
    count = len(differences)
    if count < 2:
        return math.nan
    mean, variance = float(np.mean(differences)), float(np.var(differences, ddof=1))
    if variance <= TIE**2:
        return float(abs(mean) <= TIE)
    from scipy.special import stdtr

    t = mean / math.sqrt((1 / count + test_to_train) * variance)
    return float(2 * stdtr(count - 1, -abs(t)))


def ranks_of(scores: Floats) -> Floats:
    """Rank each row of [data set, model], with 1 for the highest score. Ties share their ranks."""
    lead = scores[:, None, :] - scores[:, :, None]
    return (lead > TIE).sum(axis=2) + ((np.abs(lead) <= TIE).sum(axis=2) + 1) / 2


def friedman_test(ranks: Floats) -> Friedman:
    """Friedman's χ² over [data set, model], corrected for ties."""
    from scipy.special import chdtrc

    n_models = ranks.shape[1]
    deviations = ranks - (n_models + 1) / 2
    if not deviations.any():
        return Friedman(0.0, 1.0)
    statistic = float((n_models - 1) * (deviations.sum(axis=0) ** 2).sum() / (deviations**2).sum())
    return Friedman(statistic, float(chdtrc(n_models - 1, statistic)))
