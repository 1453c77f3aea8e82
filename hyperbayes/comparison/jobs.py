"""One fit of a comparison, wherever it runs."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from hyperbayes.codes import Floats
from hyperbayes.comparison import held_out
from hyperbayes.comparison.inputs import Options, Problem
from hyperbayes.fitting import fit
from hyperbayes.hyper import HyperQuestions
from hyperbayes.inference.convergence import ConvergenceWarning
from hyperbayes.inference.engines import engine_type
from hyperbayes.result import Fit
from hyperbayes.simulate import layout

_WARMED: set[tuple[object, ...]] = set()


class Job(NamedTuple):
    data: Hashable
    method: Hashable
    seed: int
    fold: int | None
    """The answers to hold out, or None to fit them all."""


class Fitted(NamedTuple):
    """What a comparison keeps of a fit to all the answers."""

    probabilities: Floats
    seconds: float
    converged: bool
    inference: str
    fit: Fit | None


@dataclass(frozen=True, eq=False)
class Plan:
    """All that the jobs share. It holds no truth, so no fit can see one."""

    problems: dict[Hashable, Problem]
    methods: dict[Hashable, Options]
    folds: int
    keep_fits: bool


def run(plan: Plan, job: Job) -> Fitted | held_out.Predicted:
    problem, options = plan.problems[job.data], plan.methods[job.method]
    answers = problem.answers
    held = None if job.fold is None else held_out.deal(answers.codes, plan.folds, job.seed) == job.fold
    # The comparison warns once, for all its fits.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _load_kernels(options)
        seen = answers if held is None else answers.subset(~held)
        result = fit(seen, gold=problem.gold, seed=job.seed, progress=False, **options)
    if held is not None:
        return held_out.predict(result, answers.codes, held)
    kept = result if plan.keep_fits else None
    return Fitted(result.estimate.probabilities, result.seconds, result.converged, result.method, kept)


def _load_kernels(options: Options) -> None:
    """A tiny fit, once in each process, so that loading compiled code is charged to no method's time."""
    model, method, hyper = options.get("model"), options["method"], options["hyper"] and HyperQuestions(2, 1)
    if method == "nuts" or (key := (type(model), method, hyper)) in _WARMED:
        return
    tiny = layout(n_workers=3, n_questions=4)
    with suppress(ValueError):  # a prior may be shaped for the real data
        if model is None or engine_type(model):
            fit(tiny, model, method=method, hyper=hyper, chains=1, draws=4, progress=False)
    _WARMED.add(key)
