"""Weka's weight threshold: train on the heaviest rows alone (weight trimming; Friedman et al., 2000)."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.jit.decorators import kernel

_SORTED_WHOLE = 512
"""Up to this many rows, sorting them all is the quickest way."""
_ROUNDING = 1e-13
"""Rows that hold exactly the quota do not exceed it, whichever way their sum is rounded."""
_BUCKETS = 2048
_BUCKET_SHIFT = 52 - 6
"""Dropping this many of a float's bits leaves 64 buckets for each doubling of the weight."""


def heaviest(weight: Floats, percent: float) -> Floats:
    """Zero all but the fewest heaviest rows whose weight exceeds `percent` of the total, and those that tie."""
    total = weight.sum()
    quota, candidates, above, kept = (percent / 100 + _ROUNDING) * total, weight, 0.0, np.empty(len(weight))
    if len(weight) > _SORTED_WHOLE:
        count, above = _narrow(weight, weight.view(np.int64), total, quota, np.zeros((4, _BUCKETS)), kept)
        candidates = kept[:count]
    _keep_heaviest(weight, np.sort(candidates), above, quota, kept)
    return kept


@kernel
def _narrow(
    weight: Floats, bits: Ints, total: float, quota: float, sums: Floats, candidates: Floats
) -> tuple[int, float]:
    """List the weights in the bucket where the quota is reached. Return their number and the weight above them."""
    top = np.float64(total).view(np.int64) >> _BUCKET_SHIFT
    for row in range(len(weight)):  # Taking turns among four sums spares equal weights from waiting on each other.
        sums[row & 3, np.uint32(min(top - (bits[row] >> _BUCKET_SHIFT), _BUCKETS - 1))] += weight[row]
    above, last, last_above = 0.0, 0, 0.0
    for bucket in range(_BUCKETS):
        inside = sums[0, bucket] + sums[1, bucket] + sums[2, bucket] + sums[3, bucket]
        if inside > 0 and above <= quota:
            last, last_above = bucket, above
        above += inside
    count = 0
    for row in range(len(weight)):
        candidates[np.uint32(count)] = weight[row]
        count += min(top - (bits[row] >> _BUCKET_SHIFT), _BUCKETS - 1) == last
    return count, last_above


@kernel
def _keep_heaviest(weight: Floats, ascending: Floats, taken: float, quota: float, kept: Floats) -> None:
    position = len(ascending) - 1
    taken += ascending[position]
    while position > 0 and taken <= quota:
        position -= 1
        taken += ascending[position]
    lightest = ascending[position]
    for row in range(len(weight)):
        kept[row] = weight[row] if weight[row] >= lightest else 0.0
