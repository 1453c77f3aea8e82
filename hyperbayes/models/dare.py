"""DARE: difficulty, ability and response estimation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from hyperbayes.codes import Floats, Ints
from hyperbayes.models.base import Draw, prior_field
from hyperbayes.models.maths import Maths
from hyperbayes.models.skill import Link, Role, SkillModel
from hyperbayes.priors import Prior


@dataclass(frozen=True, repr=False, kw_only=True)
class DARE(SkillModel):
    """A worker knows the answer when ability exceeds difficulty, and otherwise guesses.

    The truth is uniform over a question's K choices. Worker w knows it with probability
    Φ(√discrimination[q] · (ability[w] − difficulty[q])). One who does not know guesses among all K choices,
    the true one too, so nobody is worse than chance.

    Only differences are identified, and only in units of 1/√discrimination: the priors set the origin and
    the scale. `accuracy` is free of both.

    Bachrach, Minka, Guiver and Graepel (2012), "How to grade a test without knowing the answers", ICML.

    Parameters
    ----------
    ability : Prior or PyMC dist
        a, for each worker. Normal(0, 1).
    difficulty : Prior or PyMC dist
        d, for each question. Normal(0, 1).
    discrimination : Prior or PyMC dist
        τ, for each question. Gamma with shape 1 and rate 0.01; see also `DARE.infer_net`.

    Examples
    --------
    >>> import hyperbayes as hb
    >>> hb.DARE.infer_net()
    DARE(
        ability=Normal(mu=0, sigma=1),
        difficulty=Normal(mu=0, sigma=1),
        discrimination=Gamma(alpha=100, beta=100),
    )
    """

    ability: Prior = prior_field(Prior("Normal", mu=0, sigma=1), ("worker",))
    difficulty: Prior = prior_field(Prior("Normal", mu=0, sigma=1), ("question",))
    discrimination: Prior = prior_field(Prior("Gamma", alpha=1, beta=0.01), ("question",), "positive")

    link = Link(
        "probit-or-guess",
        ability=Role("ability"),
        log_slope=Role("discrimination", "exp(2u)"),
        difficulty=Role("difficulty"),
    )

    @classmethod
    def infer_net(cls) -> Self:
        """Gamma(1, 0.01) read as mean and variance, as Infer.NET's example does: discrimination stays near 1."""
        return cls(discrimination=Prior("Gamma", alpha=100, beta=100))

    def log_right_and_wrong(
        self, xp: Maths, draw: Draw, question: Ints, worker: Ints, log_k: Floats
    ) -> tuple[Any, Any]:
        advantage = draw["ability"][worker] - draw["difficulty"][question]
        margin = xp.sqrt(draw["discrimination"])[question] * advantage
        guess = xp.log_ndtr(-margin) - log_k
        return xp.logaddexp(xp.log_ndtr(margin), guess), guess
