"""What each kind of model needs to hold, to be safe to predict with."""

import functools

import numpy as np

from ensemble.base.adapter import ForeignClassifier
from ensemble.base.model import Model
from ensemble.learners.grid_stump import GridStump
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.learners.tree_classifier import TreeClassifier
from ensemble.meta.boosting.booster import Booster
from ensemble.meta.ensemble import Ensemble
from ensemble.storage.validation.requirements import require, require_numbers
from ensemble.storage.validation.trees import check_tree


@functools.singledispatch
def check_learned(model: Model) -> None:
    """Raise ValueError unless the model is safe to predict with. A learner with no kernel of its own always is."""


@check_learned.register
def _(model: TreeClassifier) -> None:
    check_tree(model.tree_, model.schema_, model.target_.n_outputs)


@check_learned.register
def _(model: NaiveBayes) -> None:
    factors, n_columns, n_classes = model.factors_, len(model.schema_), model.target_.n_outputs
    label_start = model.schema_.label_start
    require(factors.label_start.dtype == np.int64 and np.array_equal(factors.label_start, label_start), "labels differ")
    for by_column in (factors.log_precision, factors.exponent, model.rounding_.precision, model.rounding_.origin):
        require_numbers(by_column, n_columns)
    for by_column_and_class in (factors.mean, factors.deviation):
        require_numbers(by_column_and_class, n_columns, n_classes)
    require_numbers(factors.log_share, n_classes, label_start[-1])
    require_numbers(model.class_prior_, n_classes)
    require(
        all((a > 0).all() for a in (factors.deviation, model.rounding_.precision, model.class_prior_)), "a scale is 0"
    )
    nominal = model.schema_.nominal
    require(
        (model.rounding_.precision[nominal] == 1).all() and not model.rounding_.origin[nominal].any(), "labels shift"
    )


@check_learned.register
def _(model: GridStump) -> None:
    require(0 <= model.column_ < max(len(model.schema_), 1), "a stump tests an unknown column")
    require(
        len(model.branch_classes_) == 3 and set(model.branch_classes_) <= set(range(model.target_.n_outputs)),
        "a class is unknown",
    )


@check_learned.register
def _(model: ForeignClassifier) -> None:
    require(model.only_class_ in (None, *range(model.target_.n_outputs)), "a class is unknown")
    require((model.as_native() or model).schema_ == model.schema_, "a voter has other columns")


@check_learned.register
def _(model: Ensemble) -> None:
    require(model.members_, "an ensemble has no members")
    require_numbers(model.estimator_weights_, len(model.members_))
    require(all(member.schema_ == model.schema_ for member in model.members_), "a voter has other columns")
    require(all(member.target_ == model.target_ for member in model.members_), "a voter has another target")
    if isinstance(model, Booster):
        require(len(model.history_) >= len(model.members_) == len(model.sampler_states_), "a booster lacks its history")
        require(model.voting_.kind != "log" or model.voting_.smoothing > 0, "a booster lacks its smoothing")
    model._build_combiner()
