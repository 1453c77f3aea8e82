"""Scores that need no truth: how well a fit to some of the answers predicts the others."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from hyperbayes.codes import Bools, Codes, Floats, Ints
from hyperbayes.models.base import GenerativeModel
from hyperbayes.models.maths import NUMPY
from hyperbayes.result import Fit
from hyperbayes.scoring import SMALLEST_PROBABILITY

_DRAWS = 50
_TRUST = np.linspace(0, 0.95, 12)
_EM_STEPS = 30
_POOLING = (1, 3, 10, 30)  # how many answers everyone's confusion matrix is worth to a worker's


class Predicted(NamedTuple):
    """What is kept of the fit to one fold's training answers."""

    probabilities: Floats
    """(slots,) of each choice being the truth."""
    by_model: Floats
    """The probability of each held-out answer under the fitted model. NaN for a vote, which has none."""


def deal(codes: Codes, folds: int, seed: int) -> Ints:
    """(N,) each answer's fold. A question's workers are spread evenly; a worker's repeats stay together."""
    pairs, pair = np.unique(codes.question.astype(np.int64) * codes.n_workers + codes.worker, return_inverse=True)
    if len(pairs) < folds:
        raise ValueError(f"folds={folds} is more than the {len(pairs)} answers. Use fewer, or folds=0 for none.")
    rng = np.random.default_rng([seed, folds])
    fold = np.empty(len(pairs), dtype=np.int64)
    fold[np.lexsort((rng.random(len(pairs)), pairs // codes.n_workers))] = np.arange(len(pairs)) % folds
    return fold[pair]


def predict(fit: Fit, everything: Codes, held: Bools) -> Predicted:
    """`fit` has seen all of `everything` but the answers marked in `held`."""
    return Predicted(fit.estimate.probabilities, _by_model(fit, everything.subset(held)))


def _by_model(fit: Fit, unseen: Codes) -> Floats:
    model, seen = fit.model, fit.codes
    if not isinstance(model, GenerativeModel):
        return np.full(unseen.n_answers, np.nan)
    total, n_draws = np.zeros(unseen.n_answers), 0
    for draw in fit.estimate.each_draw(_DRAWS):
        if fit.first is None:
            state = softmax(model.log_joint(NUMPY, draw, seen, seen.choice), axis=1)
        else:  # a cut posterior: the hyper questions alone speak for the truth
            state = seen.padded(fit.estimate.probabilities, 0.0)
        state = state[unseen.question]
        given = np.exp(model.log_answer_by_state(NUMPY, draw, unseen, unseen.choice))
        total += np.where(state > 0, state * given, 0).sum(axis=1)
        n_draws += 1
    return total / n_draws


def by_votes(codes: Codes, fold: Ints) -> Floats:
    """(N,) each answer's probability from the other folds' votes, smoothed by as much as predicts best."""
    from scipy.optimize import minimize_scalar

    def in_other_folds(group: Ints) -> Ints:
        _, cell, in_cell = np.unique(group.astype(np.int64) * (fold.max() + 1) + fold, False, True, True)
        return np.bincount(group)[group] - in_cell[cell]

    votes, n, k = in_other_folds(codes.slot), in_other_folds(codes.question), codes.n_listed[codes.question]

    def shares(log_added: float) -> Floats:
        return (votes + np.exp(log_added)) / (n + k * np.exp(log_added))

    return shares(minimize_scalar(lambda x: -np.log(shares(x)).sum(), bounds=(-5, 5)).x)


def by_question(codes: Codes, fold: Ints, predicted: list[Predicted]) -> pd.DataFrame:
    """Each answered question's part in `predictive` and `elpd`: the columns' means are the scores.

    Answers to one question are dependent, so questions are the units of any error.
    """
    truths = np.array([p.probabilities for p in predicted], dtype=float)
    if codes.shared:
        by_truth = _by_confusion(codes, truths.reshape(len(truths), codes.n_questions, -1)[fold, codes.question])
    else:
        by_truth = truths[fold, codes.slot]
    by_model = np.empty(codes.n_answers)
    by_model[np.argsort(fold, kind="stable")] = np.concatenate([p.by_model for p in predicted])
    by_answer = {
        "predictive": _through_labels(codes, by_truth, by_votes(codes, fold)),
        "elpd": np.log(np.maximum(by_model, SMALLEST_PROBABILITY)),
    }
    answered = codes.answers_per_question > 0
    scale = answered.sum() / codes.n_answers
    return pd.DataFrame(
        {
            name: log_p.mean() + scale * np.add.reduceat(log_p - log_p.mean(), codes.answer_start[:-1][answered])
            for name, log_p in by_answer.items()
        }
    )


def _by_confusion(codes: Codes, truths: Floats) -> Floats:
    """(N, K) truths found without each answer -> (N,) its probability, by the worker's own confusion matrix.

    The matrix counts the worker's other answers, shrunk towards everyone's by as much as predicts best.
    Without it, workers who lean to the same class would favour the methods that they mislead.
    """
    k = truths.shape[1]
    cells, cell = np.unique(codes.worker.astype(np.int64) * k + codes.choice, return_inverse=True)

    def others(group: Ints, size: int) -> Floats:
        return np.maximum(NUMPY.sum_rows(truths, group, size)[group] - truths, 0)

    same, total = others(cell, len(cells)), others(codes.worker, codes.n_workers)
    pooled = (others(codes.choice, k) + 1) / (truths.sum(axis=0) - truths + k)
    tried = [(truths * (same + n * pooled) / (total + n)).sum(axis=1) for n in _POOLING]
    return max(tried, key=lambda given: np.log(given).sum())


def _through_labels(codes: Codes, by_truth: Floats, crowd: Floats) -> Floats:
    """The same account of workers for every method, so that only the methods' truths differ.

    A worker goes by the truth with a probability of their own, and otherwise answers as the crowd did. That
    probability is learned from the worker's other held-out answers, under a prior learned from all workers.
    Truths that merely repeat the votes add nothing: the gain comes from workers who side with them against
    the vote.
    """
    given = np.outer(by_truth, _TRUST) + np.outer(crowd, 1 - _TRUST)
    log_given = np.log(given)
    by_worker = NUMPY.sum_rows(log_given, codes.worker, codes.n_workers)
    log_prior = np.zeros(len(_TRUST))
    for _ in range(_EM_STEPS):
        log_prior = np.log(softmax(by_worker + log_prior, axis=1).sum(axis=0) + 1 / len(_TRUST))
    others = softmax((by_worker + log_prior)[codes.worker] - log_given, axis=1)
    return np.log((others * given).sum(axis=1))
