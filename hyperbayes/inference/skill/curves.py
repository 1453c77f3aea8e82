"""From each answer's margin to its likelihood, in loops that vectorise.

A curve fills the rows of `out`, one column an answer.
"""

from __future__ import annotations

import math

from hyperbayes.codes import Floats
from hyperbayes.inference import fastmath
from hyperbayes.inference.jit import lean_kernel

LOGISTIC, PROBIT_OR_GUESS = 0, 1
CURVES = {"logistic": LOGISTIC, "probit-or-guess": PROBIT_OR_GUESS}

WRONG = 0
"""log P(the answer | it is wrong), up to a constant."""
ODDS = 1
"""log of P(the answer | it is right) / P(the answer | it is wrong), less a constant of the question."""
D_WRONG, D_ODDS = 2, 3
"""Their derivatives by the margin."""
RIGHT = 4
"""P(the worker is right)."""
N_ROWS = 5

_DENSITY_AT_ZERO = 1 / math.sqrt(2 * math.pi)


@lean_kernel
def logistic(n: int, margin: Floats, out: Floats, with_wrong: bool) -> None:
    """The gradient does not need the row WRONG."""
    wrong, odds, d_wrong, d_odds, right = out[WRONG], out[ODDS], out[D_WRONG], out[D_ODDS], out[RIGHT]
    for i in range(n):
        x = margin[i]
        small = fastmath.exp(-abs(x))
        right[i] = (1.0 if x > 0 else small) / (1.0 + small)
    if with_wrong:
        for i in range(n):
            x = margin[i]
            wrong[i] = fastmath.log(right[i] if x > 0 else 1.0 - right[i]) - (x if x > 0 else 0.0)
    for i in range(n):
        odds[i], d_wrong[i], d_odds[i] = margin[i], -right[i], 1.0


@lean_kernel
def probit_or_guess(n: int, margin: Floats, chance: Floats, out: Floats) -> None:
    """`chance` is 1 / K."""
    wrong, odds, d_wrong, d_odds, right = out[WRONG], out[ODDS], out[D_WRONG], out[D_ODDS], out[RIGHT]
    # Several short loops, because each keeps its work in registers. The rows serve as scratch on the way.
    bell, scaled = d_odds, d_wrong
    for i in range(n):
        bell[i] = fastmath.exp(-0.5 * margin[i] * margin[i])
    for i in range(n):
        scaled[i] = fastmath.scaled_tail(abs(margin[i]))
    for i in range(n):
        above = margin[i] > 0
        tail = bell[i] * scaled[i]
        knows = 1.0 - tail if above else tail
        p = knows + (1.0 - knows) * chance[i]
        # P(does not know), but above zero without the factor `bell`, which could underflow.
        unknown = scaled[i] if above else 1.0 - tail
        inverse = _DENSITY_AT_ZERO / (unknown * p)
        hazard = (1.0 if above else bell[i]) * p * inverse
        d_odds[i] = bell[i] * (1.0 - chance[i]) * unknown * inverse + hazard
        d_wrong[i], right[i], wrong[i] = -hazard, p, unknown
    for i in range(n):
        x = margin[i] if margin[i] > 0 else 0.0
        wrong[i] = fastmath.log(wrong[i]) - 0.5 * x * x
    for i in range(n):
        odds[i] = fastmath.log(right[i]) - wrong[i]
