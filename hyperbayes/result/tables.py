"""A fit's labels and its tables of workers and questions."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from hyperbayes.codes import Bools, Floats, Ints

if TYPE_CHECKING:
    from hyperbayes.result.fit import Fit

_BLOCK = 1 << 20


def checked_ci_prob(ci_prob: float | None) -> float | None:
    if ci_prob is not None and not (isinstance(ci_prob, Real) and 0 < ci_prob < 1):
        raise ValueError(f"ci_prob must lie between 0 and 1, such as 0.89; got {ci_prob!r}.")
    return ci_prob


def tails(ci_prob: float | None) -> Floats:
    """The two quantiles of an equal-tailed interval. None is ArviZ's default probability."""
    if checked_ci_prob(ci_prob) is None:
        from arviz_base import rcParams

        ci_prob = rcParams["stats.ci_prob"]
    return 0.5 + np.array([-0.5, 0.5]) * ci_prob


def interval(draws: Floats, ci_prob: float | None) -> Floats:
    """(chain, draw, ...) -> (2, ...) the ends of the equal-tailed interval."""
    flat = draws.reshape(draws.shape[0] * draws.shape[1], -1)
    position = tails(ci_prob) * (len(flat) - 1)
    below, above = np.floor(position).astype(int), np.ceil(position).astype(int)
    ends = np.empty((2, flat.shape[1]))
    step = max(1, _BLOCK // len(flat))
    for start in range(0, flat.shape[1], step):
        # Sorting contiguous rows is several times quicker than np.quantile down columns.
        ordered = np.sort(np.ascontiguousarray(flat[:, start : start + step].T), axis=1)
        low, high = ordered[:, below], ordered[:, above]
        ends[:, start : start + step] = (low + (position - below) * (high - low)).T
    return ends.reshape(2, *draws.shape[2:])


def best_slot(fit: Fit) -> Ints:
    return fit.codes.slot_start[:-1] + fit.codes.best_choice(fit.estimate.probabilities)


def is_gold(fit: Fit) -> Bools:
    """(Q,) the questions whose truth was held fixed."""
    return fit.codes.question_sum(fit.codes.allowed.astype(int)) < fit.codes.n_listed


def has_evidence(fit: Fit) -> Bools:
    """(Q,) the questions that get a label."""
    return (fit.codes.answers_per_question > 0) | is_gold(fit)


def overrules_majority(fit: Fit) -> Bools:
    """(Q,) where another choice got more votes than the fit's label."""
    votes = fit.codes.votes
    return votes[best_slot(fit)] < fit.codes.question_max(votes.astype(float))


def labels(fit: Fit) -> pd.Series:
    answers = fit.answers
    found = pd.Series(answers.labels.take(answers.slot_label[best_slot(fit)]), index=answers.questions, name="label")
    if fit.codes.answers_per_question.all():
        return found
    # Nullable types, so that a missing label does not turn integers into floats.
    return (found.convert_dtypes() if found.dtype.kind in "iub" else found).where(has_evidence(fit))


def _tied(fit: Fit) -> Bools:
    """(Q,) where the runner-up cannot be told from the label."""
    codes, estimate, best = fit.codes, fit.estimate, best_slot(fit)
    others = estimate.probabilities.copy()
    others[best] = -1
    second = codes.slot_start[:-1] + codes.best_choice(others)
    top, gap = estimate.probabilities[best], estimate.probabilities[best] - others[second]
    if not estimate.is_sampled or fit.first is not None:
        return gap <= 1e-6
    error = np.sqrt(2 * top / np.fmax(estimate.diagnostics.min_ess, 400))  # of the gap, at most
    # Equal votes make a true tie likely, so it takes more evidence to call one broken.
    return gap <= np.where(codes.votes[best] == codes.votes[second], 3, 1) * error


def questions(fit: Fit) -> pd.DataFrame:
    codes, estimate = fit.codes, fit.estimate
    top = estimate.probabilities[best_slot(fit)]
    known = has_evidence(fit)
    columns = {
        "label": fit.labels,
        "probability": np.where(known, top, np.nan),
        "tied": known & _tied(fit),
        "n_answers": codes.answers_per_question,
        **_parameters(fit, "question"),
        **fit.model.question_columns(fit.answers, estimate.means, estimate.probabilities),
    }
    return pd.DataFrame(columns, index=fit.answers.questions)


def workers(fit: Fit) -> pd.DataFrame:
    estimate, n = fit.estimate, fit.codes.answers_per_worker
    accuracy = np.clip(estimate.means["accuracy"], 0, 1)
    if estimate.is_sampled:
        low, high = interval(estimate.draws["accuracy"], fit.ci_prob)
    else:
        low, high = betaincinv(n * accuracy + 0.5, n * (1 - accuracy) + 0.5, tails(fit.ci_prob)[:, None])  # Jeffreys
        low, high = np.minimum(low, accuracy), np.maximum(high, accuracy)
    columns = {"n_answers": n, "accuracy": accuracy, "accuracy_lb": low, "accuracy_ub": high}
    return pd.DataFrame({**columns, **_parameters(fit, "worker")}, index=fit.answers.workers)


def described(fit: Fit, values: dict[str, Floats]) -> dict[str, tuple[tuple[str, ...], Floats]]:
    """The dims and values of each variable in `values`, and of those that the model derives from them."""
    dims = {**fit.model.variables(fit.codes), "accuracy": ("worker",)}
    return {
        **{name: (dims[name], value) for name, value in values.items()},
        **fit.model.derived(fit.codes, values),
    }


def _parameters(fit: Fit, dim: str) -> dict[str, Any]:
    """The mean and interval of each variable that has this dim alone."""
    estimate, columns = fit.estimate, {}
    for name, (dims, values) in described(fit, estimate.complete).items():
        if dims != (dim,) or name == "accuracy":
            continue
        # A derived variable need not be linear in the others, so its mean comes from its draws.
        columns[name] = estimate.means[name] if name in estimate.means else values.mean(axis=(0, 1), dtype=float)
        if estimate.is_sampled:
            columns[f"{name}_lb"], columns[f"{name}_ub"] = interval(estimate.draws.get(name, values), fit.ci_prob)
    return columns
