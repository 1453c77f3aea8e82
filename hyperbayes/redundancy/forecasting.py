"""From a pilot, the label accuracy to expect at each redundancy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from .. import fitting
from ..codes import Codes, Floats, Ints
from ..models.base import Model
from ..result import Fit
from ..result.tables import tails
from .arguments import counts
from .pilot import World, worlds

MAX_ANSWERS = 20_000_000
"""The most answers that one rerun of the pilot may hold."""
_ANSWERS_IN_ALL = 200_000  # of the pilot, over all reruns: a large pilot varies little between them


def forecast(
    fit: Fit,
    redundancies: Iterable[int] = range(1, 11),
    *,
    target: float | None = None,
    aggregator: Model | None = None,
    ci_prob: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The share of labels that would be right, if each question of the pilot had each number of answers.

    The pilot is rerun several times. Each rerun draws the truths from the posterior, gives each question a
    random part of its real answers, tops those up from the posterior where there are too few, aggregates
    them afresh by MAP, and counts the right labels. A single answer is its own label.

    Parameters
    ----------
    target
        An accuracy to reach. Adds the columns `p_target`, the probability of reaching it, and `cheapest`,
        which marks the least redundancy expected to. That one, or None, is also `.attrs["cheapest"]`.
    aggregator
        The model that will make the labels. By default the pilot's, with its hyper questions if it had any.
    ci_prob
        By default the fit's.

    Returns
    -------
    By redundancy: `accuracy`, and its interval `accuracy_lb` to `accuracy_ub` for a batch like the pilot.
    `simulated` is the share of the answers that had to be simulated: the higher, the more rests on the model.

    Examples
    --------
    >>> import hyperbayes as hb
    >>> pilot = hb.simulate.from_model(hb.OneCoin(), parameters={"ability": 0.75}, n_choices=2, redundancy=15)
    >>> forecast(hb.fit(pilot.answers, hb.OneCoin(), progress=False), [1, 3, 9], target=0.9).attrs["cheapest"]
    9
    """
    redundancies = counts(redundancies, "redundancies")
    if target is not None and not (isinstance(target, Real) and 0 < target <= 1):
        raise ValueError(f"target must be an accuracy between 0 and 1, such as 0.9, not {target!r}.")
    if not isinstance(fit, Fit):
        raise ValueError(f"Pass the fit of a pilot, as in hb.fit(answers), not a {type(fit).__name__}.")
    quantiles = tails(fit.ci_prob if ci_prob is None else ci_prob)
    have = fit.codes.answers_per_question[fit.codes.answers_per_question > 0]
    if len(have) * max(redundancies) > MAX_ANSWERS:
        raise ValueError(
            f"Redundancy {max(redundancies):,} on {len(have):,} questions passes the limit of "
            f"{MAX_ANSWERS:,} answers. Ask for less, or fit a sample of the questions."
        )
    rng = np.random.default_rng(seed)
    n_reruns = int(np.clip(_ANSWERS_IN_ALL // fit.codes.n_answers, 8, 30))
    runs = np.array(
        [_rerun(fit, world, redundancies, aggregator, rng) for world in worlds(fit, n_reruns, rng)]
    )

    # Student's prediction interval for one more rerun. If all agree, half a label is still in doubt.
    mean = runs.mean(axis=0)
    spread = np.maximum(runs.std(axis=0, ddof=1), 0.5 / len(have)) * np.sqrt(1 + 1 / n_reruns)
    lower, upper = (mean + stdtrit(n_reruns - 1, quantiles)[:, None] * spread).clip(0, 1)
    simulated = [np.maximum(r - have, 0).mean() / r for r in redundancies]
    table = pd.DataFrame(
        {"accuracy": mean, "accuracy_lb": lower, "accuracy_ub": upper, "simulated": simulated},
        index=pd.Index(redundancies, name="redundancy"),
    )
    if target is not None:
        cheapest = min(table.index[mean >= target].tolist(), default=None)
        table["p_target"] = stdtr(n_reruns - 1, (mean - target) / spread)
        table["cheapest"] = table.index == cheapest
        table.attrs["cheapest"] = cheapest
    return table


def _rerun(
    fit: Fit, world: World, redundancies: list[int], aggregator: Model | None, rng: np.random.Generator
) -> Floats:
    """The accuracy at each redundancy, in one world."""
    model, hyper = (fit.model, fit.hyper) if aggregator is None else (aggregator, None)
    seed = int(rng.integers(2**31))
    codes, turn = _arrivals(world, fit.answers.codes, max(redundancies), np.random.default_rng(seed))
    true_slot = (codes.slot_start[:-1] + world.truth)[codes.answers_per_question > 0]
    accuracy = []
    for redundancy in redundancies:
        bought = replace(fit.answers, codes=codes.subset(turn < redundancy), gold=None)
        if redundancy == 1:
            support = bought.codes.votes.astype(float)
        else:
            refit = fitting.fit(bought, model, hyper=hyper, method="map", seed=seed, progress=False)
            support = refit.estimate.probabilities
        accuracy.append(codes.winners(support)[true_slot].mean())
    return np.array(accuracy)


def _arrivals(world: World, codes: Codes, most: int, rng: np.random.Generator) -> tuple[Codes, Ints]:
    """At least `most` answers to each answered question, and each answer's turn among them.

    A question's real answers come first, shuffled. Simulated ones follow, by workers as active as in the
    pilot. They are drawn a round at a time, so that a redundancy's answers do not depend on `most`.
    """
    have = codes.answers_per_question
    turn = np.empty(codes.n_answers, dtype=int)
    shuffled = np.lexsort((rng.random(codes.n_answers), codes.question))
    turn[shuffled] = np.arange(codes.n_answers) - codes.answer_start[codes.question]
    rounds = [(codes.question, codes.worker, codes.choice, turn)]
    for next_turn in range(have[have > 0].min(), most):
        short = np.flatnonzero((have > 0) & (have <= next_turn)).astype(np.int32)
        hired = rng.choice(codes.worker, len(short))
        rounds.append((short, hired, world.ask(short, hired, rng), np.full(len(short), next_turn)))
    question, worker, choice, turn = (np.concatenate(column) for column in zip(*rounds, strict=True))
    order = np.lexsort((choice, worker, question))
    return replace(codes, question=question[order], worker=worker[order], choice=choice[order]), turn[order]
