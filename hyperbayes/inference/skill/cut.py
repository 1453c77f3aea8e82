"""New truths for each iteration of a cut posterior, drawn from fixed probabilities and never from the answers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hyperbayes.codes import Floats, Ints
from hyperbayes.inference.jit import lean_kernel
from hyperbayes.inference.skill.layout import Arranged


class Cut(NamedTuple):
    """Indexed by candidates and then lumps, unless said otherwise. Empty for an ordinary posterior."""

    truths: Floats
    owner: Ints
    current: Ints
    """(Q,) the truth that each question has now."""
    remembered: Floats
    """(variables of a question, candidates + Q) the values that the question last had under each truth."""

    @classmethod
    def of(cls, arranged: Arranged, truths: Floats | None, question_values: Floats) -> Cut:
        if truths is None:
            return cls(np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 0)))
        questions = np.arange(arranged.codes.n_questions)
        owner = np.concatenate([arranged.owner, questions])
        remembered = np.ascontiguousarray(question_values.reshape(-1, len(questions))[:, owner])
        return cls(arranged.gathered(truths), owner, questions + len(arranged.owner), remembered)


@lean_kernel
def impute(cut: Cut, question_values: Floats, log_weights: Floats, left: Floats, rng: np.random.Generator) -> None:
    """Draw the truths and rule out the rest in `log_weights`. `left` (Q,) is scratch.

    A question is easy if the experts gave its truth and hard if they did not, and a chain takes many iterations
    to get from one to the other. So each question resumes from where it last was under its new truth.
    """
    n_questions = len(cut.current)
    for q in range(n_questions):
        left[q] = rng.random()
        for v in range(len(cut.remembered)):
            cut.remembered[v, cut.current[q]] = question_values[v * n_questions + q]
    for c in range(len(cut.truths)):
        q = cut.owner[c]
        if 0 <= left[q] < cut.truths[c]:
            cut.current[q] = c
        left[q] -= cut.truths[c]
        log_weights[c] = -np.inf
    for q in range(n_questions):
        log_weights[cut.current[q]] = 0.0
        for v in range(len(cut.remembered)):
            question_values[v * n_questions + q] = cut.remembered[v, cut.current[q]]
