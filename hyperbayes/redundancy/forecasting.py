"""From a pilot, the label accuracy to expect at each redundancy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import fitting
from ..codes import Floats, Ints
from ..models.base import Model
from ..result import Fit
from .arguments import counts
from .pilot import World, worlds


def forecast(
    fit: Fit,
    redundancies: Iterable[int] = range(1, 11),
    *,
    target: float | None = None,
    aggregator: Model | None = None,
    ci_prob: float | None = None,
    seed: int = 0,
    n: int = 20,
) -> pd.DataFrame:
    redundancies = counts(redundancies, "redundancies")
    rng = np.random.default_rng(seed)
    runs = np.array([_rerun(fit, w, redundancies, aggregator or fit.model, rng) for w in worlds(fit, n, rng)])
    return pd.DataFrame({"accuracy": runs.mean(0), "sd": runs.std(0)}, index=redundancies)


def _rerun(
    fit: Fit, world: World, redundancies: list[int], aggregator: Model, rng: np.random.Generator
) -> Floats:
    codes = fit.answers.codes
    question, worker, choice, turn = _arrivals(world, max(redundancies), rng)
    answered = codes.answers_per_question > 0
    true_slot = (codes.slot_start[:-1] + world.truth)[answered]
    accuracy = []
    for redundancy in redundancies:
        keep = turn < redundancy
        bought = replace(codes, question=question[keep], worker=worker[keep], choice=choice[keep])
        refit = fitting.fit(
            replace(fit.answers, codes=bought), aggregator, method="map", gold={}, progress=False
        )
        accuracy.append(codes.winners(refit.estimate.probabilities)[true_slot].mean())
    return np.array(accuracy)


def _arrivals(world: World, most: int, rng: np.random.Generator) -> tuple[Ints, Ints, Ints, Ints]:
    """Question, worker, choice and turn of at least `most` answers to each answered question, in Codes' order.

    A question's real answers come first, shuffled. Simulated ones follow, by workers as active as in the pilot.
    """
    codes = world.codes
    have = codes.answers_per_question
    extra = np.repeat(
        np.arange(codes.n_questions, dtype=np.int32), np.where(have > 0, most - have, 0).clip(0)
    )
    hired = rng.choice(codes.worker, len(extra))
    question, worker = np.concatenate([codes.question, extra]), np.concatenate([codes.worker, hired])
    choice = np.concatenate([codes.choice, world.ask(extra, hired, rng)])
    when = rng.random(len(question)) + (np.arange(len(question)) >= codes.n_answers)
    by_time, in_order = np.lexsort((when, question)), np.lexsort((choice, worker, question))
    turn = np.empty_like(question)
    turn[by_time] = np.arange(len(question)) - np.searchsorted(question[by_time], question[by_time])
    return question[in_order], worker[in_order], choice[in_order], turn[in_order]
