"""New questions' truths from a fit's stored draws, by importance sampling."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from hyperbayes.answers import Answers
from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.models.base import Draw, GenerativeModel
from hyperbayes.models.maths import NUMPY
from hyperbayes.parts import of_questions, spans
from hyperbayes.posterior import affordable
from hyperbayes.result import Fit

_BUDGET = 2e7  # numbers to evaluate in one round
_ROUNDS = 4
_GOOD_ENOUGH = 0.01
_TOO_NOISY, _TOLERATED = 0.05, 0.03  # an error, and the share of questions that may have it


def by_weighting(
    fit: Fit,
    model: GenerativeModel,
    batch: Answers,
    codes: Codes,
    known: Ints,
    rng: np.random.Generator,
    may_give_up: bool,
) -> tuple[Floats, Floats] | None:
    """The probabilities (slots,) and their errors (Q,). Later rounds go to the questions in need."""
    average, questions = _Average(codes.n_slots), np.arange(codes.n_questions)
    for done in range(_ROUNDS):
        part, graded = of_questions(batch, codes, questions)
        local, slots = model.for_answers(part), spans(codes.slot_start, questions)[0]
        n = affordable(_BUDGET, graded.n_answers * graded.max_choices + graded.n_slots, 40, 500 * 2**done)
        for draw in islice(_draws(fit, local, part, known, rng), n):
            log_weight = local.log_likelihood(NUMPY, draw, graded, graded.choice)
            average.add(slots, log_weight[graded.slot_question], local.truth_probabilities(draw, graded))
        error = codes.question_max(average.error)
        # If the budget is spread thinly, later rounds go to the worst tenth alone.
        bar = _GOOD_ENOUGH if n >= 500 else max(_GOOD_ENOUGH, float(np.quantile(error, 0.9)))
        if not len(questions := np.flatnonzero(error > bar)):
            break
    if may_give_up and (error > _TOO_NOISY).mean() > _TOLERATED and n >= 500:
        return None
    return average.mean, error


def _draws(fit: Fit, model: GenerativeModel, batch: Answers, known: Ints, rng: np.random.Generator) -> Iterator[Draw]:
    """Endless posterior draws in random order, with fresh values for the questions and new workers."""
    dims, complete = model.variables(batch.codes), fit.estimate.complete
    chains, length = complete["accuracy"].shape[:2]
    met = np.flatnonzero(known >= 0)
    while True:
        for i in rng.permutation(chains * length):
            stored = {name: values[i // length, i % length] for name, values in complete.items()}
            draw = {
                name: np.asarray(stored[name], dtype=float)
                for name, own in dims.items()
                if not {"worker", "question", "option"} & set(own)
            }
            fresh = model.population_draw(batch, stored | draw, rng)
            for name in (name for name in dims if name not in draw):
                draw[name] = np.array(fresh[name], dtype=float)
                if "worker" in dims[name] and not {"question", "option"} & set(dims[name]):
                    axis = dims[name].index("worker")
                    learned, new = np.moveaxis(stored[name], axis, 0), np.moveaxis(draw[name], axis, 0)
                    new[met] = _trimmed(name, learned[known[met]], new.shape[1:])
            yield draw


def _trimmed(name: str, learned: Floats, shape: tuple[int, ...]) -> Floats:
    """Workers' values, less those for positions of a choice that the new questions do not have."""
    if (np.array(learned.shape[1:]) < shape).any():
        raise ValueError(
            f"Each worker's {name} has the shape {learned.shape[1:]} in the fit, and the new answers need "
            f"{shape}. Use refit=True to fit both batches together."
        )
    return learned[(slice(None), *map(slice, shape))]


class _Average:
    """P(truth) by importance sampling: a draw's weight is the likelihood of the question's answers."""

    def __init__(self, n_slots: int) -> None:
        self.top = np.full(n_slots, -np.inf)
        self.w, self.wp, self.ww, self.wwp, self.wwpp = np.zeros((5, n_slots))

    def add(self, slots: Ints, log_weight: Floats, p: Floats) -> None:
        at: Any = slice(None) if len(slots) == len(self.top) else slots
        top = np.maximum(self.top[at], log_weight)
        w, shrink = np.exp(log_weight - top), np.exp(self.top[at] - top)
        self.top[at], wp = top, w * p
        self.w[at] = self.w[at] * shrink + w
        self.wp[at] = self.wp[at] * shrink + wp
        self.ww[at] = self.ww[at] * shrink**2 + w * w
        self.wwp[at] = self.wwp[at] * shrink**2 + w * wp
        self.wwpp[at] = self.wwpp[at] * shrink**2 + wp * wp

    @property
    def mean(self) -> Floats:
        return self.wp / self.w

    @property
    def error(self) -> Floats:
        """The delta method's, plus a term for when a few draws hold all the weight and agree by luck."""
        variance = (self.wwpp - 2 * self.mean * self.wwp + self.mean**2 * self.ww) / self.w**2
        return np.sqrt(np.maximum(variance, 0) + (self.ww / self.w**2) ** 2 / 4)
