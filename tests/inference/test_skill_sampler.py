"""The skill family's sampler and optimiser, against PyMC, quadrature and simulation-based calibration."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats

import hyperbayes as hb
from hyperbayes.inference.skill import SkillEngine
from hyperbayes.inference.tempering import tempered

pytestmark = pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
each_model = pytest.mark.parametrize("model", [hb.GLAD(), hb.DARE(), hb.OneCoin()], ids=lambda m: m.name)


def assert_same_posterior(ours, theirs):
    a, b = (az.summary(fit.idata, round_to="none") for fit in (ours, theirs))
    for statistic in ("mean", "sd"):
        z = (a[statistic] - b[statistic]) / np.hypot(a[f"mcse_{statistic}"], b[f"mcse_{statistic}"])
        assert z.abs().max() < 4.5 and (z**2).mean() < 3, statistic
    np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=0.06)


@each_model
@pytest.mark.parametrize("kind", ["gold", "hyper"])
def test_agreement_with_nuts(model, kind):
    crowd = hb.simulate.from_model(model, n_workers=6, n_questions=8, n_choices=3, redundancy=5, seed=1)
    answers, gold = crowd.answers, crowd.truth[:2]
    if kind == "hyper":
        answers, gold = hb.HyperQuestions(k=2, rounds=2).transform(answers), None
    ours, theirs = (hb.fit(answers, model, method=m, gold=gold, draws=2000, progress=False) for m in ("mcmc", "nuts"))
    assert (ours.method, theirs.method) == ("mcmc", "nuts")
    assert_same_posterior(ours, theirs)


@each_model
def test_simulation_based_calibration(model):
    """The true value's rank among the draws is uniform, and so 89% intervals cover it 89% of the time."""
    ranks = {}
    for seed in range(300):
        crowd = hb.simulate.from_model(model, n_workers=6, n_questions=12, n_choices=3, redundancy=4, seed=seed)
        chain = SkillEngine(model, crowd.answers.codes).chain(np.random.default_rng([1, seed]))
        list(chain.warm_up())
        for name, draws in chain.sample(99, 3).draws.items():
            ranks.setdefault(name, []).append((draws < crowd.parameters[name].to_numpy()).sum(axis=0))
    for name, rank in ranks.items():
        assert stats.chisquare(np.bincount(np.array(rank)[:, 0] // 10, minlength=10)).pvalue > 0.001, name
        assert 0.85 < np.mean((np.array(rank) >= 5) & (np.array(rank) <= 93)) < 0.93, name


def test_a_tempered_chain_keeps_the_posterior():
    answers = hb.simulate.from_model(hb.GLAD(), n_workers=5, n_questions=10, n_choices=4, seed=3).answers
    rng = np.random.default_rng(0)
    plain, cold = (SkillEngine(hb.GLAD(), answers.codes).chain(rng) for _ in range(2))
    list(plain.warm_up()), list(cold.warm_up())
    ladder = tempered(cold, rng)
    list(ladder.warm_up())
    a, b = plain.sample(20_000, 1).draws["ability"], ladder.sample(5000, 1).draws["ability"]
    np.testing.assert_allclose(a.mean(axis=0), b.mean(axis=0), atol=0.06)
    np.testing.assert_allclose(a.std(axis=0), b.std(axis=0), rtol=0.08)


def test_a_focused_chain_keeps_the_posterior():
    crowd = hb.simulate.from_model(hb.DARE(), n_workers=40, n_questions=60, redundancy=2, seed=3)
    rng = np.random.default_rng(0)
    plain, whole = (SkillEngine(hb.DARE.infer_net(), crowd.answers.codes).chain(rng) for _ in range(2))
    list(plain.warm_up()), list(whole.warm_up())
    focused = whole.focused(np.argsort(crowd.answers.codes.answers_per_worker))
    list(focused.warm_up())
    before = whole.position.copy()
    focused._move_corner()
    assert 0 < (whole.position != before)[:40].sum() < 10
    a, b = plain.sample(8000, 1).draws, focused.sample(4000, 1).draws
    for name in ("ability", "difficulty"):
        np.testing.assert_allclose(a[name].mean(axis=0), b[name].mean(axis=0), atol=0.08)
        np.testing.assert_allclose(a[name].std(axis=0), b[name].std(axis=0), rtol=0.1)


@pytest.mark.parametrize("model", [hb.GLAD(), hb.DARE.infer_net(), hb.OneCoin()], ids=lambda m: m.name)
def test_the_mode_is_pymcs(model):
    answers = hb.simulate.from_model(model, n_workers=8, n_questions=15, seed=0).answers
    ours = hb.fit(answers, model, method="map").estimate.means
    theirs = pm.find_MAP(model=model.build(answers), progressbar=False, jitter=False, return_inferencedata=True)
    for name in model.variables(answers.codes):
        np.testing.assert_allclose(ours[name], theirs.posterior[name][0, 0], atol=0.02)


@pytest.mark.parametrize("model", [hb.GLAD(), hb.DARE()], ids=lambda m: m.name)
@pytest.mark.parametrize("name", hb.datasets.QUIZZES)
def test_the_quizzes_converge_by_default(real_data, model, name):
    assert hb.fit(hb.datasets.load(name).answers, model, progress=False).converged
