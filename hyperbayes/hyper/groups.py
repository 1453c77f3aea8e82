"""Which questions go together. Each function returns (groups, k) question codes."""

from __future__ import annotations

import math
from itertools import chain, combinations

import numpy as np

from hyperbayes.codes import Codes, Ints

_HASHES = 6


def every_subset(n_questions: int, k: int) -> Ints:
    flat = chain.from_iterable(combinations(range(n_questions), k))
    return np.fromiter(flat, np.int32, math.comb(n_questions, k) * k).reshape(-1, k)


def at_random(n_questions: int, k: int, rounds: int, rng: np.random.Generator) -> Ints:
    """The paper's way: each round shuffles the questions and cuts them into groups."""
    return _cut(rng.permuted(np.tile(np.arange(n_questions, dtype=np.int32), (rounds, 1)), axis=1), k)


def by_overlap(codes: Codes, k: int, rounds: int, rng: np.random.Generator) -> Ints:
    """Each round sorts the questions so that neighbours share workers, and then cuts them into groups.

    The sort key is a few min-hashes of a question's workers: two questions agree on one with probability equal
    to the share of their workers that they have in common. With no missing answers this is `at_random`.
    """
    answered = np.flatnonzero(codes.answers_per_question).astype(np.int32)
    orders = []
    for _ in range(rounds):
        # The left-overs are set aside before sorting, so that it is not the same questions each time.
        chosen = rng.permutation(len(answered))[: len(answered) // k * k]
        hashes = [
            np.minimum.reduceat(priority[codes.worker], codes.answer_start[answered])[chosen]
            for priority in rng.random((_HASHES, codes.n_workers), dtype=np.float32)
        ]
        orders.append(answered[chosen[np.lexsort(hashes)]])
    return _cut(np.array(orders), k)


def answers_kept_at_random(codes: Codes, k: int) -> float:
    """About how many workers answer the whole of a random group."""
    return float(np.sum(np.minimum(codes.answers_per_worker / codes.n_questions, 1) ** k))


def _cut(orders: Ints, k: int) -> Ints:
    return np.sort(orders[:, : orders.shape[1] // k * k].reshape(-1, k), axis=1)
