"""Each method as its user would call it, from a DataFrame to a result, diagnostics included."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import arviz as az
import numpy as np
import pandas as pd

import hyperbayes as hb
from hyperbayes.models.base import GenerativeModel, Model

_REPEAT_FOR = 1.0  # seconds: a quicker call is repeated, and its median time counts


class Result(NamedTuple):
    seconds: float
    labels: pd.Series
    ess: float = np.nan
    """The least bulk ESS over the workers: of their ability, or of their accuracy where there is no ability."""
    converged: bool = True


def _timed[T](call: Callable[[], T]) -> tuple[float, T]:
    times: list[float] = []
    while sum(times) < _REPEAT_FOR:
        start = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), value


@dataclass(frozen=True)
class Ours:
    model: Model | None
    method: str = "mcmc"
    hyper: hb.HyperQuestions | None = None

    def __call__(self, frame: pd.DataFrame) -> Result:
        def call() -> hb.Fit:
            fit = hb.fit(frame, self.model, method=self.method, hyper=self.hyper, progress=False)
            _ = (fit.labels, fit.workers, fit.idata) if fit.estimate.is_sampled else fit.labels
            return fit

        with warnings.catch_warnings(action="ignore", category=hb.ConvergenceWarning):
            seconds, fit = _timed(call)
        if not fit.estimate.is_sampled:
            return Result(seconds, fit.labels, converged=fit.converged)
        name = "ability" if "ability" in fit.idata.posterior else "accuracy"
        return Result(seconds, fit.labels, float(az.ess(fit.idata, var_names=[name])[name].min()), fit.converged)


@dataclass(frozen=True)
class CrowdKit:
    name: str

    def __call__(self, frame: pd.DataFrame) -> Result:
        from crowdkit import aggregation

        table = frame.rename(columns={"question": "task", "answer": "label"})
        with warnings.catch_warnings(action="ignore"):
            return Result(*_timed(lambda: getattr(aggregation, self.name)().fit_predict(table)))


@dataclass(frozen=True)
class PlainPyMC:
    """A file of models/ under default `pm.sample`. Coding the data, and the labels afterwards, are not timed."""

    model: GenerativeModel
    hyper: hb.HyperQuestions | None = None

    def __call__(self, frame: pd.DataFrame) -> Result:
        import pymc as pm

        from models.dare import dare
        from models.dawid_skene import dawid_skene
        from models.glad import glad

        build = {"GLAD": glad, "DARE": dare, "DawidSkene": dawid_skene}[self.model.name]
        answers = hb.Answers.from_long(frame, choices="shared")
        tuples = self.hyper.join(answers.codes, np.random.default_rng(0)) if self.hyper else None
        codes = tuples.codes if tuples else answers.codes
        n_choices = round(np.exp(codes.log_choices[0]))

        start = time.perf_counter()
        graph = build(codes.question, codes.worker, codes.choice, n_choices)
        posterior = pm.sample(model=graph, random_seed=0, quiet=True).posterior.to_dataset()
        if "ability" in posterior:
            workers = posterior["ability"]
        else:
            diagonal = (posterior["confusion"] * np.eye(n_choices)).sum("truth")
            workers = (diagonal * posterior["prevalence"]).sum("choice")
        ess, rhat = float(workers.azstats.ess().min()), workers.azstats.rhat()
        seconds = time.perf_counter() - start

        spaced = posterior.stack(sample=("chain", "draw")).transpose("sample", ...).thin(sample=20)
        draws = ({name: spaced[name].to_numpy()[i] for name in spaced} for i in range(spaced.sizes["sample"]))
        weights = sum(self.model.truth_probabilities(draw, codes) for draw in draws)
        best = answers.codes.best_choice(tuples.decode(weights) if tuples else weights)
        converged = ess >= 400 and float(rhat.quantile(0.99)) <= 1.01
        return Result(seconds, pd.Series(answers.labels.take(best), answers.questions), ess, converged)
