import numpy as np
import pytest
from scipy import stats

import hyperbayes as hb
from hyperbayes.inference.skill import SkillEngine

pytestmark = pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")


@pytest.fixture(scope="module")
def quiz():
    return hb.simulate.few_experts(2, 0.85, seed=4)


@pytest.mark.parametrize("method", ["mcmc", "nuts"])
def test_the_second_stage_is_the_exact_cut_posterior(quiz, method):
    """Given the truths a one-coin ability is a Beta, so its cut posterior is a mixture of Betas."""
    fit = hb.fit(quiz.answers, hb.OneCoin(), hyper=hb.HyperQuestions(2, 30), method=method, draws=1000, progress=False)
    codes, rng = fit.codes, np.random.default_rng(0)
    table = fit.probabilities.unstack().to_numpy()
    assert (table.max(axis=1) < 0.9).sum() >= 3
    truths = np.array([rng.choice(5, 20_000, p=row) for row in table])
    right = (truths[codes.question] == codes.choice[:, None]).reshape(20, 20, -1).sum(axis=0)
    exact = stats.beta(4.8 + right, 3.2 + 20 - right).rvs(random_state=rng)
    draws = fit.idata.posterior["ability"]
    np.testing.assert_allclose(
        draws.mean(("chain", "draw")), exact.mean(axis=1), atol=0.02 if method == "nuts" else 0.01
    )
    np.testing.assert_allclose(draws.std(("chain", "draw")), exact.std(axis=1), rtol=0.1)


@pytest.mark.parametrize("model", [hb.GLAD(), hb.DARE()], ids=lambda m: m.name)
def test_a_few_moves_are_enough_to_forget_the_last_truths(quiz, model):
    """Against a chain that is given many moves for each set of truths."""
    codes, rng = quiz.answers.codes, np.random.default_rng(0)
    truths = hb.fit(quiz.answers, hb.MajorityVote(), hyper=hb.HyperQuestions(3)).estimate.probabilities
    chain = SkillEngine(model, codes).chain(rng, truths=truths)
    list(chain.warm_up())
    quick, slow = chain.sample(1500, 1).draws["accuracy"], []
    for _ in range(300):
        drawn = np.array([rng.choice(5, p=row) for row in truths.reshape(20, 5)])
        fixed = SkillEngine(model, codes.with_gold(drawn)).chain(rng)
        list(fixed.warm_up())
        slow.append(fixed.sample(10, 1).draws["accuracy"])
    slow = np.concatenate(slow)
    assert (abs(quick.mean(axis=0) - slow.mean(axis=0)) < 0.25 * slow.std(axis=0)).all()
    assert quick.std(axis=0).mean() == pytest.approx(slow.std(axis=0).mean(), rel=0.08)


def test_more_rounds_do_not_narrow_the_intervals(quiz):
    one, many = (hb.fit(quiz.answers, hb.GLAD(), hyper=hb.HyperQuestions(3, r), progress=False) for r in (1, 100))

    def width(fit):
        return (fit.workers.accuracy_ub - fit.workers.accuracy_lb).mean()

    assert 0.7 < width(many) / width(one) < 1.4
    assert width(many.first_stage) < width(many) / 2
    assert many.idata.posterior.sizes["question"] == 20 and many.first_stage.answers.n_questions == 600


def test_the_first_stage_is_what_transform_shows(quiz):
    hyper = hb.HyperQuestions(3, 5)
    assert hb.fit(quiz.answers, hyper=hyper, method="map", seed=7).first_stage.answers == hyper.transform(
        quiz.answers, 7
    )


@pytest.mark.parametrize("model", [hb.MajorityVote(), hb.GLAD(), hb.DARE()], ids=lambda m: m.name)
@pytest.mark.parametrize("method", ["mcmc", "map"])
def test_gold_holds_even_where_nobody_gave_it(model, method):
    table = {"question": [1, 1, 2, 2, 3, 3], "worker": list("ababab"), "answer": list("xxxxyy")}
    answers = hb.Answers.from_long(table, choices=list("xyz"))
    fit = hb.fit(answers, model, hyper=hb.HyperQuestions(2, "all"), gold={1: "z"}, method=method, progress=False)
    assert fit.labels.tolist() == ["z", "x", "y"] and fit.probabilities[1, "z"] == pytest.approx(1)
