"""The PyMC models against sums over every assignment of truths, and against the specification."""

from itertools import product

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import hyperbayes as hb
from hyperbayes.models.base import GenerativeModel, with_gold
from hyperbayes.models.confusion import fold
from hyperbayes.models.maths import NUMPY
from models.dawid_skene import dawid_skene

MODELS = [hb.DawidSkene(), hb.PooledDawidSkene(), hb.PooledDawidSkene(subtypes=2), hb.MACE()]
NAMES = ["plain", "pooled", "subtypes", "mace"]


def chances(draw, n_choices):
    """P(state) and P(choice | worker, state), for a question with this many choices."""
    if "competence" in draw:
        guess = draw["guessing"][:, None, :n_choices] / draw["guessing"][:, :n_choices].sum(1)[:, None, None]
        knows = draw["competence"][:, None, None]
        return np.full(n_choices, 1 / n_choices), knows * np.eye(n_choices) + (1 - knows) * guess
    if "subtype_share" in draw:
        rows = draw["subtype_confusion"]
        return (draw["prevalence"][:, None] * draw["subtype_share"]).ravel(), rows.reshape(len(rows), -1, n_choices)
    return draw["prevalence"], draw["confusion"]


def enumerated(draw, codes):
    priors, rows = zip(*(chances(draw, k) for k in codes.n_listed), strict=True)
    states = np.array(list(product(*(range(len(prior)) for prior in priors))))
    joint = np.prod([prior[states[:, q]] for q, prior in enumerate(priors)], axis=0)
    for q, w, c in zip(codes.question, codes.worker, codes.choice, strict=True):
        joint = joint * rows[q][w, states[:, q], c]
    return np.log(joint.sum())


def density(graph, draw):
    """The log density at untransformed values."""
    graph = pm.model.transform.conditioning.remove_value_transforms(graph)
    return graph.compile_logp(mode="FAST_COMPILE")({value.name: draw[value.name] for value in graph.value_vars})


def log_dirichlet(rows, a):
    a = np.broadcast_to(a, rows.shape).reshape(-1, rows.shape[-1])
    return sum(stats.dirichlet.logpdf(row, mass) for row, mass in zip(rows.reshape(a.shape), a, strict=True))


def exchanged(row, i, j):
    row = row.copy()
    row[[i, j]] = row[[j, i]]
    return row


def interior(model, answers):
    rng = np.random.default_rng(0)
    return {
        name: rng.dirichlet(np.full(value.shape[-1], 3.0), value.shape[:-1])
        if value.ndim and name != "competence"
        else rng.uniform(0.2, 0.8, value.shape)
        for name, value in model.prior_draw(answers, rng).items()
    }


def test_dawid_skene_equals_the_specification_and_enumeration(tiny):
    codes, draw = tiny.codes, interior(hb.DawidSkene(), tiny)
    prior = log_dirichlet(draw["prevalence"], 1) + log_dirichlet(draw["confusion"], 1.6 + 3.2 * np.eye(3))
    exact = prior + enumerated(draw, codes)
    assert density(hb.DawidSkene().build(tiny), draw) == pytest.approx(exact)
    assert density(dawid_skene(codes.question, codes.worker, codes.choice, 3), draw) == pytest.approx(exact)


@pytest.mark.parametrize("subtypes", [1, 2])
def test_pooled_density_equals_enumeration(tiny, subtypes):
    model = hb.PooledDawidSkene(subtypes=subtypes)
    draw = interior(model, tiny)
    typical = draw["class_concentration"] * (draw["crowd_skill"] * np.eye(3) + (1 - draw["crowd_skill"]) / 3)
    if subtypes == 1:
        population = log_dirichlet(draw["population"], typical)
    else:  # any entry may have been the largest before the fold
        rows = draw["population"] = fold(draw["population"])
        population = sum(
            np.logaddexp.reduce([log_dirichlet(exchanged(rows[k, m], k, j), typical[k]) for j in range(3)])
            for k, m in np.ndindex(3, subtypes)
        )
    prior = (
        stats.lognorm(1.5, scale=np.exp(2)).logpdf([draw["concentration"], draw["class_concentration"]]).sum()
        + stats.beta(3, 2).logpdf(draw["crowd_skill"])
        + log_dirichlet(draw["prevalence"], 1)
        + population
        + log_dirichlet(draw[model.row_variable], draw["concentration"] * draw["population"])
        + (log_dirichlet(draw["subtype_share"], 2) if subtypes > 1 else 0)
    )
    assert density(model.build(tiny), draw) == pytest.approx(prior + enumerated(draw, tiny.codes))


@pytest.mark.parametrize("data", ["tiny", "ragged"])
def test_mace_density_equals_enumeration(data, request):
    answers = request.getfixturevalue(data)
    draw = interior(hb.MACE(), answers)
    prior = stats.beta(0.5, 0.5).logpdf(draw["competence"]).sum() + log_dirichlet(draw["guessing"], 10)
    assert density(hb.MACE().build(answers), draw) == pytest.approx(prior + enumerated(draw, answers.codes))


@pytest.mark.parametrize("gold", [None, {"q1": "y", "q3": "z"}])
@pytest.mark.parametrize("model", MODELS, ids=NAMES)
def test_accuracy_equals_the_sum_over_answers(model, gold, tiny):
    codes, draw = with_gold(tiny, gold), interior(model, tiny)
    np.testing.assert_allclose(model.accuracy(draw, codes), GenerativeModel.accuracy(model, draw, codes))


def test_mace_accuracy_with_gold_and_choices_that_differ(ragged):
    model, codes = hb.MACE(), with_gold(ragged, {"q1": "b", "q3": "j"})
    draw = interior(model, ragged)
    np.testing.assert_allclose(model.accuracy(draw, codes), GenerativeModel.accuracy(model, draw, codes))


@pytest.mark.parametrize("model", MODELS, ids=NAMES)
def test_prior_and_posterior_predictive_sampling(model, tiny):
    fast = {"compile_kwargs": {"mode": "FAST_COMPILE"}, "random_seed": 0}
    idata = hb.fit(tiny, model, draws=10, chains=1, ess=1, progress=False).idata
    with model.build(tiny):
        before = pm.sample_prior_predictive(5, **fast).prior_predictive["answer"]
        after = pm.sample_posterior_predictive(idata, progressbar=False, **fast).posterior_predictive["answer"]
    assert (before.shape, after.shape) == ((1, 5, 15), (1, 10, 15))
    assert set(np.unique(before)) == set(np.unique(after)) == {0, 1, 2}


@pytest.mark.parametrize("model", MODELS, ids=NAMES)
def test_prior_draws_have_a_finite_likelihood_with_many_classes(model):
    data = hb.simulate.from_model(model, n_choices=60, n_workers=4, n_questions=10)
    codes = data.answers.codes
    draw = model.prior_draw(data.answers, np.random.default_rng(1))
    assert np.isfinite(model.log_likelihood(NUMPY, draw, codes, codes.choice)).all()


pytestmark = pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
