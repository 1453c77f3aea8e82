"""Each sampler against exact answers, NUTS and simulation-based calibration."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

import hyperbayes as hb
from hyperbayes.inference.engines import engine_for
from hyperbayes.inference.mixing import mixing
from hyperbayes.models.base import with_gold

# NUTS cannot reach the corners that the default priors allow on so few answers.
FIRM = {
    "concentration": hb.Prior("Gamma", alpha=10, beta=0.6),
    "class_concentration": hb.Prior("LogNormal", mu=3, sigma=0.4),
    "crowd_skill": hb.Prior("Beta", alpha=4, beta=6),
}

pytestmark = pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")


def exact_posterior(codes, classes, rows):
    """Dawid-Skene's truth probabilities and mean rows, from every assignment of truths."""
    k = len(classes)
    truths = np.array(list(product(*map(np.flatnonzero, codes.allowed.reshape(-1, k)))))
    counts = np.zeros((len(truths), codes.n_workers, k, k)) + rows
    for q, w, c in zip(codes.question, codes.worker, codes.choice, strict=True):
        counts[np.arange(len(truths)), w, truths[:, q], c] += 1
    weight = special.softmax(
        special.gammaln(np.eye(k)[truths].sum(1) + classes).sum(1)
        + (special.gammaln(counts).sum(3) - special.gammaln(counts.sum(3))).sum((1, 2))
    )
    means = np.tensordot(weight, counts / counts.sum(3, keepdims=True), 1)
    return np.tensordot(weight, np.eye(k)[truths], 1).ravel(), means


@pytest.mark.parametrize("gold", [None, {"q4": "z"}])
@pytest.mark.parametrize("extra", ["", "uvw"])
def test_dawid_skene_matches_the_exact_posterior(tiny, gold, extra):
    answers = hb.Answers.from_long(tiny.to_frame(), choices=list("xyz" + extra))
    k = answers.codes.max_choices
    classes, rows = np.linspace(0.5, 2, k), 0.3 + 1.5 * np.eye(k) + np.tri(k) / 2
    model = hb.DawidSkene(prevalence=classes, confusion=rows)
    fit = hb.fit(answers, model, gold=gold, draws=8000, progress=False)
    probabilities, means = exact_posterior(with_gold(answers, gold), classes, rows)
    np.testing.assert_allclose(fit.estimate.probabilities, probabilities, atol=0.012)
    np.testing.assert_allclose(fit.estimate.means["confusion"], means, atol=0.008)


def test_mirror_images_get_their_exact_weights(answers_of):
    """Two camps always disagree, and single questions cannot cross the valley between the readings."""
    camps = ["a=x b=x c=x d=x e=x f=y g=y h=y i=y j=y k=y", "a=y b=y c=y d=y e=y f=x g=x h=x i=x j=x k=x"]
    answers = answers_of(";".join(camps * 6))
    rows = np.array([[0.8, 0.2], [0.2, 0.8]])
    fit = hb.fit(answers, hb.DawidSkene(confusion=rows), draws=4000, progress=False)
    probabilities, _ = exact_posterior(answers.codes, np.ones(2), rows)
    assert 0.005 < probabilities[0] < 0.5
    assert fit.estimate.probabilities[0] == pytest.approx(probabilities[0], rel=0.4)


@pytest.mark.parametrize(
    ("model", "data", "gold"),
    [
        (hb.DawidSkene(), "tiny", {"q2": "y"}),
        (hb.PooledDawidSkene(**FIRM), "tiny", {"q2": "y"}),
        (hb.PooledDawidSkene(subtypes=2, **FIRM), "tiny", {"q2": "y"}),
        (hb.MACE(guessing=[2, 1, 3, 2, 1]), "ragged", {"q2": "e"}),
    ],
    ids=["plain", "pooled", "subtypes", "mace"],
)
def test_means_and_spreads_match_nuts(model, data, gold, request):
    answers = request.getfixturevalue(data)
    ours = hb.fit(answers, model, gold=gold, draws=4000, progress=False)
    nuts = hb.fit(answers, model, gold=gold, method="nuts", chains=2, cores=1, draws=1500, progress=False)
    assert (ours.method, nuts.method) == ("mcmc", "nuts")
    np.testing.assert_allclose(ours.estimate.probabilities, nuts.estimate.probabilities, atol=0.04)
    for name, theirs in nuts.estimate.draws.items():
        a, b = (x.reshape(*x.shape[:2], -1) for x in (ours.estimate.draws[name], theirs))
        centre = a.mean((0, 1))
        for u, v in ((a, b), (abs(a - centre), abs(b - centre))):
            error = np.sqrt(sum(x.var((0, 1)) / mixing(x).ess for x in (u, v)))
            assert np.max(abs(u.mean((0, 1)) - v.mean((0, 1))) / error) < 4.5, name


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (hb.DawidSkene(), {"n_choices": 2, "n_workers": 5, "n_questions": 60}),
        (hb.DawidSkene(), {"n_choices": 5, "n_workers": 20, "n_questions": 20}),
        (hb.PooledDawidSkene(), {"n_choices": 3, "n_workers": 6, "n_questions": 20, "redundancy": 3}),
        (
            hb.PooledDawidSkene(subtypes=2),
            {"n_choices": 2, "n_workers": 6, "n_questions": 20, "redundancy": 3},
        ),
        (hb.MACE(), {"n_choices": 3, "n_workers": 6, "n_questions": 30, "redundancy": 3}),
    ],
    ids=["binary", "five classes", "pooled", "subtypes", "mace"],
)
def test_simulation_based_calibration(model, shape):
    """True values rank uniformly among the draws, and 89% intervals cover 85% to 93% of them."""
    rng, design = np.random.default_rng(0), hb.simulate.layout(**shape)
    ranks = {}
    for seed in range(300):
        data = hb.simulate.from_model(model, design, seed=seed)
        chain = engine_for(model, data.answers.codes).chain(rng)
        chain.sample(1, 100)
        for name, draws in chain.sample(39, 8).draws.items():
            # Rows can lie nearer to 0 or 1 than float32 tells apart, so ties are broken at random.
            draws, truth = (
                np.clip(np.asarray(x), 1e-6, None if "concentration" in name else 1 - 1e-6).astype(np.float32)
                for x in (draws, data.parameters[name])
            )
            below, tied = (draws < truth).sum(0), (draws == truth).sum(0)
            ranks.setdefault(name, []).append(np.ravel(below + rng.random(truth.shape) * (tied + 1)) / 40)
    for name, rank in ranks.items():
        rank = np.array(rank)
        assert stats.kstest(rank[:, 0], "uniform").pvalue > 0.001, name
        if name == "accuracy" or "worker" in model.variables(design.codes)[name]:
            assert 0.85 < np.mean(abs(rank - 0.5) < 0.89 / 2) < 0.93, name
