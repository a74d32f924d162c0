"""Running tasks on a Dask cluster."""

import itertools
import uuid
from collections.abc import Mapping
from typing import Any

from ensemble.core.errors import EnsembleError, InputError, import_extra
from ensemble.experiment.run.datasets import LoadedDataset
from ensemble.experiment.run.plan import code_version
from ensemble.experiment.run.processes import Finished
from ensemble.experiment.run.tasks import Outcome, Task, failed, run_task
from ensemble.jit.threads import thread_limit

distributed: Any = import_extra("distributed", "dask")

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_WAIT_FOR_A_WORKER = 120
_IN_FLIGHT = 2_000


class _Datasets(distributed.WorkerPlugin):
    """The scheduler hands a plug-in once to each worker, including those that join or restart later."""

    def __init__(self, datasets: Mapping[str, LoadedDataset]) -> None:
        self.datasets = datasets


def run_on_cluster(tasks: list[Task], datasets: Mapping[str, LoadedDataset], address: str) -> Finished:
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`.") from None
    name = f"ensemble-{uuid.uuid4().hex}"
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT_FOR_A_WORKER)
            client.register_plugin(_Datasets({task.dataset: datasets[task.dataset] for task in tasks}), name=name)
            yield from _gather(client, tasks, name)
        except (OSError, ImportError) as error:
            advice = "It needs workers that have Ensemble installed. Finished folds are saved."
            raise EnsembleError(f"The cluster at {address} failed: {error}. {advice}") from error
        finally:
            if client.status == "running" and name in client.run_on_scheduler(_plug_in_names):
                client.unregister_worker_plugin(name)


def _plug_in_names(dask_scheduler: Any) -> list[str]:
    return list(dask_scheduler.worker_plugins)


def _gather(client: Any, tasks: list[Task], name: str) -> Finished:
    waiting, running, finishing = iter(tasks), {}, distributed.as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for task in itertools.islice(waiting, count):
            future = client.submit(_Call(task, name, code_version()), key=f"fold-{uuid.uuid4().hex}")
            running[future] = task
            finishing.add(future)

    submit(_IN_FLIGHT)
    for future in finishing:
        task = running.pop(future)
        if future.status == "cancelled":
            raise ConnectionError("the scheduler went away")
        try:
            yield future.result()
        except distributed.KilledWorker:
            yield failed(task, "Each worker that tried this fold died: a crash in the learner, or too little memory.")
        submit(1)


class _Call:
    """Opaque to Dask, which would look inside a task's tuples and mappings, and rebuild them."""

    def __init__(self, task: Task, plug_in: str, version: str) -> None:
        self.task, self.plug_in, self.version = task, plug_in, version

    def __call__(self) -> dict[str, Outcome]:
        if code_version() != self.version:
            return failed(self.task, f"A worker has Ensemble {code_version()}, not {self.version}. Install the same.")
        with thread_limit(1):  # Dask gives each task one thread.
            return run_task(self.task, distributed.get_worker().plugins[self.plug_in].datasets[self.task.dataset])
