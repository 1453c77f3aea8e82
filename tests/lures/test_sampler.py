"""The compiled sampler against the model's equations, its own priors and NUTS."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import hyperbayes as hb
from hyperbayes.codes import Codes
from hyperbayes.inference.lures import LureEngine
from hyperbayes.inference.lures.layout import SCALARS
from hyperbayes.inference.lures.symmetry import even_out

# Firm enough that no share underflows, which ranks and NUTS both need.
FIRM = {
    "ability": hb.Prior("Beta", alpha=1, beta=4),
    "concentration": hb.Prior("LogNormal", mu=1.2, sigma=0.4),
    "carelessness_mean": hb.Prior("Beta", alpha=4, beta=10),
    "carelessness_concentration": hb.Prior("LogNormal", mu=2, sigma=0.4),
}
CROWD = hb.Crowd(**FIRM, habit_concentration=hb.Prior("LogNormal", mu=1.5, sigma=0.4))


def design(ragged):
    """Enough answers for every move to run, a few of them repeated."""
    answers = hb.simulate.layout(n_workers=10, n_questions=15, n_choices=3, shared=not ragged)
    rows = np.sort(np.r_[np.arange(150), 0, 0, 23])
    sizes = 2 + np.arange(15) % 3 if ragged else np.full(15, 3)
    question, worker = answers.codes.question[rows], answers.codes.worker[rows]
    codes = Codes.listed(question, worker, np.zeros_like(rows), sizes, n_workers=10, shared=not ragged)
    labels = hb.simulate.layout(n_choices=4).labels[: sizes.max()]
    return replace(answers, codes=codes, labels=labels, slot_label=codes.slot_choice)


def simulated(answers, rng, gold):
    codes, draw = answers.codes, CROWD.prior_draw(answers, rng)
    state = CROWD.simulate_states(draw, codes, rng)
    truth = CROWD.simulate_truths(draw, codes, state, rng)
    codes = replace(codes, choice=CROWD.simulate_answers(draw, codes, state, rng))
    return draw, codes.with_gold(np.where(np.arange(15) < gold, truth, -1)), truth


@pytest.mark.parametrize(("ragged", "gold"), [(False, 0), (False, 8), (True, 4)])
def test_simulation_based_calibration(ragged, gold):
    rng, answers, ranks, surprise = np.random.default_rng(0), design(ragged), [], []
    for _ in range(250):
        draw, codes, truth = simulated(answers, rng, gold)
        draw["accuracy"] = CROWD.accuracy(draw, codes)
        chain = LureEngine(CROWD, codes).chain(rng)
        chain.sample(1, 5)
        batch = chain.sample(19, 2)
        below = {name: (v < draw[name]).sum(axis=0).ravel() for name, v in batch.draws.items()}
        ranks.append([rank[end] for rank in below.values() for end in (0, -1)])
        p = batch.probabilities
        surprise.append((p[codes.slot_start[:-1] + truth] - codes.question_sum(p * p)).mean())
    for name, column in zip(np.repeat(list(below), 2), np.transpose(ranks), strict=True):
        assert stats.chisquare(np.bincount(column // 4, minlength=5)).pvalue > 2e-4, name
    assert stats.ttest_1samp(surprise, 0).pvalue > 1e-3


@pytest.mark.parametrize("ragged", [False, True])
def test_kernels_report_what_the_model_would(ragged):
    rng = np.random.default_rng(1)
    _, codes, _ = simulated(design(ragged), rng, gold=3)
    batch = LureEngine(CROWD, codes).chain(rng).sample(1, 3)
    draw = {name: values[0].astype(float) for name, values in batch.draws.items()}
    np.testing.assert_allclose(draw["accuracy"], CROWD.accuracy(draw, codes), atol=1e-5)
    np.testing.assert_allclose(batch.probabilities, CROWD.truth_probabilities(draw, codes), atol=1e-5)


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
def test_against_nuts():
    data = hb.simulate.from_model(CROWD, n_workers=10, n_questions=15, n_choices=3, seed=2)
    options = {"gold": data.truth[:3], "progress": False}
    ours = hb.fit(data.answers, CROWD, ess=3000, **options)
    nuts = hb.fit(data.answers, CROWD, method="nuts", chains=2, draws=600, cores=1, **options)
    np.testing.assert_allclose(ours.probabilities, nuts.probabilities, atol=0.05)
    for name, draws in ours.estimate.draws.items():
        spread, theirs = draws.std(axis=(0, 1)), nuts.estimate.draws[name]
        assert np.all(np.abs(draws.mean(axis=(0, 1)) - theirs.mean(axis=(0, 1))) < 0.25 * spread), name
        np.testing.assert_allclose(theirs.std(axis=(0, 1)), spread, rtol=0.3, err_msg=name)


def test_a_held_population_is_constant_and_changes_little():
    answers = hb.simulate.from_model(CROWD, n_workers=12, n_questions=40, seed=1).answers
    held, free = (hb.fit(answers, replace(CROWD, population=p), progress=False) for p in ("estimated", "sampled"))
    varies = {name: np.ptp(held.estimate.draws[name]) > 0 for name in SCALARS}
    assert [name for name in SCALARS if varies[name]] == ["carelessness_mean"]
    assert all(np.ptp(free.estimate.draws[name]) > 0 for name in SCALARS)
    assert held.estimate.means["concentration"] == pytest.approx(free.estimate.means["concentration"], rel=0.15)
    np.testing.assert_allclose(held.workers["accuracy"], free.workers["accuracy"], atol=0.02)


def test_other_prior_families_are_left_to_pymc():
    assert LureEngine.handles(CROWD)
    assert not LureEngine.handles(replace(CROWD, concentration=hb.Prior("Gamma", alpha=2, beta=1)))


def test_only_interchangeable_choices_are_evened_out():
    # Workers 0 and 1 split on question 0 and do nothing else. Workers 2 and 3 split on 1, and only 3 answers 2.
    codes = Codes.listed([0, 0, 1, 1, 2], [0, 1, 2, 3, 3], [0, 1, 0, 1, 0], [2, 2, 2], n_workers=4, shared=False)
    evened = even_out(codes, np.array([0.4, 0.6, 0.4, 0.6, 0.8, 0.2]))
    np.testing.assert_allclose(evened, [0.5, 0.5, 0.4, 0.6, 0.8, 0.2])
