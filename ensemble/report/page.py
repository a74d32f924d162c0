"""report.html: one self-contained page, with the answer first."""

import datetime
import math
import os
import platform
from importlib import metadata
from typing import Any

import jinja2

from ensemble.core.files import write_text
from ensemble.core.text import counted, printable
from ensemble.data.profile import profile_of
from ensemble.experiment.results.comparison import Comparison
from ensemble.experiment.results.results import Results
from ensemble.experiment.results.tables import figure, notes_of, rows_of, title_of
from ensemble.experiment.run.plan import code_version
from ensemble.meta.boosting.history import EXPLANATIONS
from ensemble.report import plots
from ensemble.report.figures import Picture, picture
from ensemble.report.inspection import Inspection, inspect_results

_DATASETS_DRAWN = 30
_SCORES_DRAWN = 40
_MATRICES_DRAWN = 24
"""Past this many models times data sets, only each data set's best model gets its matrix and regions drawn."""
_HARD_ROWS = 8
_CELLS_SHOWN = 5


def write_report(results: Results, path: str | os.PathLike[str]) -> None:
    write_text(path, report_html(results))


def report_html(results: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ensemble.report", "."), autoescape=True, trim_blocks=True
    )
    environment.globals |= {"rows_of": rows_of, "notes_of": notes_of, "title_of": title_of, "colours": plots.COLOURS}
    datasets = list(results.datasets)
    return environment.get_template("page.html").render(
        results=results,
        name=results.experiment.name,
        method=_method(results),
        findings=_findings(results.comparisons[0]),
        sections=[_section(results, dataset) for dataset in datasets[:_DATASETS_DRAWN]],
        not_drawn=len(datasets[_DATASETS_DRAWN:]),
        versions={"Ensemble": code_version(), "Python": platform.python_version()}
        | {name: metadata.version(name) for name in ("numpy", "numba", "scipy")},
        today=datetime.date.today(),
    )


def _method(results: Results) -> str:
    evaluation, tests = results.experiment.evaluation, [loaded.test is not None for loaded in results.datasets.values()]
    scheme = (
        f"a stratified split, {evaluation.split:g} % for training"
        if evaluation.split
        else f"stratified {evaluation.folds}-fold cross-validation"
    )
    if evaluation.repeats > 1:
        scheme += f", repeated {evaluation.repeats} times"
    scheme += f", seed {evaluation.seed}"
    if any(tests):
        scheme = "separate test files" if all(tests) else f"{scheme}, or a test file where there is one"
    return f"{counted(len(results.experiment.models), 'model')} on {counted(len(tests), 'data set')}, by {scheme}."


def _findings(comparison: Comparison) -> list[str]:
    """The answer, in a sentence or two."""
    metric, baseline, dataset = (
        comparison.measure.title.lower().replace("roc", "ROC"),
        comparison.baseline,
        comparison.datasets[0],
    )
    if ranks := comparison.mean_ranks:
        leaders = [model for model in ranks if ranks[model] == min(ranks.values())]
        best, others = leaders[0], f", level with {', '.join(leaders[1:4])}" if len(leaders) > 1 else ""
        findings = [
            f"{best} ranks best on {metric}, with a mean rank of {ranks[best]:.2f} among {len(ranks)} models{others}."
        ]
    elif len(comparison.datasets) == 1 and comparison.cells[dataset, (best := _ranked(comparison, dataset)[0])].folds:
        score = figure(comparison, comparison.cells[dataset, best].mean) + (
            " %" if comparison.measure.in_percent else ""
        )
        findings = [f"{best} has the best {metric}, {score}."]
    else:
        return []
    wins, ties, losses = comparison.record(best)
    if wins + ties + losses == 1:
        findings.append(f"Its lead over {baseline} is {'' if wins else 'not '}statistically significant.")
    elif wins + ties + losses:
        record = f"on {wins} of {wins + ties + losses} data sets, and worse on {losses or 'none'}"
        findings.append(f"It is significantly better than {baseline} {record}.")
    return findings


def _ranked(comparison: Comparison, dataset: str) -> list[str]:
    def badness(model: str) -> tuple[bool, float]:
        cell = comparison.cells[dataset, model]
        return bool(
            cell.failures
        ), math.inf if not cell.folds else -cell.mean if comparison.measure.higher_is_better else cell.mean

    return sorted(comparison.models, key=badness)


def _section(results: Results, dataset: str) -> dict[str, Any]:
    comparison = results.comparisons[0]
    ranked = _ranked(comparison, dataset)
    featured = ranked if len(ranked) <= len(plots.COLOURS) else [*dict.fromkeys([comparison.baseline, *ranked])][:6]
    subjects = inspect_results(results, dataset, [model for model in comparison.models if model in featured])
    best = min(subjects, key=lambda subject: ranked.index(subject.name), default=None)
    closely = subjects if len(comparison.cells) <= _MATRICES_DRAWN or best is None else [best]
    scored = [subject.name for subject in subjects] if len(ranked) <= len(plots.COLOURS) else ranked[:_SCORES_DRAWN]
    return {
        "name": dataset,
        "profile": profile_of(results.datasets[dataset].data).splitlines()[:2],
        "subjects": subjects,
        "is_selection": len(featured) < len(ranked),
        "pictures": _pictures(comparison, dataset, scored, subjects, closely) if subjects else [],
        "stops": _stops(results, dataset),
        "best": best,
        "hardest": _hardest(best) if best else [],
    }


def _pictures(
    comparison: Comparison, dataset: str, scored: list[str], subjects: list[Inspection], closely: list[Inspection]
) -> list[Picture]:
    by_detail = [
        (plots.plot_errors, "curves"),
        (plots.plot_member_errors, "rounds"),
        (plots.plot_votes, "rounds"),
        (plots.plot_margins, "margins"),
        (plots.plot_importances, "importances"),
    ]
    return [
        picture(plots.plot_scores, comparison, dataset, models=scored, height=max(3.1, 0.8 + 0.17 * len(scored))),
        *(
            picture(plot, subjects)
            for plot, detail in by_detail
            if any(subject.details.get(detail) for subject in subjects)
        ),
        picture(plots.plot_roc, subjects),
        *(picture(plots.plot_regions, subject) for subject in closely if "regions" in subject.details),
        *(picture(plots.plot_confusion, subject) for subject in closely),
    ]


def _stops(results: Results, dataset: str) -> list[tuple[str, str, str]]:
    stops = []
    for model in list(results.experiment.models)[:_SCORES_DRAWN]:
        if reasons := results.stop_reasons(dataset, model):
            sizes = [outcome.rounds for outcome in results.outcomes[dataset, model] if outcome.rounds]
            span = f"{min(sizes):,} to {max(sizes):,}" if max(sizes) > min(sizes) else f"{min(sizes):,}"
            why = "; ".join(
                f"{EXPLANATIONS.get(reason, reason)} ({counted(count, 'fold')})"
                for reason, count in reasons.most_common()
            )
            stops.append((model, span, why))
    return stops


def _hardest(subject: Inspection) -> list[list[str]]:
    """A table with the most important columns' cells."""
    X, importances = subject.data.X, subject.details.get("importances")
    shown = sorted(range(X.shape[1]), key=lambda at: -importances[at] if importances else at)[:_CELLS_SHOWN]
    table = [["Row", "Actual", "Predicted", "Margin", *(X.schema.names[at] for at in shown)]]
    for row, actual, predicted, margin in subject.hardest_rows(_HARD_ROWS):
        cells = X.whole[X.rows[row]]
        spelled = ["?" if math.isnan(cells[at]) else X.schema.columns[at].spell(cells[at]) for at in shown]
        table.append([str(row), *map(printable, (actual, predicted, f"{margin:.2f}", *spelled))])
    return table if len(table) > 1 else []
