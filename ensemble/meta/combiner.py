"""Adding up members' votes. Every ensemble predicts this way."""

import functools
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from attrs import frozen

from ensemble.base.classifier import Contributions
from ensemble.base.model import Model
from ensemble.core.arrays import Floats, Ints
from ensemble.core.errors import InputError
from ensemble.core.scores import softmax
from ensemble.data.table import Table
from ensemble.trees.leaf_values import LeafValues
from ensemble.trees.predict.contributions import contributions_of
from ensemble.trees.predict.forest import Forest
from ensemble.trees.predict.traverse import find_leaves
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

    def outputs(self, member: Model, X: Table, leaves: Ints | None = None) -> MemberOutputs:
        """`leaves` spares finding those of a tree."""
        if (tree := member.as_tree()) is not None:
            return MemberOutputs(
                find_leaves(tree, X) if leaves is None else leaves, tree.predictions, self._dense_votes(tree)
            )
        if self.kind == "hard":
            return MemberOutputs(member.predict_coded(X), *_one_vote_each(member.target_.n_outputs))
        raw = member.raw_predict(X)
        return MemberOutputs(np.arange(len(X), dtype=np.int32), member.target_.best(raw), self._votes(raw, 1.0))

    def leaf_votes(self, trees: list[Tree]) -> LeafValues:
        """Of all their leaves, one tree's after another's."""
        if self.kind == "hard":
            return LeafValues.one_hot(np.concatenate([tree.predictions for tree in trees]), trees[0].leaf_values.width)
        values = LeafValues.stacked([tree.leaf_values for tree in trees])
        if self.kind == "soft":
            return values
        shares = np.concatenate([tree.leaf_weights / tree.total_weight for tree in trees])
        return LeafValues.of(self._votes(values.dense(), shares[:, None]))

    @property
    def widest_lead(self) -> float:
        """The most by which one vote can put a class ahead of another."""
        return float(np.log1p(1 / self.smoothing)) if self.kind == "log" else 1.0

    def _dense_votes(self, tree: Tree) -> Floats:
        if self.kind == "hard":
            return _one_vote_each(tree.leaf_values.width)[1].take(tree.predictions, axis=0)
        return self._votes(tree.leaf_values.dense(), tree.leaf_weights[:, None] / tree.total_weight)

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
    """An output's score is the sum over the members of `weights[member]` times that member's vote."""

    members: list[Model]
    weights: Floats
    voting: Voting
    exponential: bool
    """Whether raw outputs are the softmax of the scores, as in boosting, rather than their shares."""

    @functools.cached_property
    def trees(self) -> list[Tree] | None:
        """The members' trees, if every member is one."""
        trees = [member.as_tree() for member in self.members]
        return None if any(tree is None for tree in trees) else trees

    @property
    def n_outputs(self) -> int:
        return self.members[0].target_.n_outputs

    def scores(self, X: Table) -> Floats:
        """[row, output]"""
        scores = np.zeros((len(X), self.n_outputs))
        self._add_votes(X, scores, 0, len(self.members))
        return scores

    def running_scores(self, X: Table) -> Iterator[Floats]:
        """The scores after each member, in one array that is overwritten."""
        scores = np.zeros((len(X), self.n_outputs))
        for position in range(len(self.members)):
            self._add_votes(X, scores, position, position + 1)
            yield scores

    def raw_outputs(self, scores: Floats) -> Floats:
        return softmax(scores) if self.exponential else scores / np.einsum("rk->r", scores)[:, None]

    def contributions(self, X: Table) -> Contributions:
        if self.trees is None:
            raise InputError("Contributions need an ensemble whose members are all stumps or trees.")
        return contributions_of(self.trees, self.leaf_votes(), X)

    def leaf_votes(self) -> LeafValues:
        """What each leaf of `trees` adds to the scores."""
        trees = self.trees or []
        return self.voting.leaf_votes(trees).times(self.weights.repeat([len(tree.predictions) for tree in trees]))

    def _add_votes(self, X: Table, scores: Floats, start: int, end: int) -> None:
        if self.trees is not None:
            self._forest.add_scores(X, scores, start, end)
            return
        for member, weight in zip(self.members[start:end], self.weights[start:end], strict=True):
            self.voting.outputs(member, X).add_to(scores, weight)

    @functools.cached_property
    def _forest(self) -> Forest:
        return Forest(self.trees or [], self.leaf_votes())
