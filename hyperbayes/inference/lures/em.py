"""EM for the workers and questions, with the informed answers summed out and the population held.

Every row gets its expected counts plus its prior. That is the mode of the log odds: most of these priors have
shapes below 1, so the shares themselves have no mode inside their range.
"""

from __future__ import annotations

import numpy as np

from hyperbayes.codes import Codes
from hyperbayes.inference.jit import kernel
from hyperbayes.inference.lures.layout import (
    ALPHA,
    CARELESS_MEAN,
    CARELESS_WEIGHT,
    EXPERT,
    HABIT_WEIGHT,
    ORDINARY,
    PREVALENCE,
    SHARE,
    Layout,
    State,
)
from hyperbayes.inference.lures.questions import misleading, weigh
from hyperbayes.models.expertise import SLIP, Expertise

TOLERANCE = 1e-5
"""Of the mean change in a question's probabilities, and ten times it of the mean change in ability."""
_MOST_ITERATIONS = 3000


def climb(
    model: Expertise, codes: Codes, data: Layout, state: State, tolerance: float = TOLERANCE
) -> tuple[bool, int]:
    """Move `state` to a mode. Returns whether it arrived, and after how many iterations."""
    before = np.zeros(codes.n_slots)
    for iteration in range(1, _MOST_ITERATIONS + 1):
        ability = state.ability.copy()
        weigh(data, state, False, True)
        _step(data, state, model.expert_probability(ability, state.scalars[SHARE]))
        moved = np.abs(state.weight - before).sum() / codes.n_questions
        if max(moved, np.abs(state.ability - ability).mean() / 10) < tolerance:
            return True, iteration
        before[:] = state.weight
    return False, _MOST_ITERATIONS


@kernel
def _step(data: Layout, state: State, expert: np.ndarray) -> None:
    """One update of everything from `weight`, which it normalises."""
    weight, lure, scalars, priors, n_groups = (
        state.weight,
        state.lure,
        state.scalars,
        data.priors,
        len(data.even),
    )
    alpha, epsilon = scalars[ALPHA], misleading(priors, scalars[SHARE], scalars[ALPHA])
    by_habit, by_worker = np.zeros(len(state.habit)), np.zeros((len(expert), 2))  # known, and followed
    informed, guessed = np.zeros(n_groups), np.zeros(len(lure))
    for q in range(len(state.difficulty)):
        low, high, hard = data.slot_start[q], data.slot_start[q + 1], state.difficulty[q]
        total = easy = lured = ruled_out = 0.0
        for s in range(low, high):
            total += weight[s]
            lured += lure[s] * data.allowed[s]
            ruled_out += not data.allowed[s]
        for s in range(low, high):
            weight[s] /= total
            informed[data.slot_group[s]] += weight[s]
        for i in range(data.answer_start[q], data.answer_start[q + 1]):
            w, s = data.worker[i], data.slot[i]
            careless, ability = state.carelessness[w], state.ability[w]
            habit, guess = (
                careless * state.habit[data.cell[i]],
                (1.0 - careless) * (1.0 - ability) * hard * lure[s],
            )
            known, obvious = (1.0 - careless) * ability, (1.0 - careless) * (1.0 - ability) * (1.0 - hard)
            if_informed = weight[s] / (SLIP + habit + guess + known + obvious)
            either = if_informed + (1.0 - weight[s]) / (SLIP + habit + guess)
            by_habit[data.cell[i]] += either * habit
            by_worker[w, 0] += if_informed * known
            by_worker[w, 1] += if_informed * obvious + either * guess
            guessed[s] += either * guess
            easy += if_informed * obvious
        if (
            ruled_out
        ):  # gold is one more answer, by someone who is never careless and knows with probability 1 - ε
            scale = 0.0
            for s in range(low, high):
                given = weight[s] / ((1.0 - epsilon * hard) * data.allowed[s] + epsilon * hard * lured)
                scale += given
                easy += given * data.allowed[s] * epsilon * (1.0 - hard)
            for s in range(low, high):
                guessed[s] += scale * epsilon * hard * lure[s] * data.allowed[s]
        total = alpha
        for s in range(low, high):
            total += guessed[s]
        state.difficulty[q] = total / (total + 1.0 + easy)
        for s in range(low, high):
            lure[s] = (alpha * state.usual[data.slot_group[s]] + guessed[s]) / total
    for w in range(len(expert)):
        a = priors[ORDINARY, 0] + expert[w] * (priors[EXPERT, 0] - priors[ORDINARY, 0])
        b = priors[ORDINARY, 1] + expert[w] * (priors[EXPERT, 1] - priors[ORDINARY, 1])
        careful, careless = by_worker[w, 0] + by_worker[w, 1], 0.0
        state.ability[w] = (a + by_worker[w, 0]) / (a + b + careful)
        for cell in range(w * n_groups, (w + 1) * n_groups):
            careless += by_habit[cell]
        strength = scalars[CARELESS_WEIGHT]
        state.carelessness[w] = (strength * scalars[CARELESS_MEAN] + careless) / (
            strength + careless + careful
        )
        for cell in range(w * n_groups, (w + 1) * n_groups if data.has_classes else 0):
            state.habit[cell] = (scalars[HABIT_WEIGHT] / n_groups + by_habit[cell]) / (
                scalars[HABIT_WEIGHT] + careless
            )
    for g in range(n_groups if data.has_classes else 0):
        state.usual[g] = (priors[PREVALENCE, 0] + informed[g]) / (
            n_groups * priors[PREVALENCE, 0] + len(state.difficulty)
        )
