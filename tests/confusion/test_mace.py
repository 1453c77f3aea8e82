import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.inference.engines import engine_for
from hyperbayes.models.maths import NUMPY


def test_the_mode_is_the_top_of_likelihood_plus_prior_counts(ragged):
    model, codes, rng = hb.MACE(guessing=2), ragged.codes, np.random.default_rng(0)
    mode = hb.fit(ragged, model, method="map").estimate.means

    def height(competence, guessing):
        draw = {"competence": competence, "guessing": guessing / guessing.sum(axis=1, keepdims=True)}
        prior = 0.5 * np.log(competence * (1 - competence)).sum() + 2 * np.log(draw["guessing"]).sum()
        return prior + model.log_likelihood(NUMPY, draw, codes, codes.choice).sum()

    top = height(mode["competence"], mode["guessing"])
    for _ in range(100):
        nudged = (mode[name] * rng.lognormal(0, 0.005, mode[name].shape) for name in ("competence", "guessing"))
        assert height(*nudged) < top


def test_a_spammers_favourite_label_is_found():
    guessing = np.array([[1 / 3] * 3] * 5 + [[0.05, 0.9, 0.05]])
    given = {"competence": [0.8] * 5 + [0.0], "guessing": guessing}
    data = hb.simulate.from_model(hb.MACE(), parameters=given, n_workers=6, n_choices=3, n_questions=400)
    means = hb.fit(data.answers, hb.MACE(), progress=False).estimate.means
    np.testing.assert_allclose(means["competence"], given["competence"], atol=0.08)
    assert means["guessing"][5, 1] > 0.8


def test_guesses_run_over_positions_where_choices_differ(ragged):
    guessing = hb.fit(ragged, hb.MACE(), progress=False).idata.posterior["guessing"]
    assert guessing.dims[2:] == ("worker", "position")
    np.testing.assert_allclose(guessing.sum("position"), 1, atol=1e-5)


def test_quizzes(real_data):
    """crowd-kit's MACE scores 0.736."""
    quizzes = map(hb.datasets.load, hb.datasets.QUIZZES)
    scores = [hb.score(hb.fit(q.answers, hb.MACE(), progress=False), q.truth)["accuracy"] for q in quizzes]
    assert np.mean(scores) > 0.726


def test_priors(tiny):
    assert engine_for(hb.MACE(competence=hb.Prior("Kumaraswamy", a=2, b=2)), tiny.codes) is None
    firm = hb.MACE(competence=hb.Prior("Beta", alpha=[900, 500, 100], beta=[100, 500, 900]))
    competence = hb.fit(tiny, firm, progress=False).estimate.means["competence"]
    assert competence == pytest.approx([0.9, 0.5, 0.1], abs=0.01)
    with pytest.raises(ValueError, match=r"need \(3,\)"):
        hb.fit(tiny, hb.MACE(guessing=[1, 1]))
