"""The plots. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ensemble.core.errors import InputError
from ensemble.core.text import printable, shortened
from ensemble.evaluation.ranking import roc_curve
from ensemble.experiment.results.comparison import Comparison
from ensemble.experiment.results.tables import brief_names, title_of
from ensemble.report.inspection import Inspection

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555")
"""Told apart by the colour-blind too. A model's colour follows its position among those plotted."""

Subjects = Inspection | Sequence[Inspection]
_MOST_COLUMNS = 10
_MOST_CLASSES = 30
_MOST_POINTS = 1_000


def plot_scores(comparison: Comparison, dataset: str, ax: Axes | None = None, models: Sequence[str] = ()) -> Axes:
    """Each model's scores over the folds: their range, their middle half and their mean."""
    ax, models = _axes(ax, "Scores over the folds", title_of(comparison), ""), models or comparison.models
    for position, model in enumerate(models):
        scores = comparison.scores(dataset, model) * (100 if comparison.measure.in_percent else 1)
        if len(scores := scores[~np.isnan(scores)]):
            low, lower, upper, high = np.quantile(scores, [0, 0.25, 0.75, 1])
            colour = _colour(position) if len(models) <= len(COLOURS) else COLOURS[0]
            ax.plot([low, high], [position] * 2, color=colour, linewidth=1)
            ax.plot([lower, upper], [position] * 2, color=colour, linewidth=8, alpha=0.45, solid_capstyle="butt")
            ax.plot(scores.mean(), position, "o", color=colour, markeredgecolor="white")
    ax.set_yticks(range(len(models)), [_text(name, 30) for name in brief_names(models).values()])
    ax.set_ylim(len(models) - 0.5, -0.5)
    return ax


def plot_errors(subjects: Subjects, ax: Axes | None = None) -> Axes:
    """Test error, and training error dashed, as members are added."""
    ax = _axes(ax, "Test (solid) and training (dashed) error", "Members", "Error (%)")
    for curves, style in _having(subjects, "curves"):
        ax.plot(
            curves["members"], 100 * np.array(curves["test_error"]), **style, marker=_dot_if_lone(curves["members"])
        )
        ax.plot(curves["members"], 100 * np.array(curves["training_error"]), "--", color=style["color"], linewidth=1)
    ax.set_ylim(bottom=0)
    return _by_round(ax)


def plot_member_errors(subjects: Subjects, ax: Axes | None = None) -> Axes:
    """ε by round."""
    return _plot_rounds(subjects, "error", _axes(ax, "Each member's weighted error", "Round", "ε"))


def plot_votes(subjects: Subjects, ax: Axes | None = None) -> Axes:
    """β by round."""
    return _plot_rounds(subjects, "vote", _axes(ax, "Each member's vote", "Round", "β"))


def _plot_rounds(subjects: Subjects, field: str, ax: Axes) -> Axes:
    for rounds, style in _having(subjects, "rounds"):
        ax.plot(rounds["round"], rounds[field], **style, linewidth=1, marker=_dot_if_lone(rounds["round"]))
    ax.set_ylim(bottom=0)
    return _by_round(ax)


def plot_margins(subjects: Subjects, ax: Axes | None = None) -> Axes:
    """The cumulative distribution of the training rows' margins."""
    ax = _axes(ax, "Training margins", "Margin (below 0 is a mistake)", "Share of rows at or below")
    for margins, style in _having(subjects, "margins"):
        ax.step([-1, *margins, 1], [*np.linspace(0, 1, len(margins) + 1), 1], where="post", **style)
    ax.set_xticks([-1, -0.5, 0, 0.5, 1])
    ax.axvline(0, color="#999999", linewidth=0.8)
    return _with_legend(ax)


def plot_roc(subjects: Subjects, ax: Axes | None = None) -> Axes:
    """ROC curves: of the second of two classes, or else of all classes pooled, each against the rest."""
    listed = _listed(subjects)
    classes = listed[0].evaluation.classes
    title = f"ROC for {_text(classes[1])}" if len(classes) == 2 else "ROC, all classes pooled"
    ax, shown = (
        _axes(ax, title, "False positive rate", "True positive rate"),
        [1] if len(classes) == 2 else np.arange(len(classes)),
    )
    for position, subject in enumerate(listed):
        result = subject.evaluation
        weights = np.repeat(result.weights * (result.actual.codes >= 0), len(shown))
        x, y = roc_curve(
            result.probabilities[:, shown].ravel(), (result.actual.codes[:, None] == shown).ravel(), weights
        )
        _, far_enough_apart = np.unique(np.round((x + y) * _MOST_POINTS / 4), return_index=True)
        ax.plot(
            [*x[far_enough_apart], 1], [*y[far_enough_apart], 1], color=_colour(position), label=_text(subject.name, 40)
        )
    ax.plot([0, 1], [0, 1], ":", color="#999999", linewidth=0.8)
    return _with_legend(ax)


def plot_importances(subjects: Subjects, ax: Axes | None = None) -> Axes:
    """The columns that matter most, with a dot for each model."""
    ax, found = (
        _axes(ax, "Column importances", "Share of the impurity removed", ""),
        list(_having(subjects, "importances")),
    )
    strongest = np.argsort(-np.mean([shares for shares, _ in found], axis=0), kind="stable")[:_MOST_COLUMNS]
    for shares, style in found:
        ax.plot(np.take(shares, strongest), range(len(strongest)), "o", alpha=0.8, clip_on=False, **style)
    ax.set_yticks(range(len(strongest)), [_text(_listed(subjects)[0].data.X.schema.names[at]) for at in strongest])
    ax.set(xlim=(0, None), ylim=(len(strongest) - 0.5, -0.5))
    return _with_legend(ax)


def plot_confusion(subject: Inspection, ax: Axes | None = None) -> Axes:
    """The confusion matrix, shaded by each row's shares. Of very many classes, the largest are shown."""
    ax, result = (
        _axes(ax, f"Confusion: {_text(brief_names([subject.name])[subject.name], 28)}", "Predicted", "Actual"),
        subject.evaluation,
    )
    shown = np.sort(np.argsort(-result.confusion.sum(axis=1), kind="stable")[:_MOST_CLASSES])
    counts = result.confusion[np.ix_(shown, shown)]
    shares = counts / np.maximum(result.confusion.sum(axis=1)[shown, None], 1e-300)
    ax.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.15, aspect="auto", interpolation="none")
    size = 9 if len(shown) <= 8 else 6
    for actual, predicted in np.argwhere(counts) if len(shown) <= 12 else ():
        colour = "white" if shares[actual, predicted] > 0.5 else "black"
        ax.text(
            predicted, actual, f"{counts[actual, predicted]:.6g}", ha="center", va="center", color=colour, size=size
        )
    labels = [_text(label, 14) for label in result.classes[shown]]
    slanted: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if len("".join(labels)) > 32 else {}
    )
    ax.set_xticks(range(len(shown)), labels, size=size, **slanted)
    ax.set_yticks(range(len(shown)), labels, size=size)
    ax.grid(False)
    return ax


def plot_regions(subject: Inspection, ax: Axes | None = None) -> Axes:
    """The decision regions, under a scatter plot of the rows, for data with two numeric columns."""
    (regions, _), data = next(_having(subject, "regions")), subject.data
    ax = _axes(
        ax,
        f"Decision regions: {_text(brief_names([subject.name])[subject.name], 24)}",
        *map(_text, data.X.schema.names),
    )
    colours = [_colour(k) for k in range(len(data.y.classes))]
    extent = (regions["x"][0], regions["x"][-1], regions["y"][0], regions["y"][-1])
    shading: dict[str, Any] = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(colours) - 0.5, "alpha": 0.22}
    ax.imshow(regions["class_codes"], origin="lower", extent=extent, aspect="auto", interpolation="none", **shading)
    sample = data.take(np.random.default_rng(1).permutation(len(data))[:_MOST_POINTS])
    for k, colour in enumerate(colours):
        ax.plot(*np.asarray(sample.X)[sample.y.codes == k].T, ".", color=colour, markersize=4, markeredgewidth=0)
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours[: len(COLOURS)]]
    ax.legend(dots, [_text(label) for label in data.y.classes[: len(dots)]], fontsize="small", loc="upper left")
    ax.grid(False)
    return ax


def _axes(ax: Axes | None, title: str, x_label: str, y_label: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.set_title(title, y=1)  # A fixed height spares matplotlib from measuring every tick.
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e8e8e8", linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def _listed(subjects: Subjects) -> Sequence[Inspection]:
    listed = [subjects] if isinstance(subjects, Inspection) else subjects
    if not (isinstance(listed, Sequence) and listed and isinstance(listed[0], Inspection)):
        raise InputError("A plot is drawn from inspect_model(model, data) or inspect_results(results, dataset).")
    return listed


def _having(subjects: Subjects, detail: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield that detail of each model that has it, with the model's colour and label."""
    if not any(detail in subject.details for subject in _listed(subjects)):
        needs = {"regions": "two numeric columns", "rounds": "a booster", "importances": "stumps or trees"}
        raise InputError(f"This plot needs {needs.get(detail, 'an ensemble')}.")
    for position, subject in enumerate(_listed(subjects)):
        if detail in subject.details:
            yield subject.details.get(detail), {"color": _colour(position), "label": _text(subject.name, 40)}


def _by_round(ax: Axes) -> Axes:
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return _with_legend(ax)


def _with_legend(ax: Axes) -> Axes:
    ax.legend(fontsize="small", frameon=False)
    return ax


def _dot_if_lone(positions: list[int]) -> str:
    return "o" if len(positions) == 1 else ""


def _colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def _text(value: object, most: int = 22) -> str:
    """Matplotlib would read `$` as mathematics, and would hide a label that starts with `_`."""
    text = shortened(printable(value), most).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
