"""GLAD: the generative model of labels, abilities and difficulties."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from hyperbayes.codes import Codes, Floats, Ints
from hyperbayes.models.base import Draw, prior_field
from hyperbayes.models.maths import Maths
from hyperbayes.models.skill import Link, Role, SkillModel, log_others
from hyperbayes.priors import Prior


@dataclass(frozen=True, repr=False, kw_only=True)
class GLAD(SkillModel):
    """Workers differ in ability, and questions in how much ability helps.

    The truth is uniform over a question's K choices. Worker w is right with probability
    σ(ability[w] · exp(easiness[q])), and otherwise picks one of the K − 1 wrong choices at random.
    Tables and plots report `difficulty`, which is −easiness.

    Only the product is identified: doubling every ability and lowering every easiness by log 2 changes nothing,
    so the priors set the scale. Ability 0 means right half the time, whatever K is. `accuracy` is free of both
    conventions. With two choices, flipping every truth and every ability's sign also changes nothing, and the
    prior's positive mean picks the side.

    Whitehill, Ruvolo, Wu, Bergsma and Movellan (2009), "Whose vote should count more", NIPS.

    Parameters
    ----------
    ability : Prior or PyMC dist
        α, for each worker. Normal(1, 1).
    easiness : Prior or PyMC dist
        β′, for each question. Normal(1, 1).

    Examples
    --------
    >>> import hyperbayes as hb
    >>> hb.GLAD(ability=hb.Prior("Normal", mu=0, sigma=2))
    GLAD(
        ability=Normal(mu=0, sigma=2),
        easiness=Normal(mu=1, sigma=1),
    )
    """

    ability: Prior = prior_field(Prior("Normal", mu=1, sigma=1), ("worker",))
    easiness: Prior = prior_field(Prior("Normal", mu=1, sigma=1), ("question",))

    link = Link("logistic", ability=Role("ability"), log_slope=Role("easiness"))

    def log_right_and_wrong(
        self, xp: Maths, draw: Draw, question: Ints, worker: Ints, log_k: Floats
    ) -> tuple[Any, Any]:
        log_odds = draw["ability"][worker] * xp.exp(draw["easiness"])[question]
        right = xp.log_sigmoid(log_odds)
        return right, right - log_odds - log_others(log_k)

    def derived(self, codes: Codes, values: Draw) -> dict[str, tuple[tuple[str, ...], Floats]]:
        return {"difficulty": (("question",), -values["easiness"])}
