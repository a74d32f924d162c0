"""Opening what `joblib.dump` wrote. Release 0.1.0 saved models with plug-ins that way."""

import os
import pickle
from typing import Any
from unittest import mock

import attrs
import joblib.numpy_pickle

from ensemble.base.adapter import adapt_fitted
from ensemble.base.model import Model
from ensemble.core.arrays import Array
from ensemble.data.options import ReadOptions
from ensemble.data.target import ClassTarget
from ensemble.meta.boosting.history import Trace
from ensemble.registry.types import BUILT_IN
from ensemble.storage.migrations.format_1 import migrate_tree, sampler_states
from ensemble.storage.plug_ins import imported

_MOVED = {
    "ensemble.learners.classifier": "ensemble.base.classifier",
    "ensemble.learners.stump": "ensemble.learners.decision_stump",
    "ensemble.learners.tree": "ensemble.learners.decision_tree",
    "ensemble.meta.adaboost_m1": "ensemble.meta.boosting.adaboost_m1",
    "ensemble.meta.committee": "ensemble.meta.combiner",
    "ensemble.meta.forest": "ensemble.meta.random_forest",
    "ensemble.meta.history": "ensemble.meta.boosting.history",
    "ensemble.meta.real_adaboost": "ensemble.meta.boosting.real_adaboost",
    "ensemble.meta.samme": "ensemble.meta.boosting.samme",
}


class DeclaredOrder(ClassTarget):
    """A plug-in's own code may count on `classes_` as it was when it learned. Model files may name this class."""

    def in_sorted_order(self, by_code: Array) -> Array:
        return by_code


class _MigratedTree:
    def __new__(cls, *fields: Any) -> Any:
        return migrate_tree(*fields)


_REPLACED = {
    ("ensemble.learners.trees.tree", "Tree"): _MigratedTree,
    ("ensemble.meta.committee", "Committee"): lambda *_: None,
}


class _Unpickler(joblib.numpy_pickle.NumpyUnpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _REPLACED.get((module, name)) or imported(super().find_class, _MOVED.get(module, module), name)

    def load_build(self) -> None:
        built, state = self.stack[-2:]
        if isinstance(built, Model) and isinstance(state, dict) and "classes_" in state:
            _migrate_model(state, is_plug_in=type(built) not in BUILT_IN.values())
        elif isinstance(built, ReadOptions):
            self.stack[-1] = attrs.asdict(ReadOptions()) | state
        super().load_build()

    dispatch = joblib.numpy_pickle.NumpyUnpickler.dispatch | {pickle.BUILD[0]: load_build}


def _migrate_model(state: dict[str, Any], is_plug_in: bool) -> None:
    target = state["target_"] = (DeclaredOrder if is_plug_in else ClassTarget)(state.pop("classes_"))
    if "_committee" in state:
        del state["_committee"]
        state["members_"] = [adapt_fitted(member, state["schema_"], target) for member in state["estimators_"]]
    if "sampler_state_" in state:
        drawn = [record.rows * record.draws for record in state["history_"] if record.kept]
        state["sampler_states_"] = sampler_states(state.pop("sampler_state_"), drawn)
        state["trace_"] = Trace(one._replace(scores=target.in_sorted_order(one.scores)) for one in state["trace_"])


def load_pickle(path: str | os.PathLike[str]) -> Any:
    """`joblib.load` knows the compressions and the layout of arrays, but cannot be given an unpickler."""
    with mock.patch.object(joblib.numpy_pickle, "NumpyUnpickler", _Unpickler):
        return joblib.load(path)
