"""One answer's probability, given the other answers to its question.

With the truth summed out, the answers to a question are dependent, and

    p(answer i | the others, θ) = p(all the question's answers | θ) / p(all but i | θ).

Its reciprocal is the exact importance ratio from the posterior to the posterior without answer i.
"""

from __future__ import annotations

import numpy as np

from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.models.base import Draw, GenerativeModel
from hyperbayes.models.maths import NUMPY
from hyperbayes.posterior import spans

_FLOOR = -1e6  # keeps the difference of two sums defined where an answer is impossible under some state


class Evidence:
    """What the answers say about the states of some questions, at a cost that follows those answers alone."""

    def __init__(self, model: GenerativeModel, codes: Codes, questions: Ints | None = None) -> None:
        self.model, self.codes = model, codes
        self.questions = np.arange(codes.n_questions) if questions is None else questions
        self.rows, self.owner = spans(codes.answer_start, self.questions)
        """Their n answers: positions in `codes`, and each one's place in `questions`."""
        self._possible = model.possible_states(codes)[self.questions]
        self._answers = [a[self.rows, None] for a in (codes.question, codes.worker, codes.choice)]
        self.n_states = self._possible.shape[1]

    @property
    def cost(self) -> int:
        """Roughly how many numbers a draw takes."""
        return len(self.rows) * self.n_states + self.codes.n_slots // 8

    def log_prior(self, draw: Draw) -> Floats:
        """(questions, states), up to a constant for each question."""
        prior = self.model.log_state_prior(NUMPY, draw, self.codes)
        prior = np.broadcast_to(prior, (self.codes.n_questions, self.n_states))[self.questions]
        return np.where(self._possible, prior, -np.inf)

    def tables(self, draw: Draw) -> tuple[Floats, Floats]:
        """log P(state, the question's answers) (questions, states), and log P(answer | state) (n, states)."""
        question, worker, choice = self._answers
        state = np.arange(self.n_states)[None, :]
        own = self.model.log_answer(NUMPY, draw, self.codes, question, worker, choice, state)
        own = np.maximum(np.broadcast_to(own, (len(self.rows), self.n_states)), _FLOOR)
        return NUMPY.sum_rows(own, self.owner, len(self.questions)) + self.log_prior(draw), own

    def log_conditional(self, draw: Draw) -> Floats:
        """(n,) log P(answer | the question's other answers)."""
        joint, own = self.tables(draw)
        # NumPy reduces down a first axis several times faster than along a short last one.
        without = np.ascontiguousarray((joint[self.owner] - own).T)
        return NUMPY.logsumexp(joint, axis=1)[self.owner] - NUMPY.logsumexp(without, axis=0)


def log_conditional(model: GenerativeModel, draw: Draw, codes: Codes) -> Floats:
    """(N,) log P(each answer | the other answers to its question, `draw`)."""
    return Evidence(model, codes).log_conditional(draw)
