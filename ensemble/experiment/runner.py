"""Running an experiment from start to finish."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ensemble.core.errors import InputError, warn
from ensemble.experiment.config.experiment import Experiment
from ensemble.experiment.config.parsing import read_config
from ensemble.experiment.results.outputs import REPORT, writers_for
from ensemble.experiment.results.results import Results
from ensemble.experiment.run.datasets import LoadedDataset
from ensemble.experiment.run.plan import result_keys_of, tasks_for
from ensemble.experiment.run.processes import Finished, run_locally
from ensemble.experiment.run.store import ResultStore
from ensemble.experiment.run.tasks import Task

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
    datasets = load_datasets(experiment)
    keys, writers = result_keys_of(experiment, datasets), writers_for(experiment.evaluation)
    with contextlib.ExitStack() as stack:
        names = [*writers, REPORT] if report else list(writers)
        store = None if out is None else stack.enter_context(ResultStore.opened(Path(out), names))
        outcomes = store.database.saved(key.digest for key in keys) if store else {}
        tasks = list(tasks_for(experiment, keys, outcomes))
        new = {digest for task in tasks for digest in task.specs}
        tell = progress or (lambda done, total: None)
        tell(0, len(tasks))
        running = stack.enter_context(contextlib.closing(_run(tasks, datasets, jobs, scheduler)))
        for done, finished in enumerate(running, 1):
            outcomes |= finished
            for digest, outcome in finished.items():
                if store and outcome.failure is None:
                    store.database.save(digest, outcome)
            tell(done, len(tasks))
        folds = [(key, outcomes[key.digest]) for key in keys]
        results = Results(experiment, datasets, folds, reused=sum(key.digest not in new for key in keys))
        if store:
            files = {name: write(results) for name, write in writers.items()}
            run = hashlib.sha256((files["config.yaml"] + files["results.csv"]).encode()).hexdigest()
            results.set_aside = store.publish(run, files) or store.set_aside
            if report:
                store.publish(run, {REPORT: report(results)})
    for note in results.notes_on_fits:
        warn(note)
    return results


def load_datasets(experiment: Experiment) -> dict[str, LoadedDataset]:
    """Read every data set, and report the problems of all of them at once."""
    datasets, problems = {}, []
    for source in experiment.sources:
        try:
            datasets[source.name or source.path] = LoadedDataset.of(source, experiment.evaluation)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    for name, loaded in datasets.items():
        for note in loaded.notes:
            warn(f"{name}: {note}")
    return datasets


def _run(tasks: list[Task], datasets: Mapping[str, LoadedDataset], jobs: int | None, scheduler: str | None) -> Finished:
    if scheduler is None or not tasks:
        return run_locally(tasks, datasets, jobs)
    from ensemble.experiment.run.cluster import run_on_cluster

    return run_on_cluster(tasks, datasets, scheduler)
