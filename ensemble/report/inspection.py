"""What the plots are drawn from: one model on one data set, out of an experiment or fitted by hand."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs
import numpy as np

from ensemble.base.adapter import adapt_fitted
from ensemble.core.arrays import Ints
from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.core.scores import leads
from ensemble.data.dataset import Dataset
from ensemble.evaluation.metrics import Evaluation
from ensemble.evaluation.validation import evaluation_of
from ensemble.experiment.results.results import Results
from ensemble.experiment.run.details import Details, details_of
from ensemble.meta.classifier_ensemble import HardRow, hardest


class Inspection(NamedTuple):
    name: str
    data: Dataset
    """The data set that the tested rows come from."""
    rows: Ints
    evaluation: Evaluation
    details: Details

    def hardest_rows(self, count: int) -> list[HardRow]:
        """The tested rows on which the true class's probability fell furthest behind another's."""
        result, actual = self.evaluation, self.evaluation.actual
        wrong = (actual.codes >= 0) & (actual.codes != result.predicted_codes)
        margins = np.where(wrong, leads(result.probabilities, actual.codes), np.nan)
        return hardest(margins, actual, result.predicted.take, self.rows, count)


def inspect_model(model: Any, train: Dataset, test: Dataset | None = None, name: str | None = None) -> Inspection:
    """Inspect a model that was fitted on `train`. Without `test`, it is tested on those same rows."""
    tested = train if test is None else test.matched_to(train)
    evaluation = evaluation_of(adapt_fitted(model, train.X.schema, train.target), train, tested)
    return Inspection(
        name or type(model).__name__, tested, np.arange(len(tested)), evaluation, details_of(model, train, tested)
    )


def inspect_results(results: Results, dataset: str, models: Iterable[str] | None = None) -> list[Inspection]:
    """Inspect the given models, or all, on one of an experiment's data sets. Those that failed are left out."""
    names, inspections = list(models or results.experiment.models), []
    for position, name in enumerate([dataset, *names]):
        if name not in (known := list(results.experiment.models if position else results.datasets)):
            raise InputError(f"The experiment has no {quoted(name)}. {suggestion(name, known)}")
    for name in names:
        if (pooled := results.evaluation(dataset, name)) is not None:
            data = attrs.evolve(results.datasets[dataset].tested, name=dataset)
            inspections.append(Inspection(name, data, pooled[1], pooled[0], results.details(dataset, name)))
    return inspections
