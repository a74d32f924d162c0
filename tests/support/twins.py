"""Slow, obvious versions of the kernels."""

import itertools
import math
from fractions import Fraction

import numpy as np
from scipy.special import ndtr

from ensemble.trees.structure import MULTIWAY, NUMERIC_TEST


def impurity(criterion, class_weights):
    """A branch's weight times its impurity."""
    total = class_weights.sum()
    if total == 0:
        return 0.0
    shares = class_weights[class_weights > 0] / total
    return (
        total
        * {"gini": 1 - shares @ shares, "entropy": -shares @ np.log2(shares), "error": 1 - shares.max()}[criterion]
    )


def split_cost(criterion, branch, y, weight):
    costs = [impurity(criterion, np.bincount(y[branch == b], weight[branch == b], 1)) for b in range(3)]
    return sum(costs) / weight.sum()


def stump_candidates(values, labels):
    """Each row's branch, for every test on one column, in the order that settles ties."""
    missing = np.isnan(values)
    distinct = np.unique(values[~missing])
    if labels is not None:
        return [np.where(missing, 2, values != code) for code in range(len(labels))]
    return [np.where(missing, 2, values > low) for low in (distinct if missing.any() else distinct[:-1])]


def tree_candidates(values, labels):
    missing = np.isnan(values)
    distinct = np.unique(values[~missing])
    if labels is None:
        lefts = [values <= low for low in distinct]
    else:
        subsets = (subset for size in range(len(distinct) + 1) for subset in itertools.combinations(distinct, size))
        lefts = [np.isin(values, subset) for subset in subsets]
    return [(~side).astype(int) for left in lefts for side in (left, left | missing) if side.any() and not side.all()]


def least_threshold_cost(criterion, values, y, weight, least_rows):
    """The cost of a tree's best test on a numeric column, by running sums over all of its sorted rows."""
    known = np.flatnonzero(~np.isnan(values))
    order = known[np.argsort(values[known])]
    tallies = np.column_stack([np.eye(y.max() + 1)[y] * (weight / weight.sum())[:, None], np.ones(len(y))])
    below = np.cumsum(tallies[order], axis=0, dtype=np.longdouble)[np.diff(values[order], append=np.inf) > 0]
    left = np.vstack([below, below + np.delete(tallies, known, axis=0).sum(axis=0)])
    sides = np.stack([left, tallies.sum(axis=0, dtype=np.longdouble) - left])
    sides = sides[:, (sides[..., -1] >= least_rows).all(axis=0), :-1].astype(float).clip(1e-300)
    shares = sides / sides.sum(axis=2, keepdims=True)
    costs = -sides * np.log2(shares) if criterion == "entropy" else sides * (1 - shares)
    return costs.sum(axis=(0, 2)).min(initial=np.inf)


def branches(tree, node, cells):
    """Each row's branch at one node of a fitted tree."""
    split = tree.splits[node]
    values = cells[:, split["column"]]
    if split["kind"] == MULTIWAY:
        branch = np.nan_to_num(values).astype(int)
    else:
        is_numeric = split["kind"] == NUMERIC_TEST
        branch = values > split["threshold"] if is_numeric else ~np.isin(values, tree.left_labels(node))
    return np.where(np.isnan(values), split["missing"], branch)


def path_of(tree, row):
    path = [tree.root]
    while path[-1] >= 0:
        path.append(tree.children(path[-1])[branches(tree, path[-1], row[None])[0]])
    return path


def leaf_of(tree, row):
    return ~path_of(tree, row)[-1]


def leaves_below(tree, node):
    return [~node] if node < 0 else [leaf for child in tree.children(node) for leaf in leaves_below(tree, child)]


def dense_values(tree):
    start, outputs, values, width = tree.leaf_values
    dense = np.zeros((len(start) - 1, width))
    dense[np.repeat(np.arange(len(dense)), np.diff(start)), outputs] = values
    return dense


def mean_value(tree, node):
    """Over the training rows that came to a node."""
    leaves = leaves_below(tree, node)
    return np.average(dense_values(tree)[leaves], axis=0, weights=tree.leaf_weights[leaves])


def naive_bayes(data, cells):
    X, y, weight, classes = np.asarray(data.X), data.y.codes, data.weights, range(len(data.y.classes))
    scores = np.tile([math.log(weight[y == k].sum() + 1) for k in classes], (len(cells), 1))
    for at, column in enumerate(data.X.schema.columns):
        known, asked = ~np.isnan(X[:, at]), ~np.isnan(cells[:, at])
        for k in classes:
            own = known & (y == k)
            if column.is_nominal:
                counts = np.bincount(X[own, at].astype(int), weight[own], len(column.labels)) + 1
                factor = (counts / counts.sum())[cells[asked, at].astype(int)]
            else:
                factor = _normal_factor(
                    X[known, at],
                    X[own if own.any() else known, at],
                    weight[own if own.any() else known],
                    cells[asked, at],
                )
            scores[asked, k] += np.log(np.maximum(factor**column.weight, 1e-75))
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _normal_factor(everyone, own, weight, asked):
    gaps = np.diff(np.unique(everyone))
    step = np.cumsum(gaps)[-1] / len(gaps) if len(gaps) else 0.01
    rounded = np.rint(own / step) * step
    mean = np.average(rounded, weights=weight) if len(own) else 0
    deviation = max(step / 6, math.sqrt(np.average((rounded - mean) ** 2, weights=weight)) if len(own) else 0)
    distance = -np.abs(np.rint(asked / step) * step - mean)
    return (ndtr((distance + step / 2) / deviation) - ndtr((distance - step / 2) / deviation)) / step


def heaviest(weight, percent):
    """Which rows pass the weight filter, in exact arithmetic."""
    quota, taken = sum(map(Fraction, weight)) * Fraction(percent) / 100, 0
    for lightest in sorted(weight, reverse=True):
        taken += Fraction(lightest)
        if taken > quota:
            break
    return weight >= lightest


def boost(fit, X, y, weight, rounds):
    """AdaBoost.M1 as published: each round's error."""
    errors = []
    for _ in range(rounds):
        wrong = fit(X, y, weight).predict(X) != np.asarray(y)
        errors.append(weight[wrong].sum() / weight.sum())
        if not 1e-6 <= errors[-1] <= 0.5 - 1e-6:
            break
        weight = weight / np.where(wrong, 2 * errors[-1], 2 * (1 - errors[-1]))
    return errors


def credible_sides(codes, y, weight):
    """Which rows go with the first under a two-class tree's test on many labels, by Gini; None if there is no test."""
    weight, classes = weight / weight.sum(), np.eye(2)[y]
    shares = weight @ classes
    gini, labels = 1 - shares @ shares, [codes == code for code in np.unique(codes)]
    counts = np.array([rows.sum() for rows in labels])
    total, squares = (np.array([(weight[rows] ** power).sum() for rows in labels]) for power in (1, 2))
    if len(y) >= 32 * len(labels):
        counts, squares = np.round(total * len(y)), total * (weight @ weight)
    recurring = list(itertools.compress(labels, counts > 1))
    counts, total, squares = (figures[counts > 1] for figures in (counts, total, squares))
    size = np.clip(total**2 / squares, 1, counts)
    tallies = np.array([weight[rows] @ classes[rows] for rows in recurring])
    by_chance = total * gini / size
    excess = (total * ((tallies / total[:, None] - shares) ** 2).sum(axis=1) - by_chance * (1 - total)).sum()
    is_evident = excess > 2 * math.sqrt((2 * by_chance**2 * (1 - 1 / size)).sum())
    rho = min(1, excess / ((total * gini - by_chance) * (1 - total)).sum()) if is_evident else 0
    rho = max(rho, 20 / (len(y) + 20))
    kept = (counts >= 32) | (counts * rho / (counts * rho + 1 - rho) >= 0.5)
    doubt = (1 - size * rho / (size * rho + 1 - rho))[kept, None]
    mixture = (doubt * tallies[kept]).sum(axis=0) / max((doubt * tallies[kept]).sum(), 1e-300)
    groups = list(itertools.compress(recurring, kept))
    shrunk = list((1 - doubt) * tallies[kept] + doubt * total[kept, None] * mixture)
    if (pool := ~np.any([np.zeros(len(y), bool), *groups], axis=0)).any():
        groups, shrunk = [*groups, pool], [*shrunk, weight[pool] @ classes[pool]]
    order = np.argsort([tally[0] / tally.sum() for tally in shrunk])
    lefts = np.cumsum(np.array(shrunk)[order], axis=0)[:-1]
    if not len(lefts):
        return None
    cut = np.argmin([impurity("gini", left) + impurity("gini", (shares - left).clip(0)) for left in lefts])
    left = np.any([groups[at] for at in order[: cut + 1]], axis=0)
    return left == left[0]
