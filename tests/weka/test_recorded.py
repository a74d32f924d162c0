"""Agreement with Weka's recorded results, by the six rules of shared/weka/README.md.

Those for the UCI sets are in ../shared. Those for the bundled samples are in samples/, which record.py writes.
"""

import functools
import json

import numpy as np
import pytest

from ensemble import Bagging, DecisionStump, NaiveBayes, cross_validate, load
from ensemble.core.random import AliasTable, JavaRandom
from ensemble.data.splits import Folds
from ensemble.registry.specs import build
from ensemble.registry.weka import weka_spec
from tests.support import twins
from tests.weka.record import FOLDER, SAMPLES

NAMES = """breast-cancer colic credit-g diabetes glass hypothyroid ionosphere iris kr-vs-kp labor letter segment sonar
    soybean spambase vehicle vote weather-nominal weather-numeric"""
BOOSTED_STUMPS = ["boost_stump_10", "boost_stump_100", "boost_stump_50_p90", "boost_stump_10_resample"]


class WekaBagging(Bagging):
    """Draws Weka's bags, whose seeds are neighbours."""

    def _seeds(self):
        return range(self.random_state, self.random_state + self.n_estimators)


@functools.cache
def read(data, recorded):
    return load(data), json.loads(recorded.read_text())


def uci_case(shared, name):
    return read(shared / f"data/uci/{name}.arff", shared / f"weka/recorded/{name}.json")


def sample_case(name):
    return read(f"sample:{name}", FOLDER / f"{name}.json")


@pytest.fixture(params=[*NAMES.split(), *(f"sample:{name}" for name in SAMPLES)])
def case(request):
    is_sample, _, name = request.param.rpartition(":")
    return sample_case(name) if is_sample else uci_case(request.getfixturevalue("shared"), name)


def digits(text):
    return np.array([int(digit, 36) for digit in text])


def model_for(scheme, recorded):
    model = build(weka_spec(recorded["schemes"][scheme.removesuffix("_mended")]["options"]))
    return WekaBagging(**model.get_params(deep=False)).set_params(oob_score=True) if "bag" in scheme else model


def recorded_branches(stump, data):
    values, split = data.X.column(stump[0]), stump[1]
    return np.where(np.isnan(values), 2, values != split if stump[0] in data.X.schema.nominal else values > split)


def recorded_predictions(stump, data):
    return digits(stump[2])[recorded_branches(stump, data)]


def assert_as_good_as_ours(stump, data, weight):
    ours, branch, y = DecisionStump().fit(data.X, data.y, weight).tree_, recorded_branches(stump, data), data.y.codes
    best = twins.split_cost("entropy", twins.branches(ours, 0, np.asarray(data.X)), y, weight)
    assert twins.split_cost("entropy", branch, y, weight) == pytest.approx(best, abs=1e-12)
    for b in np.unique(branch[weight > 0]):
        totals = np.bincount(y[branch == b], weight[branch == b], len(data.y.classes))
        assert (totals.max() - totals[digits(stump[2])[b]]) / totals.sum() <= 1e-12


def replay(scheme, record, data):
    """Yield the weights that each recorded stump was trained under, having checked each vote."""
    weight, random = np.ones(len(data)) / (len(data) if "resample" in scheme else 1), JavaRandom(1)
    for position, stump in enumerate(record["stumps"]):
        if "bag" in scheme:
            yield (
                np.bincount(AliasTable.of(weight).draw(len(data), JavaRandom(1 + position)), minlength=len(data)) * 1.0
            )
            continue
        if "resample" in scheme:
            yield np.bincount(AliasTable.of(weight).draw(len(data), random), minlength=len(data)) * 1.0
        else:
            yield weight * weka_filter(weight) if "p90" in scheme else weight
        wrong, total = recorded_predictions(stump, data) != data.y.codes, np.cumsum(weight)[-1]
        if record.get("betas", [0])[position]:
            error = np.cumsum(weight * wrong)[-1] / total
            assert np.log((1 - error) / error) == pytest.approx(record["betas"][position], abs=1e-9)
            weight = np.where(wrong, weight * ((1 - error) / error), weight)
            weight = weight * total / np.cumsum(weight)[-1]


def weka_filter(weight):
    descending = np.sort(weight)[::-1]
    return weight >= descending[np.argmax(np.cumsum(descending) > np.cumsum(weight)[-1] * 0.9)]


def assert_same_fit(model, record, data):
    np.testing.assert_array_equal(model.predict_coded(data.X), digits(record["train_predicted"]))
    recorded = np.array(record["train_distributions"])[:, np.argsort(data.y.classes)]
    np.testing.assert_allclose(model.predict_proba(data.X)[:25], recorded, atol=1e-9)
    if "betas" in record:
        np.testing.assert_allclose(model.estimator_weights_, record["betas"], atol=1e-9)
    if "out_of_bag_error" in record:
        assert model.oob_rows_ == record["out_of_bag_rows"]
        assert 1 - model.oob_score_ == pytest.approx(record["out_of_bag_error"], abs=1e-9)


def assert_same_statistics(result, cv, error_tolerance):
    np.testing.assert_array_equal(result.confusion, cv["confusion"])
    assert [100 * result.accuracy, result.kappa] == pytest.approx([cv["pct_correct"], cv["kappa"]], abs=1e-9)
    for name in result.per_class:
        if "area" not in name or error_tolerance:
            ours = [*result.per_class[name], result.weighted[name]]
            theirs = np.array([*cv["per_class"][name], cv["weighted"][name]], dtype=float)
            np.testing.assert_allclose(ours, theirs, atol=0.01 if "area" in name else 1e-9, err_msg=name)
    if error_tolerance:
        errors = [result.mae, result.rmse, 100 * result.rae, 100 * result.rrse]
        assert errors == pytest.approx([cv["mae"], cv["rmse"], cv["rae_pct"], cv["rrse_pct"]], **error_tolerance)


def test_folds_are_exactly_wekas(case):
    data, recorded = case
    for fold, (train, test) in enumerate(Folds(data.y, 10, 1)):
        assert sorted(test) == np.flatnonzero(digits(recorded["cv_fold"]) == fold).tolist()
        assert train[:5].tolist() == recorded["cv_train_head"][fold]


@pytest.mark.parametrize("scheme", ["naive_bayes_mended", "boost_naive_bayes_10_mended"])
@pytest.mark.parametrize("name", NAMES.split())
def test_naive_bayes_agrees(shared, name, scheme):
    assert_naive_bayes_agrees(*uci_case(shared, name), scheme)


def test_naive_bayes_differs_only_on_rows_so_far_above_a_mean_that_weka_loses_them():
    data, recorded = sample_case("breast-cancer")
    model, cells = NaiveBayes().fit(data.X, data.y), np.asarray(data.X)
    differs = model.predict_coded(data.X) != digits(recorded["schemes"]["naive_bayes"]["train_predicted"])
    deviations_above = (cells[differs, :, None] - model.factors_.mean) / model.factors_.deviation
    assert differs.sum() == 3
    assert deviations_above.max(axis=(1, 2)).min() > 8


@pytest.mark.parametrize("name", ["iris", "penguins", "wine"])
def test_naive_bayes_agrees_on_the_samples(name):
    assert_naive_bayes_agrees(*sample_case(name), "naive_bayes")


def assert_naive_bayes_agrees(data, recorded, scheme):
    record, model = recorded["schemes"][scheme], model_for(scheme, recorded)
    assert_same_fit(model.fit(data.X, data.y), record, data)
    result = cross_validate(model, data)
    np.testing.assert_array_equal(result.predicted_codes, digits(record["cv"]["predicted"]))
    assert_same_statistics(result, record["cv"], {"abs": 1e-6})


@pytest.mark.parametrize("scheme", ["stump", *BOOSTED_STUMPS, "bag_stump_10"])
def test_each_recorded_stump_is_one_of_our_best(case, scheme):
    data, recorded = case
    record = recorded["schemes"][scheme]
    for stump, weight in zip(record["stumps"], replay(scheme, record, data), strict=True):
        assert_as_good_as_ours(stump, data, weight)


@pytest.mark.parametrize("scheme", ["stump", *BOOSTED_STUMPS, "bag_stump_10"])
def test_stumps_agree_end_to_end(case, scheme):
    data, recorded = case
    record, model = recorded["schemes"][scheme], model_for(scheme, recorded)
    members = getattr(model.fit(data.X, data.y), "estimators_", [model])
    for member, stump, weight in zip(members, record["stumps"], replay(scheme, record, data), strict=False):
        if (member.predict_coded(data.X) != recorded_predictions(stump, data)).any():
            assert_as_good_as_ours(stump, data, weight)  # A tie, after which the paths may part.
            break
    else:
        assert_same_fit(model, record, data)
    result = cross_validate(model, data)
    differing = np.count_nonzero(result.predicted_codes != digits(record["cv"]["predicted"]))
    assert differing <= max(2, len(data) / 100)
    if not differing:
        assert_same_statistics(result, record["cv"], {"rel": 1e-3} if len(data) > 14 else None)
