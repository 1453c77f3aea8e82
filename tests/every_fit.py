"""Every model under every compiled method, for tests that must hold for all of them."""

import warnings
from typing import NamedTuple

import numpy as np
import pytest

import hyperbayes as hb
from hyperbayes.cli.arguments import MODELS


class Way(NamedTuple):
    """One way to fit. Calling it gives a fit whose probabilities have been checked to be probabilities."""

    model: str
    method: str
    k: int | None = None

    @property
    def is_sampled(self):
        return self.method != "map" and self.model != "MajorityVote"

    def __call__(self, answers, **options):
        hyper = self.k and hb.HyperQuestions(k=min(self.k, answers.n_questions), rounds=20)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", hb.ConvergenceWarning)
            warnings.simplefilter("error", RuntimeWarning)
            model = getattr(hb, self.model)()
            fit = hb.fit(answers, model, method=self.method, hyper=hyper, progress=False, **options)
            probabilities, workers = fit.probabilities, fit.workers
        assert probabilities.between(0, 1 + 1e-9).all()
        np.testing.assert_allclose(fit.codes.question_sum(probabilities.to_numpy()), 1, atol=1e-6)
        assert workers.query("n_answers > 0")["accuracy"].between(0, 1).all()
        return fit


VOTE = [Way("MajorityVote", "map")]
MODELLED = [Way(name, method) for name in MODELS.values() if name != "MajorityVote" for method in ("mcmc", "map")]
HYPER = [Way("MajorityVote", "map", 2), Way("GLAD", "mcmc", 2), Way("DARE", "map", 2)]
CONFUSION = [way for way in MODELLED if "DawidSkene" in way.model]
ALL = VOTE + MODELLED + HYPER


def over(ways):
    """Run a test once for each way, which it receives as `fit_by`."""
    names = [f"{'Hyper-' if way.k else ''}{way.model}-{way.method}" for way in ways]
    return pytest.mark.parametrize("fit_by", ways, ids=names)
