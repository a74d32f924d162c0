"""Whole processes, as a user starts them."""

import csv
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml

from tests.benchmarks.timing import duration, heading, in_turn, ratio, row
from tests.benchmarks.workloads import SHARED
from tests.support.examples import CONFIGS


def ensemble(*arguments, **environment):
    command = [sys.executable, "-m", "ensemble", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | environment)


def run_afresh(config, *options, **environment):
    """Return the rows of results.csv."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(config, dict):
            Path(folder, "c.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        ensemble(
            "run",
            Path(folder, "c.yaml") if isinstance(config, dict) else config,
            "--out",
            folder,
            *options,
            **environment,
        )
        return list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))


def start_up():
    heading("Start-up", "Command", "Time")
    quickstart = CONFIGS / "quickstart.yaml"

    def first_run():
        with tempfile.TemporaryDirectory() as cache:
            run_afresh(quickstart, NUMBA_CACHE_DIR=cache)

    run_afresh(quickstart, "--no-report")  # Any compiling happens here.
    commands = {
        "`--help`": partial(ensemble, "--help"),
        "`check` of the quickstart": partial(ensemble, "check", quickstart),
        "The quickstart without its report": partial(run_afresh, quickstart, "--no-report"),
        "The quickstart with its report": partial(run_afresh, quickstart),
        "The same on the first run ever, compiling included": first_run,
    }
    for title, timed in in_turn(commands).items():
        row(title, duration(timed.seconds))


def weka():
    wrapper, data = importlib.util.find_spec("weka"), SHARED / "uci/spambase.arff"
    if not (wrapper and shutil.which("java") and data.exists()):
        return
    heading(
        "100 stumps, 10 folds, spambase, the whole process",
        "Ours",
        "Weka",
        "Weka ÷ ours",
        "Accuracy: ours / Weka",
    )
    jars = os.pathsep.join(map(str, Path(wrapper.origin).parent.rglob("*.jar")))
    scheme = ["weka.classifiers.meta.AdaBoostM1", "-t", str(data), "-I", "100"]
    ours, theirs = in_turn(
        {
            "ours": partial(
                run_afresh, {"datasets": [str(data)], "models": {"m": {"weka": "AdaBoostM1 -I 100"}}}, "--no-report"
            ),
            "weka": partial(
                subprocess.check_output, ["java", "-cp", jars, *scheme], text=True, stderr=subprocess.DEVNULL
            ),
        }
    ).values()
    assert {fold["rounds"] for fold in ours.result} == {"100"}
    assert "Number of performed Iterations: 100" in theirs.result
    our_accuracy = 100 * sum(float(fold["accuracy"]) for fold in ours.result) / 10
    their_accuracy = float(theirs.result.rpartition("\nCorrectly Classified Instances")[2].split()[1])
    row(
        duration(ours.seconds),
        duration(theirs.seconds),
        ratio(theirs.seconds / ours.seconds),
        f"{our_accuracy:.1f} / {their_accuracy:.1f}",
    )


def experiment():
    if not (paths := [str(path) for path in sorted(SHARED.glob("uci/*.arff")) if path.stem != "letter"]):
        return
    heading("10 × 10 folds of four models on 18 data sets, without the report", "Measure", "Figure")
    boosted = {"type": "adaboost_m1", "n_estimators": 100}
    models = {"stump": "stump", "bayes": "naive_bayes", "stumps": boosted, "trees": boosted | {"estimator": "tree"}}
    config = {"datasets": paths, "models": models, "evaluation": {"repeats": 10}}
    one, two = in_turn(
        {jobs: partial(run_afresh, config, "--no-report", "--jobs", jobs) for jobs in (1, 2)}, most=0
    ).values()
    fitting = sum(float(fold["fit_time"]) + float(fold["predict_time"]) for fold in one.result)
    row(f"{len(two.result):,} folds on two cores", duration(two.seconds))
    row("One process ÷ two", ratio(one.seconds / two.seconds))
    row(
        "All time but fitting and predicting, for each fold",
        duration((one.seconds - fitting) / len(one.result)),
    )
