"""The equations of Crowd and Expertise against enumeration of their story."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hyperbayes as hb
from hyperbayes.models.base import with_gold
from hyperbayes.models.maths import NUMPY

ROWS = [(0, "a", "x"), (0, "b", "y"), (0, "c", "z"), (1, "a", "x"), (1, "a", "y"), (1, "c", "x"), (2, "b", "y")]
CASES = [(hb.Crowd(), "shared"), (hb.Crowd(), "per-question"), (hb.Expertise(), "shared")]
each_case = pytest.mark.parametrize(("model", "choices"), CASES, ids=["classes", "ragged", "expertise"])


def example(model, choices):
    answers = hb.Answers.from_long(pd.DataFrame(ROWS, columns=["question", "worker", "answer"]), choices=choices)
    population = {
        "concentration": 1.7,
        "expert_share": 0.3,
        "carelessness_mean": 0.3,
        "carelessness_concentration": 4.0,
        "habit_concentration": 5.0,
        "prevalence": np.array([0.5, 0.3, 0.2]),
    }
    return answers, model.for_answers(answers), model.population_draw(answers, population, np.random.default_rng(1))


def story(draw, codes, q):
    """P(informed answer, truth), and P(choice | worker, informed answer), one branch of the story at a time."""
    lure = draw["lure"][codes.slot_question == q]
    k, hard = len(lure), draw["difficulty"][q]
    misled = hard * (1 - 0.7 * 0.1 - 0.3 * 0.8) / (1 + 1.7)
    joint = draw.get("prevalence", np.full(k, 1 / k))[:, None] * ((1 - misled) * np.eye(k) + misled * lure)
    given = np.zeros((codes.n_workers, k, k))
    for w, y in product(range(codes.n_workers), range(k)):
        careless, able = draw["carelessness"][w], draw["ability"][w]
        given[w, y] += careless * (draw["habit"][w] if "habit" in draw else 1 / k)
        given[w, y, y] += (1 - careless) * (1 - hard) + (1 - careless) * hard * able
        given[w, y] += (1 - careless) * hard * (1 - able) * lure
    return joint, given


def by_truth(draw, codes):
    """(slots,) P(truth, the question's answers), zero where gold says otherwise."""
    parts = []
    for q in range(codes.n_questions):
        joint, given = story(draw, codes, q)
        mine = codes.question == q
        parts.append(given[codes.worker[mine], :, codes.choice[mine]].prod(axis=0) @ joint)
    return np.concatenate(parts) * codes.allowed


@each_case
@pytest.mark.parametrize("gold", [None, {0: "z"}])
def test_likelihood_and_truths(model, choices, gold):
    answers, model, draw = example(model, choices)
    codes = with_gold(answers, gold)
    expected = by_truth(draw, codes)
    total = codes.question_sum(expected)
    np.testing.assert_allclose(model.log_likelihood(NUMPY, draw, codes, codes.choice), np.log(total), atol=1e-5)
    np.testing.assert_allclose(model.truth_probabilities(draw, codes), expected / total[codes.slot_question], atol=1e-5)


@each_case
def test_accuracy(model, choices):
    answers, model, draw = example(model, choices)
    codes = answers.codes
    stories = [story(draw, codes, q) for q in codes.question]
    right = [(joint * given[w]).sum() for (joint, given), w in zip(stories, codes.worker, strict=True)]
    np.testing.assert_allclose(model.accuracy(draw, codes), codes.worker_mean(np.array(right)))


@pytest.mark.parametrize(("model", "choices"), CASES[:2], ids=["classes", "ragged"])
def test_pymc_log_density(model, choices):
    answers, model, draw = example(model, choices)
    codes, graph = with_gold(answers, {0: "z"}), model.build(answers, gold={0: "z"})
    rows = [draw["lure"][codes.slot_question == q] for q in range(codes.n_questions)]
    values = draw | {f"lure_among_{k}": np.array([r for r in rows if len(r) == k]) for k in (2, 3)}
    point = {
        graph.rvs_to_values[rv].name: graph.rvs_to_transforms[rv]
        .forward(np.asarray(values[rv.name]), *rv.owner.inputs)
        .eval(mode="FAST_COMPILE")
        for rv in graph.free_RVs
    }
    terms = [
        np.log(codes.question_sum(by_truth(draw, codes))),
        stats.lognorm(3, scale=np.exp(-3)).logpdf(1.7),
        stats.beta(2, 8).logpdf(0.3),
        stats.lognorm(2.5, scale=np.exp(3)).logpdf(4.0),
        np.log(0.7 * stats.beta(0.25, 2.25).pdf(draw["ability"]) + 0.3 * stats.beta(8, 2).pdf(draw["ability"])),
        stats.beta(1.2, 2.8).logpdf(draw["carelessness"]),
        stats.beta(1.7, 1).logpdf(draw["difficulty"]),
        [stats.dirichlet.logpdf(r, 1.7 * draw.get("prevalence", np.ones(len(r)) / len(r))) for r in rows if len(r) > 1],
    ]
    if "habit" in draw:
        terms += [
            stats.lognorm(2.5, scale=np.exp(4)).logpdf(5.0),
            stats.dirichlet.logpdf(draw["prevalence"], [5] * 3),
            stats.dirichlet.logpdf(draw["habit"].T, [5 / 3] * 3),
        ]
    density = graph.compile_logp(jacobian=False, mode="FAST_COMPILE")(point)
    assert density == pytest.approx(sum(np.sum(term) for term in terms), abs=1e-4)


def test_simulated_truths_differ_from_the_informed_answer_at_the_stated_rate():
    answers, model, draw = example(*CASES[0])
    rng, codes = np.random.default_rng(0), answers.codes
    truths = np.array([model.simulate_truths(draw, codes, np.zeros(3, int), rng) for _ in range(2000)])
    expected = [story(draw, codes, q)[0][0, 0] / 0.5 for q in range(3)]
    np.testing.assert_allclose((truths == 0).mean(axis=0), expected, atol=0.03)


def test_expert_probability_is_bayes_rule():
    ability = np.array([0.05, 0.5, 0.9])
    expert, ordinary = 0.3 * stats.beta(8, 2).pdf(ability), 0.7 * stats.beta(0.25, 2.25).pdf(ability)
    np.testing.assert_allclose(hb.Expertise().expert_probability(ability, 0.3), expert / (expert + ordinary))


def test_default_priors_follow_the_design_and_given_ones_stay():
    few, many = (hb.simulate.layout(redundancy=r) for r in (11, 12))
    assert hb.Crowd().for_answers(few).concentration == hb.Prior("LogNormal", mu=-3, sigma=3)
    assert hb.Crowd().for_answers(many).concentration == hb.Prior("LogNormal", mu=1, sigma=2)
    assert hb.Crowd().for_answers(few).for_answers(many) == hb.Crowd().for_answers(few)
    assert "LogNormal(mu=-3, sigma=3) below 12 answers a question" in repr(hb.Crowd())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ability": hb.Prior("Uniform", lower=0, upper=1)}, "ability needs a Beta"),
        ({"ability": hb.Prior("Beta", alpha=[1, 2], beta=1)}, "single numbers"),
        ({"concentration": hb.Prior("Normal", mu=0, sigma=1)}, "above zero"),
        ({"population": "fixed"}, "auto, sampled, estimated"),
        ({"prevalence": 0}, "prevalence must be"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        hb.Crowd(**options)
