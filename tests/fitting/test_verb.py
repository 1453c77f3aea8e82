import subprocess
import sys

import pandas as pd
import pytest

import hyperbayes as hb


@pytest.fixture(scope="module")
def crowd():
    return hb.simulate.from_model(hb.GLAD(), n_workers=8, n_questions=30, seed=1)


@pytest.mark.parametrize("model", [None, hb.GLAD(), hb.DawidSkene()], ids=["default", "GLAD", "DawidSkene"])
def test_the_seed_alone_decides(crowd, model):
    frame = crowd.answers.to_frame()
    first = hb.fit(frame, model, seed=5, cores=1, progress=False)
    again = hb.fit(frame.sample(frac=1, random_state=0), model, seed=5, cores=4, progress=False)
    assert first.workers.equals(again.workers) and first.probabilities.equals(again.probabilities)
    assert not first.workers.equals(hb.fit(frame, model, seed=6, progress=False).workers)


def test_a_fresh_seed_is_recorded(crowd):
    fit = hb.fit(crowd.answers, hb.GLAD(), seed=None, progress=False)
    assert fit.workers.equals(hb.fit(crowd.answers, hb.GLAD(), seed=fit.seed, progress=False).workers)


def test_one_warning_says_what_to_do(crowd):
    with pytest.warns(hb.ConvergenceWarning, match="bulk ESS below 400.*Raise max_iterations") as caught:
        fit = hb.fit(crowd.answers, hb.GLAD(), max_iterations=20, progress=False)
    assert len(caught) == 1 and not fit.converged


def test_ess_and_chains_change_the_run(crowd):
    fit = hb.fit(crowd.answers, hb.GLAD(), ess=3000, chains=3, progress=False)
    assert fit.diagnostics.min_ess >= 3000 and fit.idata.posterior.sizes["chain"] == 3


def test_a_prior_changes_the_result(crowd):
    firm = hb.GLAD(ability=hb.Prior("Normal", mu=3, sigma=0.01))
    assert hb.fit(crowd.answers, firm, progress=False).workers.ability.sub(3).abs().max() < 0.02


@pytest.mark.filterwarnings("ignore::hyperbayes.ConvergenceWarning")
@pytest.mark.parametrize(("method", "ran"), [("mcmc", "nuts"), ("map", "map")])
def test_a_prior_that_the_kernels_lack_goes_to_pymc(crowd, method, ran):
    nearly_normal = hb.GLAD(ability=hb.Prior("StudentT", nu=1000, mu=1, sigma=1))
    fit, usual = (hb.fit(crowd.answers, m, method=method, progress=False) for m in (nearly_normal, hb.GLAD()))
    assert fit.method == ran
    pd.testing.assert_series_equal(fit.workers.accuracy, usual.workers.accuracy, atol=0.02, check_dtype=False)


def test_a_compiled_fit_loads_no_heavy_library():
    script = (
        "import sys, hyperbayes as hb; hb.fit(hb.simulate.few_experts().answers, hb.GLAD()).workers;"
        "print(*{'pymc', 'pytensor', 'matplotlib', 'sklearn', 'torch'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": hb.GLAD}, "with the parentheses"),
        ({"model": "glad"}, r"like hb.GLAD\(\)"),
        ({"method": "em"}, "'mcmc', 'nuts' or 'map'"),
        ({"hyper": 3}, "like hb.HyperQuestions"),
        ({"model": hb.DawidSkene(), "hyper": hb.HyperQuestions()}, "OneCoin"),
        ({"seed": -1}, "seed must be"),
        ({"chains": 0}, "chains must be"),
        ({"draws": 1.5}, "draws must be"),
        ({"ess": 0}, "ess must be"),
        ({"ci_prob": 89}, "between 0 and 1"),
    ],
)
def test_bad_arguments(crowd, arguments, message):
    with pytest.raises(ValueError, match=message):
        hb.fit(crowd.answers, **arguments)


def test_dawid_skene_refuses_choices_that_differ_by_question():
    with pytest.raises(ValueError, match="OneCoin"):
        hb.fit(hb.simulate.few_experts().answers, hb.DawidSkene())
