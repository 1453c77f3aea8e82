"""The driver, on chains whose behaviour is known exactly."""

import signal

import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.inference import mcmc, trace
from hyperbayes.inference.chain import Batch
from hyperbayes.inference.convergence import Rule
from hyperbayes.inference.settings import Sampling

CODES = hb.simulate.layout(n_workers=3, n_questions=1, n_choices=2).codes


class Autoregressive:
    """Three accuracies with a set autocorrelation, and a bulky variable that counts the iterations."""

    cost = 1e6

    def __init__(self, rng, rho=0.0, centre=0.0, label=0.5, interrupt_at=None):
        self.rng, self.rho, self.centre, self.label, self.interrupt_at = rng, rho, centre, label, interrupt_at
        self.x, self.count = rng.normal(size=3), 0

    def warm_up(self):
        yield

    def sample(self, n, thin):
        kept = []
        for _ in range(n * thin):
            self.x = self.rho * self.x + np.sqrt(1 - self.rho**2) * self.rng.normal(size=3)
            self.count += 1
            kept.append([*(self.x + self.centre), self.count])
            if self.count == self.interrupt_at:
                signal.raise_signal(signal.SIGINT)
        kept = np.array(kept[thin - 1 :: thin], np.float32)
        draws = {"accuracy": kept[:, :3], "tick": kept[:, 3:], "clock": np.repeat(kept[:, 3:], 100, axis=1)}
        return Batch(draws, np.array([self.label, 1 - self.label]))


def run(start, **settings):
    variables = {"tick": ("worker",), "clock": ("question",)}
    return mcmc.sample(start, variables, Rule(CODES), Sampling(progress=False, **settings), np.random.SeedSequence(0))


def test_it_goes_on_for_as_long_as_the_chains_need():
    quick, slow = (run(lambda rng, rho=rho: Autoregressive(rng, rho)).diagnostics for rho in (0, 0.9))
    assert quick.converged and slow.converged
    assert slow.min_ess >= 400 and slow.max_rhat <= 1.01
    assert quick.iterations == 300 and slow.iterations > 400 * 19 / 4


def test_the_cap_ends_it():
    found = run(lambda rng: Autoregressive(rng, 0.999), max_iterations=1000).diagnostics
    assert not found.converged and not found.separate_modes and found.iterations == 1000


def test_separate_modes_are_named_well_before_the_cap():
    centres = iter([0, 0, 3, 3])
    found = run(lambda rng: Autoregressive(rng, centre=next(centres)), cores=1).diagnostics
    assert found.separate_modes and found.iterations < 5000 and "separate modes" in str(found)


def test_chains_that_agree_on_workers_but_not_on_labels_have_not_converged():
    labels = iter([0.9, 0.9, 0.9, 0.1])
    found = run(lambda rng: Autoregressive(rng, label=next(labels)), cores=1, draws=500).diagnostics
    assert found.disputed == 1 and found.problems == ("The chains disagree on the labels of 1 questions.",)


def test_ctrl_c_keeps_the_draws_so_far(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    at = iter([700, None, None, None])
    found = run(lambda rng: Autoregressive(rng, 0.9, interrupt_at=next(at)), cores=1, draws=5000)
    assert 400 <= found.n_draws < 1000 and found.diagnostics.problems[0] == "Sampling was interrupted."
    assert found.draws["clock"].shape == (4, found.n_draws, 100)


@pytest.mark.parametrize("budget", [10_000, 100_000])
def test_thinning_bounds_memory_and_keeps_variables_in_step(monkeypatch, budget):
    monkeypatch.setattr(trace, "BUDGET", budget)
    monkeypatch.setattr(trace, "MOST_DRAWS", 600)
    found = run(lambda rng: Autoregressive(rng, 0.9))
    assert found.stride > 1 and found.draws["clock"].size <= budget and found.n_draws <= 600
    complete = found.complete
    np.testing.assert_array_equal(complete["clock"][..., 0], complete["tick"][..., 0])
    assert found.means["clock"][0] == found.means["tick"][0]
