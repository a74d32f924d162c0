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
from ensemble.learners.trees.impurity import TINY, mass_of
from ensemble.learners.trees.state import NONE, WHOLE, Job, Pooling, Record, Scratch

_STANDARD_ERRORS = 2.0
"""By how many the labels must differ more than chance would have them, for ρ to be above 0."""
_ONE = 2.0**60
"""Squared weights are summed in fixed point, so that the order of the rows does not count."""
_ROWS, _SQUARES = range(2)


@inlined
def mark_many_labels(index: Index, job: Job, room: Ints) -> None:
    for column in range(len(index.n_labels)):
        rows, rank = job.rows[0, : job.progress[0].n_rows], index.ranking[column, RANK]
        job.has_many_labels[column] = index.n_labels[column] > FEW_LABELS and _has_many(rows, rank, room)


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
    job: Job, scratch: Scratch, search: Record, rows: Ints, rank: Ints, count: int, classes: Ints
) -> None:
    """Fill `scratch.pooling.sums`. Where labels are large, their rows are taken to be weighted as the node's are."""
    growing, labels, sums = job.growing[search.node], scratch.group_labels[:count], scratch.pooling.sums
    if len(rows) < LARGE_LABEL * count:
        _sum_by_label(search, rows, rank, job.by_row.mass, labels, sums)
        return
    if growing.squares == NONE:  # Threads that both come here write the same.
        growing.squares = _sum_squares(search, rows, job.by_row.mass)
    for group in range(count):
        own, weight = sums[_place(labels[group], sums)], mass_of(scratch.groups[group], classes) * search.scale
        own[_ROWS], own[_SQUARES] = round(weight * len(rows)), int(weight * growing.squares)


@device_function
def _sum_squares(search: Record, rows: Ints, mass: Ints) -> int:
    shift, total = max(0, bit_length(int(1 / search.scale)) - 31), 0
    for at in range(len(rows)):
        leading = mass[rows[at]] >> shift
        total += leading * leading
    return int(total * (search.scale * 2.0**shift) ** 2 * _ONE)


@device_function
def _sum_by_label(search: Record, rows: Ints, rank: Ints, mass: Ints, labels: Ints, sums: Ints) -> None:
    """Count each label's rows, and sum their squared weights. A row that was drawn twice is one heavier row."""
    for label in labels:
        own = sums[_place(label, sums)]
        own[_ROWS] = own[_SQUARES] = 0
    for row in rows:
        own, weight = sums[_place(rank[row], sums)], mass[row] * search.scale
        own[_ROWS] += 1
        own[_SQUARES] += int(weight * weight * _ONE)


@device_function
def pool_groups(
    search: Record, n_rows: int, count: int, scratch: Scratch, classes: Ints, channels: Ints
) -> tuple[int, int]:
    """Fill `scratch.pooling` from the first `count` groups. Return how many it has, and the pool if it is sizeable.

    A label joins the pool if it has one row, or is small and has a credibility below ½ with all its rows counted in
    full. Missing values join it unless they differ from the node by more than chance.
    """
    groups, labels, whole, pooling = scratch.groups[:count], scratch.group_labels, scratch.sides[WHOLE], scratch.pooling
    gini = 1.0
    for k in classes:
        gini -= (whole[k] * search.scale) ** 2
    # Only a few labels can each hold a twentieth of the rows, and a few need no evidence: ρ is high enough for those.
    least_rho, kept = 1 / (1 + n_rows / (2 * FEW_LABELS)), 0
    rho = max(least_rho, _correlation(search, groups, labels, pooling.sums, whole, classes, gini))
    for group in range(count):
        sums = pooling.sums[_place(labels[group], pooling.sums)]
        _, size, deviation = _moments(search, groups[group], sums, whole, classes)
        if labels[group] == MISSING:
            is_kept, credibility = size * deviation > _STANDARD_ERRORS**2 * gini, 1.0
        else:
            is_kept = sums[_ROWS] >= LARGE_LABEL or sums[_ROWS] * rho >= 1 - rho
            credibility = size * rho / (size * rho + 1 - rho)
        pooling.group_of[group], pooling.credibility[kept] = kept if is_kept and sums[_ROWS] > 1 else NONE, credibility
        kept += pooling.group_of[group] != NONE
    pooling.credibility[kept] = 1.0
    for tally in pooling.groups[: kept + 1]:
        for k in channels:
            tally[k] = 0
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
def _place(label: int, sums: Ints) -> int:
    return min(label, len(sums) - 1)


@inlined
def _moments(search: Record, tally: Ints, sums: Ints, whole: Ints, classes: Ints) -> tuple[float, float, float]:
    """A label's share of the node's weight, its effective size, and how far its class shares are from the node's."""
    mass, deviation = mass_of(tally, classes), 0.0
    for k in classes:
        deviation += (tally[k] / mass - whole[k] * search.scale) ** 2
    weight = mass * search.scale
    return weight, max(1.0, min(weight * weight * _ONE / (sums[_SQUARES] + TINY), sums[_ROWS])), deviation


@inlined
def _correlation(
    search: Record, groups: Ints, labels: Ints, label_sums: Ints, whole: Ints, classes: Ints, gini: float
) -> float:
    """The intraclass correlation ρ, by the method of moments. A label of one row says nothing about it."""
    excess = variance = excess_if_pure = 0.0
    for group in range(len(groups)):
        sums = label_sums[_place(labels[group], label_sums)]
        if sums[_ROWS] > 1 and labels[group] != MISSING:
            weight, size, deviation = _moments(search, groups[group], sums, whole, classes)
            by_chance = weight * gini / size
            excess += weight * deviation - by_chance * (1 - weight)
            variance += 2 * by_chance**2 * (1 - 1 / size) / (len(classes) - 1)
            excess_if_pure += (weight * gini - by_chance) * (1 - weight)
    return min(1.0, excess / (excess_if_pure + TINY)) if excess > _STANDARD_ERRORS * math.sqrt(variance) else 0.0


@inlined
def _shrink(pooling: Pooling, count: int, classes: Ints) -> None:
    """Each label gives up what is not credible of its tally, and gets as much back of the mixture. Totals stay."""
    given_up = TINY
    for group in range(count):
        given_up += (1 - pooling.credibility[group]) * mass_of(pooling.groups[group], classes)
    for k in classes:
        pooling.mixture[k] = 0.0
        for group in range(count):
            pooling.mixture[k] += (1 - pooling.credibility[group]) * pooling.groups[group, k] / given_up
    for group in range(count):
        tally, credibility = pooling.groups[group], pooling.credibility[group]
        mass = mass_of(tally, classes)
        for k in classes:
            tally[k] = math.ceil(credibility * tally[k] + (1 - credibility) * mass * pooling.mixture[k])
