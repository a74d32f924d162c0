import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import datasets

from ensemble.core.errors import InputError
from ensemble.data.samples import SAMPLES, gaussian_quantiles, nested_spheres
from ensemble.readers import load


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_has_the_rows_that_its_description_counts(name):
    data = load(f"sample:{name}")
    assert (data.name, f"{len(data):,}") == (name, SAMPLES[name].description.split()[0])
    assert data.y.codes.min() == 0


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer"])
def test_a_bundled_file_equals_its_source(name):
    data, original = load(f"sample:{name}"), getattr(datasets, f"load_{name.replace('-', '_')}")()
    assert_array_equal(data.X, original.data)
    assert data.y.tolist() == original.target_names[original.target].tolist()


def test_penguins_mix_types_and_have_gaps():
    data = load("sample:penguins")
    assert (data.y.name, len(data.X.schema.nominal), np.isnan(data.X).sum()) == ("species", 2, 19)


def test_the_toy_set():
    assert load("sample:toy").y.tolist() == ["1", "1", "-1", "-1", "1"]


def test_options_apply_to_generated_samples():
    assert load("sample:toy", ignore="x1").X.schema.names == ("x2",)


def test_nested_spheres_follow_their_rule_and_their_seed():
    data = nested_spheres(500, seed=3)
    assert_array_equal(data.y == "1", (np.asarray(data.X) ** 2).sum(axis=1) > 9.34)
    assert_array_equal(data.X, nested_spheres(500, seed=3).X)
    assert not np.isin(load("sample:esl-10-2").X, load("sample:esl-10-2-test").X).any()


def test_gaussian_quantiles_swap_the_classes_of_the_second_set():
    data = gaussian_quantiles(seed=1)
    for rows, centre, variance, inner in [(slice(500), 0, 2, 0), (slice(500, 900), 3, 1.5, 1)]:
        offsets, is_inner = np.asarray(data.X)[rows] - centre, data.y.codes[rows] == inner
        radii = np.hypot(*offsets.T)
        assert offsets.var() == pytest.approx(variance, rel=0.15)
        assert (is_inner.mean(), radii[is_inner].max() < radii[~is_inner].min()) == (0.5, True)


def test_an_unknown_sample_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'penguins'"):
        load("sample:pengiuns")


def test_samples_load_without_heavy_libraries():
    script = """
import sys
from ensemble.readers import load
from ensemble.data.samples import SAMPLES
for name in SAMPLES:
    load(f"sample:{name}")
print(*{"polars", "sklearn", "numba"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
