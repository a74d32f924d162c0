"""Running an experiment from start to finish."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ensemble.core.errors import InputError, warn
from ensemble.experiment.config import read_config
from ensemble.experiment.folder import Folder
from ensemble.experiment.material import Material
from ensemble.experiment.outputs import REPORT, writers_for
from ensemble.experiment.plan import slots_of, tasks_for
from ensemble.experiment.processes import Finished, run_locally
from ensemble.experiment.results import Results
from ensemble.experiment.settings import Experiment
from ensemble.experiment.tasks import Task

Progress = Callable[[int, int], None]


def run_experiment(
    config: str | os.PathLike[str] | Mapping[str, Any] | Experiment,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    report: Callable[[Results], str] | None = None,
) -> Results:
    """Run a config: a YAML file, or a mapping of the same shape.

    With `out`, each fold is saved there as it finishes, saved folds are reused, and the output files are written,
    among them the page that `report` makes. `jobs` is a number of processes, and `scheduler` the address of a Dask
    scheduler. `progress` is told how many fits are done, and of how many.
    """
    experiment = config if isinstance(config, Experiment) else read_config(config)
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs must be a number of processes, or -1 for one on each core, not {jobs}.")
    materials = load_materials(experiment)
    slots, writers = slots_of(experiment, materials), writers_for(experiment.design)
    with contextlib.ExitStack() as stack:
        names = [*writers, REPORT] if report else list(writers)
        folder = None if out is None else stack.enter_context(Folder.opened(Path(out), names))
        outcomes = folder.database.saved(slot.key for slot in slots) if folder else {}
        tasks = list(tasks_for(experiment, slots, outcomes))
        new = {key for task in tasks for key in task.specs}
        tell = progress or (lambda done, total: None)
        tell(0, len(tasks))
        running = stack.enter_context(contextlib.closing(_run(tasks, materials, jobs, scheduler)))
        for done, finished in enumerate(running, 1):
            outcomes |= finished
            for key, outcome in finished.items():
                if folder and outcome.failure is None:
                    folder.database.save(key, outcome)
            tell(done, len(tasks))
        folds = [(slot, outcomes[slot.key]) for slot in slots]
        results = Results(experiment, materials, folds, reused=sum(slot.key not in new for slot in slots))
        if folder:
            files = {name: write(results) for name, write in writers.items()}
            run = hashlib.sha256((files["config.yaml"] + files["results.csv"]).encode()).hexdigest()
            results.set_aside = folder.publish(run, files) or folder.set_aside
            if report:
                folder.publish(run, {REPORT: report(results)})
    for note in results.notes_on_fits:
        warn(note)
    return results


def load_materials(experiment: Experiment) -> dict[str, Material]:
    """Read every data set, and report the problems of all of them at once."""
    materials, problems = {}, []
    for source in experiment.sources:
        try:
            materials[source.name or source.path] = Material.of(source, experiment.design)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    for name, material in materials.items():
        for note in material.notes:
            warn(f"{name}: {note}")
    return materials


def _run(tasks: list[Task], materials: Mapping[str, Material], jobs: int | None, scheduler: str | None) -> Finished:
    if scheduler is None or not tasks:
        return run_locally(tasks, materials, jobs)
    from ensemble.experiment.cluster import run_on_cluster

    return run_on_cluster(tasks, materials, scheduler)
