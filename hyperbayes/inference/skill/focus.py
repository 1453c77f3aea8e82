"""Extra moves for the few workers of a large crowd who hold up convergence.

Two workers who agree with each other may both be experts or both be guessers, and a chain changes its mind about
that slowly. They touch only a small share of the questions, so that corner of the posterior can be moved many times,
with the other workers held still, for the price of one move of the whole.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hyperbayes.codes import Bools, Codes, Ints
from hyperbayes.inference.chain import Batch, interleaved

if TYPE_CHECKING:
    from hyperbayes.inference.skill.sampler import SkillChain

_SHARE = 0.1  # of the answers, that the corner may hold
_MOST_MOVES = 30


def corner(codes: Codes, slowest_first: Ints) -> tuple[Bools, Bools]:
    """(W,) as many of these workers as fit in the corner, and (Q,) all the questions that they answered."""
    workers, questions = np.zeros(codes.n_workers, bool), np.zeros(codes.n_questions, bool)
    for worker in slowest_first:
        wider = questions.copy()
        wider[codes.question[codes.worker == worker]] = True
        if codes.answers_per_question[wider].sum() <= _SHARE * codes.n_answers:
            workers[worker], questions = True, wider
    return workers, questions


class Focused:
    """A chain whose every iteration is followed by as much work again on the corner."""

    def __init__(self, whole: SkillChain, part: SkillChain, shared: Ints) -> None:
        """`shared` is where the part's values lie among the whole's."""
        self._whole, self._part, self._shared = whole, part, shared

    @property
    def cost(self) -> float:
        return 2 * self._whole.cost

    def warm_up(self) -> Iterator[None]:
        self._part.advance(40, adapt=True)
        yield

    def sample(self, n: int, thin: int) -> Batch:
        return interleaved(self._whole, self._move_corner, n, thin)

    def focused(self, slowest_first: Ints) -> Focused | None:
        return self._whole.focused(slowest_first)

    def _move_corner(self) -> None:
        self._part.position[:] = self._whole.position[self._shared]
        self._part.advance(1, thin=int(np.clip(self._whole.cost / self._part.cost, 1, _MOST_MOVES)))
        self._whole.position[self._shared] = self._part.position
