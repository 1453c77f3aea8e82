import numpy as np
import pandas as pd
import pytest

import hyperbayes as hb


def long(**given):
    return {"question": ["new"] * len(given), "worker": list(given), "answer": list(given.values())}


@pytest.fixture(scope="module")
def fit():
    """All gold, so a's accuracy is Beta(24.8, 3.2) and b's is Beta(14.8, 13.2)."""
    truth = pd.Series(list("xy" * 10))
    return hb.fit(hb.Answers.from_wide(pd.DataFrame({"a": truth, "b": "x"})), hb.OneCoin(), gold=truth)


def test_known_workers_keep_their_posterior_and_new_ones_get_the_prior(fit):
    result = hb.predict(fit, long(a="y", b="x", stranger="x"))
    odds = (24.8 / 3.2) / (14.8 / 13.2) / (4.8 / 3.2)
    assert result.probabilities["new", "y"] == pytest.approx(odds / (1 + odds), abs=0.02)
    assert list(result.new_workers) == ["stranger"]


def test_a_batch_with_one_label_still_has_every_class(fit):
    probabilities = hb.predict(fit, long(a="y")).probabilities["new"]
    assert probabilities.to_dict() == pytest.approx({"x": 3.2 / 28, "y": 24.8 / 28}, abs=0.01)


def test_ties_gold_and_unknown_labels(fit):
    assert hb.predict(fit, long(c="x", d="y")).questions.loc["new", "tied"]
    assert hb.predict(fit, long(a="y"), gold={"new": "x"}).labels["new"] == "x"
    with pytest.raises(ValueError, match="labels 'z'"):
        hb.predict(fit, long(a="z"))


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
@pytest.mark.parametrize("model", [hb.GLAD(), hb.DawidSkene(), hb.PooledDawidSkene(), hb.Crowd()], ids=lambda m: m.name)
def test_one_new_question_matches_a_refit(model):
    old = hb.simulate.from_model(model, n_workers=6, n_questions=60, n_choices=3).answers
    new = pd.DataFrame(long(w1="A", w2="B", w3="C", stranger="B", another="C"))
    joint = hb.fit(pd.concat([old.to_frame(), new]), model, draws=1000).probabilities["new"]
    fit = hb.fit(old, model)
    for refit in (False, True):
        result = hb.predict(fit, new, refit=refit)
        np.testing.assert_allclose(result.probabilities["new"], joint, atol=0.05)
        assert result.refitted is refit


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
def test_it_refits_when_the_stored_draws_are_too_few(monkeypatch):
    monkeypatch.setattr("hyperbayes.prediction.weighting._ROUNDS", 1)
    shape = {"n_workers": 300, "n_questions": 8, "n_choices": 3}
    crowd = hb.simulate.from_model(hb.DawidSkene(), **shape)
    old, new = (crowd.answers.select(questions=crowd.answers.questions[i::2]) for i in (0, 1))
    result = hb.predict(hb.fit(old, hb.DawidSkene()), new)
    assert result.refitted
    assert (result.labels == crowd.truth[new.questions]).all()
