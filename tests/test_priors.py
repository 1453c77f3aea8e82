import numpy as np
import pymc as pm
import pytest
from scipy import stats

import hyperbayes as hb
from hyperbayes.priors import FAMILIES, Prior


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pymc_dist_keeps_the_meaning_of_each_parameter(family):
    given = dict(zip(FAMILIES[family].parameters, (1.5, 2.0, 0.25, 4.0), strict=False))
    if family == "Dirichlet":
        given = {"a": [1.0, 2.0]}
    assert Prior.of(getattr(pm, family).dist(**given), support="simplex" if family == "Dirichlet" else "real") == Prior(
        family, **given
    )


def test_other_parametrisations_are_converted():
    assert Prior.of(pm.Normal.dist(1, tau=4)) == Prior("Normal", mu=1, sigma=0.5)
    assert Prior.of(pm.Gamma.dist(mu=1, sigma=0.1)).values == pytest.approx((100, 100))


@pytest.mark.parametrize(
    ("prior", "reference"),
    [
        (Prior("Normal", mu=1, sigma=2), stats.norm(1, 2)),
        (Prior("Gamma", alpha=2, beta=0.1), stats.gamma(2, scale=10)),
        (Prior("LogNormal", mu=1, sigma=2), stats.lognorm(2, scale=np.e)),
        (Prior("Beta", alpha=2, beta=5), stats.beta(2, 5)),
        (Prior("Laplace", mu=1, b=2), stats.laplace(1, 2)),
    ],
)
def test_draws_follow_the_distribution(prior, reference):
    assert stats.kstest(prior.draw((2000,), np.random.default_rng(0)), reference.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hb.GLAD(abilty=pm.Normal.dist()), "Did you mean 'ability'"),
        (lambda: hb.GLAD(ability=2), "needs a prior such as"),
        (lambda: hb.GLAD(ability=None), "needs a prior such as"),
        (lambda: hb.GLAD(ability=pm.Poisson.dist(2)), "Unknown prior family 'Poisson'"),
        (lambda: hb.GLAD(ability=pm.Normal.dist(pm.Normal.dist())), "must be numbers"),
        (lambda: hb.DARE(discrimination=pm.Normal.dist()), "above zero"),
        (lambda: hb.OneCoin(ability=pm.Uniform.dist(0, 2)), "between 0 and 1"),
        (lambda: Prior("Normal", mu=0, sigma=-1), "sigma must be above zero"),
        (lambda: Prior("Normal", mu=np.nan, sigma=1), "mu must be finite"),
        (lambda: Prior("Normal", mean=0, sd=1), "takes mu, sigma"),
    ],
)
def test_a_bad_prior_is_refused_when_made(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_models_are_values():
    assert hb.GLAD(ability=pm.Normal.dist(1, 1)) == hb.GLAD()
    assert len({hb.GLAD(), hb.GLAD(), hb.GLAD(ability=pm.Normal.dist(0, 2))}) == 2
