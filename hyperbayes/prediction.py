"""`hb.predict`: labels a new batch from what a fit learned of the workers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from hyperbayes.answers import Answers, as_answers
from hyperbayes.answers.limits import counted, few
from hyperbayes.answers.truth import positions
from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.inference.point import from_votes
from hyperbayes.models.base import Draw, GenerativeModel, with_gold
from hyperbayes.models.majority_vote import MajorityVote
from hyperbayes.models.maths import NUMPY
from hyperbayes.parts import of_questions, spans
from hyperbayes.posterior import affordable, likelihood_of
from hyperbayes.priors import Prior
from hyperbayes.result import Fit

_BUDGET = 2e7  # numbers to evaluate in one round
_ROUNDS = 4
_GOOD_ENOUGH = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """The labels of a new batch, laid out as a fit's are."""

    labels: pd.Series
    probabilities: pd.Series
    """By (question, choice)."""
    questions: pd.DataFrame
    """label, probability, tied, n_answers, and mc_error: the Monte Carlo error of the probability."""
    new_workers: pd.Index
    """Those whom the fit had not met."""

    def __repr__(self) -> str:
        return (
            f"Labels for {counted(len(self.labels), 'question')}, with "
            f"{counted(len(self.new_workers), 'new worker')}\n{self.questions}"
        )


def predict(fit: Fit, answers: Any, *, gold: Any = None, seed: int | None = 0) -> Prediction:
    """Label new answers without fitting again.

    Workers whom the fit knows keep their posterior, and new ones get the population's prior. Every question
    is taken as new, whatever its id, and its difficulty is averaged over the population's. Each is labelled
    from its own answers alone: to learn about the workers from the new batch too, fit both batches together.

    Parameters
    ----------
    answers
        `Answers`, or a table with a row for each answer. If the fit's classes are shared, these use the same
        ones.
    gold
        Known truths in the new batch. By default, any that came with it.

    >>> import hyperbayes as hb
    >>> truth = list("xyxyxyxyxy")
    >>> old = pd.DataFrame({"a": truth, "b": truth, "c": truth, "d": "x"})
    >>> fit = hb.fit(hb.Answers.from_wide(old), hb.OneCoin())
    >>> predict(fit, {"question": ["new", "new"], "worker": ["a", "d"], "answer": ["y", "x"]}).labels["new"]
    'y'
    """
    model = likelihood_of(fit, "Labelling a new batch")
    _refuse_priors_by_id(fit)
    batch = _in_terms_of(fit, as_answers(answers))
    model, codes = model.for_answers(batch), with_gold(batch, gold)
    model.check(codes)
    known = positions(fit.answers.workers, batch.workers)
    rng, average, questions = (
        np.random.default_rng(seed),
        _Average(codes.n_slots),
        np.arange(codes.n_questions),
    )
    for done in range(_ROUNDS):
        part, graded = of_questions(batch, codes, questions)
        local, slots = model.for_answers(part), spans(codes.slot_start, questions)[0]
        n = affordable(_BUDGET, graded.n_answers * graded.max_choices + graded.n_slots, 40, 500 * 2**done)
        for draw in islice(_draws(fit, local, part, known, rng), n):
            log_weight = local.log_likelihood(NUMPY, draw, graded, graded.choice)
            average.add(slots, log_weight[graded.slot_question], local.truth_probabilities(draw, graded))
        error = codes.question_max(average.error)
        if not len(questions := np.flatnonzero(error > _GOOD_ENOUGH)):
            break
    probabilities = average.mean
    shown = Fit(batch, MajorityVote(), codes, from_votes(codes, probabilities), 0)
    table = shown.questions.assign(mc_error=error)
    top_two = np.sort(np.pad(codes.padded(probabilities, 0.0), ((0, 0), (1, 0))))[:, -2:]
    table["tied"] |= table["label"].notna() & (np.ptp(top_two, axis=1) < 4 * error)
    return Prediction(shown.labels, shown.probabilities, table, batch.workers[known < 0])


def _refuse_priors_by_id(fit: Fit) -> None:
    dims = fit.model.variables(fit.codes)
    for name in (f.name for f in fields(fit.model)):
        prior = getattr(fit.model, name)
        if (
            isinstance(prior, Prior)
            and not prior.is_scalar
            and dims.get(name) in (("worker",), ("question",))
        ):
            raise ValueError(
                f"The prior of {name} differs by {dims[name][0]}, so there is none for a new one. "
                "Fit the old and new answers together."
            )


def _in_terms_of(fit: Fit, batch: Answers) -> Answers:
    """The batch with the fit's own classes, in the fit's order."""
    old, labels = batch.codes, fit.answers.labels
    if not fit.codes.shared:
        return replace(batch, codes=replace(old, shared=False))
    given = batch.slot_label[old.slot]
    choice = positions(labels, batch.labels)[given]
    if (choice < 0).any():
        raise ValueError(
            f"The new answers have the labels {few(batch.labels[np.unique(given[choice < 0])])}, and the "
            f"fit knows only {few(labels, 10)}. Correct them, or fit again with choices= listing every class."
        )
    order = np.lexsort((choice, old.worker, old.question))
    sizes = np.full(old.n_questions, len(labels))
    codes = Codes.listed(old.question, old.worker, choice[order], sizes, n_workers=old.n_workers, shared=True)
    return replace(batch, codes=codes, labels=labels, slot_label=codes.slot_choice)


def _draws(
    fit: Fit, model: GenerativeModel, batch: Answers, known: Ints, rng: np.random.Generator
) -> Iterator[Draw]:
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
                    _check_shapes(name, learned, new)
                    new[met] = learned[known[met]]
            yield draw


def _check_shapes(name: str, learned: Floats, new: Floats) -> None:
    if learned.shape[1:] != new.shape[1:]:
        raise ValueError(
            f"Each worker's {name} has the shape {learned.shape[1:]} in the fit, and the new answers need "
            f"{new.shape[1:]}. Read them with the same choices=, or fit both batches together."
        )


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
