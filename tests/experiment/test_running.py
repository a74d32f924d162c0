import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from distributed import Client, LocalCluster

from ensemble import AdaBoostM1, InputError, cross_validate, load, run_experiment
from ensemble.evaluation.metrics import METRICS
from ensemble.experiment.results.tables import as_latex, as_markdown
from ensemble.experiment.run import tasks
from tests.support.examples import wait_for

MAJORITY = "tests.support.plug_ins:Majority"


def config(evaluation=None, datasets=("d.csv",), **models):
    return {"datasets": list(datasets), "models": models, "evaluation": evaluation or {"folds": 3}}


def scores(results):
    return repr(
        [
            {name: row[name] for name in ("dataset", "repeat", "fold", "rounds", "stop_reason", *METRICS)}
            for row in results.rows
        ]
    )


def fits(log="fits.log"):
    return Path(log).read_text().split() if Path(log).exists() else []


def test_folds_and_repeats_are_those_of_cross_validate(folder):
    results = run_experiment(
        config({"repeats": 2, "seed": 4, "predictions": True}, m={"type": "adaboost_m1", "resample": True}), "out"
    )
    expected = [cross_validate(AdaBoostM1(resample=True), load("d.csv"), seed=seed) for seed in (4, 5)]
    assert str(results.evaluation("d", "m")[0]) == str(expected[0])
    written = sorted(
        csv.DictReader(Path("out/predictions.csv").read_text().splitlines()),
        key=lambda row: (row["repeat"], int(row["row"])),
    )
    assert [float(row["p(b)"]) for row in written] == [p for result in expected for p in result.probabilities[:, 1]]


def test_a_split_and_a_test_file(folder):
    Path("t.csv").write_text("c,z,x\na,1,0\nnew,1,1\nb,2,29\nb,2,28\n")
    results = run_experiment(
        config({"split": 80, "repeats": 2}, ["d.csv", {"path": "d.csv", "test": "t.csv"}], m="stump")
    )
    assert [(row["dataset"], row["train_rows"], row["test_rows"]) for row in results.rows] == [
        ("d", 24, 6),
        ("d", 24, 6),
        ("d-2", 30, 4),
    ]
    assert results.rows[-1]["accuracy"] == 0.75


@pytest.mark.parametrize("kind", ["adaboost_m1", "real_adaboost", "random_forest"])
def test_a_grid_over_n_estimators_costs_one_fit_and_equals_separate_fits(folder, monkeypatch, kind):
    sizes, trained, train_on = [1, 4, 30], [], tasks.train_on
    monkeypatch.setattr(tasks, "train_on", lambda *given: trained.append(1) or train_on(*given))
    grid = run_experiment(config(m={"type": kind, "grid": {"n_estimators": sizes}}), jobs=1)
    assert len(trained) == 3
    for at, size in enumerate(sizes):
        alone = run_experiment(config(m={"type": kind, "n_estimators": size}))
        assert scores(alone)[1:-1] in scores(grid)
        assert alone.details("d", "m") == grid.details("d", list(grid.experiment.models)[at])


def test_identical_models_tie_and_a_better_one_wins():
    results = run_experiment(
        config(
            {"metrics": ["accuracy", "log_loss"]}, ["sample:iris", "sample:wine"], a="stump", b="stump", c="naive_bayes"
        )
    )
    for comparison in results.comparisons:
        assert (comparison.cells["iris", "b"].p_value, comparison.record("b"), comparison.record("c")) == (
            1,
            (0, 2, 0),
            (2, 0, 0),
        )
        assert comparison.mean_ranks == {"a": 2.5, "b": 2.5, "c": 1}


def test_a_large_table_fits_80_columns_and_text_stays_text(folder):
    datasets = [{"path": "d.csv", "name": f"a-data-set-with-a-long-name-{n}"} for n in range(20)]
    models = {f"<b>model_{n}|100% & \x1b[1m": {"type": "tree", "max_depth": n + 1} for n in range(12)}
    results = run_experiment(config({"folds": 2}, datasets, **models), jobs=1)
    assert max(map(len, results.as_text().splitlines())) <= 80
    assert "\x1b" not in results.as_text()
    assert r"$<$b$>$model\_0$|$100\% \&" in as_latex(results.comparisons[0])
    assert r"&lt;b&gt;model\_0\|100%" in as_markdown(results.comparisons[0])
    assert "<b>" not in results._repr_html_()


def test_a_rerun_computes_only_what_is_new(folder):
    logged = {"type": MAJORITY, "log": "fits.log"}
    run_experiment(config(m=logged), "out")
    assert run_experiment(config(renamed=logged, added="stump"), "out").reused == len(fits()) == 3
    Path("d.csv").write_text(Path("d.csv").read_text().replace("0,0,a", "0,0,b"))
    assert scores(run_experiment(config(m=logged), "out")) == scores(run_experiment(config(m={"type": MAJORITY})))
    assert len(fits()) == 6


def test_a_killed_run_resumes_to_the_same_results(folder):
    experiment = config({"folds": 6}, slow={"type": MAJORITY, "log": "fits.log", "seconds": 0.25}, boosted="samme")
    Path("c.yaml").write_text(yaml.safe_dump(experiment, sort_keys=False))
    process = subprocess.Popen([sys.executable, "-m", "ensemble", "run", "c.yaml", "--out", "out", "--jobs", "1"])
    wait_for(lambda: len(fits()) >= 4)
    process.kill()
    process.wait()
    resumed = run_experiment("c.yaml", "out")
    assert 3 <= resumed.reused < 6
    assert scores(resumed) == scores(run_experiment(config({"folds": 6}, slow={"type": MAJORITY}, boosted="samme")))


def test_no_run_destroys_earlier_results_or_a_users_files(folder):
    run_experiment(config(m="stump"), "out")
    before = Path("out/results.csv").read_text()
    assert run_experiment(config(m="stump"), "out").set_aside is None
    assert (run_experiment(config(m="tree"), "out").set_aside / "results.csv").read_text() == before
    Path("out/summary.md").write_text("my notes")
    assert (run_experiment(config(m="tree"), "out").set_aside / "summary.md").read_text() == "my notes"
    Path("config.yaml").write_text("mine")
    with pytest.raises(InputError, match="not written by a run"):
        run_experiment(config(m="stump"), ".")
    assert Path("config.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("fails", "jobs", "message"),
    [
        ("raise", ["--jobs", 1], "RuntimeError: no zero"),
        ("crash", ["--jobs", 2], "process died"),
        ("crash", [], "process died"),
        ("exit", [], "process died"),
    ],
)
def test_a_failing_fold_costs_only_itself(command, fails, jobs, message):
    Path("c.yaml").write_text(yaml.safe_dump(config(good="stump", bad={"type": MAJORITY, "fails": fails})))
    assert message in " ".join(command("run", "c.yaml", *jobs, status=1).err.split())
    rows = list(csv.DictReader(Path("results/c/results.csv").read_text().splitlines()))
    assert sorted(bool(row["accuracy"]) for row in rows) == [False] + [True] * 5
    assert message in Path("results/c/report.html").read_text()


def test_a_crash_does_not_cost_the_fold_that_was_queued_behind_it(folder):
    results = run_experiment(config({"folds": 25}, bad={"type": MAJORITY, "fails": "exit"}, good="stump"), jobs=2)
    assert [row["model"] for row in results.rows if row["failure"]] == ["bad"]


def test_scores_are_identical_with_one_job_two_jobs_and_a_cluster_that_loses_a_worker(folder):
    models = {
        "forest": {"type": "random_forest", "n_estimators": 5},
        "boosted": {"type": "samme", "resample": True, "estimator": "naive_bayes"},
    }
    experiment = config({"folds": 5, "repeats": 2}, ["sample:penguins", "d.csv"], **models, plug_in={"type": MAJORITY})
    expected = scores(run_experiment(experiment, jobs=1))
    assert scores(run_experiment(experiment, jobs=2)) == expected
    experiment["models"]["plug_in"] |= {"seconds": 0.05, "log": str(folder / "fits.log")}
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        workers = list(client.run(os.getpid).values())

        def kill_one(done, total):
            if done == 20:
                os.kill(workers[0], 9)

        results = run_experiment(experiment, scheduler=cluster.scheduler_address, progress=kill_one)
    assert scores(results) == expected
    assert os.getpid() not in np.array(fits(), dtype=int)
