"""What an experiment found."""

import functools
import html
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.errors import InputError, quoted, suggestion
from ensemble.core.text import counted, printable
from ensemble.evaluation.metrics import Evaluation
from ensemble.experiment.config.experiment import MEASURES, Experiment
from ensemble.experiment.results.comparison import Comparison
from ensemble.experiment.results.tables import as_html, as_text
from ensemble.experiment.run.datasets import LoadedDataset
from ensemble.experiment.run.details import Details
from ensemble.experiment.run.plan import ResultKey
from ensemble.experiment.run.tasks import Outcome

_NOTES_SHOWN = 10


@attrs.define(slots=False, eq=False, repr=False)
class Results:
    experiment: Experiment
    datasets: dict[str, LoadedDataset]
    """The data sets, by name."""
    folds: list[tuple[ResultKey, Outcome]]
    reused: int = 0
    """How many of the folds an earlier run had saved."""
    set_aside: Path | None = None
    """Where the output files of an earlier, different run were moved."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of results.csv. `pandas.DataFrame(results.rows)` takes them."""
        return [
            {"dataset": key.dataset, "model": key.model, "repeat": key.repeat, "fold": key.split_id.fold}
            | {name: outcome.scores.get(name, np.nan) for name in MEASURES}
            | {name: getattr(outcome, name) for name in ("rounds", "stop_reason", "train_rows", "test_rows", "failure")}
            for key, outcome in self.folds
        ]

    @functools.cached_property
    def outcomes(self) -> dict[tuple[str, str], list[Outcome]]:
        """By data set and model, in the order of repeats and folds."""
        grouped = defaultdict(list)
        for key, outcome in self.folds:
            grouped[key.dataset, key.model].append(outcome)
        return dict(grouped)

    @functools.cached_property
    def comparisons(self) -> list[Comparison]:
        """One for each of the config's metrics."""
        return [self.comparison(metric) for metric in self.experiment.evaluation.metrics]

    def comparison(self, metric: str = "accuracy", baseline: str | None = None) -> Comparison:
        models, baseline = list(self.experiment.models), baseline or self.experiment.baseline
        for what, name, known in (("metric", metric, list(MEASURES)), ("model", baseline, models)):
            if name not in known:
                raise InputError(f"There is no {what} {quoted(name)}. {suggestion(name, known)}")
        return Comparison(
            metric, baseline, self.experiment.evaluation.alpha, list(self.datasets), models, self.outcomes
        )

    def evaluation(self, dataset: str, model: str) -> tuple[Evaluation, Ints] | None:
        """The first repeat's test predictions, pooled, with their rows. None if all its folds failed."""
        loaded, parts, rows = self.datasets[dataset], [], []
        split_ids = loaded.split_ids(self.experiment.evaluation)
        totals = loaded.data.y.class_weights(loaded.data.weights)
        for (repeat, _), outcome in zip(split_ids, self.outcomes[dataset, model], strict=True):
            if repeat == 0 and (found := outcome.predictions) is not None:
                test = loaded.tested.take(found.rows)
                trained = totals - test.y.class_weights(test.weights) if loaded.test is None else totals
                parts.append(Evaluation.of(test, found.class_codes, found.probabilities, trained))
                rows.append(found.rows)
        return (Evaluation.pooled(parts, rows), np.sort(np.concatenate(rows))) if parts else None

    def details(self, dataset: str, model: str) -> Details:
        """The insides of the model that was fitted on the first fold."""
        return self.outcomes[dataset, model][0].details or {}

    @property
    def failures(self) -> list[str]:
        """A line for each model that failed on a data set."""
        return self._gathered("failure")

    @property
    def advice(self) -> list[str]:
        """A line for each booster that never got started on a data set, or did harm."""
        return self._gathered("advice")

    @property
    def notes_on_fits(self) -> list[str]:
        return self._gathered("note")

    @property
    def notes(self) -> list[str]:
        """What was left out of the data, what in it may mislead, and each `DataWarning` of a fit."""
        on_data = [f"{name}: {text}" for name, one in self.datasets.items() for text in (*one.remarks, *one.notes)]
        return on_data + self.notes_on_fits

    def stop_reasons(self, dataset: str, model: str) -> Counter[str]:
        return Counter(outcome.stop_reason for outcome in self.outcomes[dataset, model] if outcome.stop_reason)

    def _gathered(self, field: str) -> list[str]:
        lines = []
        for (dataset, model), outcomes in self.outcomes.items():
            if notes := [note for outcome in outcomes if (note := getattr(outcome, field))]:
                lines.append(f"{model} on {dataset}, {len(notes):,} of {counted(len(outcomes), 'fold')}: {notes[0]}")
        return lines

    def as_text(self, width: int = 80) -> str:
        return "\n\n".join(as_text(comparison, width) for comparison in self.comparisons)

    def __repr__(self) -> str:
        return "\n".join([self.as_text(), *(f"Failed: {printable(line)}" for line in self.failures[:_NOTES_SHOWN])])

    def _repr_html_(self) -> str:
        failures = [f"<p>Failed: {html.escape(line)}</p>" for line in self.failures[:_NOTES_SHOWN]]
        return "".join([*map(as_html, self.comparisons), *failures])
