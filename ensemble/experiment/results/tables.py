"""A comparison as a table: for the terminal, Markdown, LaTeX and a notebook."""

import html
import math
import re
import textwrap
from collections.abc import Iterator, Sequence

from ensemble.core.text import aligned, printable, shortened
from ensemble.experiment.results.comparison import Cell, Comparison

_MARKS = {"win": "+", "loss": "-"}
_SETTING = re.compile(r"(?<=[\[,])([\w.]+)=")
_LONGEST_HEADING = 20
_LONGEST_DATASET = 22
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "χ²": r"$\chi^2$",
}


def title_of(comparison: Comparison) -> str:
    return comparison.measure.title + (" (%)" if comparison.measure.in_percent else "")


def figure(comparison: Comparison, value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{100 * value:.2f}" if comparison.measure.in_percent else f"{value:.3f}"


def brief_names(models: Sequence[str]) -> dict[str, str]:
    """A grid's points by their values alone, as `boosted[10,3]`, unless two would then be alike."""
    brief = {model: _SETTING.sub("", model) for model in models}
    return brief if len(set(brief.values())) == len(brief) else {model: model for model in models}


def rows_of(comparison: Comparison) -> list[list[str]]:
    """The heading, a row for each data set, and then the totals."""
    models, cells = comparison.models, comparison.cells
    rows = [["Data set", *brief_names(models).values()]]
    rows += [
        [dataset, *(_cell(comparison, cells[dataset, model]) for model in models)] for dataset in comparison.datasets
    ]
    if len(comparison.complete_means) > 1:
        rows.append(["Mean", *(figure(comparison, mean) for mean in comparison.complete_means.mean(axis=0))])
    if any(cell.verdict for cell in cells.values()):
        records = ["baseline" if m == comparison.baseline else "/".join(map(str, comparison.record(m))) for m in models]
        rows.append(["Win/tie/loss", *records])
    if comparison.mean_ranks:
        rows.append(["Mean rank", *(f"{rank:.2f}" for rank in comparison.mean_ranks.values())])
    return rows


def notes_of(comparison: Comparison) -> Iterator[str]:
    cells, complete = comparison.cells.values(), len(comparison.complete_means)
    names = brief_names(comparison.models)
    grids = (
        f"{model.partition('[')[0]}[{','.join(_SETTING.findall(model))}]" for model in names if names[model] != model
    )
    yield from (f"The values in brackets are {grid}." for grid in dict.fromkeys(grids))
    if any(cell.verdict for cell in cells):
        yield (
            f"Mean ± deviation over folds. + is better than {names[comparison.baseline]} and - is worse, "
            f"by the corrected resampled t-test at {comparison.alpha:g}."
        )
    elif len(comparison.models) > 1:
        yield "Testing a difference needs several folds or repeats."
    if (friedman := comparison.friedman) is not None:
        finding = "the ranks differ" if friedman.p_value <= comparison.alpha else "no clear difference in ranks"
        statistic, p_value = friedman
        yield f"Friedman test over {complete} data sets: χ² = {statistic:.2f}, p = {p_value:.2g}; {finding}."
    if any(cell.failures and cell.folds for cell in cells):
        yield "! marks a mean that lacks some folds, which failed."


def as_text(comparison: Comparison, width: int = 80) -> str:
    """Models that do not fit side by side go on in further blocks. Long names are numbered and listed."""
    heading, *body = ([printable(cell) for cell in row] for row in rows_of(comparison))
    numbered = any(len(name) > _LONGEST_HEADING for name in heading[1:])
    key = [f"({number}) {name}" for number, name in enumerate(heading[1:], 1)] if numbered else []
    heading[1:] = [f"({number})" for number in range(1, len(heading))] if numbered else heading[1:]
    first, *columns = zip(heading, *body, strict=True)
    labels = [shortened(label, _LONGEST_DATASET) for label in first]
    blocks: list[list[list[str]]] = []
    room = 0
    for column in columns:
        marked = any(cell.endswith((" +", " -")) for cell in column)
        cells = [cell if cell.endswith((" +", " -")) or not marked else f"{cell}  " for cell in column]
        needed = max(map(len, cells)) + 2
        if needed > room:
            blocks.append([labels])
            room = width - max(map(len, labels))
        blocks[-1].append(cells)
        room -= needed
    tables = [aligned(list(zip(*block, strict=True))) for block in blocks]
    notes = [textwrap.fill(printable(note), width, subsequent_indent="  ") for note in (*key, *notes_of(comparison))]
    return "\n\n".join(filter(None, [title_of(comparison), *tables, "\n".join(notes)]))


def as_markdown(comparison: Comparison) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]|~$])", r"\\\1", html.escape(printable(text), quote=False))

    heading, *body = (f"| {' | '.join(map(escaped, row))} |" for row in rows_of(comparison))
    table = "\n".join([heading, "|---|" + "--:|" * len(comparison.models), *body])
    return "\n\n".join([f"## {title_of(comparison)}", table, *map(escaped, notes_of(comparison))]) + "\n"


def as_latex(comparison: Comparison) -> str:
    def escaped(text: str) -> str:
        plain = re.sub(r"[\\~^±&%$#_{}]|χ²", lambda match: _LATEX.get(match[0], f"\\{match[0]}"), printable(text))
        return re.sub(r"[<>|]", r"$\g<0>$", re.sub(r"^[\[*]", r"{\g<0>}", plain))

    heading, *body = (" & ".join(map(escaped, row)) + r" \\" for row in rows_of(comparison))
    split = len(comparison.datasets)
    caption = escaped(" ".join([f"{title_of(comparison)}.", *notes_of(comparison)]))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * len(comparison.models)}}}",
    ]
    lines += [r"\hline", heading, r"\hline", *body[:split], r"\hline", *body[split:], r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def as_html(comparison: Comparison) -> str:
    heading, *body = ([html.escape(cell) for cell in row] for row in rows_of(comparison))
    rows = [
        f"<tr><th>{'</th><th>'.join(heading)}</th></tr>",
        *(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body),
    ]
    notes = html.escape(" ".join(notes_of(comparison)))
    return f"<table><caption>{title_of(comparison)}</caption>{''.join(rows)}</table><p><small>{notes}</small></p>"


def _cell(comparison: Comparison, cell: Cell) -> str:
    if cell.failures and not cell.folds:
        return "failed"
    spread = "" if math.isnan(cell.deviation) else f" ± {figure(comparison, cell.deviation)}"
    mark = _MARKS.get(cell.verdict or "", "")
    return f"{'! ' * bool(cell.failures)}{figure(comparison, cell.mean)}{spread} {mark}".rstrip()
