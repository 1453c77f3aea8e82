"""One answer's probability, given the other answers to its question.

With the truth summed out, the answers to a question are dependent, and

    p(answer i | the others, θ) = p(all the question's answers | θ) / p(all but i | θ).

Its reciprocal is the exact importance ratio from the posterior to the posterior without answer i.
"""

from __future__ import annotations

import numpy as np

from hyperbayes.codes import Codes, Floats
from hyperbayes.models.base import Draw, GenerativeModel
from hyperbayes.models.maths import NUMPY

_FLOOR = -1e6  # keeps the difference of two sums defined where an answer is impossible under some state


def evidence(model: GenerativeModel, draw: Draw, codes: Codes) -> tuple[Floats, Floats]:
    """log P(state, the question's answers) (Q, states), and log P(answer | state) (N, states)."""
    own = np.maximum(model.log_answer_by_state(NUMPY, draw, codes, codes.choice), _FLOOR)
    prior = np.where(model.possible_states(codes), model.log_state_prior(NUMPY, draw, codes), -np.inf)
    return NUMPY.sum_rows(own, codes.question, codes.n_questions) + prior, own


def log_conditional(model: GenerativeModel, draw: Draw, codes: Codes) -> Floats:
    """(N,) log P(each answer | the other answers to its question, `draw`)."""
    joint, own = evidence(model, draw, codes)
    # NumPy reduces down a first axis several times faster than along a short last one.
    without = np.ascontiguousarray((joint[codes.question] - own).T)
    return NUMPY.logsumexp(joint, axis=1)[codes.question] - NUMPY.logsumexp(without, axis=0)
