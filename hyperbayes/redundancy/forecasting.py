"""From a pilot, the label accuracy to expect at each redundancy."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit
from tqdm import tqdm

from ..answers import Answers
from ..checks import posterior_predictive
from ..codes import Codes, Floats, Ints
from ..inference.estimate import Estimate
from ..inference.settings import Sampling
from ..models.base import GenerativeModel, Model
from ..result import Fit
from ..result.tables import tails
from .aggregation import checked_aggregator
from .arguments import counts
from .pilot import World, check_pilot, worlds
from .refit import method_like, refit

MAX_ANSWERS = 20_000_000
"""The most answers that one rerun of the pilot may hold."""
_ANSWERS_IN_ALL = 100_000  # of the pilot, over all reruns: a large pilot varies little between them


def forecast(
    fit: Fit,
    redundancies: Iterable[int] = range(1, 11),
    *,
    target: float | None = None,
    aggregator: Model | None = None,
    trust_model: bool | None = None,
    ci_prob: float | None = None,
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """The share of labels that would be right, if each question of the pilot had each number of answers.

    The pilot is rerun several times. Each rerun draws the truths from the posterior, gives each question a
    random part of its real answers, tops those up from the posterior where there are too few, aggregates
    them afresh, and counts the right labels. A single answer is its own label.

    Parameters
    ----------
    target
        An accuracy to reach. Adds the columns `p_target`, the probability of reaching it, and `cheapest`,
        which marks the least redundancy expected to. That one, or None, is also `.attrs["cheapest"]`.
    aggregator
        The model that will make the labels. By default the pilot's, with its hyper questions if it had any.
    trust_model
        Whether truths are drawn from the fit's own posterior, or from `Crowd` fitted to the pilot. Other
        models promise too much when workers err together, so by default they are trusted only if the pilot
        shows that its workers do not.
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
    >>> fit = hb.fit(pilot.answers, hb.OneCoin(), progress=False)
    >>> forecast(fit, [1, 3, 9], target=0.9, progress=False).attrs["cheapest"]
    9
    """
    redundancies = counts(redundancies, "redundancies")
    if target is not None and not (isinstance(target, Real) and 0 < target <= 1):
        raise ValueError(f"target must be an accuracy between 0 and 1, such as 0.9, not {target!r}.")
    check_pilot(fit)
    model, hyper = (fit.model, fit.hyper) if aggregator is None else (checked_aggregator(aggregator), None)
    quantiles = tails(fit.ci_prob if ci_prob is None else ci_prob)
    have = fit.codes.answers_per_question[fit.codes.answers_per_question > 0]
    if len(have) * max(redundancies) > MAX_ANSWERS:
        raise ValueError(
            f"Redundancy {max(redundancies):,} on {len(have):,} questions passes the limit of "
            f"{MAX_ANSWERS:,} answers. Ask for less, or fit a sample of the questions."
        )
    rng = np.random.default_rng(seed)
    method = method_like(fit, model)
    n_reruns = int(np.clip(_ANSWERS_IN_ALL // fit.codes.n_answers, 6, 12 if method == "mcmc" else 30))
    own = _errors_look_independent(fit) if trust_model is None else trust_model
    jobs = zip(worlds(fit, n_reruns, rng, own=own), rng.integers(2**31, size=n_reruns), strict=True)

    def rerun(job: tuple[World, int]) -> Floats:
        label = partial(refit, model=model, method=method, seed=int(job[1]), hyper=hyper)
        return _rerun(fit.answers, job[0], redundancies, label, np.random.default_rng(job[1]))

    # The compiled samplers release the interpreter's lock. PyMC, which MAP may need, is not safe in threads.
    with ThreadPoolExecutor(Sampling(chains=n_reruns).threads if method == "mcmc" else 1) as pool:
        finished = tqdm(pool.map(rerun, jobs), "Reruns", n_reruns, delay=1, leave=False, disable=not progress)
        runs = np.array(list(finished))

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


def _errors_look_independent(fit: Fit) -> bool:
    """Whether a model that treats all questions alike reproduces a pilot large enough to show otherwise."""
    model, codes = fit.model, fit.codes
    if not isinstance(model, GenerativeModel) or fit.hyper is not None or model.states_per_choice > 1:
        return False
    if any({"question", "option"} & set(dims) for dims in model.variables(codes).values()):
        return False
    if np.count_nonzero(codes.answers_per_question >= 3) < 100:
        return False
    return bool(posterior_predictive(fit, draws=200).table["p_value"].min() > 0.01)


def _rerun(
    pilot: Answers,
    world: World,
    redundancies: list[int],
    label: Callable[[Answers], Estimate],
    rng: np.random.Generator,
) -> Floats:
    """The accuracy at each redundancy, in one world."""
    codes, turn = _arrivals(world, pilot.codes, max(redundancies), rng)
    true_slot = (codes.slot_start[:-1] + world.truth)[codes.answers_per_question > 0]
    accuracy = []
    for redundancy in redundancies:
        bought = replace(pilot, codes=codes.subset(turn < redundancy), gold=None)
        support = bought.codes.votes.astype(float) if redundancy == 1 else label(bought).probabilities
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
