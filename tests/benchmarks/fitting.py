"""Fits. Our time includes converting and indexing a fresh array or frame."""

from functools import partial

import numpy as np
from sklearn import ensemble as sklearn_ensemble
from sklearn.naive_bayes import GaussianNB

from ensemble import SAMME, AdaBoostM1, Bagging, NaiveBayes, RandomForest, RealAdaBoost
from tests.benchmarks import peers
from tests.benchmarks.timing import duration, heading, in_turn, ratio, row
from tests.benchmarks.workloads import generated, reference

KINDS = ("integer", "nominal", "missing", "90 % zeros", "no signal")
COLUMNS = (
    "Data",
    "Depth",
    "Ours",
    "GBDT ÷ ours",
    "Ours, 2 threads",
    "GBDT ÷ ours, 2 threads",
    "scikit-learn ÷ ours",
    "Accuracy: ours / LightGBM / XGBoost",
)


def against_gbdt(work, depth, booster=SAMME, with_sklearn=True):
    if work is None:
        return
    fits = {"ours": partial(peers.ours, booster=booster), "lgb": peers.light_gbm, "xgb": peers.xg_boost}
    sides = {(name, threads): partial(fit, work, depth, threads) for threads in (1, 2) for name, fit in fits.items()}
    rounds = int(np.clip(2_000_000 // work.X.size // depth, 2, peers.ROUNDS))
    if with_sklearn:
        sides["sklearn"] = partial(peers.scikit_learn, work, depth, rounds)
    timed, cells = in_turn(sides), []
    for threads in (1, 2):
        gbdt = min(timed["lgb", threads].seconds, timed["xgb", threads].seconds)
        cells += [duration(timed["ours", threads].seconds), ratio(gbdt / timed["ours", threads].seconds)]
    sklearn = with_sklearn and timed["sklearn"].seconds * peers.ROUNDS / rounds / timed["ours", 1].seconds
    cells.append(ratio(sklearn) + "†" * (rounds < peers.ROUNDS) if sklearn else "")
    row(work.title, depth, *cells, " / ".join(peers.accuracy(timed[name, 1].result, work) for name in fits))


def stumps():
    heading("100 stumps", *COLUMNS)
    for shape in [(100_000, 28), (200_000, 4), (200_000, 28), (100_000, 200), (2_000_000, 28)]:
        against_gbdt(generated(*shape), 1)
    for kind in KINDS:
        against_gbdt(generated(200_000, kind=kind), 1, with_sklearn=False)


def trees():
    heading("100 trees", *COLUMNS)
    for depth in (3, 6):
        for shape in [(20_000, 28), (200_000, 4), (200_000, 28), *[(20_000, 1000)] * (depth == 3)]:
            against_gbdt(generated(*shape), depth)
        for work in (*(generated(50_000, kind=kind) for kind in KINDS), reference("adult")):
            against_gbdt(work, depth, with_sklearn=False)
    against_gbdt(reference("connect-4"), 6, with_sklearn=False)


def small():
    heading("Small data", *COLUMNS)
    for depth in (1, 3):
        for work in (generated(150, 4), generated(1000, 10), generated(5000), reference("spambase")):
            against_gbdt(work, depth)


def classes():
    heading("Many classes", *COLUMNS)
    for depth in (1, 4, 10):
        for work in (generated(20_000, n_classes=7), reference("letter")):
            against_gbdt(work, depth)
    against_gbdt(reference("shuttle"), 3)


def real():
    heading("Real AdaBoost", *COLUMNS)
    for work, depth in (
        (generated(20_000), 1),
        (generated(20_000), 6),
        (generated(200_000), 3),
        (reference("adult"), 3),
    ):
        against_gbdt(work, depth, RealAdaBoost, with_sklearn=False)


def paths():
    heading(
        "The other paths, as a multiple of plain reweighting's time",
        "Data",
        "Depth",
        "Rounds",
        "Resampling",
        "Threshold 90",
        "Rows that it keeps",
    )
    for work, depth in (
        (generated(2000), 1),
        (generated(20_000), 3),
        (generated(200_000), 1),
        (reference("spambase"), 3),
        (reference("letter"), 10),
    ):
        if work is not None:
            trial = SAMME(peers.learner(depth), n_estimators=peers.ROUNDS, weight_threshold=90).fit(work.X, work.y)
            fit = partial(
                peers.ours, work, depth, 1, rounds=len(trial.estimators_)
            )  # Filtering can end boosting early.
            timed = in_turn(
                {"plain": fit, "resampled": partial(fit, resample=True), "filtered": partial(fit, weight_threshold=90)}
            )
            kept = np.mean([record.rows for record in timed["filtered"].result.history_]) / len(work.y)
            resampled, filtered = (timed[name].seconds / timed["plain"].seconds for name in ("resampled", "filtered"))
            row(
                work.title,
                depth,
                len(trial.estimators_),
                ratio(resampled),
                ratio(filtered),
                f"{kept:.0%}",
            )


def others():
    heading(
        "Against other libraries' same models",
        "Work",
        "Data",
        "Ours",
        "Theirs ÷ ours",
        "Accuracy: ours / theirs",
    )

    def compare(title, work, our_fit, their_fit, their_accuracy=peers.accuracy):
        ours, theirs = in_turn({"ours": our_fit, "theirs": their_fit}).values()
        accuracies = f"{peers.accuracy(ours.result, work)} / {their_accuracy(theirs.result, work)}"
        row(
            title,
            work.title,
            duration(ours.seconds),
            ratio(theirs.seconds / ours.seconds),
            accuracies,
        )

    def open_cv_accuracy(model, work):
        return f"{100 * np.mean(model.predict(work.test_X.astype(np.float32))[1].ravel() == work.test_y):.1f}"

    work = generated(20_000)
    for depth in (1, 3):
        fit = partial(peers.ours, work, depth, 1, AdaBoostM1)
        compare(
            f"AdaBoost, depth {depth}: scikit-learn",
            work,
            fit,
            partial(peers.scikit_learn, work, depth, peers.ROUNDS),
        )
        compare(f"AdaBoost, depth {depth}: OpenCV", work, fit, partial(peers.open_cv, work, depth), open_cv_accuracy)
    for work in filter(None, (generated(2000), generated(50_000), reference("letter"))):
        for rounds in (10, 50):  # A low learning rate keeps both sides from stopping early.
            fit = partial(peers.ours, work, 1, 1, rounds=rounds, estimator=NaiveBayes(), learning_rate=0.05)
            theirs = sklearn_ensemble.AdaBoostClassifier(GaussianNB(), n_estimators=rounds, learning_rate=0.05)
            compare(f"Boosted naive Bayes, {rounds} rounds", work, fit, partial(_fitted, theirs, work, rounds))
    for work in filter(None, (generated(1000, 10), generated(20_000), reference("letter"))):
        for threads in (1, 2):
            forests = (kind(50, n_jobs=threads) for kind in (RandomForest, sklearn_ensemble.RandomForestClassifier))
            compare(
                f"Forest of 50, {threads} thread{'s' * (threads > 1)}",
                work,
                *(partial(_fitted, model, work, 50) for model in forests),
            )
        bags = (kind(n_estimators=10, n_jobs=1) for kind in (Bagging, sklearn_ensemble.BaggingClassifier))
        compare("10 bagged trees", work, *(partial(_fitted, model, work, 10) for model in bags))


def _fitted(model, work, size):
    assert len(model.fit(work.X, work.y).estimators_) == size, f"{model!r} stopped early"
    return model


def scaling():
    heading(
        "Ten times the work, and two threads",
        "Depth",
        "Rows",
        "Columns",
        "Rounds",
        "1 thread ÷ 2 threads, 200,000 × 28",
        "The same, 20,000 × 280",
    )
    base, tall, wide = generated(20_000), generated(200_000), generated(20_000, 280)
    for depth in (1, 3, 6):
        sides = {
            (name, threads): partial(peers.ours, work, depth, threads)
            for name, work in (("tall", tall), ("wide", wide))
            for threads in (1, 2)
        }
        timed = in_turn(
            sides
            | {"base": partial(peers.ours, base, depth, 1), "long": partial(peers.ours, base, depth, 1, rounds=1000)}
        )
        growth = [ratio(timed[name].seconds / timed["base"].seconds) for name in (("tall", 1), ("wide", 1), "long")]
        row(depth, *growth, *(ratio(timed[name, 1].seconds / timed[name, 2].seconds) for name in ("tall", "wide")))
