"""The log posterior of a skill model with the truths summed out, and its gradient, in one pass over the answers.

The unbounded values lie in one vector: abilities, then log slopes, then difficulties, of those that the link has.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hyperbayes.codes import Floats, Ints
from hyperbayes.inference import fastmath
from hyperbayes.inference.jit import inline, lean_kernel
from hyperbayes.inference.skill import curves
from hyperbayes.inference.skill.curves import D_ODDS, D_WRONG, ODDS, RIGHT, WRONG
from hyperbayes.inference.skill.layout import Arranged, Layout
from hyperbayes.inference.skill.priors import add_log_density

VALUE, GRADIENT, COUNTS = 1, 2, 4
"""What to work out, as flags: the density and `by_question`; the gradient; `n_right`."""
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
    power: float = 1.0
    """The likelihood is raised to this."""

    @classmethod
    def of(cls, arranged: Arranged, priors: Floats) -> Work:
        weights, codes = arranged.log_weights(), arranged.codes
        width = arranged.widest // 64 * 64 + 72  # rows a whole number of pages apart would collide in the cache
        return cls(
            priors,
            weights,
            np.zeros_like(weights),
            np.zeros(codes.n_questions),
            np.zeros(codes.n_workers),
            np.zeros((curves.N_ROWS, width)),
            np.zeros((7, width)),
        )


@inline
def parts(layout: Layout, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Views of the abilities, log slopes and difficulties; empty where the link has none."""
    first = layout.n_workers
    second = first + layout.has_slope * layout.blocks[-1, 0]
    return values[:first], values[first:second], values[second:]


@inline
def _sum_runs(values: Floats, run: Ints, sums: Floats, n_runs: int) -> None:
    """Add up `values` by their sorted `run`, as differences of a running total.

    That takes no branch, and no addition waits for the last one to pass through memory.
    """
    for r in range(n_runs):
        sums[r] = np.inf
    total = 0.0
    for i in range(len(run)):
        total += values[i]
        sums[run[i]] = total
    total = 0.0
    for r in range(n_runs):
        reached = total if sums[r] == np.inf else sums[r]
        sums[r], total = reached - total, reached


@lean_kernel
def log_posterior(layout: Layout, work: Work, values: Floats, gradient: Floats, wanted: int) -> float:
    """Up to a constant. Fills `work.probabilities` and whatever is `wanted`; the rest is then meaningless."""
    ability, log_slope, difficulty = parts(layout, values)
    d_ability, d_log_slope, d_difficulty = parts(layout, gradient)
    n_candidates, out = len(layout.owner), work.curve
    margin, slope, offset, running = work.scratch[0], work.scratch[1], work.scratch[2], work.scratch[3]
    pull, top, mass = work.scratch[4], work.scratch[5], work.scratch[6]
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
            slope[q], offset[q] = 1.0, 0.0
            top[q] = lump_weight[q] if lump_weight[q] > _NOTHING else _NOTHING
        for q in range(len(own_log_slope)):
            slope[q] = fastmath.exp(own_log_slope[q])
        for q in range(len(own_difficulty)):
            offset[q] = own_difficulty[q]
        for i in range(n):
            margin[i] = slope[question[i]] * (ability[worker[i]] - offset[question[i]])
        if layout.curve == curves.LOGISTIC:
            curves.logistic(n, margin, out, wanted & VALUE != 0)
        else:
            curves.probit_or_guess(n, margin, layout.chance[a0:a1], out)

        _sum_runs(odds, candidate, running, n_c)
        for c in range(n_c):
            chance[c] = score = weight[c] + running[c]
            top[owner[c]] = score if score > top[owner[c]] else top[owner[c]]

        # The softmax over each question's candidates and its lump.
        for c in range(n_c):
            chance[c] -= top[owner[c]]
        for c in range(n_c):
            chance[c] = fastmath.exp(chance[c])
        for q in range(n_q):
            lump_chance[q] = mass[q] = fastmath.exp(lump_weight[q] - top[q])
        for c in range(n_c):
            mass[owner[c]] += chance[c]
        if wanted & VALUE:
            _sum_runs(wrong, question, running, n_q)
            for q in range(n_q):
                by_question[q] = work.power * (running[q] + top[q] + fastmath.log(mass[q]))
                total += by_question[q]
        for q in range(n_q):
            mass[q] = 1 / mass[q]
            lump_chance[q] *= mass[q]
        for c in range(n_c):
            chance[c] *= mass[owner[c]]

        if wanted & GRADIENT:
            for i in range(n):
                pull[i] = work.power * (d_wrong[i] + chance[candidate[i]] * d_odds[i])
                d_ability[worker[i]] += pull[i] * slope[question[i]]
            if layout.has_difficulty:
                _sum_runs(pull, question, running, n_q)
                own = d_difficulty[q0:q1]
                for q in range(n_q):
                    own[q] = -slope[q] * running[q]
            if layout.has_slope:
                for i in range(n):
                    pull[i] *= margin[i]
                _sum_runs(pull, question, running, n_q)
                own = d_log_slope[q0:q1]
                for q in range(n_q):
                    own[q] = running[q]
        if wanted & COUNTS:
            for i in range(n):
                work.n_right[worker[i]] += right[i]

    total += add_log_density(work.priors[0], ability, d_ability)
    total += add_log_density(work.priors[1], log_slope, d_log_slope)
    return total + add_log_density(work.priors[2], difficulty, d_difficulty)
