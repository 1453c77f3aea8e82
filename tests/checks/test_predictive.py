import pandas as pd
import pytest

import hyperbayes as hb


def test_a_true_model_passes_and_a_false_one_fails():
    model = hb.DARE.infer_net()
    parameters = {"ability": 0.5, "difficulty": [-3, 3] * 100}
    uneven = hb.simulate.from_model(model, parameters=parameters, n_workers=8, n_questions=200).answers
    even = hb.simulate.from_model(hb.OneCoin(), n_workers=8, n_questions=200).answers
    good, bad = (hb.checks.posterior_predictive(hb.fit(a, hb.OneCoin()), draws=200) for a in (even, uneven))
    assert good.table["p_value"].between(0.01, 0.99).all()
    assert bad.table.loc["unanimous", "p_value"] == 0
    assert bad.histograms["margin"][["observed", "expected"]].sum().tolist() == pytest.approx([1, 1])


def test_the_prior_check_follows_the_prior():
    answers = hb.simulate.layout(n_workers=5, n_choices=2)
    model = hb.OneCoin(ability=hb.Prior("Beta", alpha=9000, beta=1000))
    check = hb.checks.prior_predictive(answers, model, draws=100)
    assert check.table.loc["agreement", "expected"] == pytest.approx(0.9**2 + 0.1**2, abs=0.01)
    assert check.table.loc["agreement", "observed"] == 1
    pd.testing.assert_frame_equal(check.table, hb.checks.prior_predictive(answers, model, draws=100).table)
    assert not check.table.equals(hb.checks.prior_predictive(answers, model, draws=100, seed=1).table)


def test_gold_and_point_estimates():
    crowd = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.8})
    fit = hb.fit(crowd.answers, hb.OneCoin(), method="map", gold=crowd.truth[:50])
    table = hb.checks.posterior_predictive(fit, draws=50).table
    assert table.loc["gold_accuracy", ["observed", "expected"]].tolist() == pytest.approx([0.8, 0.8], abs=0.04)
    with pytest.raises(ValueError, match="MajorityVote cannot"):
        hb.checks.posterior_predictive(hb.fit(crowd.answers, hb.MajorityVote()))
