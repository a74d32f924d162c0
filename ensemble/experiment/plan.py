"""Which folds an experiment needs, what each is saved under, and which can share a fit."""

import functools
import hashlib
import inspect
import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ensemble.core.version import __version__
from ensemble.experiment.material import Division, Material
from ensemble.experiment.settings import Experiment
from ensemble.experiment.tasks import Outcome, Task
from ensemble.jit.sources import package_digest
from ensemble.registry.specs import Spec, specs_in
from ensemble.registry.types import BUILT_IN, class_named


class Slot(NamedTuple):
    """One row of the results."""

    dataset: str
    model: str
    repeat: int
    division: Division
    key: str
    """Stands for the data's content, the model, the division and the code."""


def slots_of(experiment: Experiment, materials: Mapping[str, Material]) -> list[Slot]:
    models = {name: _digest(spec, *map(_code_of, specs_in(spec))) for name, spec in experiment.models.items()}
    return [
        Slot(dataset, model, repeat, division, _digest(material.digest, digest, division))
        for dataset, material in materials.items()
        for model, digest in models.items()
        for repeat, division in material.divisions(experiment.design)
    ]


def tasks_for(experiment: Experiment, slots: list[Slot], saved: Mapping[str, Outcome]) -> Iterator[Task]:
    """The work that `saved` does not cover, one data set after another."""
    families = {name: _family(spec) for name, spec in experiment.models.items()}
    groups: dict[tuple[str, int, Division, str], dict[str, Spec]] = defaultdict(dict)
    for slot in slots:
        predictions, details = _extras(experiment, slot.repeat, slot.division)
        outcome = saved.get(slot.key)
        if outcome is None or (predictions and outcome.predictions is None) or (details and outcome.details is None):
            groups[slot.dataset, slot.repeat, slot.division, families[slot.model]][slot.key] = experiment.models[
                slot.model
            ]
    for (dataset, repeat, division, _), specs in groups.items():
        yield Task(dataset, division, specs, *_extras(experiment, repeat, division))


def _extras(experiment: Experiment, repeat: int, division: Division) -> tuple[bool, bool]:
    """Whether a fold's predictions are kept, and whether its details are."""
    return repeat == 0 or experiment.design.predictions, repeat == division.fold == 0


def _family(spec: Spec) -> str:
    return _digest(spec | {"n_estimators": None} if spec["type"] in BUILT_IN else spec)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


@functools.cache
def code_version() -> str:
    """Changes with any edit to the package, released or not."""
    return f"{__version__}+{package_digest()[:12]}"


def _code_of(spec: Spec) -> list[str]:
    """Our code's version and, for a plug-in, that of its package and the text of the files that define it."""
    if spec["type"] in BUILT_IN:
        return [code_version()]
    modules = {sys.modules.get(base.__module__) for base in class_named(spec["type"]).__mro__} - {None}
    packages = {sys.modules.get(module.__name__.partition(".")[0]) for module in modules if module}
    files = {Path(inspect.getfile(module)) for module in modules if module and getattr(module, "__file__", None)}
    texts = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file()]
    return [code_version(), *sorted(texts), *sorted(str(getattr(package, "__version__", "")) for package in packages)]
