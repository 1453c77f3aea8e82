import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import hyperbayes as hb


@pytest.fixture(scope="module")
def fit():
    """With gold the posteriors are Betas: 2 of 2 right, 45 of 50, 30 of 50, and no answers."""
    wide = pd.DataFrame({7: ["x"] * 2 + [None] * 48, 8: list("x" * 45 + "y" * 5), 9: list("x" * 30 + "y" * 20)})
    wide[10] = None
    return hb.fit(hb.Answers.from_wide(wide), hb.OneCoin(), gold=dict.fromkeys(range(50), "x"), draws=1000)


def test_better_against_quadrature(fit):
    lucky, middling = stats.beta(6.8, 3.2), stats.beta(34.8, 23.2)
    exact = integrate.quad(lambda x: lucky.pdf(x) * middling.cdf(x), 0, 1)[0]
    assert hb.workers.better(fit, 7, 9) == pytest.approx(exact, abs=0.03)
    table = hb.workers.better(fit, [9, 7])
    assert table.loc[7, 9] == pytest.approx(1 - table.loc[9, 7]) == hb.workers.better(fit, 7, 9)


def test_the_tables_agree(fit):
    ranks, chances = hb.workers.ranks(fit), hb.workers.rank_probabilities(fit)
    assert list(ranks.index) == list(chances.index) == [8, 7, 9]
    np.testing.assert_allclose([chances.sum(axis=0), chances.sum(axis=1)], 1)
    np.testing.assert_allclose(chances @ [1, 2, 3], ranks["rank"])
    np.testing.assert_allclose(chances[1], ranks["p_best"])
    hired = hb.workers.hire(fit, 2)
    assert list(hired.index) == [8, 7]
    np.testing.assert_allclose(hired["p_top"], (chances[1] + chances[2])[:2])


def test_bad_arguments_are_named(fit):
    point = hb.fit(fit.answers, hb.OneCoin(), method="map")
    for message, call in {
        "no worker 99": lambda: hb.workers.better(fit, 7, 99),
        "from 1 to 3": lambda: hb.workers.hire(fit, 4),
        "It has ability, accuracy": lambda: hb.workers.ranks(fit, "skill"),
        "needs a posterior": lambda: hb.workers.better(point, 7, 8),
        "result of hb.fit": lambda: hb.workers.ranks(fit.answers),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("model", [hb.Crowd(), hb.DawidSkene(), hb.GLAD(), hb.MajorityVote()], ids=lambda m: m.name)
def test_one_who_always_says_x_ranks_last(always_x, model):
    assert hb.workers.ranks(hb.fit(always_x, model)).index[-1] == "d"


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
def test_workers_hired_on_half_a_quiz_beat_the_crowd_on_the_rest(real_data):
    gains = []
    for name in hb.datasets.QUIZZES:
        quiz = hb.datasets.load(name)
        screen = hb.fit(quiz.answers.select(questions=quiz.answers.questions[::2]), hb.OneCoin())
        rest = quiz.answers.select(questions=quiz.answers.questions[1::2])
        score = hb.workers.against_gold(hb.fit(rest, hb.MajorityVote()), quiz.truth)["observed"]
        gains.append(score[hb.workers.hire(screen, 5).index].mean() - score.mean())
    assert np.mean(gains) > 0.15
