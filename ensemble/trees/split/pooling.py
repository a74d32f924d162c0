"""Pooling and shrinking the labels of a column that has many, by their credibility (Bühlmann and Straub, 1970).

Among many labels, some subset separates the classes by chance. So the labels are taken as random effects. An analysis
of variance estimates ρ, the share of the node's Gini impurity that truly lies between them, and a label of n rows is
believed with the credibility nρ / (nρ + 1 − ρ). Under weights, n is Kish's effective size, (Σw)² / Σw².
"""

import math

from ensemble.core.arrays import Ints
from ensemble.core.radix import bit_length
from ensemble.data.evidence import FEW_LABELS, LARGE_LABEL
from ensemble.data.index import MISSING, RANK, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import weight_of
from ensemble.trees.criteria.impurity import TINY
from ensemble.trees.state import NONE, WHOLE, Buffers, Growth, Pooling, Record

_STANDARD_ERRORS = 2.0
"""By how many the labels must differ more than chance would have them, for ρ to be above 0."""
_ONE = 2.0**60
"""Squared weights are summed in fixed point, so that the order of the rows does not count."""
_ROWS, _SQUARES = range(2)


@inlined
def mark_many_labels(index: Index, growth: Growth, buffer: Ints) -> None:
    for column in range(len(index.n_labels)):
        rows, rank = growth.rows[0, : growth.progress[0].n_rows], index.ranking[column, RANK]
        growth.has_many_labels[column] = index.n_labels[column] > FEW_LABELS and _has_many(rows, rank, buffer)


@device_function
def _has_many(rows: Ints, rank: Ints, seen: Ints) -> bool:
    count = 0
    for row in rows:
        is_new = rank[row] != MISSING
        for label in seen[:count]:
            is_new &= label != rank[row]
        seen[count] = rank[row]
        count += is_new
        if count > FEW_LABELS:
            return True
    return False


@inlined
def measure_labels(
    growth: Growth, buffers: Buffers, search: Record, rows: Ints, rank: Ints, count: int, classes: Ints
) -> None:
    """Fill `buffers.pooling.sums`. Where labels are large, their rows are taken to be weighted as the node's are."""
    growing, labels, label_sums = growth.growing[search.node], buffers.group_labels[:count], buffers.pooling.sums
    if len(rows) < LARGE_LABEL * count:
        _sum_by_label(search, rows, rank, growth.statistics.fixed_weight, labels, label_sums)
        return
    if growing.squares == NONE:  # Threads that both come here write the same.
        growing.squares = _sum_squares(search, rows, growth.statistics.fixed_weight)
    for group in range(count):
        own, weight = (
            label_sums[_place(labels[group], label_sums)],
            weight_of(buffers.groups[group], classes) * search.scale,
        )
        own[_ROWS], own[_SQUARES] = round(weight * len(rows)), int(weight * growing.squares)


@device_function
def _sum_squares(search: Record, rows: Ints, fixed_weight: Ints) -> int:
    shift, total = max(0, bit_length(int(1 / search.scale)) - 31), 0
    for at in range(len(rows)):
        leading = fixed_weight[rows[at]] >> shift
        total += leading * leading
    return int(total * (search.scale * 2.0**shift) ** 2 * _ONE)


@device_function
def _sum_by_label(search: Record, rows: Ints, rank: Ints, fixed_weight: Ints, labels: Ints, label_sums: Ints) -> None:
    """Count each label's rows, and sum their squared weights. A row that was drawn twice is one heavier row."""
    for label in labels:
        own = label_sums[_place(label, label_sums)]
        own[_ROWS] = own[_SQUARES] = 0
    for row in rows:
        own, weight = label_sums[_place(rank[row], label_sums)], fixed_weight[row] * search.scale
        own[_ROWS] += 1
        own[_SQUARES] += int(weight * weight * _ONE)


@device_function
def pool_groups(
    search: Record, n_rows: int, count: int, buffers: Buffers, classes: Ints, channels: Ints
) -> tuple[int, int]:
    """Fill `buffers.pooling` from the first `count` groups. Return how many it has, and the pool if it is sizeable.

    A label joins the pool if it has one row, or is small and has a credibility below ½ with all its rows counted in
    full. Missing values join it unless they differ from the node by more than chance.
    """
    groups, labels, whole, pooling = buffers.groups[:count], buffers.group_labels, buffers.sides[WHOLE], buffers.pooling
    gini = 1.0
    for k in classes:
        gini -= (whole[k] * search.scale) ** 2
    # Only a few labels can each hold a twentieth of the rows, and a few need no evidence: ρ is high enough for those.
    least_rho, kept = 1 / (1 + n_rows / (2 * FEW_LABELS)), 0
    rho = max(least_rho, _correlation(search, groups, labels, pooling.sums, whole, classes, gini))
    for group in range(count):
        label_sums = pooling.sums[_place(labels[group], pooling.sums)]
        _, size, deviation = _moments(search, groups[group], label_sums, whole, classes)
        if labels[group] == MISSING:
            is_kept, credibility = size * deviation > _STANDARD_ERRORS**2 * gini, 1.0
        else:
            is_kept = label_sums[_ROWS] >= LARGE_LABEL or label_sums[_ROWS] * rho >= 1 - rho
            credibility = size * rho / (size * rho + 1 - rho)
        pooling.group_of[group], pooling.credibility[kept] = (
            kept if is_kept and label_sums[_ROWS] > 1 else NONE,
            credibility,
        )
        kept += pooling.group_of[group] != NONE
    pooling.credibility[kept] = 1.0
    for sums in pooling.groups[: kept + 1]:
        for k in channels:
            sums[k] = 0
    pooled_rows = 0
    for group in range(count):
        if pooling.group_of[group] == NONE:
            pooling.group_of[group] = kept
            pooled_rows += pooling.sums[_place(labels[group], pooling.sums), _ROWS]
        for k in channels:
            pooling.groups[pooling.group_of[group], k] += groups[group, k]
    _shrink(pooling, kept, classes)
    return kept + (kept < count), kept if pooled_rows > FEW_LABELS else NONE


@inlined
def _place(label: int, label_sums: Ints) -> int:
    return min(label, len(label_sums) - 1)


@inlined
def _moments(search: Record, sums: Ints, label_sums: Ints, whole: Ints, classes: Ints) -> tuple[float, float, float]:
    """A label's share of the node's weight, its effective size, and how far its class shares are from the node's."""
    fixed_weight, deviation = weight_of(sums, classes), 0.0
    for k in classes:
        deviation += (sums[k] / fixed_weight - whole[k] * search.scale) ** 2
    weight = fixed_weight * search.scale
    return weight, max(1.0, min(weight * weight * _ONE / (label_sums[_SQUARES] + TINY), label_sums[_ROWS])), deviation


@inlined
def _correlation(
    search: Record, groups: Ints, labels: Ints, label_sums: Ints, whole: Ints, classes: Ints, gini: float
) -> float:
    """The intraclass correlation ρ, by the method of moments. A label of one row says nothing about it."""
    excess = variance = excess_if_pure = 0.0
    for group in range(len(groups)):
        own = label_sums[_place(labels[group], label_sums)]
        if own[_ROWS] > 1 and labels[group] != MISSING:
            weight, size, deviation = _moments(search, groups[group], own, whole, classes)
            by_chance = weight * gini / size
            excess += weight * deviation - by_chance * (1 - weight)
            variance += 2 * by_chance**2 * (1 - 1 / size) / (len(classes) - 1)
            excess_if_pure += (weight * gini - by_chance) * (1 - weight)
    return min(1.0, excess / (excess_if_pure + TINY)) if excess > _STANDARD_ERRORS * math.sqrt(variance) else 0.0


@inlined
def _shrink(pooling: Pooling, count: int, classes: Ints) -> None:
    """Each label gives up what is not credible of its sums, and gets as much back of the mixture. Totals stay."""
    given_up = TINY
    for group in range(count):
        given_up += (1 - pooling.credibility[group]) * weight_of(pooling.groups[group], classes)
    for k in classes:
        pooling.mixture[k] = 0.0
        for group in range(count):
            pooling.mixture[k] += (1 - pooling.credibility[group]) * pooling.groups[group, k] / given_up
    for group in range(count):
        sums, credibility = pooling.groups[group], pooling.credibility[group]
        fixed_weight = weight_of(sums, classes)
        for k in classes:
            sums[k] = math.ceil(credibility * sums[k] + (1 - credibility) * fixed_weight * pooling.mixture[k])
