"""From simulated answers to training labels, by any model of the package."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..answers import Answers
from ..codes import Codes, Ints
from ..models.base import Model, pick
from ..models.dawid_skene import DawidSkene
from ..models.majority_vote import MajorityVote
from .refit import refit

PAPER = {"majority_vote": MajorityVote(), "dawid_skene": DawidSkene()}


def checked_aggregator(given: Any) -> Model:
    """A model, or the one that a name in PAPER stands for."""
    model = PAPER.get(given) if isinstance(given, str) else given
    if not isinstance(model, Model):
        raise ValueError(f"An aggregator is a model such as hb.GLAD(), or one of {list(PAPER)}, not {given!r}.")
    return model


def named_aggregators(aggregators: Any, method: str) -> dict[str, Model]:
    """Models by name, from a dict of them, a list of models and of names in PAPER, or one of either.

    >>> import hyperbayes as hb
    >>> list(named_aggregators(["majority_vote", hb.GLAD()], "map"))
    ['majority_vote', 'GLAD']
    """
    if method not in ("map", "mcmc"):
        raise ValueError(f"method must be 'map' or 'mcmc', not {method!r}.")
    if isinstance(aggregators, Mapping):
        names, given = list(aggregators), list(aggregators.values())
    else:
        several = isinstance(aggregators, Iterable) and not isinstance(aggregators, str)
        given = list(aggregators) if several else [aggregators]
        names = [item.name if isinstance(item, Model) else item for item in given]
    models = [checked_aggregator(item) for item in given]
    if not models:
        raise ValueError("aggregators is empty. Leave it out for majority vote and Dawid-Skene.")
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        raise ValueError(f"The aggregators need distinct names, not {names}. Pass a dict of them by name.")
    return dict(zip(names, models, strict=True))


def aggregate(worker: Ints, choice: Ints, n_classes: int, model: Model, method: str, rng: np.random.Generator) -> Ints:
    """(Q,) labels from (Q, redundancy) answers. Ties are settled at random, so that no class is favoured."""
    n_questions, redundancy = worker.shape
    n_workers = int(worker.max()) + 1
    worker, choice = np.divmod(np.sort(worker.astype(np.int64) * n_classes + choice, axis=1).ravel(), n_classes)
    question = np.repeat(np.arange(n_questions), redundancy)
    codes = Codes.listed(question, worker, choice, np.full(n_questions, n_classes), n_workers=n_workers, shared=True)
    questions, workers, classes = map(pd.RangeIndex, (n_questions, n_workers, n_classes))
    answers = Answers(codes, questions, workers, classes, codes.slot_choice)
    winners = codes.winners(refit(answers, model, method, int(rng.integers(2**31))).probabilities)
    return pick(winners.reshape(n_questions, n_classes), rng)
