"""Every model goes through every tool that takes a model or its fit."""

import numpy as np
import pytest

import hyperbayes as hb

NAMES = ["Crowd", "Expertise", "GLAD", "DARE", "OneCoin", "DawidSkene", "PooledDawidSkene", "MACE"]
pytestmark = [
    pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning"),
    pytest.mark.parametrize("model", [getattr(hb, name)() for name in NAMES], ids=NAMES),
]


@pytest.fixture(scope="module")
def crowd():
    shape = {"n_workers": 6, "n_questions": 40, "n_choices": 3, "redundancy": 5}
    return hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.85}, seed=1, **shape)


def test_comparison(model, crowd):
    table = hb.compare(crowd.answers, {"it": model}, truth=crowd.truth, method="map", folds=2, progress=False).table
    assert table.loc["it", "accuracy"] > 0.9 and table.notna().all(axis=None)


def test_simulation_and_prior_checks(model, crowd):
    assert hb.simulate.from_model(model, crowd.answers).answers.n_answers == 200
    assert np.isfinite(hb.checks.prior_predictive(crowd.answers, model, draws=20).table["expected"]).all()


def test_the_workbench(model, crowd, tmp_path):
    fit = hb.fit(crowd.answers, model, chains=2, draws=60, progress=False)
    assert np.isfinite(hb.checks.log_likelihood(fit)).all()
    assert np.isfinite(hb.checks.posterior_predictive(fit, draws=20).table["expected"]).all()
    assert len(hb.checks.prior_sensitivity(fit, method="map", progress=False)) > 0
    assert len(hb.workers.hire(fit, 2)) == 2 and len(hb.questions.ask_again(fit, 3)) == 3
    assert hb.workers.flags(fit).empty
    forecast = hb.redundancy.forecast(fit, [1, 3], aggregator=hb.MajorityVote(), trust_model=True, progress=False)
    assert 0.7 < forecast["accuracy"][1] < forecast["accuracy"][3]
    assert model.name in hb.report(fit, tmp_path / "report.html").read_text(encoding="utf-8")
