"""An experiment, as read from its config."""

import json
from pathlib import Path
from typing import Any, Literal

import attrs
import yaml

from ensemble.core.parameters import parameter
from ensemble.data.options import ReadOptions
from ensemble.evaluation.metrics import METRICS, Metric
from ensemble.registry.specs import Spec

MEASURES = METRICS | {
    "fit_time": Metric("Fit time, seconds", higher_is_better=False),
    "predict_time": Metric("Predict time, seconds", higher_is_better=False),
}
"""What models can be compared on."""

MeasureName: Any = Literal[tuple(MEASURES)]


@attrs.frozen
class DatasetConfig:
    """A data set's entry. It also takes the reading options."""

    path: str = parameter("", "A file, relative to the config; a glob; or sample:NAME. It may start with $VARIABLE.")
    name: str | None = parameter(None, "What results call it; by default, the file's name.")
    test: str | None = parameter(None, "A file to test on, in place of cross-validation.")
    options: ReadOptions = attrs.field(factory=ReadOptions, kw_only=True)


@attrs.frozen
class EvaluationConfig:
    """The config's `evaluation`: how rows are divided, and what is compared."""

    folds: int = parameter(10, "The number of stratified folds.", least=2)
    split: float | None = parameter(
        None, "Train on this percentage and test on the rest, in place of folds.", least=1, below=100
    )
    repeats: int = parameter(1, "How often to do it all, with new folds.", least=1, most=10_000)
    seed: int = parameter(1, "Repeat r, counted from 0, divides the rows with seed + r.")
    metrics: list[MeasureName] = parameter(("accuracy",), "What to compare. results.csv has every metric anyway.")
    baseline: str | None = parameter(None, "The model that the others are tested against; by default, the first.")
    alpha: float = parameter(0.05, "The significance level.", above=0, below=1)
    predictions: bool = parameter(False, "Also write each row's out-of-fold prediction.")


@attrs.frozen
class Experiment:
    name: str
    sources: list[DatasetConfig]
    models: dict[str, Spec]
    """With each point of a grid as a model of its own."""
    evaluation: EvaluationConfig
    folder: Path
    """Where the config's relative paths start, and where a plug-in's module may lie."""

    @property
    def baseline(self) -> str:
        return self.evaluation.baseline or next(iter(self.models))

    def as_yaml(self) -> str:
        """The config with every default, glob and grid spelled out. Running it gives the same results."""
        evaluation = attrs.asdict(attrs.evolve(self.evaluation, baseline=self.baseline))
        del evaluation["split" if self.evaluation.split is None else "folds"]
        sources = [attrs.asdict(source) for source in self.sources]
        datasets = [
            {key: value for key, value in (s | s.pop("options")).items() if value not in (None, (), [])}
            for s in sources
        ]
        for dataset in datasets:
            dataset.pop("options", None)
        plain = json.loads(
            json.dumps({"name": self.name, "datasets": datasets, "models": self.models, "evaluation": evaluation})
        )
        return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    def represent_str(self, text: str) -> yaml.ScalarNode:
        # PyYAML writes YAML 1.1, and would leave bare the text `1e3`, which YAML 1.2 reads as a number.
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="'" if text[:1] in "+-.0123456789" else None)


_Dumper.add_representer(str, _Dumper.represent_str)
