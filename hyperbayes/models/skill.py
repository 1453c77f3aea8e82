"""The skill family: a link gives the chance of a right answer, and wrong choices share the rest equally."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.models.base import Draw, GenerativeModel
from hyperbayes.models.maths import NUMPY, Maths


class Role(NamedTuple):
    """The variable that plays a part in a link, and how it follows from the link's unbounded value u."""

    variable: str
    scale: Literal["u", "exp(2u)", "sigmoid(u)"] = "u"


class Link(NamedTuple):
    """A model as the compiled kernels see it: a curve of exp(log_slope) * (ability - difficulty).

    Under "logistic" the curve is P(right). Under "probit-or-guess" it is P(knows), and one who does not know
    guesses among all the choices. A part left out is zero.
    """

    curve: Literal["logistic", "probit-or-guess"]
    ability: Role
    log_slope: Role | None = None
    difficulty: Role | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class SkillModel(GenerativeModel):
    """A subclass states `log_right_and_wrong`. If it also declares a `link`, the compiled kernels fit it."""

    takes_hyper_questions: ClassVar[bool] = True
    link: ClassVar[Link]

    def log_right_and_wrong(
        self, xp: Maths, draw: Draw, question: Ints, worker: Ints, log_k: Floats
    ) -> tuple[Any, Any]:
        """log P(the right choice) and log P(one given wrong choice), on questions with exp(log_k) >= 2 choices."""
        raise NotImplementedError

    def _right_and_wrong(self, xp: Maths, draw: Draw, codes: Codes, question: Ints, worker: Ints) -> tuple[Any, Any]:
        log_k = codes.log_choices[question]
        right, wrong = self.log_right_and_wrong(xp, draw, question, worker, np.maximum(log_k, np.log(2)))
        if log_k.all():
            return right, wrong
        return xp.where(log_k > 0, right, 0.0), xp.where(log_k > 0, wrong, 0.0)  # one choice: nobody can err

    def log_answer(
        self, xp: Maths, draw: Draw, codes: Codes, question: Ints, worker: Ints, choice: Any, state: Any
    ) -> Any:
        return xp.where(xp.eq(choice, state), *self._right_and_wrong(xp, draw, codes, question, worker))

    def _evidence(self, xp: Maths, draw: Draw, codes: Codes, choice: Any) -> tuple[Any, Any, Any]:
        """log P(all answers wrong) (Q,), each slot's log odds against that, and the log of their total (Q,)."""
        right, wrong = self._right_and_wrong(xp, draw, codes, codes.question, codes.worker)
        odds = xp.sum_rows(right - wrong, codes.slot_start[codes.question] + choice, codes.n_slots)
        slot = codes.padded(np.arange(codes.n_slots), 0)
        table = xp.where(codes.padded(codes.allowed, False), odds[slot], -np.inf)
        if np.isfinite(codes.log_unlisted).any():
            table = xp.concatenate([table, codes.log_unlisted[:, None]], axis=1)
        return xp.sum_rows(wrong, codes.question, codes.n_questions), odds, xp.logsumexp(table, axis=1)

    def log_likelihood(self, xp: Maths, draw: Draw, codes: Codes, choice: Any) -> Any:
        all_wrong, _, total = self._evidence(xp, draw, codes, choice)
        return all_wrong + total + self.log_state_prior(xp, draw, codes)[:, 0]

    def truth_probabilities(self, draw: Draw, codes: Codes) -> Floats:
        _, odds, total = self._evidence(NUMPY, draw, codes, codes.choice)
        return np.exp(np.where(codes.allowed, odds, -np.inf) - total[codes.slot_question])

    def accuracy(self, draw: Draw, codes: Codes) -> Floats:
        right, _ = self._right_and_wrong(NUMPY, draw, codes, codes.question, codes.worker)
        return codes.worker_mean(np.exp(right))


def log_others(log_k: Floats) -> Floats:
    """log(K - 1), for a K that may be too large to leave the logs."""
    return log_k + np.log1p(-np.exp(-log_k))
