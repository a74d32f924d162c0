"""The files that a run leaves."""

from collections.abc import Callable, Iterator
from typing import Any

from ensemble.core.text import as_csv
from ensemble.experiment.config.experiment import EvaluationConfig
from ensemble.experiment.results.results import Results
from ensemble.experiment.results.tables import as_latex, as_markdown

REPORT = "report.html"


def writers_for(evaluation: EvaluationConfig) -> dict[str, Callable[[Results], str]]:
    """What gives each file's text, by the file's name."""
    return {
        "results.csv": _results_csv,
        "summary.csv": lambda results: as_csv(_summary(results)),
        "summary.md": lambda results: "\n".join(map(as_markdown, results.comparisons)),
        "summary.tex": lambda results: "\n".join(map(as_latex, results.comparisons)),
        "config.yaml": lambda results: results.experiment.as_yaml(),
    } | ({"predictions.csv": lambda results: as_csv(_predictions(results))} if evaluation.predictions else {})


def _results_csv(results: Results) -> str:
    rows = results.rows
    return as_csv([list(rows[0]), *(row.values() for row in rows)])


def _summary(results: Results) -> Iterator[list[Any]]:
    yield ["dataset", "model", "metric", "mean", "deviation", "folds", "failures", "p_value", "verdict", "baseline"]
    for comparison in results.comparisons:
        for (dataset, model), cell in comparison.cells.items():
            yield [dataset, model, comparison.metric, *cell, comparison.baseline]


def _predictions(results: Results) -> Iterator[list[Any]]:
    """A column for each class of any data set, which stays empty for the data sets that lack it."""
    every_class = [label for loaded in results.datasets.values() for label in loaded.tested.y.classes.tolist()]
    labels = list(dict.fromkeys(every_class))
    yield ["dataset", "model", "repeat", "fold", "row", "actual", "prediction", *(f"p({label})" for label in labels)]
    for key, outcome in results.folds:
        if (found := outcome.predictions) is not None:
            y = results.datasets[key.dataset].tested.y
            classes, where = y.classes.tolist(), [key.dataset, key.model, key.repeat, key.split_id.fold]
            for row, actual, code, shares in zip(
                found.rows.tolist(), y.take(found.rows), found.class_codes, found.probabilities.tolist(), strict=True
            ):
                by_label = dict(zip(classes, shares, strict=True))
                yield [*where, row, actual, classes[code], *map(by_label.get, labels)]
