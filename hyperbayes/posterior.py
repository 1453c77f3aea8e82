"""What the tables and checks share: a fit's draws, within a budget, and their summaries."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from hyperbayes.answers.columns import index_of
from hyperbayes.answers.limits import few
from hyperbayes.answers.truth import positions
from hyperbayes.codes import Bools, Codes, Floats, Ints
from hyperbayes.models.base import GenerativeModel
from hyperbayes.result import Fit
from hyperbayes.result.tables import described, interval


def checked(fit: Any) -> Fit:
    if not isinstance(fit, Fit):
        raise ValueError(f"This needs the result of hb.fit(answers); got {type(fit).__name__}.")
    return fit


def likelihood_of(fit: Fit, purpose: str) -> GenerativeModel:
    """The fit's model, if it can give the probability of any answer."""
    model = checked(fit).model
    if not isinstance(model, GenerativeModel):
        raise ValueError(
            f"{purpose} needs the probability of each answer, which this fit of {model.name} cannot give. "
            "Fit a model such as hb.OneCoin(); for a saved model of your own, use hb.load(path, model=...)."
        )
    if np.isfinite(fit.codes.log_unlisted).any():
        raise ValueError(
            f"{purpose} has no meaning on hyper questions, which count each answer once a round. "
            "Pass the fit itself, not its first_stage."
        )
    return model


def need_draws(fit: Fit, purpose: str) -> None:
    if not checked(fit).estimate.is_sampled:
        fix = "a model with a likelihood, such as hb.OneCoin()" if fit.method == "vote" else "method='mcmc'"
        raise ValueError(f"{purpose} needs a posterior, and this fit is a point estimate. Fit with {fix}.")


def check_count(name: str, value: Any, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < 1 or (most is not None and value > most):
        span = "up" if most is None else f"to {most:,}"
        raise ValueError(f"{name} must be a whole number from 1 {span}; got {value!r}.")


def locate(index: pd.Index, wanted: Any) -> Ints:
    """The positions of one id or several, in the order given."""
    several = pd.api.types.is_list_like(wanted) and not (isinstance(wanted, tuple) and wanted in index)
    asked = index_of(list(wanted) if several else [wanted])
    if not len(asked):
        raise ValueError(f"The list of {index.name}s is empty. Name at least one of {few(index)}.")
    found = positions(index, asked)
    if (found < 0).any():
        raise ValueError(f"There is no {index.name} {few(asked[found < 0])}. The data has {few(index)}.")
    return found


def variable(fit: Fit, name: str, dim: str) -> Floats:
    """(draws, size) of a variable that has this dim alone, chain after chain."""
    estimate = checked(fit).estimate
    known = variables_along(fit, dim)
    if name not in known:
        raise ValueError(
            f"{fit.model.name} has no {name!r} for each {dim}. "
            + (f"It has {', '.join(known)}." if known else f"Fit a model with a parameter for each {dim}.")
        )
    values = estimate.draws[name] if name in estimate.draws else described(fit, estimate.complete)[name][1]
    return values.reshape(-1, values.shape[-1])


def variables_along(fit: Fit, *dims: str) -> list[str]:
    """The names of the variables, derived ones too, that have exactly these dims."""
    one = {name: values[:1, :1] for name, values in fit.estimate.draws.items()}
    return [name for name, (own, _) in described(fit, one).items() if own == dims]


def thinned(fit: Fit, at_most: int) -> Fit:
    """The same fit with evenly spaced, complete draws from every chain: `at_most`, or one a chain."""
    estimate = fit.estimate
    complete = estimate.complete
    chains, length = complete["accuracy"].shape[:2]
    n = int(np.clip(at_most // chains, 1, length))
    kept = slice(0, n * (length // n), length // n)
    draws = {name: values[:, kept] for name, values in complete.items()}
    stats = {name: values[:, :: estimate.stride][:, kept] for name, values in estimate.sample_stats.items()}
    return replace(fit, estimate=replace(estimate, draws=draws, stride=1, sample_stats=stats))


def affordable(budget: float, cost: float, fewest: int, most: int) -> int:
    """How many draws to use when each costs `cost`. It follows from sizes alone, so results repeat."""
    return int(np.clip(budget // max(cost, 1), fewest, most))


def sample_of_questions(codes: Codes, n_answers: int) -> Bools:
    """(Q,) whole questions with about `n_answers` in all, or all of them: the same for every fit."""
    order = np.random.default_rng(0).permutation(codes.n_questions)
    sizes = codes.answers_per_question[order]
    chosen = np.empty(codes.n_questions, dtype=bool)
    chosen[order] = np.cumsum(sizes) - sizes < n_answers
    return chosen


def gold_choices(codes: Codes) -> Ints:
    """(Q,) the choice that gold fixes, or -1."""
    ruled_out = codes.question_sum(~codes.allowed * 1.0) > 0
    return np.where(ruled_out, codes.best_choice(codes.allowed * 1.0), -1)


def labels_of(fit: Fit, question: Ints, choice: Ints) -> pd.Index:
    """The user's labels for positions among these questions' choices."""
    return fit.answers.labels.take(fit.answers.slot_label[fit.codes.slot_start[question] + choice])


def summary(fit: Fit, name: str, draws: np.ndarray, ci_prob: float | None) -> dict[str, Floats]:
    """(draws, ...) -> flat columns of the mean and, if the fit has a posterior, the interval."""
    columns = {name: draws.mean(axis=0, dtype=float).ravel()}
    if fit.estimate.is_sampled:
        columns |= bounds(name, draws, fit.ci_prob if ci_prob is None else ci_prob)
    return columns


def bounds(name: str, draws: Floats, ci_prob: float | None) -> dict[str, Floats]:
    low, high = interval(draws[None], ci_prob)
    return {f"{name}_lb": low.ravel(), f"{name}_ub": high.ravel()}


def spans(start: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The positions `start[i]:start[i + 1]` for each i in `chosen`, and each one's place in `chosen`."""
    lengths = start[chosen + 1] - start[chosen]
    owner = np.repeat(np.arange(len(chosen)), lengths)
    return np.arange(len(owner)) + (start[chosen] - np.cumsum(lengths) + lengths)[owner], owner
