"""The small kernels that stand in for NumPy's and SciPy's functions, against those."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from dentpick.cell.arrays import counting_sort, extremes
from dentpick.cell.transforms import unit
from dentpick.cell.voxels import distinct
from dentpick.perception.algebra import gaps_between, least_squares, principal_axis

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators, st.integers(1, 10), st.sampled_from([1e-9, 0.3]))
def test_least_squares_is_ridge_regression_on_the_first_columns(rng, terms, ridge):
    rows = rng.normal(size=(terms + 1, 60))
    stacked = np.vstack([rows[:-1, :40].T, np.sqrt(ridge) * np.eye(terms)])
    theirs = np.linalg.lstsq(stacked, np.append(rows[-1, :40], np.zeros(terms)))[0]
    assert least_squares(rows, 40, ridge) == pytest.approx(theirs, abs=1e-9)


@given(generators, st.sampled_from([1e-4, 1.0]))
def test_the_principal_axis_has_the_greatest_variance(rng, scale):
    covariance = np.cov(rng.normal(size=(3, 30)) * scale)
    axis = unit(principal_axis(covariance))
    assert axis @ covariance @ axis == pytest.approx(np.linalg.eigvalsh(covariance)[-1], rel=1e-4)


def test_points_that_coincide_still_have_an_axis():
    assert np.isfinite(unit(principal_axis(np.zeros((3, 3))))).all()


@given(generators)
def test_gaps_and_extremes(rng):
    points = rng.normal(size=(rng.integers(1, 30), 3))
    assert gaps_between(points) == pytest.approx(cdist(points, points))
    assert (extremes(points) == [points.min(axis=0), points.max(axis=0)]).all()


@given(st.lists(st.integers(-(2**62), 2**62) | st.integers(-3, 3)))
def test_distinct_keys_are_numpys(keys):
    keys = np.array(keys, np.int64)
    found, places = distinct(keys)
    assert found.tolist() == np.unique(keys).tolist()
    assert (found[places] == keys).all()
    starts, order = counting_sort(places, len(found))
    assert (order == np.argsort(keys, kind="stable")).all()
    assert (starts[:-1] == np.searchsorted(keys[order], found)).all()
