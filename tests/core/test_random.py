import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble import InputError
from ensemble.core.random import AliasTable, JavaRandom, independent_seeds
from ensemble.testing import weights

any_weights = st.integers(1, 40).flatmap(lambda n: weights(n, zeros=True))


def test_the_generator_is_javas():
    one, negative = JavaRandom(1), JavaRandom(-7)
    assert [one.next_int() for _ in range(3)] == [-1155869325, 431529176, 1761283695]
    assert [negative.next_int() for _ in range(3)] == [1155869324, -423064701, -1403676116]


@given(st.integers(-(2**40), 2**40), st.integers(1, 70))
def test_shuffling_matches_its_twin(seed, size):
    state, rows = (seed ^ 0x5DEECE66D) % 2**48, list(range(size))
    for last in range(size - 1, 0, -1):
        state = (state * 0x5DEECE66D + 11) % 2**48
        bound, bits = last + 1, state >> 17
        other = bound * bits >> 31 if bound.bit_count() == 1 else bits % bound
        rows[last], rows[other] = rows[other], rows[last]
    assert JavaRandom(seed).shuffled(np.arange(size)).tolist() == rows


@pytest.mark.parametrize(
    ("weight", "rows"),
    [(range(1, 9), [5, 3, 6, 2, 7, 0, 7, 7]), ([0, 5, 0, 1, 0.25, 0, 9, 1, 1, 0], [7, 4, 6, 3, 1, 6, 1, 1, 1, 1])],
)
def test_samples_are_wekas(weight, rows):
    assert AliasTable.of(np.array(weight)).draw(len(rows), JavaRandom(1)).tolist() == rows


@given(any_weights)
def test_an_alias_table_encodes_exactly_its_distribution(weight):
    keep, alias = AliasTable.of(weight)
    kept = np.clip(keep, 0, 1)
    encoded = (kept + np.bincount(alias, 1 - kept, len(weight))) / len(weight)
    np.testing.assert_allclose(encoded, weight / weight.sum(), atol=1e-13)
    assert not encoded[weight == 0].any()


@given(any_weights, st.integers(0, 1000))
def test_a_row_of_no_weight_is_never_drawn(weight, seed):
    assert weight[AliasTable.of(weight).draw(500, JavaRandom(seed))].all()


@pytest.mark.parametrize("weight", [[], [0, 0], [1, -1, 1], [1, np.nan], [1, np.inf]])
def test_weights_that_are_no_distribution_are_refused(weight):
    with pytest.raises(InputError, match="finite weights"):
        AliasTable.of(np.array(weight))


def test_neighbouring_seeds_share_no_members():
    assert not set(independent_seeds(1, 100)) & set(independent_seeds(2, 100))
