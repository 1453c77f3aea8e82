import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.inference.engines import engine_for


@pytest.mark.parametrize("method", ["mcmc", "map"])
@pytest.mark.parametrize("k", [2, 10, 50])
def test_accuracies_are_unbiased_at_any_number_of_classes(crowd, k, method):
    data = crowd(n_questions=300, n_workers=15, redundancy=4, n_choices=k)
    fit = hb.fit(data.answers, hb.PooledDawidSkene(), method=method, progress=False)
    assert fit.workers["accuracy"].mean() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [2, 4])
def test_a_small_crowd_of_equals_converges(crowd, k, seed):
    data = crowd(n_questions=50, n_workers=7, n_choices=k, seed=seed)
    assert hb.fit(data.answers, hb.PooledDawidSkene(), progress=False).converged


@pytest.mark.parametrize("concentration", [3, 30])
def test_map_recovers_the_spread_of_workers(concentration):
    """A joint mode would send the concentration to infinity."""
    rng, design = np.random.default_rng(0), hb.simulate.layout(n_workers=150, n_questions=1500, redundancy=8)
    model = hb.PooledDawidSkene()
    crowd = {"concentration": np.array(concentration), "population": 0.1 + 0.6 * np.eye(4)}
    given = {"prevalence": 0.25, **model.population_draw(design, crowd, rng)}
    data = hb.simulate.from_model(model, design, parameters=given)
    first, second = (hb.fit(data.answers, model, method="map", seed=seed).estimate.means for seed in (0, 1))
    assert first["concentration"] == second["concentration"] == pytest.approx(concentration, rel=0.3)


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
def test_subtypes_explain_the_dentists_shared_errors(real_data):
    """All five dentists saw caries in 100 teeth, where independent errors give 59."""
    fit = hb.fit(hb.datasets.load("caries").answers, hb.PooledDawidSkene(subtypes=2), draws=100)
    posterior = fit.idata.posterior
    positive = posterior["subtype_confusion"].isel(choice=1, drop=True).prod("worker")
    shares = posterior["prevalence"].rename(choice="truth") * posterior["subtype_share"]
    assert 3859 * float((shares * positive).sum(("truth", "subtype")).mean()) == pytest.approx(100, abs=10)
    assert posterior["confusion"].dims[2:] == ("worker", "truth", "choice")
    np.testing.assert_allclose(posterior["confusion"].sum("choice"), 1, atol=1e-5)
    assert (np.diff(np.einsum("...kmk->...km", posterior["population"].to_numpy())) <= 0).all()


def test_an_unusual_prior_goes_to_pymc(tiny):
    assert engine_for(hb.PooledDawidSkene(concentration=hb.Prior("Exponential", lam=0.1)), tiny.codes)
    assert engine_for(hb.PooledDawidSkene(concentration=hb.Prior("HalfNormal", sigma=9)), tiny.codes) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subtypes": 0}, "whole number"),
        ({"subtypes": True}, "whole number"),
        ({"subtypes": 2, "subtype_share": [1, 2]}, "one concentration"),
        ({"concentration": hb.Prior("Normal", mu=0, sigma=1)}, "above zero"),
        ({"crowd_skill": hb.Prior("Beta", alpha=[1, 2], beta=1)}, "single numbers"),
    ],
)
def test_bad_options_say_what_to_do(options, message):
    with pytest.raises(ValueError, match=message):
        hb.PooledDawidSkene(**options)
