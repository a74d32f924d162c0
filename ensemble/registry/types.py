"""From the name of a type to its class."""

import functools
import importlib
import os
import sys
from pathlib import Path
from typing import Any

from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.learners.decision_stump import DecisionStump
from ensemble.learners.decision_tree import DecisionTree
from ensemble.learners.grid_stump import GridStump
from ensemble.learners.naive_bayes import NaiveBayes
from ensemble.meta.bagging import Bagging
from ensemble.meta.boosting.adaboost_m1 import AdaBoostM1
from ensemble.meta.boosting.real_adaboost import RealAdaBoost
from ensemble.meta.boosting.samme import SAMME
from ensemble.meta.default import DefaultModel
from ensemble.meta.random_forest import RandomForest
from ensemble.meta.vote import Vote

ENTRY_POINTS = "ensemble.classifiers"

BUILT_IN: dict[str, type] = {
    "stump": DecisionStump,
    "tree": DecisionTree,
    "naive_bayes": NaiveBayes,
    "grid_stump": GridStump,
    "adaboost_m1": AdaBoostM1,
    "samme": SAMME,
    "real_adaboost": RealAdaBoost,
    "bagging": Bagging,
    "random_forest": RandomForest,
    "vote": Vote,
    "default": DefaultModel,
}


@functools.cache
def plug_ins() -> dict[str, str]:
    """The types that installed packages register, each with its `module:Class`. None can replace a built-in one."""
    from importlib.metadata import entry_points

    return {
        entry.name: f"{entry.module}:{entry.attr}"
        for entry in entry_points(group=ENTRY_POINTS)
        if entry.name not in BUILT_IN
    }


def search_for_plug_ins(folder: Path) -> None:
    """Let imports find modules in that folder and in the working one. They come last, and shadow no package."""
    sys.path += [path for path in dict.fromkeys([str(folder), os.getcwd()]) if path not in sys.path]


def class_named(name: str) -> type:
    """The class of a built-in type, a registered plug-in or a `module:Class`."""
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    if ":" in name or name in plug_ins():
        return _import_classifier(name if ":" in name else plug_ins()[name])
    by_class = {kind.__name__.casefold(): key for key, kind in BUILT_IN.items()}
    hint = suggestion(by_class.get(name.casefold(), name), [*BUILT_IN, *plug_ins()])
    if "." in name.strip("."):
        hint = f"A class is named as module:Class, here {quoted(':'.join(name.rsplit('.', 1)))}."
    raise InputError(f"There is no model type {quoted(name)}. {hint}")


def name_of(kind: type) -> str:
    """The name under which `class_named` finds a class."""
    return next((name for name, known in BUILT_IN.items() if known is kind), f"{kind.__module__}:{kind.__qualname__}")


def _import_classifier(path: str) -> type:
    module, _, name = path.partition(":")
    try:
        found: Any = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:  # Importing runs the plug-in's code, which may raise anything.
        raise InputError(f"Cannot import {quoted(path)}: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "predict")):
        raise InputError(f"{quoted(path)} is not a classifier: it must be a class with `fit` and `predict`.")
    return found
