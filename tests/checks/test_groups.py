import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest

import hyperbayes as hb


@pytest.fixture(scope="module")
def fit():
    return hb.fit(hb.simulate.from_model(hb.OneCoin(), n_workers=4, n_questions=30).answers, hb.OneCoin())


def test_groups_line_up_and_leave_the_fit_alone(fit):
    tree = hb.checks.idata(fit, log_likelihood=True, posterior_predictive=True, prior_predictive=True, draws=80)
    for group in ("log_likelihood", "posterior_predictive", "prior_predictive"):
        assert dict(tree[group]["answer"].sizes) == {"chain": 4, "draw": 20, "response": 120}
        assert group not in fit.idata
    assert tree.posterior.sizes["draw"] == 20
    assert set(np.unique(tree.posterior_predictive["answer"])) == {0, 1, 2, 3}


def test_arviz_works_under_the_users_ids(fit):
    plt.switch_backend("agg")
    assert "accuracy[w1]" in az.summary(fit.idata, var_names="accuracy").index
    assert len(az.plot_trace(fit.idata, var_names="accuracy").viz["figure"].item().axes) >= 4
    figure = az.plot_forest(fit.idata, var_names="accuracy", combined=True).viz["figure"].item()
    assert "w1" in {text.get_text() for ax in figure.axes for text in ax.texts}
    plt.close("all")
    score = az.loo(hb.checks.idata(fit, log_likelihood=True))
    assert score.elpd == pytest.approx(hb.checks.loo(fit).elpd, abs=0.05)


def test_too_large_a_group_is_refused(fit, monkeypatch):
    monkeypatch.setattr("hyperbayes.checks.groups.MAX_VALUES", 1000)
    with pytest.raises(ValueError, match="Lower draws"):
        hb.checks.log_likelihood(fit)
