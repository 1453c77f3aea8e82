"""k="auto": the size at which agreement on whole tuples stands out most from chance."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from hyperbayes.codes import Codes
from hyperbayes.hyper import HyperQuestions

LARGEST_K = 8
_ANSWERS_TO_TRY = 200_000
_MOST_ROUNDS = 100
_SHUFFLES = 3


def choose_k(hyper: HyperQuestions, codes: Codes, seed: int) -> tuple[HyperQuestions, pd.DataFrame]:
    """`hyper` with k settled, and the evidence for each k tried. k = 1 means the plain model."""
    rng = np.random.default_rng(seed)
    grouping = "overlap" if hyper.grouping == "auto" else hyper.grouping
    rounds = int(np.clip(_ANSWERS_TO_TRY // codes.n_answers, 1, _MOST_ROUNDS))
    rows = {1: (0.0, 0.0, 0.0)}
    for k in range(2, min(LARGEST_K, codes.n_questions) + 1):
        trial = HyperQuestions(k, rounds, grouping)
        stream = int(rng.integers(2**32))
        real = trial.join(codes, np.random.default_rng(stream)).codes
        if real.n_answers == 0:
            break
        top = real.question_max(real.votes)
        chance = [
            trial.join(_shuffled(codes, rng), np.random.default_rng(stream)).codes for _ in range(_SHUFFLES)
        ]
        tops = np.array([c.question_max(c.votes) for c in chance])
        rows[k] = (top.mean(), tops.mean(), np.sign(top - tops).mean())
    evidence = pd.DataFrame.from_dict(
        rows, orient="index", columns=["votes", "by_chance", "excess"]
    ).rename_axis("k")
    return replace(hyper, k=int(evidence["excess"].idxmax()), grouping=grouping), evidence


def _shuffled(codes: Codes, rng: np.random.Generator) -> Codes:
    """Each question's answers dealt out again among its workers: the same votes, and no experts."""
    return replace(codes, choice=codes.choice[np.lexsort((rng.random(codes.n_answers), codes.question))])
