"""python -m tests.weka.record: run Weka on the bundled samples, and write what it gives to samples/.

It needs Java and the `bench` extra, which brings Weka's jar.
"""

import importlib.util
import json
from pathlib import Path

import numpy as np

from ensemble import Dataset, load

FOLDER = Path(__file__).with_name("samples")
SAMPLES = ["breast-cancer", "iris", "penguins", "wine"]
_STUMP, _BAYES, _BOOST = (
    f"weka.classifiers.{name}" for name in ("trees.DecisionStump", "bayes.NaiveBayes", "meta.AdaBoostM1")
)
SCHEMES = {
    "stump": _STUMP,
    "boost_stump_10": f"{_BOOST} -I 10 -W {_STUMP}",
    "boost_stump_100": f"{_BOOST} -I 100 -W {_STUMP}",
    "boost_stump_50_p90": f"{_BOOST} -P 90 -I 50 -W {_STUMP}",
    "boost_stump_10_resample": f"{_BOOST} -Q -I 10 -W {_STUMP}",
    "bag_stump_10": f"weka.classifiers.meta.Bagging -I 10 -W {_STUMP}",
    "naive_bayes": _BAYES,
}
_MEASURES = {
    "recall": "Recall",
    "fp_rate": "FalsePositiveRate",
    "precision": "Precision",
    "f_measure": "FMeasure",
    "mcc": "MatthewsCorrelation",
    "roc_area": "AreaUnderROC",
    "prc_area": "AreaUnderPRC",
}


def java(name):
    import jpype

    if not jpype.isJVMStarted():
        jpype.startJVM(classpath=list(map(str, Path(importlib.util.find_spec("weka").origin).parent.rglob("*.jar"))))
    return jpype.JClass(name)


def field(model, name, owner=None):
    found = (java(owner).class_ if owner else model.getClass()).getDeclaredField(name)
    found.setAccessible(True)
    return found.get(model)


def instances_of(data):
    """Labels are written as their positions."""
    sizes = [*(len(column.labels or ()) for column in data.X.schema.columns), len(data.y.classes)]
    kinds = [f"{{{','.join(map(str, range(size)))}}}" if size else "numeric" for size in sizes]
    rows = np.column_stack([data.X, data.y.codes]).tolist()
    lines = [
        "@relation sample",
        *(f"@attribute a{at} {kind}" for at, kind in enumerate(kinds)),
        "@data",
        *(",".join("?" if cell != cell else f"{cell:.17g}" for cell in row) for row in rows),
    ]
    instances = java("weka.core.Instances")(java("java.io.StringReader")("\n".join(lines)))
    instances.setClassIndex(len(sizes) - 1)
    return instances


def digits(numbers):
    return "".join(np.base_repr(int(number), 36).lower() for number in numbers)


def folds_of(data):
    """Each fold's test rows and training rows, found by folding a table of the rows' own numbers."""
    numbered = instances_of(Dataset.of(np.arange(len(data))[:, None], data.y))
    numbered.randomize(random := java("java.util.Random")(1))
    numbered.stratify(10)
    parts = [(numbered.trainCV(10, fold, random), numbered.testCV(10, fold)) for fold in range(10)]
    return [[[int(row.value(0)) for row in part] for part in pair] for pair in parts]


def stump_of(stump):
    labels = digits(np.argmax(list(branch)) for branch in field(stump, "m_Distribution"))
    return [int(field(stump, "m_AttIndex")), float(field(stump, "m_SplitPoint")), labels]


def built(options, *more):
    name, *flags = options.split()
    return java("weka.classifiers.AbstractClassifier").forName(name, [*more, *flags])


def record_fit(options, instances):
    is_bag, is_boosted = "Bagging" in options, _BOOST in options
    model = built(options, *["-O"] * is_bag)
    model.buildClassifier(instances)
    found = {
        "train_predicted": digits(map(model.classifyInstance, instances)),
        "train_distributions": [
            [float(f"{p:.12g}") for p in model.distributionForInstance(row)] for row in list(instances)[:25]
        ],
    }
    members = [model]
    if is_bag or is_boosted:
        members = list(field(model, "m_Classifiers", "weka.classifiers.IteratedSingleClassifierEnhancer"))
    if is_boosted:
        members = members[: int(field(model, "m_NumIterationsPerformed"))]
        found["betas"] = list(field(model, "m_Betas"))[: len(members)]
    if is_bag:
        scored = model.getOutOfBagEvaluationObject()
        found |= {"out_of_bag_error": scored.errorRate(), "out_of_bag_rows": int(scored.numInstances())}
    return found | ({"stumps": list(map(stump_of, members))} if _STUMP in options else {})


def record_cross_validation(options, instances, tested):
    """`tested` lists the rows in the order that the folds test them."""
    result, classes = java("weka.classifiers.Evaluation")(instances), range(instances.numClasses())
    result.crossValidateModel(built(options), instances, 10, java("java.util.Random")(1))
    predicted = np.array([one.predicted() for one in result.predictions()])[np.argsort(tested)]
    per_class = {name: getattr(result, method[0].lower() + method[1:], None) for name, method in _MEASURES.items()}
    per_class["mcc"] = result.matthewsCorrelationCoefficient
    return {
        "predicted": digits(predicted),
        "confusion": [list(map(int, row)) for row in result.confusionMatrix()],
        "pct_correct": result.pctCorrect(),
        "kappa": result.kappa(),
        "mae": result.meanAbsoluteError(),
        "rmse": result.rootMeanSquaredError(),
        "rae_pct": result.relativeAbsoluteError(),
        "rrse_pct": result.rootRelativeSquaredError(),
        "per_class": {name: list(map(measure, classes)) for name, measure in per_class.items()},
        "weighted": {name: getattr(result, f"weighted{method}")() for name, method in _MEASURES.items()},
    }


def record(data):
    instances, folds = instances_of(data), folds_of(data)
    tested = np.concatenate([test for _, test in folds])
    return {
        "weka_version": str(java("weka.core.Version").VERSION),
        "cv_fold": digits(np.repeat(range(10), [len(test) for _, test in folds])[np.argsort(tested)]),
        "cv_train_head": [train[:5] for train, _ in folds],
        "schemes": {
            name: {
                "options": options,
                **record_fit(options, instances),
                "cv": record_cross_validation(options, instances, tested),
            }
            for name, options in SCHEMES.items()
        },
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in SAMPLES:
        (FOLDER / f"{name}.json").write_text(json.dumps(record(load(f"sample:{name}")), separators=(",", ":")) + "\n")
