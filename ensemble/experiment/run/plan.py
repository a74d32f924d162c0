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
from ensemble.experiment.config.experiment import Experiment
from ensemble.experiment.run.datasets import LoadedDataset, SplitId
from ensemble.experiment.run.tasks import Outcome, Task
from ensemble.jit.sources import package_digest
from ensemble.registry.specs import Spec, specs_in
from ensemble.registry.types import BUILT_IN, class_named


class ResultKey(NamedTuple):
    """One row of the results."""

    dataset: str
    model: str
    repeat: int
    split_id: SplitId
    digest: str
    """The cache key: a hash of the data, the model's spec, the split and the code's version."""


def result_keys_of(experiment: Experiment, datasets: Mapping[str, LoadedDataset]) -> list[ResultKey]:
    models = {name: _digest(spec, *map(_code_of, specs_in(spec))) for name, spec in experiment.models.items()}
    return [
        ResultKey(dataset, model, repeat, split_id, _digest(loaded.digest, digest, split_id))
        for dataset, loaded in datasets.items()
        for model, digest in models.items()
        for repeat, split_id in loaded.split_ids(experiment.evaluation)
    ]


def tasks_for(experiment: Experiment, keys: list[ResultKey], saved: Mapping[str, Outcome]) -> Iterator[Task]:
    """The work that `saved` does not cover, one data set after another."""
    families = {name: _family(spec) for name, spec in experiment.models.items()}
    groups: dict[tuple[str, int, SplitId, str], dict[str, Spec]] = defaultdict(dict)
    for key in keys:
        predictions, details = _extras(experiment, key.repeat, key.split_id)
        outcome = saved.get(key.digest)
        if outcome is None or (predictions and outcome.predictions is None) or (details and outcome.details is None):
            groups[key.dataset, key.repeat, key.split_id, families[key.model]][key.digest] = experiment.models[
                key.model
            ]
    for (dataset, repeat, split_id, _), specs in groups.items():
        yield Task(dataset, split_id, specs, *_extras(experiment, repeat, split_id))


def _extras(experiment: Experiment, repeat: int, split_id: SplitId) -> tuple[bool, bool]:
    """Whether a fold's predictions are kept, and whether its details are."""
    return repeat == 0 or experiment.evaluation.predictions, repeat == split_id.fold == 0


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
