import json
import re

import jsonschema
import pytest
import yaml

from ensemble import AdaBoostM1, Bagging, DecisionStump, DecisionTree, InputError, NaiveBayes, Vote
from ensemble.experiment.config.parsing import read_config, read_spec
from ensemble.experiment.config.reference import json_schema
from ensemble.registry.specs import build
from ensemble.registry.types import plug_ins
from tests.support.examples import CONFIGS


@pytest.fixture
def read(folder):
    def read_text(text):
        (folder / "c.yaml").write_text(text)
        return read_config("c.yaml")

    return read_text


def test_the_fields_type_decides_what_a_scalar_means(read):
    experiment = read(
        "datasets: [{path: d.csv, target: no, ignore: [010, 1e3]}]\nmodels: {m: {type: samme, learning_rate: 1e-3}}"
    )
    assert (experiment.sources[0].options.target, experiment.sources[0].options.ignore) == ("no", ("010", "1e3"))
    assert experiment.models["m"]["learning_rate"] == 0.001


def test_all_errors_come_at_once_each_with_its_line(read):
    text = """\
datasets: [d.csv, absent.csv, "sample:irs"]
models:
  m:
    type: adaboost_m1
    n_estimators: 2.7
    n_estimators: 3
    n_estimaters: 4
    weight_threshold: 150
    estimator: {type: tre}
evaluation: {baseline: n, metrics: [kapa]}
"""
    with pytest.raises(InputError) as refusal:
        read(text)
    expected = [
        "1: No file matches 'absent.csv'",
        "1: .*Did you mean 'iris'",
        "5: n_estimators must be a whole number",
        "6: 'n_estimators' is given twice",
        "7: .*Did you mean 'n_estimators'",
        "8: weight_threshold must be .*at most 100",
        "9: .*Did you mean 'tree'",
        "10: .*Did you mean 'kappa'",
        "10: There is no model 'n'",
    ]
    for line, pattern in zip(str(refusal.value).splitlines(), expected, strict=True):
        assert re.match(f"c.yaml:{pattern}", line), line


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datasets: [d.csv]\nmodels:\n\tm: stump", "c.yaml:3: .*tab"),
        ("datasets: [d.csv\nmodels: {m: stump}", "c.yaml:2: This is not valid YAML"),
        ("", "needs `datasets`"),
        ("- a", "must be a mapping"),
        ("datasets: [d.csv]\nmodels: {m: {n_estimators: 3}}", "c.yaml:2: A model needs a `type`"),
        ("datasets: [d.csv]\nmodels: {m: {type: 'os:system', command: ls}}", "not a classifier"),
        ("datasets: [d.csv]\nmodels: {m: {type: 'sklearn.svm:SVC', kernal: rbf}}", "Did you mean 'kernel'"),
        ("datasets: [d.csv]\nmodels: {m: {type: tree, grid: {max_depth: 3}}}", "must be a list"),
        ("datasets: [d.csv]\nmodels: {m: {type: samme, grid: {estimator.max_depth: [3]}}}", "has no `estimator`"),
        ("datasets: [d.csv]\nmodels: {m: {type: tree, grid: {depth: [3]}}}", "Did you mean 'max_depth'"),
        ("datasets: [d.csv]\nmodels: {v: {type: vote, estimators: []}}", "Vote needs `estimators`"),
        ("datasets: [d.csv]\nmodels: [stump]\nevaluation: {folds: 3, split: 66}", "not both"),
        ("datasets: [$NO_SUCH_VARIABLE/d.csv]\nmodels: [stump]", "NO_SUCH_VARIABLE is not set"),
        pytest.param("a: " + "[" * 100_000, "nesting", id="nesting"),
        pytest.param(
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "aliases",
            id="aliases",
        ),
        pytest.param("models: {m: &m {type: bagging, estimator: *m}}", "aliases", id="loop"),
        pytest.param(
            f"models: {{m: {{type: tree, grid: {{max_depth: &n {list(range(1, 999))}, random_state: *n}}}}}}",
            "grid size",
            id="grid",
        ),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_paths_and_plug_ins_are_found_beside_the_config(folder, monkeypatch):
    (folder / "beside.py").write_text("from tests.support.plug_ins import Majority as Mine")
    (folder / "c.yaml").write_text("datasets: ['*.csv']\nmodels: {m: {type: 'beside:Mine', seconds: 1e-3}}")
    monkeypatch.chdir(folder.parent)
    experiment = read_config(folder / "c.yaml")
    assert (experiment.sources[0].path, build(experiment.models["m"]).seconds) == (str(folder / "d.csv"), 0.001)


def test_a_package_registers_a_plug_in_by_entry_point(folder, monkeypatch, request):
    (info := folder / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0")
    (info / "entry_points.txt").write_text("[ensemble.classifiers]\nmajority = tests.support.plug_ins:Majority")
    monkeypatch.syspath_prepend(folder)
    plug_ins.cache_clear()
    request.addfinalizer(plug_ins.cache_clear)
    assert type(build(read_spec("{type: bagging, estimator: majority}")).estimator).__name__ == "Majority"


def test_a_grid_reaches_nested_parameters_and_the_resolved_config_reads_back(read):
    experiment = read("""
datasets: [{path: d.csv, ignore: z}]
models:
  b: {type: samme, estimator: tree, class_weight: {a: 2}, grid: {n_estimators: [1, 2], estimator.max_depth: [1, null]}}
  v: {type: vote, estimators: [stump, tree], grid: {estimators.1.criterion: [entropy]}}
  w: {weka: AdaBoostM1 -Q, grid: {estimator: [naive_bayes]}}
evaluation: {baseline: b}
""")
    assert experiment.baseline == "b[n_estimators=1,estimator.max_depth=1]"
    assert [repr(build(spec)) for spec in list(experiment.models.values())[3:]] == [
        "SAMME(estimator=DecisionTree(max_depth=None), n_estimators=2, class_weight={'a': 2})",
        "Vote(estimators=[DecisionStump(), DecisionTree(criterion='entropy')])",
        "AdaBoostM1(estimator=NaiveBayes(), resample=True)",
    ]
    assert read(experiment.as_yaml()).as_yaml() == experiment.as_yaml()


def test_a_mapping_may_hold_models():
    model = Vote([AdaBoostM1(DecisionTree(2)), NaiveBayes()])
    assert repr(build(read_config({"datasets": ["sample:iris"], "models": {"m": model}}).models["m"])) == repr(model)


@pytest.mark.parametrize(
    ("scheme", "model"),
    [
        ("weka.classifiers.trees.DecisionStump", DecisionStump()),
        ("NaiveBayes -batch-size 100", NaiveBayes()),
        (
            "AdaBoostM1 -I 50 -Q -P 90 -S -7 -W NaiveBayes",
            AdaBoostM1(NaiveBayes(), n_estimators=50, resample=True, weight_threshold=90, random_state=-7),
        ),
        (
            "weka.classifiers.meta.Bagging -P 58 -O -W .AdaBoostM1 -- -I 3 -W DecisionStump",
            Bagging(AdaBoostM1(DecisionStump(), n_estimators=3), max_samples=0.58, oob_score=True),
        ),
    ],
)
def test_a_weka_string_builds_the_same_model(scheme, model):
    assert repr(build(read_spec(scheme))) == repr(model)


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        ("AdaBoostM1 -W weka.classifiers.trees.J48 -- -C 0.25", "'J48'. The nearest is {type: tree"),
        ("NaiveBayes -K", "'-K'. The nearest"),
        ("Bagging -I 5", "REPTree"),
        ("AdaBoostM1 -x 5", "--folds"),
        ("AdaBoostM1 -I many", "whole number"),
        ("AdaBoostM1 -P 150", "at most 100"),
    ],
)
def test_what_we_lack_of_weka_is_refused_by_name(scheme, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_spec(scheme)


def test_the_json_schema_accepts_our_configs_and_spots_mistakes():
    schema = json.loads(json.dumps(json_schema()))
    for path in [*CONFIGS.glob("*.yaml"), *CONFIGS.glob("published/*.yaml")]:
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    for mistake in ({"depth": 3}, {"max_depth": 0}, {"criterion": "best"}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(
                {"datasets": ["d"], "models": {"m": {"type": "samme", "estimator": {"type": "tree"} | mistake}}}, schema
            )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_people_save_it(folder, encoding):
    name = "größe" if encoding == "cp1252" else "Demu 👩‍🔧"
    (folder / "c.yaml").write_text(
        f"name: {name}\ndatasets: [d.csv]\nmodels: {{m: {{type: SAMME, n_estimators: '3'}}}}", encoding
    )
    experiment = read_config("c.yaml")
    assert (experiment.name, repr(build(experiment.models["m"]))) == (name, "SAMME(n_estimators=3)")
