"""Predicting, reading, and everything else that a user can call."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy.io import arff

from ensemble import Dataset, DecisionStump, Evaluation, load, load_model, save_model
from ensemble.data.splits import Folds
from tests.benchmarks import peers
from tests.benchmarks.timing import duration, heading, in_turn, ratio, row
from tests.benchmarks.workloads import generated


def predicting():
    heading(
        "Predicting with 100 members",
        "Rows",
        "Depth",
        "Ours",
        "GBDT ÷ ours",
        "Ours, 2 threads",
        "GBDT ÷ ours, 2 threads",
    )
    work, X = generated(20_000), generated(200_000, seed=8).X
    for rows, depth, calls in ((X, 1, 1), (X, 3, 1), (X, 6, 1), (X[:1], 3, 200)):
        cells = []
        for threads in (1, 2):
            ours, light, xg = (fit(work, depth, threads) for fit in (peers.ours, peers.light_gbm, peers.xg_boost))
            predictors = [ours.predict_proba, light.predict_proba, xg.predict_proba]
            first, *others = (
                timed.seconds / calls
                for timed in in_turn(
                    dict(enumerate(partial(_repeat, predict, rows, calls) for predict in predictors))
                ).values()
            )
            cells += [duration(first), ratio(min(others) / first)]
        row(f"{len(rows):,}", depth, *cells)


def _repeat(predict, rows, calls):
    for _ in range(calls):
        predict(rows)


def reading():
    heading("Reading 200,000 × 20", "File", "Ours", "Comparison", "Ratio")
    work = generated(200_000, 20)
    frame = pl.DataFrame(work.X.round(6)).with_columns(label=pl.Series(np.array(["no", "yes"])[work.y]))
    with tempfile.TemporaryDirectory() as folder:
        csv_file, arff_file = Path(folder, "data.csv"), Path(folder, "data.arff")
        frame.write_csv(csv_file)
        header = [
            "@relation r",
            *(f"@attribute {name} numeric" for name in frame.columns[:-1]),
            "@attribute label {no,yes}",
            "@data",
        ]
        arff_file.write_text("\n".join([*header, frame.write_csv(include_header=False)]))
        ours, theirs = in_turn({"ours": partial(load, arff_file), "scipy": partial(arff.loadarff, arff_file)}).values()
        row("ARFF", duration(ours.seconds), "scipy ÷ ours", ratio(theirs.seconds / ours.seconds))
        ours, theirs = in_turn({"ours": partial(load, csv_file), "polars": partial(pl.read_csv, csv_file)}).values()
        row("CSV", duration(ours.seconds), "ours ÷ Polars", ratio(ours.seconds / theirs.seconds))


_MEMORY = """
import sys
from pathlib import Path
from tests.benchmarks import peers
from tests.benchmarks.workloads import generated
def kilobytes(field):
    return int(Path("/proc/self/status").read_text().split(field)[1].split()[0])
fit, (rows, columns, depth) = getattr(peers, sys.argv[1]), map(int, sys.argv[2:])
fit(generated(3000), 3, 2)
work = generated(rows, columns)
Path("/proc/self/clear_refs").write_text("5")
before = kilobytes("VmRSS:")
fit(work, depth, 2)
print((kilobytes("VmHWM:") - before) * 1024 / work.X.nbytes)
"""


def memory():
    heading(
        "Peak memory of a fit beyond its input, as a multiple of the input",
        "Data",
        "Depth",
        "Ours",
        "LightGBM",
        "XGBoost",
    )
    for shape in (
        ((1_000_000, 4, 1), (500_000, 28, 1), (500_000, 28, 6), (20_000, 500, 3)) if sys.platform == "linux" else ()
    ):
        used = [
            float(subprocess.check_output([sys.executable, "-c", _MEMORY, fit, *map(str, shape)]))
            for fit in ("ours", "light_gbm", "xg_boost")
        ]
        row(f"{shape[0]:,} × {shape[1]}", shape[2], ratio(used[0]), *map(ratio, used[1:]))


def everything_else():
    heading("Other calls, on 200,000 × 28 with 100 depth-3 trees", "Call", "Time")
    work = generated(200_000)
    model, data = peers.ours(work, 3, -1), Dataset.of(work.X, work.y)
    text = {f"x{at}": np.char.add("label", (np.abs(work.X[:, at]) * 20).astype(int).astype(str)) for at in range(10)}
    frames = {"pandas": pd.DataFrame(text), "Polars": pl.DataFrame(text)}
    probabilities, labels = model.predict_proba(work.X), np.array(["no", "yes"], dtype=object)[work.y]
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            "`staged_predict`, all stages": lambda: sum(1 for _ in model.staged_predict(work.X)),
            "`staged_predict_proba`, all stages": lambda: sum(1 for _ in model.staged_predict_proba(work.X)),
            "`contributions`": partial(model.contributions, work.X),
            "`hardest_rows`": partial(model.hardest_rows, work.X, work.y),
            "Every metric, and the summary": lambda: str(
                Evaluation(data.y, probabilities.argmax(axis=1), probabilities, data.weights)
            ),
            "Building 10 folds": lambda: list(Folds(data.y, 10, 1)),
            **{
                f"A stump on a {name} frame of 10 text columns": partial(DecisionStump().fit, frame, labels)
                for name, frame in frames.items()
            },
            "`save_model` and `load_model`": lambda: (
                save_model(model, Path(folder, "m")),
                load_model(Path(folder, "m")),
            ),
        }
        for title, timed in in_turn(calls, most=3).items():
            row(title, duration(timed.seconds))
