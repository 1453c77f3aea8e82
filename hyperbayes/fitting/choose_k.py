"""k="auto": the size at which chance explains the least of the winning tuples' votes.

With a small k, guessers agree on a tuple as often as experts do. With a large one, nobody agrees. In between, the
winners get more votes than they would if each question's answers were dealt out afresh among its workers.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from hyperbayes.codes import Codes, Ints
from hyperbayes.hyper import HyperQuestions
from hyperbayes.hyper.tuples import complete_answers, distinct_tuples

LARGEST_K = 8
_ANSWERS_TO_TRY = 200_000
_MOST_ROUNDS = 100
_SHUFFLES = 5


def choose_k(hyper: HyperQuestions, codes: Codes, seed: int) -> tuple[HyperQuestions, pd.DataFrame]:
    """`hyper` with k settled, and the evidence for each k tried.

    If no k beats chance by more than the shuffles differ among themselves, k is 1: the plain model.
    """
    rng = np.random.default_rng(seed)
    grouping = "overlap" if hyper.grouping == "auto" else hyper.grouping
    rounds = int(np.clip(_ANSWERS_TO_TRY // codes.n_answers, 1, _MOST_ROUNDS))
    shuffles = [_shuffled(codes, rng) for _ in range(_SHUFFLES)]
    plain = float(codes.question_max(codes.votes).mean())
    rows = {1: (plain, plain, 0.0, 0.0)}
    for k in range(2, min(LARGEST_K, codes.n_questions) + 1):
        group, members = complete_answers(codes, HyperQuestions(k, rounds, grouping).groups(codes, rng), rng)
        if len(group) == 0:
            break
        votes, *chance = (
            _winning_votes(group, choice[members], codes.max_choices) for choice in (codes.choice, *shuffles)
        )
        rows[k] = (votes, np.mean(chance), 1 - np.mean(chance) / votes, np.std(chance, ddof=1) / votes)
    columns = ["winning_votes", "by_chance", "excess", "excess_sd"]
    evidence = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("k")
    clear = evidence["excess"].where(evidence["excess"] > 2 * evidence["excess_sd"] + 1e-9, 0)
    return replace(hyper, k=int(clear.idxmax()), grouping=grouping), evidence


def _winning_votes(group: Ints, choices: Ints, base: int) -> float:
    """How many votes a hyper question's most popular tuple gets, on average."""
    example, which = distinct_tuples(group, choices, base)
    starts = np.flatnonzero(np.diff(group[example], prepend=-1))
    return float(np.maximum.reduceat(np.bincount(which), starts).mean())


def _shuffled(codes: Codes, rng: np.random.Generator) -> Ints:
    """(N,) each question's answers dealt out again among its workers: the same votes, and no experts."""
    return codes.choice[np.lexsort((rng.random(codes.n_answers), codes.question))]
