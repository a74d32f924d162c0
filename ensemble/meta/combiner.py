"""Adding up members' votes. Every ensemble predicts this way."""

import functools
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from attrs import frozen

from ensemble.base.classifier import Contributions
from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.errors import InputError
from ensemble.core.scores import most_probable, softmax
from ensemble.data.table import Table
from ensemble.meta.members import class_probabilities, is_tree, predicted_codes
from ensemble.trees.grow.leaves import leaves_of
from ensemble.trees.predict.contributions import contributions_of
from ensemble.trees.predict.forest import Forest
from ensemble.trees.structure import Tree


class MemberOutputs(NamedTuple):
    """One member's votes on a table. Rows that it treats alike, such as those of a leaf, share a group."""

    group: Ints
    """[row]"""
    prediction: Ints
    """[group]"""
    votes: Floats
    """[group, class]"""

    def add_to(self, scores: Floats, weight: float) -> None:
        scores += (weight * self.votes).take(self.group, axis=0)


@frozen
class Voting:
    """What a member adds to the classes' scores: 1 for its prediction, its probabilities, or their logarithms."""

    kind: Literal["hard", "soft", "log"]
    smoothing: float = 0.0
    """The share of the training weight that each class is granted before a logarithm is taken."""

    def outputs(self, member: Any, X: Table, classes: Array) -> MemberOutputs:
        if is_tree(member):
            return MemberOutputs(leaves_of(member.tree_, X), member.tree_.predictions, self.leaf_votes(member.tree_))
        if self.kind == "hard":
            return MemberOutputs(predicted_codes(member, X, classes), *_one_vote_each(len(classes)))
        probabilities = class_probabilities(member, X, classes)
        return MemberOutputs(
            np.arange(len(X), dtype=np.int32), most_probable(probabilities), self._votes(probabilities, 1.0)
        )

    def leaf_votes(self, tree: Tree) -> Floats:
        """[node, class]"""
        if self.kind == "hard":
            return _one_vote_each(tree.distribution.shape[1])[1].take(tree.nodes["prediction"], axis=0)
        weight = tree.nodes["weight"]
        return self._votes(tree.distribution, weight[:, None] / weight[0])

    @property
    def widest_lead(self) -> float:
        """The most by which one vote can put a class ahead of another."""
        return float(np.log1p(1 / self.smoothing)) if self.kind == "log" else 1.0

    def _votes(self, probabilities: Floats, share_of_weight: Floats | float) -> Floats:
        if self.kind == "soft":
            return probabilities
        logarithms = np.log(probabilities * share_of_weight + self.smoothing)
        return logarithms - logarithms.sum(axis=1, keepdims=True) / logarithms.shape[1]


@functools.lru_cache(maxsize=4)
def _one_vote_each(n_classes: int) -> tuple[Ints, Floats]:
    return np.arange(n_classes, dtype=np.int32), np.eye(n_classes)


@frozen(slots=False, eq=False)
class Combiner:
    """A class's score is the sum over the members of `weights[member]` times that member's vote."""

    members: list[Any]
    weights: Floats
    classes: Array
    voting: Voting
    exponential: bool
    """Whether probabilities are the softmax of the scores, as in boosting, rather than their shares."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out the flat arrays, which would double it."""
        return Combiner, (self.members, self.weights, self.classes, self.voting, self.exponential)

    @functools.cached_property
    def trees(self) -> list[Tree] | None:
        """The members' trees, if every member is one."""
        return [member.tree_ for member in self.members] if all(map(is_tree, self.members)) else None

    def scores(self, X: Table) -> Floats:
        """[row, class]"""
        scores = np.zeros((len(X), len(self.classes)))
        self._add_votes(X, scores, 0, len(self.members))
        return scores

    def running_scores(self, X: Table) -> Iterator[Floats]:
        """The scores after each member, in one array that is overwritten."""
        scores = np.zeros((len(X), len(self.classes)))
        for position in range(len(self.members)):
            self._add_votes(X, scores, position, position + 1)
            yield scores

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(scores) if self.exponential else scores / np.einsum("rk->r", scores)[:, None]

    def contributions(self, X: Table) -> Contributions:
        if self.trees is None:
            raise InputError("Contributions need an ensemble whose members are all stumps or trees.")
        pairs = zip(self.trees, self.weights, strict=True)
        return contributions_of(self.trees, (weight * self.voting.leaf_votes(tree) for tree, weight in pairs), X)

    def _add_votes(self, X: Table, scores: Floats, start: int, end: int) -> None:
        if self.trees is not None:
            self._forest.add_scores(X, scores, start, end)
            return
        for member, weight in zip(self.members[start:end], self.weights[start:end], strict=True):
            self.voting.outputs(member, X, self.classes).add_to(scores, weight)

    @functools.cached_property
    def _forest(self) -> Forest:
        trees, lone = self.trees or [], self.voting.kind == "hard" and len(self.classes) > 2
        votes = [np.ones((len(tree.nodes), 1)) if lone else self.voting.leaf_votes(tree) for tree in trees]
        return Forest(trees, [weight * vote for weight, vote in zip(self.weights, votes, strict=True)])
