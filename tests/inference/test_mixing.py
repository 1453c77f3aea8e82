import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from hyperbayes.inference.mixing import mixing


@pytest.mark.parametrize("length", [101, 1000])
@pytest.mark.parametrize("kind", ["plain", "apart", "wider", "tied"])
def test_the_figures_are_arvizs(kind, length):
    noise = np.random.default_rng(length).standard_t(3, size=(5, 4, length))
    draws = np.stack([lfilter([1], [1, -r], x) for r, x in zip((-0.5, 0, 0.5, 0.9, 0.98), noise, strict=True)], axis=2)
    if kind == "apart":
        draws[0] += 2
    if kind == "wider":
        draws[0] *= 3
    draws = (draws.round() if kind == "tied" else draws).astype(np.float32)
    found, axes = mixing(draws), {"chain_axis": 0, "draw_axis": 1}
    np.testing.assert_allclose(found.rhat, array_stats.rhat(draws.astype(float), **axes), rtol=1e-6)
    np.testing.assert_allclose(found.ess, array_stats.ess(draws.astype(float), **axes), rtol=1e-6)


def test_a_constant_or_missing_parameter_has_no_figures():
    draws = np.stack([np.ones((4, 50)), np.full((4, 50), np.nan)], axis=2)
    assert np.isnan(mixing(draws)).all()
