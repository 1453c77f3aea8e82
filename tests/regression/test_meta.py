import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import hyperbayes as hb
from hyperbayes.regression.meta import meta_regression


def test_exact_measurements_give_least_squares():
    rng = np.random.default_rng(0)
    x = rng.normal(1e6, 100, size=200)
    z = 0.01 * (x - 1e6) + rng.normal(0, 0.5, size=200)
    beta, sigma = meta_regression(np.column_stack([np.ones(200), x]), z, np.full(200, 1e9), 3.0, rng)
    line = stats.linregress(x, z)
    assert beta[:, 1].mean() == pytest.approx(line.slope, rel=0.005)
    assert beta[:, 1].std() == pytest.approx(line.stderr, rel=0.05)
    assert sigma.mean() == pytest.approx(np.std(z - line.intercept - line.slope * x, ddof=2), rel=0.02)


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
@pytest.mark.parametrize(("units", "name"), [("workers", "ability"), ("questions", "difficulty")])
def test_the_slope_is_not_flattened_by_shrinkage(units, name):
    model, rng = hb.DARE.infer_net(), np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 500))
    shape = {"n_workers": 500, "n_questions": 500, "redundancy": 8}
    answers = hb.simulate.from_model(model, parameters={name: 0.6 * x + 0.8 * noise}, **shape).answers
    fit = hb.fit(answers, model, draws=200)
    covariates = pd.DataFrame({"x": x}, getattr(answers, units))
    slope = getattr(hb, units).regress(fit, covariates).loc["x"]
    assert abs(slope["estimate"] - 0.6) < 2.5 * slope["sd"] < 0.2
    assert np.polyfit(x, getattr(fit, units)[name], 1)[0] < 0.4


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
def test_a_skewed_prior_and_weak_evidence():
    """Crowd's difficulty is Beta(α, 1), and many of its posteriors are wider than that."""
    model, rng = hb.Crowd(population="estimated"), np.random.default_rng(0)
    design = hb.simulate.layout(n_workers=60, n_questions=200, redundancy=10)
    population = {"concentration": 2, "expert_share": 0.3, "prevalence": np.full(4, 0.25)}
    population |= {"carelessness_mean": 0.15, "carelessness_concentration": 4, "habit_concentration": 3}
    crowd = hb.simulate.from_model(model, design, parameters=model.population_draw(design, population, rng))
    y = special.logit(crowd.parameters["difficulty"])
    x = (y / y.std() + rng.normal(size=200)).rename("x")
    slope = hb.questions.regress(hb.fit(crowd.answers, model, draws=150), x).loc["x"]
    assert abs(slope["estimate"] - np.polyfit(x, y, 1)[0]) < 2.5 * slope["sd"] < 0.7
