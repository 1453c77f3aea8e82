"""The log posterior of a skill model with the truths summed out, and its gradient, in one pass over the answers.

The unbounded values lie in one vector: abilities, then log slopes, then difficulties, of those that the link has.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hyperbayes.codes import Floats
from hyperbayes.inference import fastmath
from hyperbayes.inference.jit import inline, kernel
from hyperbayes.inference.skill import curves
from hyperbayes.inference.skill.curves import D_ODDS, D_WRONG, ODDS, RIGHT, WRONG
from hyperbayes.inference.skill.layout import Arranged, Layout
from hyperbayes.inference.skill.priors import add_log_density

_NOTHING = -1e300  # below any log odds, yet finite


class Work(NamedTuple):
    """What one evaluation reads besides the layout, and what it leaves behind."""

    priors: Floats
    """(3, 3) rows for ability, log slope and difficulty."""
    log_weights: Floats
    """(candidates + Q,) see `Arranged.log_weights`."""
    probabilities: Floats
    """(candidates + Q,) of being the truth."""
    by_question: Floats
    """(Q,) log likelihood, up to a constant."""
    n_right: Floats
    """(W,) expected right answers."""
    curve: Floats
    scratch: Floats

    @classmethod
    def of(cls, arranged: Arranged, priors: Floats) -> Work:
        weights, codes = arranged.log_weights(), arranged.codes
        width = (
            arranged.widest // 64 * 64 + 72
        )  # rows a whole number of pages apart would collide in the cache
        return cls(
            priors,
            weights,
            np.zeros_like(weights),
            np.zeros(codes.n_questions),
            np.zeros(codes.n_workers),
            np.zeros((curves.N_ROWS, width)),
            np.zeros((8, width)),
        )


@inline
def parts(layout: Layout, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Views of the abilities, log slopes and difficulties; empty where the link has none."""
    first = layout.n_workers
    second = first + layout.has_slope * layout.blocks[-1, 0]
    return values[:first], values[first:second], values[second:]


@kernel
def log_posterior(layout: Layout, work: Work, values: Floats, gradient: Floats, count_right: bool) -> float:
    """Up to a constant. Fills `gradient`, and in `work` the probabilities, `by_question` and, if asked, `n_right`."""
    ability, log_slope, difficulty = parts(layout, values)
    d_ability, d_log_slope, d_difficulty = parts(layout, gradient)
    n_candidates, out = len(layout.owner), work.curve
    margin, slope, offset, running = work.scratch[0], work.scratch[1], work.scratch[2], work.scratch[3]
    pull_sum, stretch_sum, top, mass = work.scratch[4], work.scratch[5], work.scratch[6], work.scratch[7]
    wrong, odds, d_wrong, d_odds, right = out[WRONG], out[ODDS], out[D_WRONG], out[D_ODDS], out[RIGHT]
    for w in range(layout.n_workers):
        d_ability[w] = 0.0
        work.n_right[w] = 0.0
    total = 0.0
    for block in range(len(layout.blocks) - 1):
        q0, c0, a0 = layout.blocks[block, 0], layout.blocks[block, 1], layout.blocks[block, 2]
        q1, c1, a1 = layout.blocks[block + 1, 0], layout.blocks[block + 1, 1], layout.blocks[block + 1, 2]
        n_q, n_c, n = q1 - q0, c1 - c0, a1 - a0
        worker, question, candidate = layout.worker[a0:a1], layout.question[a0:a1], layout.candidate[a0:a1]
        owner, by_question = layout.owner[c0:c1], work.by_question[q0:q1]
        weight, lump_weight = work.log_weights[c0:c1], work.log_weights[n_candidates + q0 : n_candidates + q1]
        chance, lump_chance = (
            work.probabilities[c0:c1],
            work.probabilities[n_candidates + q0 : n_candidates + q1],
        )

        own_log_slope, own_difficulty = log_slope[q0:q1], difficulty[q0:q1]
        for q in range(n_q):
            slope[q], offset[q], by_question[q], pull_sum[q], stretch_sum[q] = 1.0, 0.0, 0.0, 0.0, 0.0
            top[q] = lump_weight[q] if lump_weight[q] > _NOTHING else _NOTHING
        for q in range(len(own_log_slope)):
            slope[q] = fastmath.exp(own_log_slope[q])
        for q in range(len(own_difficulty)):
            offset[q] = own_difficulty[q]
        for i in range(n):
            margin[i] = slope[question[i]] * (ability[worker[i]] - offset[question[i]])
        if layout.curve == curves.LOGISTIC:
            curves.logistic(n, margin, out)
        else:
            curves.probit_or_guess(n, margin, layout.chance[a0:a1], out)

        # Sums over runs of answers, as differences of a running total: no branches, and no waiting on memory.
        odds_so_far = wrong_so_far = 0.0
        for i in range(n):
            odds_so_far += odds[i]
            wrong_so_far += wrong[i]
            running[candidate[i]], mass[candidate[i]] = odds_so_far, wrong_so_far
        odds_so_far = wrong_so_far = 0.0
        for c in range(n_c):
            score = weight[c] + (running[c] - odds_so_far)
            chance[c] = score
            top[owner[c]] = score if score > top[owner[c]] else top[owner[c]]
            by_question[owner[c]] += mass[c] - wrong_so_far
            odds_so_far, wrong_so_far = running[c], mass[c]

        # The softmax over each question's candidates and its lump.
        for c in range(n_c):
            chance[c] -= top[owner[c]]
        for c in range(n_c):
            chance[c] = fastmath.exp(chance[c])
        for q in range(n_q):
            lump_chance[q] = mass[q] = fastmath.exp(lump_weight[q] - top[q])
        for c in range(n_c):
            mass[owner[c]] += chance[c]
        for q in range(n_q):
            by_question[q] += top[q] + fastmath.log(mass[q])
            total += by_question[q]
            mass[q] = 1 / mass[q]
            lump_chance[q] *= mass[q]
        for c in range(n_c):
            chance[c] *= mass[owner[c]]

        for i in range(n):
            q = question[i]
            pull = d_wrong[i] + chance[candidate[i]] * d_odds[i]
            d_ability[worker[i]] += pull * slope[q]
            pull_sum[q] += pull
            stretch_sum[q] += pull * margin[i]
        own_log_slope, own_difficulty = d_log_slope[q0:q1], d_difficulty[q0:q1]
        for q in range(len(own_log_slope)):
            own_log_slope[q] = stretch_sum[q]
        for q in range(len(own_difficulty)):
            own_difficulty[q] = -slope[q] * pull_sum[q]
        if count_right:
            for i in range(n):
                work.n_right[worker[i]] += right[i]

    total += add_log_density(work.priors[0], ability, d_ability)
    total += add_log_density(work.priors[1], log_slope, d_log_slope)
    return total + add_log_density(work.priors[2], difficulty, d_difficulty)
