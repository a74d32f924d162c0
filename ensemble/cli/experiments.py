"""Commands about experiments."""

import json
import re
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from ensemble.base.estimator import declares_parameters
from ensemble.cli.arguments import Data, check_output, with_reading_options
from ensemble.cli.console import progress_bar, say, tell, tell_notes, width
from ensemble.core.errors import InputError
from ensemble.core.files import write_text
from ensemble.core.parameters import parameters_of
from ensemble.core.text import aligned, counted
from ensemble.data.options import ReadOptions
from ensemble.data.profile import profile_of
from ensemble.data.samples import SAMPLES
from ensemble.experiment.config.parsing import read_config
from ensemble.experiment.config.reference import json_schema, parameter_rows, reference_page, summary_of
from ensemble.experiment.config.starter import SCHEMA_FILE, starter_config
from ensemble.experiment.results.results import Results
from ensemble.experiment.run.datasets import LoadedDataset
from ensemble.experiment.runner import load_datasets, run_experiment
from ensemble.readers import load
from ensemble.registry.types import BUILT_IN, class_named, plug_ins

Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="The experiment's YAML file.")]


def run(
    config: Config,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The results folder.  [default: results/NAME]")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Processes.  [default: all cores, if there is enough work]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
    ] = None,
    report: Annotated[bool, typer.Option(help="Write report.html.")] = True,
) -> None:
    """Run an experiment and compare its models. Run it again to resume."""
    experiment = read_config(config)
    out = out or Path("results", re.sub(r"[^\w.-]+", "-", experiment.name).strip(".-")[:100] or "experiment")
    page = _page if report else None
    try:
        with progress_bar() as progress:
            results = run_experiment(experiment, out, jobs=jobs, scheduler=scheduler, progress=progress, report=page)
    except KeyboardInterrupt:
        tell(f"Stopped. The finished folds are saved in {out}; the same command resumes.")
        raise typer.Exit(130) from None
    say(results.as_text(width()) + "\n")
    _tell_remarks(results.datasets)
    tell_notes("Note", results.advice)
    tell_notes("Failed", results.failures)
    if results.set_aside:
        tell(f"The files of an earlier run were moved to {results.set_aside}")
    reused = f", {results.reused:,} of them from an earlier run" if results.reused else ""
    tell(
        f"{counted(len(results.folds), 'fold')}{reused}. Results are in {out}"
        + ("; open report.html" if report else "")
    )
    if results.failures:
        raise typer.Exit(1)


def _page(results: Results) -> str:
    from ensemble.report import report_html

    return report_html(results)


def _tell_remarks(datasets: dict[str, LoadedDataset]) -> None:
    for name, loaded in datasets.items():
        for remark in loaded.remarks:
            tell(f"{name}: {remark}")


def check(config: Config) -> None:
    """Check a config and its data files, without training."""
    experiment = read_config(config)
    datasets = load_datasets(experiment)
    _tell_remarks(datasets)
    folds = sum(len(loaded.split_ids(experiment.evaluation)) for loaded in datasets.values()) * len(experiment.models)
    sizes = counted(len(datasets), "data set"), counted(len(experiment.models), "model"), counted(folds, "fold")
    say(f"{config} is valid: {', '.join(sizes)}.")


@with_reading_options
def init(
    data: Data,
    reading: dict[str, Any],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The config to write.")] = Path("experiment.yaml"),
) -> None:
    """Write a starter config for a data file."""
    check_output(out, data)
    if out.exists():
        raise InputError(f"{out} exists already. Name another file with --out.")
    dataset = load(data, **reading)
    tell(profile_of(dataset))
    write_text(out, starter_config(data, dataset, ReadOptions(**reading), out.parent))
    if not out.with_name(SCHEMA_FILE).exists():
        write_text(out.with_name(SCHEMA_FILE), json.dumps(json_schema(), indent=1))
    say(f"Wrote {out}. Next: ensemble run {out}")


def list_types(
    name: Annotated[str | None, typer.Argument(metavar="[TYPE]", help="Show this type's parameters.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the whole config reference.")] = False,
) -> None:
    """List the model types, plug-ins and samples, or one type's parameters."""
    if markdown:
        print(reference_page(), end="")
    elif name is not None:
        say(summary_of(kind := class_named(name)))
        for key, default, accepted, meaning in parameter_rows(
            parameters_of(kind).values() if declares_parameters(kind) else ()
        ):
            say(
                f"\n{key} = {default}\n"
                + textwrap.indent(textwrap.fill(f"{meaning} Takes {accepted}.", width() - 4), "    ")
            )
    else:
        sections = {
            "Types (`ensemble list TYPE` shows the parameters)": {
                name: summary_of(kind) for name, kind in BUILT_IN.items()
            },
            "Plug-ins": plug_ins() | {"module:Class": "Any class with fit and predict, such as scikit-learn's."},
            "Samples": {f"sample:{name}": sample.description for name, sample in SAMPLES.items()},
        }
        say(
            "\n\n".join(
                f"{title}\n{textwrap.indent(aligned(list(rows.items()), left=2), '  ')}"
                for title, rows in sections.items()
            )
        )


def schema() -> None:
    """Print the JSON Schema of configs, for an editor's completion."""
    print(json.dumps(json_schema(), indent=1))
