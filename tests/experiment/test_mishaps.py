"""Runs that meet another run, a signal, a closed pipe, a damaged file or Windows."""

import errno
import io
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import yaml
from sklearn.exceptions import ConvergenceWarning

from ensemble import DecisionStump, InputError, load_model, run_experiment
from ensemble.experiment.config.parsing import read_config
from tests.support.examples import wait_for

MAJORITY = "tests.support.plug_ins:Majority"
CONFIG = {"datasets": ["d.csv"], "models": {"stump": "stump", "tree": "tree"}, "evaluation": {"folds": 3}}


def start(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "ensemble", *arguments], **options)


def accuracies(results):
    return [row["accuracy"] for row in results.rows]


@pytest.fixture
def slow(folder):
    model = {"type": MAJORITY, "log": "fits.log", "seconds": 20}
    Path("c.yaml").write_text(yaml.safe_dump(CONFIG | {"models": {"slow": model}}))


def test_a_second_run_into_a_folder_is_refused(slow):
    with start("run", "c.yaml", "--out", "out") as first:
        try:
            wait_for(Path("fits.log").exists)
            with pytest.raises(InputError, match="Another run is writing to out"):
                run_experiment(CONFIG, "out")
        finally:
            first.kill()
    assert len(run_experiment(CONFIG, "out").rows) == 6


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_nothing_outlives_a_run_that_is_killed_while_its_workers_start(slow, folder, number):
    (temporary := folder / "temporary").mkdir()
    with start("run", "c.yaml", "--jobs", "2", env=os.environ | {"TMPDIR": str(temporary)}) as run:
        wait_for(lambda: len(psutil.Process(run.pid).children()) > 2)
        children = psutil.Process(run.pid).children()
        run.send_signal(number)
    assert run.returncode == -number

    def is_gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, children)))
    assert list(temporary.iterdir()) == []


def test_a_plug_in_that_only_this_process_knows_runs_here(folder, monkeypatch):
    kind = type("Local", (DecisionStump,), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Local", kind, raising=False)
    results = run_experiment(CONFIG | {"models": {"local": kind(), "stump": "stump"}}, jobs=2)
    assert accuracies(results)[:3] == accuracies(results)[3:]


@pytest.mark.parametrize("arguments", ["run c.yaml --out out", "train d.csv --out out --model stump"])
def test_the_work_is_finished_when_nobody_reads_on(folder, arguments):
    Path("c.yaml").write_text(yaml.safe_dump(CONFIG))
    with start(*arguments.split(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert Path("out").is_file() or Path("out/report.html").is_file()


def test_windows_word_for_a_closed_pipe_is_understood(command, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", Closed())
        command("train", "d.csv", "--out", "m", "--model", "stump")
    assert repr(load_model("m")) == "DecisionStump()"


@pytest.mark.parametrize(
    "change",
    [
        "outcome = '{'",
        "outcome = replace(outcome, '\"accuracy\": 0.', '\"accuracy\": 0.0')",
        "codes = x'00'",
        "outcome = NULL",
    ],
)
def test_a_damaged_fold_is_computed_again(folder, change):
    expected = accuracies(run_experiment(CONFIG, "out"))
    with closing(sqlite3.connect("out/folds.sqlite")) as database, database:
        database.execute(f"UPDATE folds SET {change} WHERE rowid = 1")
    again = run_experiment(CONFIG, "out")
    assert (again.reused, accuracies(again)) == (5, expected)


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_database_is_set_aside_with_the_earlier_files(folder, kept):
    expected, before = accuracies(run_experiment(CONFIG, "out")), Path("out/results.csv").read_text()
    os.truncate("out/folds.sqlite", kept)
    again = run_experiment(CONFIG, "out")
    assert (accuracies(again), (again.set_aside / "results.csv").read_text()) == (expected, before)


def test_a_folder_with_a_write_ahead_log_opens_and_does_without(folder):
    run_experiment(CONFIG, "out")
    with closing(sqlite3.connect("out/folds.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")
    assert run_experiment(CONFIG, "out").reused == 6
    with closing(sqlite3.connect("out/folds.sqlite")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_infinity_in_yaml_is_a_number(folder):
    Path("c.yaml").write_text(f'datasets: [d.csv]\nmodels: {{m: {{type: "{MAJORITY}", seconds: -.inf}}}}')
    experiment = read_config("c.yaml")
    assert experiment.models["m"]["seconds"] == -float("inf")
    assert read_config(yaml.safe_load(experiment.as_yaml())).models == experiment.models


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_config_keeps_its_accents(folder, encoding):
    Path("c.yaml").write_text("name: año\ndatasets: [d.csv]\nmodels: [stump]", encoding)
    assert read_config("c.yaml").name == "año"


def test_a_long_config_keeps_an_accent_near_its_end(folder):
    Path("c.yaml").write_text("# a comment\n" * 30_000 + "name: año\ndatasets: [d.csv]\nmodels: [stump]", "utf-8")
    assert read_config("c.yaml").name == "año"


def test_a_config_with_a_byte_that_is_no_letter_is_refused_with_its_line(folder):
    Path("c.yaml").write_bytes(b"datasets: [d.csv]\nname: a\x81o\nmodels: [stump]")
    with pytest.raises(InputError, match=r"c\.yaml:2: .* Save the config as UTF-8"):
        read_config("c.yaml")


def test_a_plug_ins_warning_comes_back_from_its_process(folder):
    with pytest.warns(ConvergenceWarning):
        run_experiment(CONFIG | {"models": {"m": {"type": "sklearn.linear_model:LogisticRegression", "max_iter": 1}}})


def test_init_names_a_file_on_another_drive_in_full(command, folder, monkeypatch):
    def no_way(*paths):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr("os.path.relpath", no_way)
        command("init", "d.csv")
    assert read_config("experiment.yaml").sources[0].path == str(folder / "d.csv")


def test_redirected_text_is_utf8_under_any_code_page(folder):
    Path("c.yaml").write_text(yaml.safe_dump(CONFIG | {"datasets": ["d.csv", "sample:iris"]}))
    with start(
        "run", "c.yaml", "--no-report", stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    ) as run:
        assert "χ²".encode() in run.stdout.read()


def test_a_file_that_excel_holds_is_named_with_the_cure(command, monkeypatch):
    def denied(draft, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(draft))

    Path("c.yaml").write_text(yaml.safe_dump(CONFIG))
    monkeypatch.setattr(Path, "replace", denied)
    assert "results.csv: Access is denied. If it is open in Excel" in command("run", "c.yaml", status=1).err
